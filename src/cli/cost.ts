import type { Command } from "commander";
import { Failure } from "../diagnostics/failure";
import { type ProjectOptions, withProjectOptions } from "./project";

const EXAMPLES = `
Examples:
  ekstack cost            the cluster, with its own manifests and charts
  ekstack cost deploy/    and the nodes, volumes and load balancers of these workloads`;

export function addCost(program: Command): void {
  withProjectOptions(program.command("cost"))
    .description("estimate what a month of the cluster and its workloads costs")
    .argument("[path...]", "files, folders or - for stdin, with workloads to add")
    .option("--offline", "use ekstack's table of prices, even with credentials")
    .option("--json", "print one JSON object")
    .addHelpText("after", EXAMPLES)
    .action(runCost);
}

async function runCost(paths: string[], options: ProjectOptions & { offline?: true }): Promise<void> {
  const { mergeManifestsAtPaths, readProjectFilesOrThrow } = await import("../project/fit-paths");
  const { todayOf } = await import("../project/project");
  const { formatFinding, hasErrors } = await import("../diagnostics/finding");
  const { estimateCost } = await import("../commands/cost/cost");
  const { loadPrices } = await import("../commands/cost/prices");
  const files = readProjectFilesOrThrow({ config: options.config, variables: options.var });
  const { config } = files.source;
  const charts = files.charts.length
    ? await (await import("../commands/charts/render")).renderCharts(files.charts, config.version)
    : { value: [], findings: [] };
  const { all: manifests, ...mergeResult } = mergeManifestsAtPaths(paths, files, charts.value);
  const findings = [...charts.findings, ...mergeResult.findings].filter(({ rule }) => rule !== "placeholder-unknown");
  if (findings.length) console.error(`${findings.map(formatFinding).join("\n\n")}\n`);
  if (hasErrors(findings)) throw new Failure("Some files could not be read, so any total would be too low.");

  const today = todayOf({});
  const objects = manifests.map(({ object }) => object);
  const result = estimateCost(config, objects, await loadPrices(config, today, options.offline), today);
  console.log(
    options.json ? JSON.stringify(result, null, 2) : (await import("../commands/cost/report")).costText(result),
  );
}
