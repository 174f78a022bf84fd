import { dirname, relative } from "node:path";
import { dump } from "js-yaml";
import { isLocalChart } from "../config/charts";
import type { ConfigSource } from "../config/read";
import { mapScalars, formatKeyPath } from "../data/values";
import { maskSecretsInData } from "../diagnostics/mask";
import { restoreAccountIdVariable } from "../eks/placeholders";

const FILE_PATH_KEYS = /^(manifests(\[\d+\](\.path)?)?|charts\..+\.(chart|valuesFiles\[\d+\]))$/;

/**
 * Returns the config merged over its bases, with its placeholders filled and its passwords masked. Paths in it are made
 * relative to the config file that the user named.
 */
export function mergedConfig({ withoutDefaults, config, pathAt, files }: ConfigSource): unknown {
  const merged = mapScalars(withoutDefaults.value, (value, path) => {
    if (typeof value !== "string") return value;
    const chart = path.length === 3 && path[2] === "chart" ? config.charts[String(path[1])] : undefined;
    const isPath =
      FILE_PATH_KEYS.test(formatKeyPath(path)) && !path.includes("values") && (!chart || isLocalChart(chart));
    return isPath ? relative(dirname(files.at(-1) ?? ""), pathAt(path, value)) || "." : restoreAccountIdVariable(value);
  });
  return maskSecretsInData(merged);
}

export function formatMergedConfig(source: ConfigSource): string {
  return dump(mergedConfig(source), { lineWidth: -1, noRefs: true, quotingType: '"' });
}
