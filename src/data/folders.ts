import { mkdtempSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { isAbsolute, join } from "node:path";

/**
 * Creates a temporary folder that only this user can read, and that is deleted when the process exits. Terraform plans
 * and states hold sensitive values.
 */
export function createPrivateTempFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "ekstack-"));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function cacheFolder(): string {
  const xdgCacheHome = process.env.XDG_CACHE_HOME;
  return join(xdgCacheHome && isAbsolute(xdgCacheHome) ? xdgCacheHome : join(homedir(), ".cache"), "ekstack");
}
