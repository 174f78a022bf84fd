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
  const fix = "choose another place with --out.";
  const inputPaths = inputs.filter((path) => existsSync(path)).map((path) => realpathSync(path));
  const existingPaths = Object.keys(files).filter((path) => existsSync(path));
  for (const path of existingPaths) {
    if (statSync(path).isDirectory()) throw new Failure(`${displayPath(path)} is a folder.`, fix);
    if (inputPaths.includes(realpathSync(path))) {
      throw new Failure(`The result would replace ${displayPath(path)}, which is being converted.`, fix);
    }
  }
  const withWriteFailure = <T>(path: string, operation: () => T): T => {
    try {
      return operation();
    } catch (error) {
      throw new Failure(`${displayPath(path)} cannot be written: ${(error as Error).message}`, fix);
    }
  };
  const conflictingPaths = existingPaths.filter(
    (path) => withWriteFailure(path, () => readFileSync(path, "utf8")) !== files[path],
  );
  if (conflictingPaths.length) await confirmOverwrite(conflictingPaths.map(displayPath));
  for (const [path, text] of Object.entries(files)) {
    withWriteFailure(path, () => mkdirSync(dirname(path), { recursive: true }));
    withWriteFailure(path, () => writeFileSync(path, text));
  }
}
