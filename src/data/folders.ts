import { mkdtempSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { isAbsolute, join } from "node:path";

/** A folder that only this process uses, and that goes with it. Plans and states hold what others should not read. */
export function privateFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "ekstack-"));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function cacheFolder(): string {
  const configured = process.env.XDG_CACHE_HOME;
  return join(configured && isAbsolute(configured) ? configured : join(homedir(), ".cache"), "ekstack");
}
