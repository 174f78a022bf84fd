import type { Rule } from "./rule";

/** What `ekstack check`, `plan` and `deploy` find by rendering the charts, which synth does not do. */
export const CHART_RULES = [
  [
    "chart-invalid",
    "error",
    "The repository lacks the chart or its version, Helm cannot render it with these values, or one of its Secrets or ConfigMaps has a value that is not text.",
  ],
  ["chart-pods-pending", "error", "A chart's pods fit no pool or group, or need a StorageClass that is not there."],
  ["chart-not-judged", "warning", "`helm` or the chart is out of reach."],
] as const satisfies readonly [id: string, severity: Rule["severity"], about: string][];
