// Synthesizes the CDKTF app and, if it defines several clusters, chooses among them.
import { existsSync } from "node:fs";
import { formatList } from "../../diagnostics/wording";
import { Failure } from "../../diagnostics/failure";
import { clusterKey } from "../../eks/names";
import { copyArchiveIntoStack } from "../../project/chart-archives";
import { configPath, readProjectConfig } from "../../project/project";
import { type AppOptions, runApp, type Stacks, type SynthesizedStack } from "./app";
import { clusterTargetOf } from "./target";

/** Every cluster of the app, unless `--cluster` or `--config` names one. */
export async function synthesizeAll(options: AppOptions): Promise<Stacks[]> {
  const selectedClusters = selectClusters(await runApp(options), options);
  for (const { kube } of selectedClusters) await addDownloadedCharts(kube);
  return selectedClusters;
}

/** Downloads the charts that need a password. The app copies only the archives that were downloaded before it ran. */
async function addDownloadedCharts(stack: SynthesizedStack): Promise<void> {
  for (const chart of stack.sources.charts.filter(({ credentials }) => credentials)) {
    const { downloadChart } = await import("../chart-download");
    const { HelmError } = await import("../helm");
    let reason = "";
    try {
      await downloadChart(chart, clusterTargetOf(stack));
    } catch (error) {
      if (!(error instanceof HelmError)) throw error;
      reason = `Chart ${chart.name} could not be downloaded. ${error.message} Fix: ${error.fix}`;
    }
    copyArchiveIntoStack(chart, stack.folder, reason);
  }
}

function selectClusters(clusters: Stacks[], options: AppOptions): Stacks[] {
  const { cluster: name, config } = options;
  if (!name && (!config || clusters.length === 1)) return clusters;
  const selectedClusters = name
    ? clusters.filter(({ cluster, kube }) => [clusterTargetOf(cluster).name, cluster.id, kube.id].includes(name))
    : stacksMatchingConfig(clusters, options);
  if (selectedClusters.length) return selectedClusters;
  throw new Failure(
    `The app has no cluster ${name ? `"${name}"` : `that ${config} describes`}.`,
    `it has ${formatClusterList(clusters)}.`,
  );
}

/** Synthesizes for a command that works on one cluster: the only one, the one that is named, or that of the config. */
export async function synthesize(options: AppOptions): Promise<Stacks> {
  const clusters = await synthesizeAll(options);
  const [firstMatch, secondMatch] = clusters.length > 1 ? stacksMatchingConfig(clusters, options) : clusters;
  if (firstMatch && !secondMatch) return firstMatch;
  throw new Failure(
    `The app has several clusters: ${formatClusterList(clusters)}.`,
    "name one with --config or --cluster.",
  );
}

/** Synthesizes the same cluster's stacks again, with these names added to `retain` or `allowLoss`. */
export async function synthesizeAgain(
  { cluster, options }: Stacks,
  key: "retain" | "allowLoss",
  names: readonly string[],
): Promise<Stacks> {
  const clusters = await runApp({ ...options, [key]: [...(options[key] ?? []), ...names] });
  return clusters.find((each) => each.cluster.id === cluster.id) as Stacks;
}

function stacksMatchingConfig(clusters: Stacks[], options: AppOptions): Stacks[] {
  const config = existsSync(configPath(options.config)) && readProjectConfig(options).value?.config;
  return clusters.filter(({ cluster }) => config && clusterKey(clusterTargetOf(cluster)) === clusterKey(config));
}

function formatClusterList(clusters: Stacks[]): string {
  return formatList(
    clusters.map(({ cluster }) => `${clusterTargetOf(cluster).name} (stack ${cluster.id})`),
    "and",
    Infinity,
  );
}
