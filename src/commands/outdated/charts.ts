import { findNewestChartVersion } from "../../clients/chart-download";
import { HelmError } from "../../clients/helm";
import { Failure } from "../../diagnostics/failure";
import type { Chart } from "../../project/charts";
import { chartFindings } from "../charts/chart-findings";
import type { Step, StepResult } from "./item";

/** Each version that is tried has to be downloaded and rendered. */
const MAX_VERSIONS_TRIED = 10;

/**
 * Finds each chart's newest version that passes `check` on the step's Kubernetes. As with npm's caret, a new major
 * version is left to the user, because its values and its CRDs may need work.
 */
export async function findOutdatedCharts(step: Step): Promise<StepResult> {
  const result: StepResult = { items: [], blockers: [] };
  for (const chart of step.project.charts) {
    const { name, version: current } = chart;
    const latest = chart.local ? undefined : await findNewest(step, chart, `>${current}`);
    const { version: wanted = current, problem } = latest ? await findNewestThatPasses(step, chart) : {};
    if (latest) {
      const note =
        problem ?? (wanted === latest ? undefined : "Read its upgrade notes, and edit its major version yourself.");
      result.items.push({ name: `chart/${name}`, current, wanted, latest, note, key: ["charts", name, "version"] });
    }
    const blocker = step.isUpgrade && wanted === current && (await findProblem(step, chart));
    if (blocker) result.blockers.push(`Chart ${name} ${current} fails on it. ${blocker}`);
  }
  return result;
}

/** `problem` says what is wrong with the newest version that was passed over. */
async function findNewestThatPasses(step: Step, chart: Chart): Promise<{ version?: string; problem?: string }> {
  const compatibleRange = `^${chart.version} >${chart.version}`;
  let range = compatibleRange;
  let firstProblem: string | undefined;
  for (let tried = 0; tried < MAX_VERSIONS_TRIED; tried++) {
    const version = await findNewest(step, chart, range);
    const problem = version && (await findProblem(step, { ...chart, version }));
    if (!problem) return { version, problem: firstProblem };
    firstProblem ??= `${version} fails on Kubernetes ${step.version}. ${problem}`;
    range = `${compatibleRange} <${version}`;
  }
  return { problem: firstProblem };
}

function findNewest({ project }: Step, chart: Chart, range: string): Promise<string | undefined> {
  return findNewestChartVersion(chart, project.config, range).catch((error: unknown) => {
    if (!(error instanceof HelmError)) throw error;
    throw new Failure(`The versions of chart ${chart.name} could not be listed. ${error.message}`, error.fix);
  });
}

/** Returns the first error that `check` would report for the chart, among the config's other charts. */
async function findProblem({ project, version }: Step, chart: Chart): Promise<string | undefined> {
  const charts = project.charts.map((each) => (each.name === chart.name ? chart : each));
  const objects = project.manifests.map(({ object }) => object);
  const findings = await chartFindings({ ...project.config, version }, charts, objects);
  const locations = Object.values(chart.keyLocations);
  return findings
    .find(
      ({ severity, file, line }) =>
        severity === "error" && locations.some((each) => each.file === file && each.line === line),
    )
    ?.message.replaceAll("\n", " ");
}
