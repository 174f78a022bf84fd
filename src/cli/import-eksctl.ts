import { basename, dirname, join } from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import { type ImportOptions, printReport, withImportOptions, writeConvertedFiles } from "./import-output";

export function addImportEksctl(parent: Command): void {
  withImportOptions(parent.command("eksctl"), ".")
    .description("write an eks.yaml from an eksctl ClusterConfig, and report on every field")
    .argument("<file>", "the ClusterConfig, or - for standard input")
    .option("--name <name>", "the cluster's name, in place of the file's")
    .option("--region <region>", "the region, in place of the file's")
    .option("--kubernetes-version <version>", "the version, in place of the file's")
    .option("--existing-cluster", "the file only adds node groups to a running cluster")
    .option("--document <number>", "which document to convert, if the file has several", parseDocumentNumber)
    .addHelpText("after", "\nExample:\n  ekstack import eksctl cluster.yaml --kubernetes-version 1.36 --out envs/prod")
    .action(importEksctlFile);
}

interface EksctlOptions extends ImportOptions {
  name?: string;
  region?: string;
  kubernetesVersion?: string;
  existingCluster?: boolean;
  document?: number;
}

async function importEksctlFile(path: string, options: EksctlOptions): Promise<void> {
  const { importEksctl } = await import("../commands/convert/eksctl/import");
  const { findMetadataProblems, parseEksctl, metadataFailure } = await import("../commands/convert/eksctl/read");
  const { readProject, todayOf } = await import("../project/project");
  const { readTextFile, displayPath } = await import("../yaml/text-file");
  const { ask } = await import("./ask");

  const file = parseEksctl(readTextFile(path), displayPath(path), options.document);
  const { name, region, kubernetesVersion: version, existingCluster } = options;
  const metadataOverrides = { name, region, version, existingCluster };
  const today = todayOf({});
  for (const { key, problem, expected } of process.stdin.isTTY
    ? findMetadataProblems(file, metadataOverrides, today)
    : []) {
    metadataOverrides[key] = (await ask(`${problem}\nType ${expected}: `)) || metadataOverrides[key];
  }
  const remainingProblems = findMetadataProblems(file, metadataOverrides, today);
  if (remainingProblems.length) throw metadataFailure(remainingProblems);

  const importResult = importEksctl(file, {
    ...metadataOverrides,
    source: basename(displayPath(path)),
    folder: dirname(path),
  });
  const files = await writeConvertedFiles(importResult.files, [path], options);
  const { findings } = readProject({ config: join(options.out, "eks.yaml") });
  await printReport({ ...importResult, findings }, files, options);
}

function parseDocumentNumber(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Write a number. The first document is 1.");
  return Number(text);
}
