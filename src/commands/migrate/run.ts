import type { Aws } from "../../clients/aws/aws";
import type { Kubernetes } from "../../clients/kubernetes/kubernetes";
import type { AppOptions } from "../../clients/terraform/app";
import type { Step } from "../../diagnostics/step";
import type { BuiltInPool } from "../../manifests/kinds/built-in-pools";
import type { Scope } from "./scope";
import type { Survey } from "./survey";

/** The options of `ekstack migrate`, and the callbacks that talk to the user. */
export interface Request extends AppOptions {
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
  progress: Step;
}

export interface State {
  survey: Survey;
  scope: Scope;
}

/** One run of the command. */
export interface Run extends Request {
  aws: Aws;
  kube: Kubernetes;
  /** The absolute path of the config. */
  file: string;
  timeoutSeconds: number;
  /** Reads the config, the manifests and the cluster again. */
  look(): Promise<State>;
}

/** A run that has passed its preflight. */
export interface Migration extends Run {
  /** The pools that the workloads will need. */
  pools: string[];
}

export interface Phase {
  title: string;
  isDone(state: State, migration: Migration): boolean | Promise<boolean>;
  /** Runs the phase, or what is left of it, and verifies it. `edited` means that it waits for the user to deploy. */
  run(state: State, migration: Migration): Promise<"done" | "edited">;
}
