// Handles what is special about chart `values` in the config: secret references, and words that Helm reads as booleans.
import { existsSync } from "node:fs";
import type { ConfigSource } from "../config/read";
import { secretSource, secretValuesIn } from "../config/secrets";
import { isRecord, mapScalars, type KeyPath, formatKeyPath, valueAt } from "../data/values";
import { errorAt, type Finding } from "../diagnostics/finding";
import { outermostListPath, secretPlaceholder, type SecretValue } from "../eks/secrets";
import { parseYaml } from "../yaml/parse";
import { hidePlaceholderBraces } from "../yaml/placeholders";
import { readTextFile, displayPath } from "../yaml/text-file";

/** A copy of the values with a placeholder in the place of each secret reference. */
export function withSecretPlaceholders(values: Record<string, unknown>): Record<string, unknown> {
  const copy = structuredClone(values);
  for (const { path, source } of secretValuesIn(values)) {
    const parent = valueAt(copy, path.slice(0, -1)) as object;
    Reflect.set(parent, path.at(-1) as PropertyKey, secretPlaceholder(source));
  }
  return copy;
}

/** Checks a chart's secret references. `values` are all the chart's values, with each `${variable}` filled in. */
export function secretValueFindings(
  { locationOf }: ConfigSource,
  chart: string,
  secretValues: readonly SecretValue[],
  values: object,
): Finding[] {
  return secretValues.flatMap(({ path, source }) => {
    const configPath = ["charts", chart, "values", ...path];
    const errorFindings = (message: string, fix: string): Finding[] => [
      errorAt(locationOf(configPath), "config-invalid", message, fix),
    ];
    if (!secretSource.safeParse(source).success) {
      return errorFindings(
        `${formatKeyPath(configPath)} is not a valid secret reference.`,
        "give a name or an ARN as either secretsManager or ssm, and optionally a jsonKey.",
      );
    }
    if (path.some((key) => String(key).includes("${")))
      return errorFindings(
        `${formatKeyPath(configPath)} is a secret reference under a key with a placeholder.`,
        "write the key without a placeholder.",
      );
    const listPath = outermostListPath(path);
    const [unsupportedPath] = listPath ? pathsHelmSetCannotExpress(valueAt(values, listPath), listPath) : [];
    if (!unsupportedPath) return [];
    return errorFindings(
      `A list with a secret reference is passed to Helm as with \`helm --set\`, which cannot express ${formatKeyPath(unsupportedPath)}.`,
      "remove that value if it is empty, or quote it if it is a fraction or a very large number.",
    );
  });
}

/** Returns the paths of the values that `helm --set` cannot express: fractions, empty lists and empty mappings. */
function pathsHelmSetCannotExpress(value: unknown, path: KeyPath): KeyPath[] {
  if (typeof value === "number") return Number.isSafeInteger(value) ? [] : [path];
  const children = Array.isArray(value) ? [...value.entries()] : isRecord(value) ? Object.entries(value) : undefined;
  if (children?.length === 0) return [path];
  return (children ?? []).flatMap(([key, child]) => pathsHelmSetCannotExpress(child, [...path, key]));
}

/** The config is YAML 1.2, where an unquoted `no` is text. Helm reads YAML 1.1, where it is false. */
export function ambiguousBooleanFindings({ config, files, locationOf }: ConfigSource, chart: string): Finding[] {
  const findings: Finding[] = [];
  mapScalars(config.charts[chart]?.values, (value, valuePath) => {
    if (typeof value !== "string" || !/^(y|n|yes|no|on|off)$/i.test(value)) return;
    const path = ["charts", chart, "values", ...valuePath];
    const location = locationOf(path);
    const file = files.find((each) => displayPath(each) === location.file && existsSync(each));
    const [document] = file ? parseYaml(hidePlaceholderBraces(readTextFile(file)), file, "kubernetes").value : [];
    const helmValue = valueAt(document?.value, path);
    if (typeof helmValue !== "boolean") return;
    const message = `${formatKeyPath(path)} is ${value} without quotes, which is text here but ${helmValue} in a Helm values file.`;
    findings.push(errorAt(location, "config-invalid", message, `write ${helmValue}, or "${value}" for the text.`));
  });
  return findings;
}
