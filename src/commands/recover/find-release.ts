import { readFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Target } from "../../clients/aws/aws";
import { readSecretValue } from "../../clients/aws/secret-value";
import { deployedRelease, type Revision } from "../../clients/helm-releases";
import type { Kubernetes } from "../../clients/kubernetes/kubernetes";
import type { ResourceChange } from "../../clients/terraform/plan-json";
import { isRecord, valueAt } from "../../data/values";
import { chartFiles } from "../../project/chart-files";
import type { Chart } from "../../project/charts";
import { parseYaml } from "../../yaml/parse";
import { readTextFile } from "../../yaml/text-file";
import type { Found } from "../deploy/unrecorded/finder";
import { releaseValuesOf } from "../plan/resources/charts";

/** The release, if it runs the chart and the values that the config has. A deploy takes over any other. */
export async function findRelease(
  kube: Kubernetes,
  { change }: ResourceChange,
  charts: readonly Chart[],
  target: Target,
): Promise<Found[]> {
  const chart = charts.find(({ name }) => name === valueAt(change.after, ["name"]));
  const release = chart && (await deployedRelease(kube, chart.name, chart.namespace));
  const values = releaseValuesOf(change.after);
  if (!chart || !release || !isRecord(values)) return [];
  for (const { path, source } of chart.secretValues) {
    const parent = valueAt(values, path.slice(0, -1)) as object;
    Reflect.set(parent, path.at(-1) as PropertyKey, await readSecretValue(target, source));
  }
  const isSame = runsChart(release, chart) && isDeepStrictEqual(release.config ?? {}, values);
  return isSame ? [{ id: chart.name }] : [];
}

function runsChart(release: Revision, { local, version }: Chart): boolean {
  if (release.chart?.metadata?.version?.replace(/^v/, "") !== version.replace(/^v/, "")) return false;
  return !local || local.path.endsWith(".tgz") || hasFilesOf(release, local.path);
}

/** A folder can be edited under one version. Helm's record has all that it held but its subcharts. */
function hasFilesOf({ chart }: Revision, folder: string): boolean {
  const files = chartFiles(folder);
  const recorded = ["templates", "files"].flatMap(
    (key) => (valueAt(chart, [key]) ?? []) as { name: string; data: string | null }[],
  );
  const isUnedited = ({ name, data }: (typeof recorded)[number]): boolean =>
    files.includes(name) && readFileSync(join(folder, name)).toString("base64") === (data ?? "");
  // Helm skips the hidden files directly under templates/.
  const isNewTemplate = (file: string): boolean =>
    /^templates\/[^.]/.test(file) && !recorded.some(({ name }) => name === file);
  const defaultsText = files.includes("values.yaml") ? readTextFile(join(folder, "values.yaml")) : "";
  const defaults = parseYaml(defaultsText, folder, "kubernetes").value[0]?.value ?? {};
  // The record's default values include those of the subcharts.
  const hasSubcharts = files.some((file) => file.startsWith("charts/"));
  return (
    recorded.every(isUnedited) &&
    !files.some(isNewTemplate) &&
    (hasSubcharts || isDeepStrictEqual(valueAt(chart, ["values"]) ?? {}, defaults))
  );
}
