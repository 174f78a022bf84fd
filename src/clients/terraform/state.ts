import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createPrivateTempFolder } from "../../data/folders";
import { valueAt } from "../../data/values";
import { parseState, type StateFile } from "../../project/state-file";
import { IGNORE_REMOTE_VERSION, type Terraform } from "./terraform";

/** A stack's state. A local one is read from its file, which saves Terraform's start-up. */
export async function readState(terraform: Terraform): Promise<StateFile> {
  const path = valueAt(terraform.stack.json, ["terraform", "backend", "local", "path"]);
  if (typeof path !== "string") return parseState(await terraform.run("state", "pull"));
  const file = path.replace(/([$%])\1\{/g, "$1{");
  return parseState(existsSync(file) ? readFileSync(file, "utf8") : "");
}

/** Runs `terraform state push`, which refuses to overwrite a newer state, or the state of another stack. */
export async function pushState(terraform: Terraform, text: string, ...flags: string[]): Promise<void> {
  const file = join(createPrivateTempFolder(), "pushed.tfstate");
  writeFileSync(file, text);
  await terraform.run("state", "push", IGNORE_REMOTE_VERSION, ...flags, file);
}
