import { existsSync, mkdirSync, readFileSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { Failure } from "../../diagnostics/failure";
import { displayPath } from "../../yaml/text-file";

/** The content of each file, by path. */
export type OutputFiles = Record<string, string>;

export interface WriteOptions {
  /** The files that were converted. They are never replaced, even with consent. */
  inputs: readonly string[];
  /** Asks whether these files, which exist with other content, may be replaced. Resolves only if they may. */
  confirmOverwrite(paths: string[]): Promise<void>;
}

/** Writes all the files. If the user does not consent to replacing existing ones, it writes none. */
export async function writeFiles(files: OutputFiles, { inputs, confirmOverwrite }: WriteOptions): Promise<void> {
  const elsewhere = "choose another place with --out.";
  const sources = inputs.filter((path) => existsSync(path)).map((path) => realpathSync(path));
  const present = Object.keys(files).filter((path) => existsSync(path));
  for (const path of present) {
    if (statSync(path).isDirectory()) throw new Failure(`${displayPath(path)} is a folder.`, elsewhere);
    if (sources.includes(realpathSync(path))) {
      throw new Failure(`The result would replace ${displayPath(path)}, which is being converted.`, elsewhere);
    }
  }
  const attempt = <T>(path: string, work: () => T): T => {
    try {
      return work();
    } catch (error) {
      throw new Failure(`${displayPath(path)} cannot be written: ${(error as Error).message}`, elsewhere);
    }
  };
  const differing = present.filter((path) => attempt(path, () => readFileSync(path, "utf8")) !== files[path]);
  if (differing.length) await confirmOverwrite(differing.map(displayPath));
  for (const [path, text] of Object.entries(files)) {
    attempt(path, () => mkdirSync(dirname(path), { recursive: true }));
    attempt(path, () => writeFileSync(path, text));
  }
}
