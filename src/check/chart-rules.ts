import type { Rule } from "./rule";

/** The rules that `ekstack check`, `plan` and `deploy` check by rendering the charts. Synth does not render them. */
export const CHART_RULES = [
  [
    "chart-invalid",
    "error",
    "The repository does not have the chart or its version, Helm cannot render it with these values, or one of its Secrets or ConfigMaps has a value that is not text.",
  ],
  ["chart-pods-pending", "error", "A chart's pods fit no pool or group, or need a StorageClass that is not there."],
  ["chart-not-judged", "warning", "The chart was not checked, because `helm` or the chart is not available."],
] as const satisfies readonly [id: string, severity: Rule["severity"], about: string][];
