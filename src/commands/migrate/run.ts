import type { Aws } from "../../clients/aws/aws";
import type { Kubernetes } from "../../clients/kubernetes/kubernetes";
import type { AppOptions } from "../../clients/terraform/app";
import type { ProgressStep } from "../../diagnostics/progress";
import type { BuiltInPool } from "../../manifests/kinds/built-in-pools";
import type { MigrationScope } from "./scope";
import type { MigrationSnapshot } from "./snapshot";

/** The options of `ekstack migrate`, and the callbacks that talk to the user. */
export interface MigrationRequest extends AppOptions {
  group?: string[];
  builtInPools?: BuiltInPool[];
  /** If false, Terraform is never run. */
  deploy: boolean;
  /** How long to wait for a node or a pod, in seconds. */
  timeout?: number;
  /** Returns only if the user agrees. */
  confirm(question: string): Promise<void>;
  /** Shows text that the user has to read: verdicts, diffs and plans. */
  show(text: string): void;
  log(line: string): void;
  progress: ProgressStep;
}

export interface MigrationState {
  snapshot: MigrationSnapshot;
  scope: MigrationScope;
}

/** One run of the command. */
export interface MigrationRun extends MigrationRequest {
  aws: Aws;
  kube: Kubernetes;
  /** The absolute path of the config. */
  file: string;
  timeoutSeconds: number;
  skipReachabilityCheck: boolean;
  /** Reads the config, the manifests and the cluster again. */
  readState(): Promise<MigrationState>;
}

/** A run that has passed its preflight. */
export interface CheckedMigrationRun extends MigrationRun {
  /** The pools that the workloads will need. */
  pools: string[];
}

export interface MigrationPhase {
  title: string;
  isDone(state: MigrationState, migration: CheckedMigrationRun): boolean | Promise<boolean>;
  /** Runs the phase, or what is left of it, and verifies it. `edited` means that it waits for the user to deploy. */
  run(state: MigrationState, migration: CheckedMigrationRun): Promise<"done" | "edited">;
}
