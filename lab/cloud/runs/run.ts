import type { ConfigurationVersion, StateVersion, Workspace } from "../workspace";
import type { PlanJson } from "./redact";

/** The plan of a run, or its apply. */
export interface RunPhase {
  id: string;
  status: "pending" | "running" | "finished" | "errored" | "canceled" | "unreachable";
  /** The secret part of the log's URL, which requires no API token. */
  logKey: string;
  logFile?: string;
}

export interface RunOptions {
  "auto-apply": boolean;
  "plan-only": boolean;
  "save-plan": boolean;
  "is-destroy": boolean;
  refresh: boolean;
  "refresh-only": boolean;
  "target-addrs": string[];
  "replace-addrs": string[];
  /** Each value is HCL. */
  variables: { key: string; value: string }[];
}

export type RunStatus =
  | ("pending" | "planning" | "planned" | "planned_and_saved" | "confirmed" | "applying")
  | ("planned_and_finished" | "applied" | "errored" | "canceled" | "discarded");

export interface PlanResult {
  hasChanges: boolean;
  /** What `terraform show -json` prints. */
  json: PlanJson;
  /** The plan that the CLI renders: it has the providers' schemas, and no sensitive values. */
  redacted: object;
}

export interface Run {
  id: string;
  workspace: Workspace;
  configuration: ConfigurationVersion;
  options: RunOptions;
  status: RunStatus;
  plan: RunPhase;
  apply: RunPhase;
  planned?: PlanResult;
  /** The state version that the run was planned against. */
  state?: StateVersion;
  /** Aborted when the run is canceled. */
  cancellation: AbortController;
}

/** Runs Terraform. Each phase calls the API with `token`, and writes any error to its log. */
export interface Runner {
  /** Resolves to undefined if the plan failed. */
  plan(run: Run, token: string): Promise<PlanResult | undefined>;
  /** Resolves to whether the apply succeeded. */
  apply(run: Run, token: string): Promise<boolean>;
}

export const isConfirmable = ({ status }: Run): boolean => status === "planned" || status === "planned_and_saved";

export const isCancelable = ({ status }: Run): boolean => ["pending", "planning", "applying"].includes(status);
