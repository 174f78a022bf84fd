import { dirname, relative } from "node:path";
import { dump } from "js-yaml";
import { isLocal } from "../config/charts";
import type { ConfigSource } from "../config/read";
import { mapScalars, pathText } from "../data/values";
import { maskedData } from "../diagnostics/mask";
import { withoutStandIns } from "../eks/stand-ins";

const PATHS = /^(manifests(\[\d+\](\.path)?)?|charts\..+\.(chart|valuesFiles\[\d+\]))$/;

/**
 * Returns the config merged over its bases, with its placeholders filled and its passwords masked. Paths in it are made
 * relative to the config file that the user named.
 */
export function mergedConfig({ written, config, pathAt, files }: ConfigSource): unknown {
  const merged = mapScalars(written.value, (value, path) => {
    if (typeof value !== "string") return value;
    const chart = path.length === 3 && path[2] === "chart" ? config.charts[String(path[1])] : undefined;
    const isPath = PATHS.test(pathText(path)) && !path.includes("values") && (!chart || isLocal(chart));
    return isPath ? relative(dirname(files.at(-1) ?? ""), pathAt(path, value)) || "." : withoutStandIns(value);
  });
  return maskedData(merged);
}

export function mergedConfigText(source: ConfigSource): string {
  return dump(mergedConfig(source), { lineWidth: -1, noRefs: true, quotingType: '"' });
}
