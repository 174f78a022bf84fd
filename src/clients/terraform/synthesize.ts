// Synthesizes the CDKTF app and, if it defines several clusters, chooses among them.
import { existsSync } from "node:fs";
import { listText } from "../../diagnostics/english";
import { Failure } from "../../diagnostics/failure";
import { clusterKey } from "../../eks/names";
import { copyArchive } from "../../project/chart-archives";
import { configPath, readProjectConfig } from "../../project/project";
import { type AppOptions, runApp, type Stacks, type SynthesizedStack } from "./app";
import { targetOf } from "./target";

/** Every cluster of the app, unless `--cluster` or `--config` names one. */
export async function synthesizeAll(options: AppOptions): Promise<Stacks[]> {
  const chosen = choose(await runApp(options), options);
  for (const { kube } of chosen) await addDownloadedCharts(kube);
  return chosen;
}

/** Downloads the charts that need a password. The app copies only the archives that were downloaded before it ran. */
async function addDownloadedCharts(stack: SynthesizedStack): Promise<void> {
  for (const chart of stack.sources.charts.filter(({ credentials }) => credentials)) {
    const { downloadChart } = await import("../chart-download");
    const { HelmError } = await import("../helm");
    let reason = "";
    try {
      await downloadChart(chart, targetOf(stack));
    } catch (error) {
      if (!(error instanceof HelmError)) throw error;
      reason = `Chart ${chart.name} could not be downloaded. ${error.message} Fix: ${error.fix}`;
    }
    copyArchive(chart, stack.folder, reason);
  }
}

function choose(all: Stacks[], options: AppOptions): Stacks[] {
  const { cluster: name, config } = options;
  if (!name && (!config || all.length === 1)) return all;
  const chosen = name
    ? all.filter(({ cluster, kube }) => [targetOf(cluster).name, cluster.id, kube.id].includes(name))
    : ofConfig(all, options);
  if (chosen.length) return chosen;
  throw new Failure(
    `The app has no cluster ${name ? `"${name}"` : `that ${config} describes`}.`,
    `it has ${listOf(all)}.`,
  );
}

/** Synthesizes for a command that works on one cluster: the only one, the one that is named, or that of the config. */
export async function synthesize(options: AppOptions): Promise<Stacks> {
  const all = await synthesizeAll(options);
  const [one, other] = all.length > 1 ? ofConfig(all, options) : all;
  if (one && !other) return one;
  throw new Failure(`The app has several clusters: ${listOf(all)}.`, "name one with --config or --cluster.");
}

/** Synthesizes the same cluster's stacks again, with these names added to `retain`. */
export async function retaining({ cluster, options }: Stacks, names: readonly string[]): Promise<Stacks> {
  const all = await runApp({ ...options, retain: [...(options.retain ?? []), ...names] });
  return all.find((each) => each.cluster.id === cluster.id) as Stacks;
}

function ofConfig(all: Stacks[], options: AppOptions): Stacks[] {
  const config = existsSync(configPath(options.config)) && readProjectConfig(options).value?.config;
  return all.filter(({ cluster }) => config && clusterKey(targetOf(cluster)) === clusterKey(config));
}

function listOf(all: Stacks[]): string {
  return listText(
    all.map(({ cluster }) => `${targetOf(cluster).name} (stack ${cluster.id})`),
    "and",
    Infinity,
  );
}
