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
  /** The secret references among its values. `values` and `written` hold a placeholder in the place of each. */
  secretValues: SecretValue[];
  /** The merged values of the values files and the config, as written. `values` has them with placeholders filled. */
  written: Record<string, unknown>;
  places: Record<"name" | "chart" | "repository" | "version", SourceLocation>;
}

export function readCharts(source: ConfigSource, placeholders: PlaceholderValues): WithFindings<Chart[]> {
  const findings = chartOrderFindings(source);
  const charts = Object.entries(source.config.charts).map(([name, { valuesFiles, ...settings }]): Chart => {
    const at = (...path: KeyPath): KeyPath => ["charts", name, ...path];
    const refuse = (path: KeyPath, message: string, fix: string): undefined =>
      void findings.push(errorAt(source.placeOf(path), "config-invalid", message, fix));

    const files = valuesFiles.flatMap((given, index): ParsedDocument[] => {
      const file = source.pathAt(at("valuesFiles", index), given);
      if (!existsSync(file))
        return (
          refuse(
            at("valuesFiles", index),
            `${displayPath(file)} does not exist.`,
            "correct the path, which is relative to this file.",
          ) ?? []
        );
      const { value, findings: mistakes } = parseYaml(
        hidePlaceholderBraces(readTextFile(file)),
        displayPath(file),
        "kubernetes",
      );
      findings.push(...mistakes);
      if (value.every((document) => isRecord(document.value))) return value;
      return (
        refuse(
          at("valuesFiles", index),
          `${displayPath(file)} is not a mapping of values.`,
          "name a file like the chart's values.yaml.",
        ) ?? []
      );
    });
    const own = {
      value: withSecretPlaceholders(settings.values),
      placeOf: (path: KeyPath) => source.placeOf(at("values", ...path)),
    };
    const parts = [...files, own].map(({ value, placeOf }) => {
      const written = restorePlaceholderBraces(value as Record<string, unknown>);
      findings.push(
        ...fillPlaceholders(written, placeholders).unfilled.map((each) =>
          unfilledPlaceholderFinding(each, placeOf, placeholders, `write $\${${each.name}}`),
        ),
      );
      return written;
    });
    const written = parts.reduce(mergeHelmValues);
    const values = fillChartValues(written, placeholders) as Chart["values"];
    const secretValues = secretValuesIn(settings.values);
    findings.push(
      ...ambiguousBooleanFindings(source, name),
      ...secretValueFindings(source, name, secretValues, values),
    );

    const path = isLocalChart(settings) ? source.pathAt(at("chart"), settings.chart) : undefined;
    const found = path ? readLocalChart(path) : undefined;
    if (path && !found) {
      const fix =
        "correct the path, which is relative to this file. For a chart in a repository, give its URL as `repository`.";
      refuse(at("chart"), `${displayPath(path)} is neither a folder with a Chart.yaml nor a packaged chart.`, fix);
    }
    if (found && settings.version && settings.version !== found.version)
      refuse(
        at("version"),
        `${displayPath(path ?? "")} is version ${found.version}.`,
        "remove version: a local chart's version comes from its Chart.yaml.",
      );
    const [chart, repository, version] = ["chart", "repository", "version"].map((key) => source.placeOf(at(key))) as [
      SourceLocation,
      SourceLocation,
      SourceLocation,
    ];
    return {
      ...settings,
      name,
      version: found?.version ?? settings.version ?? "",
      local: found?.local,
      written,
      values,
      secretValues,
      places: { name: source.placeOf(at()), chart, repository, version },
    };
  });
  return { value: charts, findings };
}

/** Fills the placeholders in chart values. `$${name}` is an escape that passes a literal `${name}` to the chart. */
export function fillChartValues(
  written: Record<string, unknown>,
  placeholders: PlaceholderValues,
): Record<string, unknown> {
  const unescaped = (text: string): string => text.replace(/\$(\$\{[A-Za-z]\w*\})/g, "$1");
  const { object } = fillPlaceholders(written, placeholders);
  return mapScalars(
    object,
    (value) => (typeof value === "string" ? unescaped(value) : value),
    unescaped,
  ) as typeof object;
}

/** Merges two sets of values as Helm merges its `--values` files. */
function mergeHelmValues(base: Record<string, unknown>, over: Record<string, unknown>): Record<string, unknown> {
  const entries = Object.entries(over).map(([key, value]) => {
    const old = valueAt(base, [key]);
    return [key, isRecord(old) && isRecord(value) ? mergeHelmValues(old, value) : value];
  });
  return { ...base, ...(Object.fromEntries(entries) as object) };
}

/** Reports the names under `after` that are not charts, and dependency cycles. */
function chartOrderFindings({ config: { charts }, placeOf }: ConfigSource): Finding[] {
  const findings = [] as Finding[];
  const done = new Set<string>();
  const visit = (name: string, chain: string[]): void => {
    if (done.has(name)) return;
    for (const [index, other] of (charts[name]?.after ?? []).entries()) {
      const refuse = (message: string, fix: string): number =>
        findings.push(errorAt(placeOf(["charts", name, "after", index]), "config-invalid", message, fix));
      if (!Object.hasOwn(charts, other)) {
        const near = suggestSpelling(other, Object.keys(charts));
        refuse(
          `There is no chart "${other}".`,
          near ? `write "${near}".` : "name a key of charts. Charts always wait for add-ons and pools.",
        );
      } else if (chain.includes(other)) {
        refuse(
          `after forms a cycle: ${[...chain.slice(chain.indexOf(other)), other].join(" → ")}.`,
          "remove one of these.",
        );
      } else visit(other, [...chain, other]);
    }
    done.add(name);
  };
  for (const name of Object.keys(charts)) visit(name, [name]);
  return findings;
}
