import { readFileSync } from "node:fs";
import { runRules } from "../../check/check";
import { Aws } from "../../clients/aws/aws";
import { Kubernetes } from "../../clients/kubernetes/kubernetes";
import { waitForConditions } from "../../clients/wait";
import { drainSeconds } from "../../config/node-groups";
import type { Config } from "../../config/resolve";
import { isWaived } from "../../config/waivers";
import { formatList } from "../../diagnostics/wording";
import { Failure } from "../../diagnostics/failure";
import { hasErrors } from "../../diagnostics/finding";
import { DEFAULTS } from "../../eks/defaults";
import { REACHABILITY_RULE } from "../../eks/reachability";
import { type ProjectFiles, readProjectFiles, Refusal, todayOf } from "../../project/project";
import { displayPath } from "../../yaml/text-file";
import { ALL_BUILT_IN_POOLS, removeAddons, removeGroups, turnOnAutoMode } from "./edits";
import { REPLACED_ADDONS } from "./replaced-addons";
import { enableAutoModePhase } from "./phases/enable-auto-mode";
import { moveWorkloadsPhase } from "./phases/move-workloads";
import { probeNodePoolsPhase } from "./phases/probe-node-pools";
import { removeAddonsPhase } from "./phases/remove-addons";
import { removeNodeGroupsPhase } from "./phases/remove-node-groups";
import { readPreflightInventory } from "./preflight/inventory";
import { evaluatePreflight, type PreflightResult } from "./preflight/preflight";
import { preflightText } from "./preflight/report";
import type { CheckedMigrationRun, MigrationRequest, MigrationRun, MigrationState } from "./run";
import { refuseUnknownGroups, migrationScopeOf } from "./scope";
import { takeMigrationSnapshot } from "./snapshot";

const PHASES = [enableAutoModePhase, probeNodePoolsPhase, moveWorkloadsPhase, removeNodeGroupsPhase, removeAddonsPhase];

interface PhaseStatus {
  phase: number;
  title: string;
  /** `edited` waits for the user to deploy. `later` waits for the node groups that this run does not move. */
  status: "done" | "edited" | "to do" | "later";
}

interface MigrationResult extends PreflightResult {
  phases: PhaseStatus[];
  /** How far the migration has come, and what to do next. */
  summary: string;
}

function readValidProjectFiles(request: MigrationRequest): ProjectFiles {
  const { value, findings } = readProjectFiles({ config: request.config, variables: request.var });
  if (!value || hasErrors(findings)) throw new Refusal(findings);
  return value;
}

export async function createMigrationRun(request: MigrationRequest): Promise<MigrationRun> {
  const { source, file } = readValidProjectFiles(request);
  if (source.config.existingCluster) {
    throw new Failure(
      "With existingCluster, the control plane and its add-ons are someone else's to change.",
      "adopt the cluster with `ekstack import cluster`. To empty one of your groups, use `ekstack drain GROUP`.",
    );
  }
  const aws = await Aws.connect(source.config);
  const kube = await Kubernetes.connect(aws);
  const readState = async (): Promise<MigrationState> => {
    const { source: currentSource, manifests } = readValidProjectFiles(request);
    const snapshot = await takeMigrationSnapshot(aws, kube, { ...currentSource, manifests });
    return { snapshot, scope: migrationScopeOf(snapshot, request.group) };
  };
  if (request.group) refuseUnknownGroups((await readState()).snapshot, request.group);
  const timeoutSeconds = request.timeout ?? drainSeconds(source.config) ?? DEFAULTS.drainSeconds;
  const skipReachabilityCheck = isWaived(source.config.waivers, REACHABILITY_RULE);
  return { ...request, aws, kube, file, timeoutSeconds, skipReachabilityCheck, readState };
}

/** Returns the config as phase 1 will leave it. Throws unless it passes `check` and every phase's edit is possible. */
function targetConfig(run: MigrationRun, { scope }: MigrationState): Config {
  const { source, manifests } = readValidProjectFiles(run);
  const builtInPools = [...new Set(run.builtInPools ?? ALL_BUILT_IN_POOLS)].sort();
  const config = { ...source.config, autoMode: source.config.autoMode || { builtInPools } };
  if (run.builtInPools && config.autoMode.builtInPools.join() !== builtInPools.join()) {
    const fix = "leave out the flag, and edit autoMode.builtInPools if it is not what you want.";
    throw new Failure("--built-in-pools differs from the config, which already turns Auto Mode on.", fix);
  }
  const inheritedKeys = [
    "autoMode",
    "nodeGroups",
    "addons",
    ...(scope.profiles.length ? ["fargateProfiles", "allowLoss"] : []),
  ].filter((key) => source.inherited.has(key));
  if (inheritedKeys.length) {
    const fix = "move that into this cluster's own file: the base may serve other clusters too.";
    throw new Failure(
      `A migration edits ${inheritedKeys.join(" and ")}, which the config inherits from a file that it extends.`,
      fix,
    );
  }
  const findings = runRules({ ...source, config }, manifests, todayOf({}));
  if (hasErrors(findings)) throw new Refusal(findings);
  const edits = [turnOnAutoMode(builtInPools), removeGroups(scope.keys, scope.profiles)];
  if (scope.remainingCompute.length === 0) edits.push(removeAddons(REPLACED_ADDONS));
  edits.reduce((text, edit) => edit(text), readFileSync(run.file, "utf8"));
  return config;
}

