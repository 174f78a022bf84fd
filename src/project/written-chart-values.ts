import { existsSync } from "node:fs";
import type { ChartValues } from "../check/rule";
import type { ConfigSource } from "../config/read";
import { valueAt } from "../data/values";
import { parseYaml } from "../yaml/parse";
import { hidePlaceholderBraces, restorePlaceholderBraces } from "../yaml/placeholders";
import { readTextFile, displayPath } from "../yaml/text-file";

/** The values of each chart as they were written, in its values files and in the config, with their lines. */
export function writtenChartValues(source: ConfigSource): ChartValues[] {
  return Object.entries(source.config.charts).flatMap(([chart, { valuesFiles }]) => {
    const documents = valuesFiles
      .map((valuesFile, index) => source.pathAt(["charts", chart, "valuesFiles", index], valuesFile))
      .filter((file) => existsSync(file))
      .flatMap((file) => parseYaml(hidePlaceholderBraces(readTextFile(file)), displayPath(file), "kubernetes").value);
    const path = ["charts", chart, "values"];
    const inlineValues: Omit<ChartValues, "chart"> = {
      value: valueAt(source.withoutDefaults.value, path),
      locationOf: (valuePath) => source.locationOf([...path, ...valuePath]),
    };
    return [...documents, inlineValues].map(({ value, locationOf }) => ({
      chart,
      value: restorePlaceholderBraces((value ?? {}) as Record<string, unknown>),
      locationOf,
    }));
  });
}
