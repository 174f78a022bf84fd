import { isDeepStrictEqual } from "node:util";
import type { ClusterTarget } from "../../clients/aws/aws";
import { readSecretValue } from "../../clients/aws/secret-value";
import { HelmError, helmTemplate } from "../../clients/helm";
import { findDeployedRevision, type ReleaseRevision } from "../../clients/helm-releases";
import type { Kubernetes } from "../../clients/kubernetes/kubernetes";
import type { ResourceChange } from "../../clients/terraform/plan-json";
import { isRecord, mapScalars, valueAt } from "../../data/values";
import { readChartContents } from "../../project/chart-files";
import type { Chart } from "../../project/charts";
import type { SynthSources } from "../../project/synth-sources";
import { parseYaml } from "../../yaml/parse";
import { hookEventsOf, parseChartObjects } from "../charts/render";
import { createSecretMasker } from "../charts/secret-masks";
import type { FoundResource } from "../deploy/not-in-state/finder";
import { releaseValuesOf } from "../plan/resources/charts";

/** Finds the Helm release, if it runs the chart and the values in the config. A deploy takes over any other release. */
export async function findRelease(
  kube: Kubernetes,
  { change }: ResourceChange,
  { charts, config: { version } }: SynthSources,
  target: ClusterTarget,
): Promise<FoundResource[]> {
  const chart = charts.find(({ name }) => name === valueAt(change.after, ["name"]));
  const release = chart && (await findDeployedRevision(kube, chart.name, chart.namespace));
  const values = releaseValuesOf(change.after);
  if (!chart || !release || !isRecord(values)) return [];
  for (const { path, source } of chart.secretValues) {
    const parent = valueAt(values, path.slice(0, -1)) as object;
    Reflect.set(parent, path.at(-1) as PropertyKey, await readSecretValue(target, source));
  }
  if (release.chart?.metadata?.version?.replace(/^v/, "") !== chart.version.replace(/^v/, "")) return [];
  if (!isDeepStrictEqual(release.config, values)) return [];
  if (!chart.local) return [{ id: chart.name }];

  // A local chart can be edited without a new version. The stored release has all of the chart's files, except those of
  // its subcharts.
  const files = readChartContents(chart.local);
  if (!hasSameFiles(release, files)) return [];
  const hasSubcharts = [...files.keys()].some((file) => file.startsWith("charts/"));
  const plannedChart = { ...chart, values: releaseValuesOf(change.after) as Chart["values"] };
  const isSame = hasSubcharts
    ? await rendersSameObjects(release, plannedChart, version)
    : hasSameDefaults(release, files);
  return isSame ? [{ id: chart.name }] : [];
}

function hasSameFiles({ chart }: ReleaseRevision, files: ReadonlyMap<string, Buffer>): boolean {
  const storedFiles = ["templates", "files"].flatMap(
    (key) => (valueAt(chart, [key]) ?? []) as { name: string; data: string | null }[],
  );
  // Helm skips the hidden files directly under templates/.
  const isNewTemplate = (file: string): boolean =>
    /^templates\/[^.]/.test(file) && !storedFiles.some(({ name }) => name === file);
  return (
    storedFiles.every(({ name, data }) => files.get(name)?.toString("base64") === (data ?? "")) &&
    ![...files.keys()].some(isNewTemplate)
  );
}

/** Compares the default values. This works only without subcharts, because the stored defaults include theirs. */
function hasSameDefaults({ chart }: ReleaseRevision, files: ReadonlyMap<string, Buffer>): boolean {
  const text = new TextDecoder().decode(files.get("values.yaml"));
  const defaults = parseYaml(text, "values.yaml", "kubernetes").value[0]?.value ?? {};
  return isDeepStrictEqual(valueAt(chart, ["values"]) ?? {}, defaults);
}

/**
 * Compares the rendered objects. The data of Secrets and its checksums are left out, because charts generate random
 * passwords.
 */
async function rendersSameObjects(release: ReleaseRevision, chart: Chart, version?: string): Promise<boolean> {
  const hideSecrets = createSecretMasker(release.config, [chart.values]);
  const comparableObjectsOf = (manifest: string): Set<unknown> =>
    new Set(
      parseChartObjects(chart, manifest)
        .filter((each) => hookEventsOf(each).length === 0)
        .map(({ kind, object }) => (kind === "Secret" ? object.metadata : hideSecrets(object)))
        .map((object) => mapScalars(object, (value, path) => (/^checksum\//.test(String(path.at(-1))) ? "" : value))),
    );
  try {
    return isDeepStrictEqual(
      comparableObjectsOf(await helmTemplate(chart, { version })),
      comparableObjectsOf(release.manifest),
    );
  } catch (error) {
    if (error instanceof HelmError) return false;
    throw error;
  }
}
