// A local or downloaded chart is copied into the stack's folder, because a Terraform Cloud run receives nothing else.
import { cpSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { archivePathInStack, copyArchiveIntoStack, chartOverridePath } from "../src/project/chart-archives";
import { listChartFiles } from "../src/project/chart-files";
import type { Chart } from "../src/project/charts";

/**
 * Returns the `chart` argument of the release. A copy's name contains a hash of its content, because the Helm provider
 * does not compare files.
 */
export function chartReference(chart: Chart): string {
  const { name, local, credentials } = chart;
  if (local) return `./charts/${name}-${local.hash}${local.path.endsWith(".tgz") ? ".tgz" : ""}`;
  return credentials ? archivePathInStack(chart) : chart.chart;
}

/** Returns the `chart` argument in state of format 2 (an earlier release), if it differs from `chartReference`. */
export function format2ChartReference({ name, local }: Chart): string | undefined {
  return local?.format2Hash && `./charts/${name}-${local.format2Hash}`;
}

export function copyLocalCharts(charts: readonly Chart[], stackFolder: string): void {
  rmSync(join(stackFolder, "charts"), { recursive: true, force: true });
  for (const chart of charts) {
    if (chart.local) copyChartFiles(chart, chart.local.path, stackFolder);
    else if (chart.credentials) {
      const reason = `Chart ${chart.name} needs a password, and has not been downloaded. Run \`ekstack check\` first.`;
      copyArchiveIntoStack(chart, stackFolder, reason);
    } else removeChartStub(chart, stackFolder);
  }
}

function copyChartFiles(chart: Chart, path: string, stackFolder: string): void {
  const files = path.endsWith(".tgz") ? [""] : listChartFiles(path);
  for (const reference of [chartReference(chart), format2ChartReference(chart) ?? []].flat()) {
    for (const file of files) cpSync(join(path, file), join(stackFolder, reference, file), { dereference: true });
  }
}

/** Removes the stub file that a command leaves in place of a chart while the chart's repository is down. */
function removeChartStub(chart: Chart, stackFolder: string): void {
  const name = chartOverridePath(chart);
  const file = name && join(stackFolder, name);
  if (file && statSync(file, { throwIfNoEntry: false })?.isFile()) rmSync(file);
}
