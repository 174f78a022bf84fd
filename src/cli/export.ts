import type { Command } from "commander";
import { writeConvertedFiles } from "./import-output";
import { type ProjectOptions, withProjectOptions } from "./project";

interface ExportOptions extends ProjectOptions {
  out?: string;
  offline?: boolean;
}

export function addExport(program: Command): void {
  const command = program.command("export").description("write the config in another tool's format");
  withProjectOptions(command.command("eksctl"))
    .description("print the config as an eksctl ClusterConfig, and report what it cannot express")
    .option("--out <file>", "write to this file")
    .option("--offline", "do not read the deployed VPC and subnet ids from the state")
    .option("--yes", "replace a file that is there")
    .option("--json", "print one JSON object")
    .addHelpText("after", "\nExample:\n  ekstack export eksctl > cluster.yaml")
    .action(exportToEksctl);
}

async function exportToEksctl(options: ExportOptions): Promise<void> {
  const { readDeployedIds } = await import("../commands/convert/export/deployed-ids");
  const { exportProject } = await import("../commands/convert/export/export");
  const { reportExitCode, reportJson, reportText } = await import("../commands/convert/report");
  const { loadProject } = await import("../project/project");

  const project = loadProject({ config: options.config, variables: options.var });
  const exportResult = exportProject(project, options.offline ? undefined : await readDeployedIds(project, options));
  const report = { ...exportResult, findings: [] };
  const { out } = options;
  const files = out
    ? await writeConvertedFiles({ [out]: exportResult.text }, [project.file], { ...options, out: "" })
    : [];
  if (options.json) console.log(reportJson(report, { files, clusterConfig: exportResult.clusterConfig }));
  else if (out) console.log(`${reportText(report)} Wrote ${out}.`);
  else {
    process.stdout.write(exportResult.text);
    console.error(reportText(report));
  }
  process.exitCode = reportExitCode(report);
}
