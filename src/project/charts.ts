// Reads the charts of a config and their values files. Nothing here contacts a repository or runs Helm.
import { existsSync } from "node:fs";
import { type ChartSettings, isLocalChart } from "../config/charts";
import type { ConfigSource } from "../config/read";
import { secretValuesIn } from "../config/secrets";
import { isRecord, mapScalars, type KeyPath, valueAt } from "../data/values";
import { errorAt, type Finding, type SourceLocation, type WithFindings } from "../diagnostics/finding";
import { suggestSpelling } from "../diagnostics/suggest";
import type { SecretValue } from "../eks/secrets";
import { unfilledPlaceholderFinding } from "../manifests/read";
import { parseYaml, type ParsedDocument } from "../yaml/parse";
import {
  fillPlaceholders,
  hidePlaceholderBraces,
  restorePlaceholderBraces,
  type PlaceholderValues,
} from "../yaml/placeholders";
import { readTextFile, displayPath } from "../yaml/text-file";
import { type LocalChart, readLocalChart } from "./chart-files";
import { ambiguousBooleanFindings, secretValueFindings, withSecretPlaceholders } from "./chart-values";

/** A chart of the config, as plain data. */
export interface Chart extends Omit<ChartSettings, "valuesFiles" | "version"> {
  name: string;
  version: string;
  /** For a chart that is a folder or a .tgz. */
  local?: LocalChart;
  /** The secret references among its values. `values` and `valuesAsWritten` hold a placeholder in the place of each. */
  secretValues: SecretValue[];
  /** The merged values of the values files and the config, as written. `values` has them with placeholders filled. */
  valuesAsWritten: Record<string, unknown>;
  keyLocations: Record<"name" | "chart" | "repository" | "version", SourceLocation>;
}

export function readCharts(source: ConfigSource, placeholders: PlaceholderValues): WithFindings<Chart[]> {
  const findings = chartOrderFindings(source);
  const charts = Object.entries(source.config.charts).map(([name, { valuesFiles, ...settings }]): Chart => {
    const chartKeyPath = (...path: KeyPath): KeyPath => ["charts", name, ...path];
    const reportError = (path: KeyPath, message: string, fix: string): undefined =>
      void findings.push(errorAt(source.locationOf(path), "config-invalid", message, fix));

    const files = valuesFiles.flatMap((valuesFile, index): ParsedDocument[] => {
      const file = source.pathAt(chartKeyPath("valuesFiles", index), valuesFile);
      if (!existsSync(file))
        return (
          reportError(
            chartKeyPath("valuesFiles", index),
            `${displayPath(file)} does not exist.`,
            "correct the path, which is relative to this file.",
          ) ?? []
        );
      const { value, findings: parseFindings } = parseYaml(
        hidePlaceholderBraces(readTextFile(file)),
        displayPath(file),
        "kubernetes",
      );
      findings.push(...parseFindings);
      if (value.every((document) => isRecord(document.value))) return value;
      return (
        reportError(
          chartKeyPath("valuesFiles", index),
          `${displayPath(file)} is not a mapping of values.`,
          "name a file like the chart's values.yaml.",
        ) ?? []
      );
    });
    const inlineValues = {
      value: withSecretPlaceholders(settings.values),
      locationOf: (path: KeyPath) => source.locationOf(chartKeyPath("values", ...path)),
    };
    const valueLayers = [...files, inlineValues].map(({ value, locationOf }) => {
      const rawValues = restorePlaceholderBraces(value as Record<string, unknown>);
      findings.push(
        ...fillPlaceholders(rawValues, placeholders).unfilled.map((each) =>
          unfilledPlaceholderFinding(each, locationOf, placeholders, `write $\${${each.name}}`),
        ),
      );
      return rawValues;
    });
    const rawValues = valueLayers.reduce(mergeHelmValues);
    const values = fillChartValues(rawValues, placeholders) as Chart["values"];
    const secretValues = secretValuesIn(settings.values);
    findings.push(
      ...ambiguousBooleanFindings(source, name),
      ...secretValueFindings(source, name, secretValues, values),
    );

    const path = isLocalChart(settings) ? source.pathAt(chartKeyPath("chart"), settings.chart) : undefined;
    const localChart = path ? readLocalChart(path) : undefined;
    if (path && !localChart) {
      const fix =
        "correct the path, which is relative to this file. For a chart in a repository, give its URL as `repository`.";
      reportError(
        chartKeyPath("chart"),
        `${displayPath(path)} is neither a folder with a Chart.yaml nor a packaged chart.`,
        fix,
      );
    }
    if (localChart && settings.version && settings.version !== localChart.version)
      reportError(
        chartKeyPath("version"),
        `${displayPath(path ?? "")} is version ${localChart.version}.`,
        "remove version: a local chart's version comes from its Chart.yaml.",
      );
    const [chart, repository, version] = ["chart", "repository", "version"].map((key) =>
      source.locationOf(chartKeyPath(key)),
    ) as [SourceLocation, SourceLocation, SourceLocation];
    return {
      ...settings,
      name,
      version: localChart?.version ?? settings.version ?? "",
      local: localChart?.local,
      valuesAsWritten: rawValues,
      values,
      secretValues,
      keyLocations: { name: source.locationOf(chartKeyPath()), chart, repository, version },
    };
  });
  return { value: charts, findings };
}

