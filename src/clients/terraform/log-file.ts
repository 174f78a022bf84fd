import { closeSync, fstatSync, mkdirSync, openSync, readSync, rmSync, writeSync } from "node:fs";
import { dirname, join } from "node:path";
import { StringDecoder } from "node:string_decoder";
import { createPrivateTempFolder } from "../../data/folders";
import { maskSecrets } from "../../diagnostics/mask";

const FIRST_LINE_OF_ERROR = /^[│ ]*Error: /;

/**
 * Copies what Terraform prints into a log, with passwords masked. Terraform writes to a file and not to a pipe, so that
 * it can finish if this process is killed. That file is unlinked once it is open, so nothing unmasked is left behind.
 */
export class LogFile {
  /** The descriptor for Terraform's output. */
  readonly output: number;
  private readonly log: number;
  private readonly decoder = new StringDecoder();
  private position = 0;
  private partialLine = "";
  /** Terraform wraps errors across lines, so they are held back and masked as one text when the log is closed. */
  private readonly errorLines: string[] = [];

  constructor(path: string, heading: string) {
    mkdirSync(dirname(path), { recursive: true });
    this.log = openSync(path, "a", 0o600);
    writeSync(this.log, `\n${heading}\n`);
    const unmaskedFile = join(createPrivateTempFolder(), "output");
    this.output = openSync(unmaskedFile, "a+", 0o600);
    rmSync(unmaskedFile);
  }

  /** The lines that Terraform has printed since the last call, unmasked. */
  readLines(): string[] {
    const newBytes = Buffer.alloc(fstatSync(this.output).size - this.position);
    this.position += readSync(this.output, newBytes, { position: this.position });
    const lines = (this.partialLine + this.decoder.write(newBytes)).split("\n");
    this.partialLine = lines.pop() ?? "";
    const progressLines: string[] = [];
    for (const line of lines) {
      const isErrorLine = this.errorLines.length > 0 || FIRST_LINE_OF_ERROR.test(line);
      (isErrorLine ? this.errorLines : progressLines).push(line);
    }
    if (progressLines.length) writeSync(this.log, `${maskSecrets(progressLines.join("\n"))}\n`);
    return lines;
  }

  close(): void {
    writeSync(this.log, maskSecrets([...this.errorLines, this.partialLine].join("\n")));
    closeSync(this.log);
    closeSync(this.output);
  }
}