async function readPhaseStatuses(state: MigrationState, migration: CheckedMigrationRun): Promise<PhaseStatus[]> {
  const statuses: PhaseStatus[] = [];
  for (const [index, phase] of PHASES.entries()) {
    const isDone = statuses.every(({ status }) => status === "done") && (await phase.isDone(state, migration));
    const isDeferred = phase === removeAddonsPhase && state.scope.remainingCompute.length > 0;
    statuses.push({ phase: index + 1, title: phase.title, status: isDeferred ? "later" : isDone ? "done" : "to do" });
  }
  return statuses;
}

/** Runs the preflight, and then the phases that are not yet done. */
export async function migrate(run: MigrationRun, mode: { dryRun?: boolean; step?: boolean }): Promise<MigrationResult> {
  if (!mode.dryRun) await waitForClusterUpdate(run);
  let state = await run.readState();
  const target = targetConfig(run, state);
  const preflight = await run.progress(`Checking cluster "${target.name}"`, async () =>
    evaluatePreflight({ ...state, target, inventory: await readPreflightInventory(run, state) }),
  );
  const migration = { ...run, pools: preflight.pools };
  const phases = await readPhaseStatuses(state, migration);
  run.show(preflightText(preflight));
  run.show(phases.map(({ phase, title, status }) => `${status.padEnd(5)}  ${phase}. ${title}`).join("\n"));
  const resultWith = (summary: string): MigrationResult => ({ ...preflight, phases, summary });
  if (hasErrors(preflight.findings)) {
    return resultWith("Blocked: nothing was changed. Fix each error, or waive it under `waivers` in the config.");
  }
  if (mode.dryRun) return resultWith("Nothing blocks the migration. Nothing was changed.");

  // Only a plan can show that the last deploy was not interrupted, so phase 5 plans even if it looks done.
  const isFinished = phases.every(({ status }) => status === "done");
  for (const [index, phase] of PHASES.entries()) {
    const status = phases[index] as PhaseStatus;
    const checksPlan = phase === removeAddonsPhase && run.deploy && (isFinished || !mode.step);
    if (status.status === "later" || (status.status === "done" && !checksPlan)) continue;
    if (checksPlan || !(await phase.isDone(state, migration))) {
      run.show(`Phase ${status.phase} of ${PHASES.length}: ${phase.title}`);
      status.status = await phase.run(state, migration).catch((error: unknown) => {
        throw error instanceof Failure ? phaseFailure(status, error) : error;
      });
      state = await run.readState();
      if (mode.step || !run.deploy) break;
    } else status.status = "done";
  }
  return resultWith(summarizeProgress(phases, state, run));
}

/** Waits for a cluster update to end. An update outlives the run that began it, and EKS allows one at a time. */
async function waitForClusterUpdate(run: MigrationRun): Promise<void> {
  const pendingConditions = async (): Promise<string[]> =>
    (await run.aws.cluster()).status === "UPDATING" ? ["EKS is updating the cluster."] : [];
  await waitForConditions(run, pendingConditions, "run this again when the cluster is ACTIVE.");
}

function phaseFailure({ phase }: PhaseStatus, { message, fix, exitCode }: Failure): Failure {
  return new Failure(
    `Phase ${phase} did not finish. ${message}`.replace("Nothing was changed", "Nothing more was changed"),
    fix,
    exitCode,
  );
}

function summarizeProgress(phases: PhaseStatus[], { snapshot, scope }: MigrationState, run: MigrationRun): string {
  const nextPhase = phases.find(({ status }) => status !== "done");
  if (!nextPhase) return `"${snapshot.config.name}" runs on Auto Mode alone. Commit ${displayPath(run.file)}.`;
  if (nextPhase.status === "edited") {
    return `${displayPath(run.file)} holds the edit of phase ${nextPhase.phase}. Deploy cluster and then kube, and run this again.`;
  }
  if (nextPhase.status === "to do")
    return `Next is phase ${nextPhase.phase}: ${nextPhase.title}. Run this again for it.`;
  return `The old add-ons stay for ${formatList(scope.remainingCompute, "and")}. The cluster can run like this for as long as you want. Commit ${displayPath(run.file)}.`;
}
