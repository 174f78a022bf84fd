import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** A folder that only this process uses, and that goes with it. Plans and states hold what others should not read. */
export function privateFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "ekstack-"));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
