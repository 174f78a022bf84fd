// A step of the random walk with edits by hand and failing API calls, and the recovery that must follow a failure.
import { isDeepStrictEqual } from "node:util";
import type { RandomFaults } from "./api-faults";
import { kubectlDiff } from "./kubectl-diff";
import { type DeployResult, isApplied, type WalkCluster } from "./walk-cluster";
import { editByHand } from "./walk-hand-edits";
import type { Snapshot } from "./walk-project";
import { Random } from "./walk-random";

export interface TroubleReport {
  /** What was done to the cluster, and how each command ended, in order. */
  events: string[];
  /** How the product broke its promise, if it did. */
  problem?: string;
}

const HAND_EDIT_COUNTS = [0, 0, 1, 1, 2];
const FAULT_PROBABILITY = 0.5;
/** How often a step leaves the files as they were last deployed, so that only the trouble is new. */
const SAME_FILES_PROBABILITY = 0.25;

/** Most calls are reads, so writes would seldom fail without a pattern of their own. */
const FAULT_PATTERNS: Omit<RandomFaults, "seed">[] = [
  { probability: 0.02, times: 1 },
  { probability: 0.05, times: 5 },
  { probability: 0.3, times: 1, method: /POST|PUT|PATCH|DELETE/, dryRun: false },
  { probability: 0.3, times: 3, method: /POST|PUT|PATCH|DELETE/, dryRun: false },
];

/** The commands of one step. Every deploy that exits 0 is judged, and the first problem is kept. */
class StepRecord {
  readonly events: string[] = [];
  readonly lost: string[] = [];
  readonly outputs: string[] = [];
  problem?: string;

  constructor(private readonly cluster: WalkCluster) {}

  async deploy(files: Snapshot, label: string) {
    const result = await this.cluster.deploy(files);
    const failedCalls = this.cluster.faults?.clear() ?? [];
    this.events.push(...failedCalls.map(({ status, method, path }) => `${status} on ${method} ${path}`));
    this.events.push(`${label}: ${result.outcome}`);
    this.outputs.push(result.output);
    this.lost.push(...result.lost);
    if (result.outcome === "crashed") this.problem ??= "ended in an internal error";
    const differences = isApplied(result) ? await kubectlDiff(this.cluster.checkout) : [];
    if (differences.length > 0) this.problem ??= `exited with 0, though ${differences.join("; ")}`;
    return { ...result, hadFaults: failedCalls.length > 0 };
  }

  async recoverAndDeploy(files: Snapshot, label: string) {
    const { exitCode, all } = await this.cluster.recover(files);
    this.events.push(`recover: exit ${exitCode}`);
    this.outputs.push(all);
    return this.deploy(files, label);
  }
}

/** Its choices come from a sequence of their own, so they do not shift those of the edits of the files. */
export class Trouble {
  private readonly random: Random;
  private faultCount = 0;
  /** Whether the cluster has an edit by hand that no deploy has put right yet. */
  private isEditedByHand = false;
  /** Whether a failed deploy left something that the last files could only remove with `allowLoss`. */
  private isHalfApplied = false;

  constructor(private readonly seed: string) {
    this.random = new Random(`${seed}/trouble`);
  }

  keepsFiles() {
    return this.random.chance(SAME_FILES_PROBABILITY);
  }

  /** The outcome is that of the last deploy of `files` that counts: the one after `recover`, if there was one. */
  async deploy(cluster: WalkCluster, files: Snapshot, lastDeployed: Snapshot): Promise<DeployResult & TroubleReport> {
    const record = new StepRecord(cluster);
    record.events.push(...(await this.editByHand(cluster, lastDeployed)));
    this.startFaults(cluster);

    const first = await record.deploy(files, "deploy");
    const wasDisturbed = first.hadFaults || (this.isEditedByHand && first.outcome !== "refused");
    const isRetried = !isApplied(first) && wasDisturbed && !record.problem;
    const result = isRetried ? await record.recoverAndDeploy(files, "deploy again") : first;

    if (isApplied(result)) {
      this.markSettled();
    } else if (isDeepStrictEqual(files, lastDeployed) && isRetried) {
      this.judgeFailureOfLastFiles(record, result);
    } else if (!record.problem && (result.outcome !== "refused" || isDeepStrictEqual(files, lastDeployed))) {
      await this.goBack(record, lastDeployed);
      if (isRetried) await this.checkThatEditCannotWork(record, files, lastDeployed);
    }
    const { events, lost, problem } = record;
    return {
      outcome: result.outcome,
      stderr: result.stderr,
      output: record.outputs.join("\n\n"),
      events,
      lost,
      problem,
    };
  }

  private async editByHand(cluster: WalkCluster, lastDeployed: Snapshot) {
    const commands: string[] = [];
    // `helm upgrade` with the last files would delete what a half-applied edit has added.
    const count = this.isHalfApplied ? 0 : (this.random.pick(HAND_EDIT_COUNTS) ?? 0);
    cluster.write(lastDeployed);
    for (let index = 0; index < count; index += 1) {
      const command = await editByHand(cluster.checkout, this.random);
      if (command) commands.push(command);
    }
    this.isEditedByHand ||= commands.length > 0;
    return commands;
  }

  private startFaults(cluster: WalkCluster) {
    const pattern = this.random.chance(FAULT_PROBABILITY) && this.random.pick(FAULT_PATTERNS);
    if (!pattern) return;
    this.faultCount += 1;
    cluster.faults?.failAtRandom({ ...pattern, seed: `${this.seed}/faults/${this.faultCount}` });
  }

  private markSettled() {
    this.isEditedByHand = false;
    this.isHalfApplied = false;
  }

  private async goBack(record: StepRecord, lastDeployed: Snapshot) {
    const result = await record.recoverAndDeploy(lastDeployed, "deploy the last files");
    if (isApplied(result)) this.markSettled();
    else this.judgeFailureOfLastFiles(record, result);
  }

  /** To refuse a loss is right, also on the way back from an edit that was half applied. */
  private judgeFailureOfLastFiles(record: StepRecord, { outcome, output }: DeployResult) {
    this.isHalfApplied = outcome === "refused" && output.includes("allowLoss");
    if (!this.isHalfApplied) record.problem ??= "could not deploy the last files that deployed, even after `recover`";
  }

  /** An edit that deploys once the trouble is cleared away should have deployed straight after `recover`. */
  private async checkThatEditCannotWork(record: StepRecord, files: Snapshot, lastDeployed: Snapshot) {
    if (record.problem || this.isHalfApplied) return;
    const result = await record.deploy(files, "deploy without trouble");
    if (isApplied(result)) record.problem ??= "needed more than `recover` and one deploy for an edit that works";
    else if (result.outcome !== "refused") await this.goBack(record, lastDeployed);
  }
}
