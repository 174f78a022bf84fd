import type { ClusterTarget } from "../../clients/aws/aws";
import { downloadChart } from "../../clients/chart-download";
import { HelmError, helmTemplate } from "../../clients/helm";
import { isRecord, valueAt } from "../../data/values";
import type { Finding, WithFindings } from "../../diagnostics/finding";
import { scopeOfKind } from "../../eks/kubernetes/kinds";
import { readObjectId } from "../../eks/kubernetes/object";
import type { Manifest } from "../../manifests/manifest";
import type { Chart } from "../../project/charts";
import { parseYaml } from "../../yaml/parse";

export type ChartObject = Manifest & { chart: string };

/** Parses the rendered YAML of a chart. The source location of each object is the chart's line in the config. */
export function parseChartObjects(
  chart: Pick<Chart, "name" | "namespace"> & Partial<Chart>,
  text: string,
): ChartObject[] {
  const documents = parseYaml(text, chart.name, "kubernetes").value.map(({ value }) => value);
  return documents
    .flatMap((each): unknown[] =>
      String(valueAt(each, ["kind"])).endsWith("List") ? [valueAt(each, ["items"]) ?? []].flat() : [each],
    )
    .filter(isRecord)
    .filter(({ kind }) => kind)
    .map((document) => {
      const { group, kind } = readObjectId(document);
      const isNamespaceResolved =
        valueAt(document, ["metadata", "namespace"]) || scopeOfKind(group, kind) !== "namespaced";
      const object = isNamespaceResolved
        ? document
        : { ...document, metadata: { ...(document.metadata as object), namespace: chart.namespace } };
      const locationOf = (): Chart["keyLocations"]["name"] => chart.keyLocations?.name ?? { file: "", line: 0 };
      return { ...readObjectId(object), object, objectAsWritten: object, locationOf, isLoose: true, chart: chart.name };
    });
}

/**
 * Returns the events at which Helm creates the object, such as `pre-upgrade`. It is empty unless the object is a hook.
 */
export function hookEventsOf({ object }: Manifest): string[] {
  return String(valueAt(object, ["metadata", "annotations", "helm.sh/hook"]) ?? "").match(/[\w-]+/g) ?? [];
}

export interface RenderOptions {
  /**
   * The AWS account and region that hold the repositories' passwords. Without it, charts that need a password are not
   * downloaded.
   */
  target?: ClusterTarget;
  /**
   * Whether this version of the chart is already deployed. If so, it is no error that its repository has withdrawn it.
   */
  isDeployed?: (chart: Chart) => Promise<boolean>;
}

/**
 * Renders the objects of all charts. A chart that cannot be rendered gets a finding: an error if the config is at
 * fault, and otherwise a warning.
 */
export async function renderCharts(
  charts: readonly Chart[],
  version?: string,
  { target, isDeployed }: RenderOptions = {},
): Promise<WithFindings<ChartObject[]>> {
  const findings: Finding[] = [];
  const objects = charts.map(async (chart) => {
    try {
      if (target) await downloadChart(chart, target);
      return parseChartObjects(chart, await helmTemplate(chart, { version }));
    } catch (error) {
      if (!(error instanceof HelmError)) throw error;
      const { message, fix, key } = error;
      const isWithdrawn = key && key !== "name" && (await isDeployed?.(chart));
      findings.push(
        key && !isWithdrawn
          ? {
              ...chart.keyLocations[key],
              severity: "error",
              rule: "chart-invalid",
              message: `Chart ${chart.name}: ${message}`,
              fix,
            }
          : {
              ...chart.keyLocations.name,
              severity: "warning",
              rule: "chart-not-judged",
              message: `The pods, volumes and APIs of chart ${chart.name} were not checked. ${message}`,
              fix,
            },
      );
      return [];
    }
  });
  return { value: (await Promise.all(objects)).flat(), findings };
}
