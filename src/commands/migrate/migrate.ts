import { readFileSync } from "node:fs";
import { check } from "../../check/check";
import { Aws } from "../../clients/aws/aws";
import { Kubernetes } from "../../clients/kubernetes/kubernetes";
import { waitFor } from "../../clients/wait";
import { drainSeconds } from "../../config/node-groups";
import type { Config } from "../../config/resolve";
import { listText } from "../../diagnostics/english";
import { Failure } from "../../diagnostics/failure";
import { hasErrors } from "../../diagnostics/finding";
import { DEFAULTS } from "../../eks/defaults";
import { type ProjectFiles, readProjectFiles, Refusal, todayOf } from "../../project/project";
import { shownPath } from "../../yaml/text-file";
import { ALL_BUILT_IN_POOLS, removeAddons, removeGroups, turnOnAutoMode } from "./edits";
import { REPLACED_ADDONS } from "./leftovers";
import { enable } from "./phases/enable";
import { move } from "./phases/move";
import { prove } from "./phases/prove";
import { tidy } from "./phases/remove-addons";
import { retire } from "./phases/remove-groups";
import { takeInventory } from "./preflight/inventory";
import { judge, type Preflight } from "./preflight/preflight";
import { preflightText } from "./preflight/report";
import type { Migration, Request, Run, State } from "./run";
import { refuseUnknownGroups, scopeOf } from "./scope";
import { takeSurvey } from "./survey";

const PHASES = [enable, prove, move, retire, tidy];

interface PhaseStatus {
  phase: number;
  title: string;
  /** `edited` waits for the user to deploy. `later` waits for the node groups that this run does not move. */
  status: "done" | "edited" | "to do" | "later";
}

interface Result extends Preflight {
  phases: PhaseStatus[];
  /** How far the migration has come, and what to do next. */
  summary: string;
}

function filesOf(request: Request): ProjectFiles {
  const { value, findings } = readProjectFiles({ config: request.config, variables: request.var });
  if (!value || hasErrors(findings)) throw new Refusal(findings);
  return value;
}

export async function connect(request: Request): Promise<Run> {
  const { source, file } = filesOf(request);
  if (source.config.existingCluster) {
    throw new Failure(
      "With existingCluster, the control plane and its add-ons are someone else's to change.",
      "adopt the cluster with `ekstack import cluster`. To empty one of your groups, use `ekstack drain GROUP`.",
    );
  }
  const aws = await Aws.connect(source.config);
  const kube = await Kubernetes.connect(aws);
  const look = async (): Promise<State> => {
    const { source: now, manifests } = filesOf(request);
    const survey = await takeSurvey(aws, kube, { ...now, manifests });
    return { survey, scope: scopeOf(survey, request.group) };
  };
  if (request.group) refuseUnknownGroups((await look()).survey, request.group);
  const timeoutSeconds = request.timeout ?? drainSeconds(source.config) ?? DEFAULTS.drainSeconds;
  return { ...request, aws, kube, file, timeoutSeconds, look };
}

/** Returns the config as phase 1 will leave it. Throws unless it passes `check` and every phase's edit is possible. */
function targetConfig(run: Run, { scope }: State): Config {
  const { source, manifests } = filesOf(run);
  const builtInPools = [...new Set(run.builtInPools ?? ALL_BUILT_IN_POOLS)].sort();
  const config = { ...source.config, autoMode: source.config.autoMode || { builtInPools } };
  if (run.builtInPools && config.autoMode.builtInPools.join() !== builtInPools.join()) {
    const fix = "leave out the flag, and edit autoMode.builtInPools if it is not what you want.";
    throw new Failure("--built-in-pools differs from the config, which already turns Auto Mode on.", fix);
  }
  const inherited = [
    "autoMode",
    "nodeGroups",
    "addons",
    ...(scope.profiles.length ? ["fargateProfiles", "allowLoss"] : []),
  ].filter((key) => source.inherited.has(key));
  if (inherited.length) {
    const fix = "move that into this cluster's own file: the base may serve other clusters too.";
    throw new Failure(
      `A migration edits ${inherited.join(" and ")}, which the config inherits from a file that it extends.`,
      fix,
    );
  }
  const findings = check({ ...source, config }, manifests, todayOf({}));
  if (hasErrors(findings)) throw new Refusal(findings);
  const edits = [turnOnAutoMode(builtInPools), removeGroups(scope.keys, scope.profiles)];
  if (scope.staying.length === 0) edits.push(removeAddons(REPLACED_ADDONS));
  edits.reduce((text, edit) => edit(text), readFileSync(run.file, "utf8"));
  return config;
}

