import { readFileSync, realpathSync, renameSync, statSync, writeFileSync } from "node:fs";
import { createTwoFilesPatch } from "diff";
import { Failure } from "../diagnostics/failure";
import { displayPath } from "./text-file";

/** Maps the text of a config to the edited text. It changes nothing if the edit has already been made. */
export type ConfigTextEdit = (text: string) => string;

/** A computed edit of the config file, which can be written and undone. */
export class ConfigEdit {
  private readonly before: string;
  private readonly after: string;

  constructor(
    private readonly file: string,
    edit: ConfigTextEdit,
  ) {
    this.before = readFileSync(file, "utf8");
    this.after = edit(this.before);
  }

  get isEmpty(): boolean {
    return this.before === this.after;
  }

  get diff(): string {
    const name = displayPath(this.file);
    const patch = createTwoFilesPatch(name, name, this.before, this.after, undefined, undefined, { context: 2 });
    return patch.slice(patch.indexOf("--- ")).replaceAll("\r", "").trimEnd();
  }

  write(): void {
    if (this.replace(this.before, this.after)) return;
    throw new Failure(`${displayPath(this.file)} was changed while this ran, and is left as it is.`, "run this again.");
  }

  /** Restores the file, unless someone has changed it since it was written. */
  undo(): void {
    this.replace(this.after, this.before);
  }

  private replace(from: string, to: string): boolean {
    if (readFileSync(this.file, "utf8") !== from) return false;
    if (from === to) return true;
    // Write a temporary file and rename it, so that a killed process cannot leave a partial file.
    const file = realpathSync(this.file);
    try {
      writeFileSync(`${file}.ekstack`, to, { mode: statSync(file).mode });
      renameSync(`${file}.ekstack`, file);
    } catch (error) {
      const fix = "make the file and its folder writable, or make the edit that is shown above yourself.";
      throw new Failure(`${displayPath(this.file)} cannot be written: ${(error as Error).message}`, fix);
    }
    return true;
  }
}
