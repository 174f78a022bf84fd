import type { Command } from "commander";
import { type ImportOptions, printReport, withImportOptions, writeConvertedFiles } from "./import-output";
import { loadConfigFromFlags, rejectRepeatedConfig } from "./project";

export function addImportKarpenter(parent: Command): void {
  withImportOptions(parent.command("karpenter"), "manifests")
    .description("write Auto Mode's NodePools and NodeClasses from Karpenter's, and report on every field")
    .argument("<path...>", "files, folders, or - for standard input")
    .option("--live", "also avoid the names of the pools in the config's running cluster")
    .option("--config <file>", "the config, for --live (default: $EKSTACK_CONFIG, then eks.yaml)", rejectRepeatedConfig)
    .addHelpText("after", "\nExample:\n  kubectl get nodepools,ec2nodeclasses -o yaml | ekstack import karpenter -")
    .action(importKarpenterFiles);
}

async function importKarpenterFiles(
  paths: string[],
  options: ImportOptions & { live?: boolean; config?: string },
): Promise<void> {
  const { listLivePoolAndClassNames, readKarpenter } = await import("../commands/convert/karpenter/read");
  const { importKarpenter } = await import("../commands/convert/karpenter/import");
  const { checkPaths } = await import("../project/check-paths");

  const { manifests, inputs, findings: readFindings } = readKarpenter(paths);
  const importResult = importKarpenter(
    manifests,
    options.live ? await listLivePoolAndClassNames(await loadConfigFromFlags(options)) : [],
  );
  const files = await writeConvertedFiles(importResult.files, inputs, options);
  const findings = [...readFindings, ...checkPaths(files, {}).findings];
  await printReport({ ...importResult, findings }, files, options);
}
