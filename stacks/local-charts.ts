// A local chart is copied into the stack's folder, which is all that a hosted run gets.
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type Chart, chartFiles } from "../src/project/charts";

/** What Terraform knows the chart by. The name of a copy follows what it holds, since the provider compares no files. */
export function chartReference({ name, chart, local }: Chart): string {
  return local ? `./charts/${name}-${local.hash}${local.path.endsWith(".tgz") ? ".tgz" : ""}` : chart;
}

export function copyLocalCharts(charts: readonly Chart[], stackFolder: string): void {
  rmSync(join(stackFolder, "charts"), { recursive: true, force: true });
  for (const chart of charts) {
    const { path } = chart.local ?? {};
    for (const file of !path ? [] : path.endsWith(".tgz") ? [""] : chartFiles(path))
      cpSync(join(path ?? "", file), join(stackFolder, chartReference(chart), file), { dereference: true });
  }
}
