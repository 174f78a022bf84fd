import { hash, randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { cacheFolder } from "../data/folders";

/** The text that `produce` gave for this key before, if that is young enough. Without a writable cache it is run every time. */
export async function cached(
  section: string,
  key: unknown,
  produce: () => Promise<string>,
  mostDays = Infinity,
): Promise<string> {
  const file = join(cacheFolder(), section, hash("sha256", JSON.stringify(key)));
  try {
    if (Date.now() - statSync(file).mtimeMs < mostDays * 86_400_000) return readFileSync(file, "utf8");
  } catch {
    // It is not there yet.
  }
  const text = await produce();
  try {
    const partial = `${file}.${randomUUID()}`;
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(partial, text, { mode: 0o600 });
    renameSync(partial, file);
  } catch {
    // The answer holds all the same.
  }
  return text;
}
