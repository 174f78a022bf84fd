import type { Target } from "../../clients/aws/aws";
import { downloadChart } from "../../clients/chart-download";
import { HelmError, render } from "../../clients/helm";
import { isRecord, valueAt } from "../../data/values";
import type { Finding, Read } from "../../diagnostics/finding";
import { scopeOf } from "../../eks/kubernetes/kinds";
import { idOf } from "../../eks/kubernetes/object";
import type { Manifest } from "../../manifests/manifest";
import type { Chart } from "../../project/charts";
import { parseYaml } from "../../yaml/parse";

export type ChartObject = Manifest & { chart: string };

/** The objects of a chart's manifests. Each is placed at the chart's line in the config. */
export function objectsOf(chart: Pick<Chart, "name" | "namespace"> & Partial<Chart>, text: string): ChartObject[] {
  const documents = parseYaml(text, chart.name, "kubernetes").value.map(({ value }) => value);
  return documents
    .flatMap((each): unknown[] =>
      String(valueAt(each, ["kind"])).endsWith("List") ? [valueAt(each, ["items"]) ?? []].flat() : [each],
    )
    .filter(isRecord)
    .filter(({ kind }) => kind)
    .map((given) => {
      const { group, kind } = idOf(given);
      const isPlaced = valueAt(given, ["metadata", "namespace"]) || scopeOf(group, kind) !== "namespaced";
      const object = isPlaced
        ? given
        : { ...given, metadata: { ...(given.metadata as object), namespace: chart.namespace } };
      const placeOf = (): Chart["places"]["name"] => chart.places?.name ?? { file: "", line: 0 };
      return { ...idOf(object), object, written: object, placeOf, isLoose: true, chart: chart.name };
    });
}

/** The events at which Helm makes the object, such as `pre-upgrade`. Empty unless it is a hook. */
export function hookEventsOf({ object }: Manifest): string[] {
  return String(valueAt(object, ["metadata", "annotations", "helm.sh/hook"]) ?? "").match(/[\w-]+/g) ?? [];
}

export interface RenderOptions {
  /** Where the passwords of repositories are kept. Without it, no chart that needs one is downloaded. */
  target?: Target;
  /** Whether this version of the chart runs already. Its repository may then have withdrawn it. */
  isDeployed?: (chart: Chart) => Promise<boolean>;
}

/** The objects of all charts. A chart that gives none has a finding: an error if that is the config's fault. */
export async function renderCharts(
  charts: readonly Chart[],
  version?: string,
  { target, isDeployed }: RenderOptions = {},
): Promise<Read<ChartObject[]>> {
  const findings: Finding[] = [];
  const objects = charts.map(async (chart) => {
    try {
      if (target) await downloadChart(chart, target);
      return objectsOf(chart, await render(chart, { version }));
    } catch (error) {
      if (!(error instanceof HelmError)) throw error;
      const { message, fix, key } = error;
      const isWithdrawn = key && key !== "name" && (await isDeployed?.(chart));
      findings.push(
        key && !isWithdrawn
          ? {
              ...chart.places[key],
              severity: "error",
              rule: "chart-invalid",
              message: `Chart ${chart.name}: ${message}`,
              fix,
            }
          : {
              ...chart.places.name,
              severity: "warning",
              rule: "chart-not-judged",
              message: `The pods, volumes and APIs of chart ${chart.name} were not judged. ${message}`,
              fix,
            },
      );
      return [];
    }
  });
  return { value: (await Promise.all(objects)).flat(), findings };
}
