import { hash, randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { cacheFolder } from "../data/folders";

/**
 * Returns the cached text for `key` if it is less than `maxAgeDays` old, and otherwise calls `produce` and caches the
 * result. If the cache folder is not writable, `produce` runs every time.
 */
export async function cached(
  section: string,
  key: unknown,
  produce: () => Promise<string>,
  maxAgeDays = Infinity,
): Promise<string> {
  const file = join(cacheFolder(), section, hash("sha256", JSON.stringify(key)));
  try {
    if (Date.now() - statSync(file).mtimeMs < maxAgeDays * 86_400_000) return readFileSync(file, "utf8");
  } catch {
    // The entry is not cached yet.
  }
  const text = await produce();
  try {
    const tempFile = `${file}.${randomUUID()}`;
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(tempFile, text, { mode: 0o600 });
    renameSync(tempFile, file);
  } catch {
    // The result is still valid if it cannot be cached.
  }
  return text;
}
