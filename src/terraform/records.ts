// The stacks keep notes in the state, as `terraform_data`. Replacing or deleting one touches nothing that runs.
import { isDeepStrictEqual } from "node:util";
import { valueAt } from "../source/data";
import { NEW } from "./label";
import type { Change } from "./terraform";

// Known by name, because one that is being deleted is no longer in the synthesized stack.
const NAMES = "guard adoption creator zones nat_zone existing_cluster node_groups drain drain_confirmed".split(" ");
const PREFIXES = ["nodeclass_", "image_", "template_version_", "addon_version_", "addon_missing_"];

export function isOurRecord(name: string): boolean {
  return NAMES.includes(name) || PREFIXES.some((prefix) => name.startsWith(prefix));
}

export function recordPurpose(name: string, { actions, after }: Change): string {
  if (isDeepStrictEqual(actions, ["create"])) return NEW;
  if (name === "guard") return `protection is turned ${valueAt(after, ["input", "protect"]) ? "on" : "off"}`;
  if (name.startsWith("drain") && actions.includes("create")) return "waits for new nodes, and drains old ones";
  return name.startsWith("nodeclass") ? "waits for the class to be Ready" : "a note in the state";
}
