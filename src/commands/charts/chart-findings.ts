import { removedApiIn } from "../../check/rules/removed-apis";
import type { Config } from "../../config/resolve";
import { isWaived } from "../../config/waivers";
import { isRecord, valueAt } from "../../data/values";
import type { Finding } from "../../diagnostics/finding";
import { objectTitleOf } from "../../eks/kubernetes/object";
import { configuredCapacity } from "../../fit/configured-capacity";
import { createFitChecker, workloadOf } from "../../fit/fit";
import { closestNodeSourceFix, reasonLine } from "../../fit/reason-text";
import type { Chart } from "../../project/charts";
import { type ChartObject, renderCharts, type RenderOptions } from "./render";

const MAX_REASONS = 4;

/** Renders the charts and checks their objects. `objects` are the Kubernetes objects of the manifests. */
export async function chartFindings(
  config: Config,
  charts: readonly Chart[],
  objects: readonly object[],
  isDeployed?: RenderOptions["isDeployed"],
): Promise<Finding[]> {
  const { value: chartObjects, findings } = await renderCharts(charts, config.version, { target: config, isDeployed });
  const capacity = configuredCapacity(config, [...objects, ...chartObjects.map(({ object }) => object)]);
  // A chart is installed by the same deploy that creates the cluster's classes and PersistentVolumeClaims, so a new
  // cluster has no others yet.
  const checkFit = createFitChecker({ ...capacity, isLive: !config.existingCluster });

  const problemsOf = (manifest: ChartObject): Omit<Finding, "file" | "line">[] => {
    const { chart, kind, object } = manifest;
    const removedApi = removedApiIn(manifest, config.version);
    if (removedApi) {
      const fix = "use a newer version of the chart, or turn that object off in its values.";
      return [{ severity: "error", rule: "api-removed", message: `In chart ${chart}, ${removedApi.message}`, fix }];
    }
    const nonStringField = nonStringFieldOf(manifest);
    if (nonStringField) {
      const message = `In chart ${chart}, ${nonStringField} of ${objectTitleOf(manifest)} is not a string, which the API server refuses.`;
      const fix = "quote it in the chart's template. Quotes in the values help only if the template keeps them.";
      return [{ severity: "error", rule: "chart-invalid", message, fix }];
    }
    const workload = valueAt(object, ["spec", "replicas"]) !== 0 && workloadOf(object);
    const { verdict, reasons = [] } = workload ? checkFit(workload) : {};
    if (verdict !== "pending") return [];
    const lines = [...new Set(reasons.map(reasonLine))].slice(0, MAX_REASONS);
    // Helm waits neither for a CronJob nor for a DaemonSet that has no node to run on.
    const isWaitedFor = kind !== "CronJob" && !(kind === "DaemonSet" && reasons[0]?.nodeSource === undefined);
    const message = [
      `In chart ${chart}, the pods of ${objectTitleOf(manifest)} would ${isWaitedFor ? "stay Pending, and fail the deploy" : "not run"}:`,
      ...lines,
    ];
    const fix = `${closestNodeSourceFix(reasons) ?? "add a pool that suits them."} The pods' own settings are in the chart's values.`;
    return [
      { severity: isWaitedFor ? "error" : "warning", rule: "chart-pods-pending", message: message.join("\n"), fix },
    ];
  };
  const objectFindings = chartObjects.flatMap((manifest) =>
    problemsOf(manifest)
      .filter(
        ({ rule }) =>
          ![manifest, { kind: "Chart", name: manifest.chart }].some((waiverTarget) =>
            isWaived(config.waivers, rule, waiverTarget),
          ),
      )
      .map((problem) => ({ ...problem, ...manifest.locationOf([]) })),
  );
  return [...findings.filter(({ rule }) => !isWaived(config.waivers, rule)), ...objectFindings].sort(
    (a, b) => a.line - b.line,
  );
}

/**
 * Returns the first key of a Secret or a ConfigMap whose value is not a string. Helm's own error for such a value would
 * quote all the data.
 */
function nonStringFieldOf(manifest: ChartObject): string | undefined {
  if (manifest.group !== "" || !["Secret", "ConfigMap"].includes(manifest.kind)) return undefined;
  for (const field of ["data", "stringData"]) {
    const data = manifest.object[field];
    const entries = Object.entries(isRecord(data) ? data : {});
    const [key] = entries.find(([, value]) => value !== null && typeof value !== "string") ?? [];
    if (key !== undefined) return `${field}.${key}`;
  }
  return undefined;
}
