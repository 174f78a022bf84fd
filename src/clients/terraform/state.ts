import { existsSync, readFileSync } from "node:fs";
import { valueAt } from "../../data/values";
import { parseState, type StateFile } from "../../project/state-file";
import type { Terraform } from "./terraform";

/** A stack's state. A local one is read from its file, which saves Terraform's start-up. */
export async function readState(terraform: Terraform): Promise<StateFile> {
  const path = valueAt(terraform.stack.json, ["terraform", "backend", "local", "path"]);
  if (typeof path !== "string") return parseState(await terraform.run("state", "pull"));
  const file = path.replace(/([$%])\1\{/g, "$1{");
  return parseState(existsSync(file) ? readFileSync(file, "utf8") : "");
}
