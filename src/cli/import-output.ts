import { join } from "node:path";
import type { Command } from "commander";
import type { OutputFiles } from "../commands/convert/output";
import type { ConversionReport } from "../commands/convert/report";
import { Failure } from "../diagnostics/failure";

/** The flags of every `import` subcommand. */
export interface ImportOptions {
  out: string;
  json?: boolean;
  yes?: boolean;
}

export function withImportOptions(command: Command, out: string): Command {
  return command
    .option("--out <dir>", "the folder to write to", out)
    .option("--yes", "replace files that are there")
    .option("--json", "print one JSON object");
}

/** Writes `files` under `--out`, asking before it replaces one. Returns their paths. */
export async function writeConvertedFiles(
  files: OutputFiles,
  inputs: string[],
  options: ImportOptions,
): Promise<string[]> {
  const { writeFiles } = await import("../commands/convert/output");
  const { confirm } = await import("./ask");
  const filesByOutputPath = Object.fromEntries(
    Object.entries(files).map(([path, text]) => [join(options.out, path), text]),
  );
  await writeFiles(filesByOutputPath, {
    inputs,
    async confirmOverwrite(paths) {
      const alreadyExistsMessage = `${paths.join(", ")} ${paths.length > 1 ? "exist" : "exists"} already.`;
      if (options.yes || process.stdin.isTTY) return confirm(`${alreadyExistsMessage} Replace?`, options.yes);
      throw new Failure(
        `${alreadyExistsMessage} Nothing was written.`,
        "choose another place with --out, or replace with --yes.",
      );
    },
  });
  return Object.keys(filesByOutputPath);
}

/** Prints the report, and sets the exit code. */
export async function printReport(report: ConversionReport, files: string[], options: ImportOptions): Promise<void> {
  const { reportExitCode, reportJson, reportText } = await import("../commands/convert/report");
  const filesSummary = files.length ? `Wrote ${files.join(", ")}.` : "Nothing was written.";
  console.log(options.json ? reportJson(report, { files }) : `${reportText(report)} ${filesSummary}`);
  process.exitCode = reportExitCode(report);
}