async function statusesOf(state: State, migration: Migration): Promise<PhaseStatus[]> {
  const statuses: PhaseStatus[] = [];
  for (const [index, phase] of PHASES.entries()) {
    const isDone = statuses.every(({ status }) => status === "done") && (await phase.isDone(state, migration));
    const isLater = phase === tidy && state.scope.staying.length > 0;
    statuses.push({ phase: index + 1, title: phase.title, status: isLater ? "later" : isDone ? "done" : "to do" });
  }
  return statuses;
}

/** Runs the preflight, and then the phases that are not yet done. */
export async function migrate(run: Run, mode: { dryRun?: boolean; step?: boolean }): Promise<Result> {
  if (!mode.dryRun) await untilActive(run);
  let state = await run.look();
  const target = targetConfig(run, state);
  const preflight = await run.progress(`Checking cluster "${target.name}"`, async () =>
    judge({ ...state, target, inventory: await takeInventory(run, state) }),
  );
  const migration = { ...run, pools: preflight.pools };
  const phases = await statusesOf(state, migration);
  run.show(preflightText(preflight));
  run.show(phases.map(({ phase, title, status }) => `${status.padEnd(5)}  ${phase}. ${title}`).join("\n"));
  const result = (summary: string): Result => ({ ...preflight, phases, summary });
  if (hasErrors(preflight.findings)) {
    return result("Blocked: nothing was changed. Fix each error, or waive it under `waivers` in the config.");
  }
  if (mode.dryRun) return result("Nothing blocks the migration. Nothing was changed.");

  // Only a plan can show that the last deploy was not interrupted, so phase 5 plans even if it looks done.
  const isFinished = phases.every(({ status }) => status === "done");
  for (const [index, phase] of PHASES.entries()) {
    const status = phases[index] as PhaseStatus;
    const checksPlan = phase === tidy && run.deploy && (isFinished || !mode.step);
    if (status.status === "later" || (status.status === "done" && !checksPlan)) continue;
    if (checksPlan || !(await phase.isDone(state, migration))) {
      run.show(`Phase ${status.phase} of ${PHASES.length}: ${phase.title}`);
      status.status = await phase.run(state, migration).catch((error: unknown) => {
        throw error instanceof Failure ? stoppedIn(status, error) : error;
      });
      state = await run.look();
      if (mode.step || !run.deploy) break;
    } else status.status = "done";
  }
  return result(summaryOf(phases, state, run));
}

/** Waits for a cluster update to end. An update outlives the run that began it, and EKS allows one at a time. */
async function untilActive(run: Run): Promise<void> {
  const lacking = async (): Promise<string[]> =>
    (await run.aws.cluster()).status === "UPDATING" ? ["EKS is updating the cluster."] : [];
  await waitFor(run, lacking, "run this again when the cluster is ACTIVE.");
}

function stoppedIn({ phase }: PhaseStatus, { message, fix, exitCode }: Failure): Failure {
  return new Failure(
    `Phase ${phase} did not finish. ${message}`.replace("Nothing was changed", "Nothing more was changed"),
    fix,
    exitCode,
  );
}

function summaryOf(phases: PhaseStatus[], { survey, scope }: State, run: Run): string {
  const next = phases.find(({ status }) => status !== "done");
  if (!next) return `"${survey.config.name}" runs on Auto Mode alone. Commit ${shownPath(run.file)}.`;
  if (next.status === "edited") {
    return `${shownPath(run.file)} holds the edit of phase ${next.phase}. Deploy cluster and then kube, and run this again.`;
  }
  if (next.status === "to do") return `Next is phase ${next.phase}: ${next.title}. Run this again for it.`;
  return `The old add-ons stay for ${listText(scope.staying, "and")}. The cluster can run like this for as long as you want. Commit ${shownPath(run.file)}.`;
}
