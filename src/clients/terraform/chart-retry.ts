// Handles two plan errors about Helm releases that a second plan can avoid.
import { join } from "node:path";
import { valueAt } from "../../data/values";
import { CHART_PREFIX, CHART_RESOURCE_TYPE, recordAddress } from "../../eks/terraform-addresses";
import { chartOverridePath, writeStubChart } from "../../project/chart-archives";
import type { Diagnostic } from "./plan-json";

interface Release {
  name: string;
  chart: string;
  repository?: string;
  version: string;
}

/**
 * Returns the `-replace` flags that make the next plan send a chart's secret values again. They are needed when a
 * release is upgraded for a reason other than an edit.
 */
export function resendSecretValuesFlags(errors: readonly Diagnostic[]): string[] {
  // The flag is read from the error's text, because Terraform reports no address for a failed postcondition.
  const flag = new RegExp(String.raw`-replace=${recordAddress("chart_revision_")}[\w-]+`);
  return errors.flatMap(({ detail }) => flag.exec(detail)?.[0] ?? []);
}

/**
 * Writes a stub into the stack's folder for each chart that the provider could not download, and returns a warning for
 * each. The next synth removes them. A chart that was edited is rendered in the plan, so that plan still fails.
 */
export function stubUnavailableCharts(errors: readonly Diagnostic[], json: unknown, folder: string): Diagnostic[] {
  const releases = (valueAt(json, ["resource", CHART_RESOURCE_TYPE]) ?? {}) as Record<string, Release>;
  return errors.flatMap(({ summary, detail, address = "" }) => {
    const [type, name = ""] = address.split(".");
    const release = type === CHART_RESOURCE_TYPE && name.startsWith(CHART_PREFIX) ? releases[name] : undefined;
    const file = release && summary === "Error locating chart" ? chartOverridePath(release) : undefined;
    if (!release || !file) return [];
    // One stub file cannot serve two versions of the same chart.
    if (Object.values(releases).some((each) => chartOverridePath(each) === file && each.version !== release.version))
      return [];
    writeStubChart(join(folder, file), release.version, detail);
    const warning = `Chart ${release.name} could not be downloaded. It keeps running as it is, but cannot be upgraded.`;
    return { severity: "warning", summary: warning, detail };
  });
}
