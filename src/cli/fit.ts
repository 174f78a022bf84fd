import type { Command } from "commander";
import { Failure } from "../diagnostics/failure";
import { type ProjectOptions, withProjectOptions } from "./project";

const EXAMPLES = `
Examples:
  ekstack fit deploy/                     under eks.yaml and its manifests
  helm template ./chart | ekstack fit - --config prod.yaml

Exits with 1 if a workload would stay Pending. "unknown" alone does not fail.`;

export function addFit(program: Command): void {
  withProjectOptions(program.command("fit"))
    .description("say where workloads would run, or what would keep them Pending, offline")
    .argument("[path...]", "files, folders or - for stdin (default: the project's own manifests and charts)")
    .option("--json", "print one JSON object")
    .addHelpText("after", EXAMPLES)
    .action(runFit);
}

async function runFit(paths: string[], options: ProjectOptions): Promise<void> {
  const { fitPaths, readProjectFilesOrThrow } = await import("../project/fit-paths");
  const { verdictSummary, verdictJson, verdictText } = await import("../fit/report");
  const { formatList } = await import("../diagnostics/wording");
  const { objectTitleOf } = await import("../eks/kubernetes/object");
  const { formatFinding, hasErrors } = await import("../diagnostics/finding");
  const projectOptions = { config: options.config, variables: options.var };
  const files = readProjectFilesOrThrow(projectOptions);
  const charts = files.charts.length
    ? await (await import("../commands/charts/render")).renderCharts(files.charts, files.source.config.version)
    : { value: [], findings: [] };
  const { workloads, skipped, borrowed, ...fitResult } = fitPaths(paths, projectOptions, files, charts.value);
  const findings = [...charts.findings, ...fitResult.findings];

  // An unknown placeholder that affects scheduling is already reported in the verdict of its workload.
  const notes = findings.filter(({ rule }) => rule !== "placeholder-unknown").map(formatFinding);
  const formatTitles = (objects: typeof skipped): string => formatList(objects.map(objectTitleOf), "and");
  if (skipped.length) notes.push(`Not checked, as only their controllers know their pods: ${formatTitles(skipped)}.`);
  if (borrowed.length && workloads.length) notes.push(`Counted, though not in the project: ${formatTitles(borrowed)}.`);
  if (notes.length) console.error(`${notes.join("\n\n")}\n`);

  if (options.json) console.log(JSON.stringify({ workloads: workloads.map(verdictJson) }, null, 2));
  else if (workloads.length) console.log([...workloads.map(verdictText), verdictSummary(workloads)].join("\n\n"));

  if (workloads.some(({ verdict }) => verdict === "pending")) process.exitCode = 1;
  else if (hasErrors(findings)) {
    throw new Failure("Some files could not be read, and their workloads were not checked.");
  } else if (!workloads.length) {
    const fix = "name files with a Pod, Deployment, StatefulSet, DaemonSet, Job or CronJob.";
    throw new Failure(`There is no workload in ${paths.join(", ") || "the project"}.`, fix);
  }
}
