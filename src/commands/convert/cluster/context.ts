import type { OutputDraft } from "../output-draft";
import type { InputValue } from "../input-value";
import type { ImportSnapshot } from "./cluster-resources";

/** The state that each step of `ekstack import cluster` reads and writes. */
export interface ClusterImportContext {
  snapshot: ImportSnapshot;
  /** Wraps `snapshot.resources`, to record whether each field was mapped, changed or unsupported. */
  inputRoot: InputValue;
  config: OutputDraft;
  warnings: string[];
}

export const UNMANAGED_SETTING_NOTE = "It stays as it is. The config has no key for it, and deploys leave it alone.";
export const NOT_ADOPTED_NOTE = "It is not adopted, and keeps working as it is.";

/** Marks the fields that AWS sets by itself as mapped, because the config does not need them. */
export function markSetByAws(input: InputValue, ...keys: string[]): void {
  const commonKeys = ["createdAt", "modifiedAt", "status", "health", "clusterName", "clientRequestToken"];
  input.markMappedAt([...commonKeys, ...keys], "set by AWS");
}

/** Reports these settings, if they have a value, as ones that the config cannot express and deploys ignore. */
export function reportUnmanagedSettings(input: InputValue, ...keys: string[]): void {
  for (const key of keys) {
    const setting = input.at(key);
    if (setting.isSet && Object.keys(setting.value as object).length > 0) setting.markChanged(UNMANAGED_SETTING_NOTE);
  }
}

/** Copies the user's tags. Skips `aws:` tags, which cannot be set, and `ekstack:` tags, which ekstack derives. */
export function copyTags(draft: OutputDraft, tags: InputValue): void {
  for (const tag of tags.entries()) {
    if (/^(aws|ekstack):/i.test(tag.key)) tag.markMapped("set by AWS or by ekstack");
    else if (tag.key === "terraform-aws-modules")
      tag.markChanged("It marks what that module created, so the first deploy removes it.");
    else if (!draft.setIfValid(["tags", tag.key], tag.value, tag))
      tag.markUnsupported("The config refuses this tag, so the first deploy removes it.");
  }
}