/** Fills the placeholders in chart values. `$${name}` is an escape that passes a literal `${name}` to the chart. */
export function fillChartValues(
  rawValues: Record<string, unknown>,
  placeholders: PlaceholderValues,
): Record<string, unknown> {
  const unescapePlaceholders = (text: string): string => text.replace(/\$(\$\{[A-Za-z]\w*\})/g, "$1");
  const { object } = fillPlaceholders(rawValues, placeholders);
  return mapScalars(
    object,
    (value) => (typeof value === "string" ? unescapePlaceholders(value) : value),
    unescapePlaceholders,
  ) as typeof object;
}

/** Merges two sets of values as Helm merges its `--values` files. */
function mergeHelmValues(base: Record<string, unknown>, overrides: Record<string, unknown>): Record<string, unknown> {
  const entries = Object.entries(overrides).map(([key, value]) => {
    const baseValue = valueAt(base, [key]);
    return [key, isRecord(baseValue) && isRecord(value) ? mergeHelmValues(baseValue, value) : value];
  });
  return { ...base, ...(Object.fromEntries(entries) as object) };
}

/** Reports the names under `after` that are not charts, and dependency cycles. */
function chartOrderFindings({ config: { charts }, locationOf }: ConfigSource): Finding[] {
  const findings = [] as Finding[];
  const visitedCharts = new Set<string>();
  const visit = (name: string, chain: string[]): void => {
    if (visitedCharts.has(name)) return;
    for (const [index, dependency] of (charts[name]?.after ?? []).entries()) {
      const reportError = (message: string, fix: string): number =>
        findings.push(errorAt(locationOf(["charts", name, "after", index]), "config-invalid", message, fix));
      if (!Object.hasOwn(charts, dependency)) {
        const suggestion = suggestSpelling(dependency, Object.keys(charts));
        reportError(
          `There is no chart "${dependency}".`,
          suggestion ? `write "${suggestion}".` : "name a key of charts. Charts always wait for add-ons and pools.",
        );
      } else if (chain.includes(dependency)) {
        reportError(
          `after forms a cycle: ${[...chain.slice(chain.indexOf(dependency)), dependency].join(" → ")}.`,
          "remove one of these.",
        );
      } else visit(dependency, [...chain, dependency]);
    }
    visitedCharts.add(name);
  };
  for (const name of Object.keys(charts)) visit(name, [name]);
  return findings;
}
