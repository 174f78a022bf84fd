// Helm reports only that a release timed out. The cluster's events give the cause, and they outlast the rollback.
import type { ClusterTarget } from "../../clients/aws/aws";
import { Kubernetes } from "../../clients/kubernetes/kubernetes";
import type { Pod } from "../../clients/kubernetes/objects";
import type { SynthesizedStack } from "../../clients/terraform/app";
import { Interrupted } from "../../clients/terraform/interrupt";
import { Failure } from "../../diagnostics/failure";
import { CHART_RESOURCE_TYPE } from "../../eks/terraform-addresses";
import type { Chart } from "../../project/charts";
import { renderCharts } from "../charts/render";
import { type ClusterEvent, releaseFailureCauses } from "./release-causes";

const MAX_CAUSES = 8;

/**
 * Rethrows the error of a failed apply of the `kube` stack. For each chart that failed, it adds the problems that the
 * cluster has reported since `since`.
 */
export async function rethrowWithChartCauses(
  error: unknown,
  stack: SynthesizedStack,
  target: ClusterTarget,
  since: Date,
): Promise<never> {
  if (!(error instanceof Failure) || error instanceof Interrupted) throw error;
  const charts = failedCharts(error.message, stack);
  if (charts.length === 0) throw error;
  let paragraphs: string[];
  try {
    const kube = await Kubernetes.connectTo(target);
    const { version } = stack.sources.config;
    paragraphs = (await Promise.all(charts.map((chart) => describeChartFailure(kube, chart, version, since)))).flat();
  } catch (readError) {
    if (!(readError instanceof Failure)) throw error;
    paragraphs = [`The cluster's events could not be read. ${readError.message}`];
  }
  throw new Failure([error.message, ...paragraphs].join("\n\n"), error.fix, error.exitCode);
}

/** Finds the charts that failed from Terraform's output, which names the resource of each error. */
function failedCharts(message: string, { json, sources }: SynthesizedStack): Chart[] {
  const resources = [...message.matchAll(new RegExp(String.raw`with ${CHART_RESOURCE_TYPE}\.([\w-]+)`, "g"))];
  const names = resources.map(([, resource = ""]) => json.resource?.[CHART_RESOURCE_TYPE]?.[resource]?.name);
  return sources.charts.filter(({ name }) => names.includes(name));
}

async function describeChartFailure(
  kube: Kubernetes,
  chart: Chart,
  version: string | undefined,
  since: Date,
): Promise<string[]> {
  const { value: objects } = await renderCharts([chart], version);
  const namespaces = [...new Set([chart.namespace, ...objects.flatMap(({ namespace }) => namespace ?? [])])];
  const listAll = async <T>(collection: string): Promise<T[]> => {
    const lists = namespaces.map((namespace) => kube.list<T>(`/api/v1/namespaces/${namespace}/${collection}`));
    return (await Promise.all(lists)).flat();
  };
  const [events, pods] = await Promise.all([listAll<ClusterEvent>("events"), listAll<Pod>("pods")]);
  const causes = releaseFailureCauses({ objects, events, pods, since });
  if (causes.length === 0) return [];
  const headline = objects.length
    ? `Chart ${chart.name} failed, and the cluster reported:`
    : `Chart ${chart.name} failed, and the cluster reported in namespace ${chart.namespace}:`;
  const overflowLines = causes.length > MAX_CAUSES ? [`and ${causes.length - MAX_CAUSES} more`] : [];
  return [[headline, ...causes.slice(0, MAX_CAUSES), ...overflowLines].join("\n  ")];
}
