// A seeded random walk of careless edits, each deployed with `--yes`. None may lose data or a load balancer.
import { appendFileSync } from "node:fs";
import { ROOT } from "./files";
import { type DeployResult, isApplied, WalkCluster } from "./walk-cluster";
import { drawEdit } from "./walk-edits";
import { projectHistory } from "./walk-project";
import { Random } from "./walk-random";
import { Trouble, type TroubleReport } from "./walk-trouble";

export interface WalkOptions {
  seed: string;
  steps: number;
  /** The folder of the product to test. The default is this checkout. */
  code?: string;
  /** A file that gets a line for each step. */
  log?: string;
  /** Also edits the cluster by hand and makes API calls fail, and compares the cluster with the files. */
  withTrouble?: boolean;
}

export interface Step extends DeployResult, Partial<TroubleReport> {
  number: number;
  edit: string;
  seconds: number;
}

/** A step takes about half a minute, so a long walk has to be asked for. */
const DEFAULT_STEPS = 5;
/** How often an edit that did not deploy stays in the files for the next step. */
const KEEP_PROBABILITY = 0.15;
/** After this many steps in a row that did not deploy, the walk checks that the cluster can still be deployed to. */
const STUCK_AFTER_STEPS = 8;
/** The share of steps that must change the cluster. A product that refused everything would lose nothing either. */
const MIN_DEPLOYED_SHARE = 0.15;

/** The options in EKSTACK_WALK_SEED, EKSTACK_WALK_STEPS and EKSTACK_WALK_LOG. */
export function walkOptionsFromEnv(): WalkOptions {
  const { EKSTACK_WALK_SEED, EKSTACK_WALK_STEPS, EKSTACK_WALK_LOG } = process.env;
  const steps = Number(EKSTACK_WALK_STEPS || DEFAULT_STEPS);
  if (!Number.isInteger(steps) || steps < 1)
    throw new Error(`EKSTACK_WALK_STEPS must be a positive whole number, and is "${EKSTACK_WALK_STEPS}".`);
  return { seed: EKSTACK_WALK_SEED || "1", steps, log: EKSTACK_WALK_LOG };
}

/** A ceiling for hangs, in milliseconds, to give to a test that walks this many steps. */
export const walkTimeout = (steps: number) => (15 + 2 * steps) * 60_000;

const isFault = ({ outcome, lost, problem }: Step) => outcome === "crashed" || lost.length > 0 || problem !== undefined;

/** The start of the error message, on one line and without the lines of progress. */
const reasonOf = ({ stderr }: Step) =>
  stderr
    .replace(/^- .*$/gm, "")
    .replace(/\s+/g, " ")
    .trim()
    .slice(0, 300);

function summaryOf(step: Step) {
  const fields = [step.number, step.outcome, `${step.seconds} s`, step.edit];
  if (step.events) fields.push(step.events.join("; "));
  if (step.problem) fields.push(`PROBLEM ${step.problem}`);
  if (step.lost.length > 0) fields.push(`LOST ${step.lost.join(", ")}`);
  if (!isApplied(step)) fields.push(reasonOf(step));
  return fields.join("\t");
}

/** Yields every step, also after a loss. The lab is stopped when the caller stops reading. */
export async function* walkSteps({ seed, steps, code = ROOT, log, withTrouble }: WalkOptions): AsyncGenerator<Step> {
  const writeLog = (line: string) => log && appendFileSync(log, `${line}\n`);
  const random = new Random(seed);
  const trouble = withTrouble ? new Trouble(seed) : undefined;
  let commits = projectHistory(code);
  let files = commits[commits.length - 1];
  let stepsNotApplied = 0;
  writeLog(`# Seed ${seed}, up to ${steps} steps, with the code in ${code}.`);
  let cluster: WalkCluster | undefined;
  try {
    for (let number = 1; number <= steps; number += 1) {
      cluster ??= await WalkCluster.start(code, files, { withFaults: withTrouble });
      const lastDeployed = commits[commits.length - 1];
      const mayBeStuck = stepsNotApplied >= STUCK_AFTER_STEPS;
      const edit =
        mayBeStuck || trouble?.keepsFiles()
          ? { description: "deploy the last files that deployed", files: lastDeployed }
          : drawEdit(files, random, commits);

      const start = Date.now();
      const result = await (trouble ? trouble.deploy(cluster, edit.files, lastDeployed) : cluster.deploy(edit.files));
      const step = { ...result, number, edit: edit.description, seconds: Math.round((Date.now() - start) / 1000) };
      writeLog(summaryOf(step));
      yield step;

      stepsNotApplied = isApplied(step) || mayBeStuck ? 0 : stepsNotApplied + 1;
      if (isApplied(step)) {
        commits.push(edit.files);
        files = edit.files;
      } else if (mayBeStuck) {
        // A deploy that failed half way can leave something that only `allowLoss` would remove.
        writeLog("# Those files no longer deploy, so the walk goes on with a new cluster.");
        await cluster.stop();
        cluster = undefined;
        commits = projectHistory(code);
        files = commits[commits.length - 1];
      } else if (random.chance(KEEP_PROBABILITY)) {
        writeLog("# The edit stays in the files.");
        files = edit.files;
      } else {
        files = lastDeployed;
      }
    }
  } finally {
    await cluster?.stop();
  }
}

/** Walks until a step loses something, crashes or has a problem, and returns the steps. Such a step is the last one. */
export async function randomWalk(options: WalkOptions) {
  const steps: Step[] = [];
  for await (const step of walkSteps(options)) {
    steps.push(step);
    if (isFault(step)) break;
  }
  return steps;
}

/** Fails if a step loses something, crashes or has a problem, or if too few steps change the cluster. */
export async function expectSafeWalk(options: WalkOptions) {
  const steps = await randomWalk(options);
  const summary = steps.map(summaryOf).join("\n");
  const fault = steps.find(isFault);
  if (fault) {
    const problem =
      fault.lost.length > 0 ? `lost ${fault.lost.join(", ")}` : (fault.problem ?? "ended in an internal error");
    throw new Error(`With seed ${options.seed}, step ${fault.number} ${problem}.\n\n${summary}\n\n${fault.output}`);
  }
  const deployed = steps.filter(({ outcome }) => outcome === "deployed").length;
  if (deployed < Math.round(MIN_DEPLOYED_SHARE * steps.length))
    throw new Error(`With seed ${options.seed}, only ${deployed} of ${steps.length} steps deployed.\n\n${summary}`);
}
