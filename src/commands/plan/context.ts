import type { StackJson } from "../../clients/terraform/app";
import type { KubeObject } from "../../clients/terraform/objects";
import type { ResourceChange } from "../../clients/terraform/plan-json";
import type { Sources } from "../../project/sources";
import type { Loss } from "./losses";

/** What is known of the plan around one change. */
export interface PlanContext {
  /** Those that change nothing too. */
  changes: readonly ResourceChange[];
  /** Who drains a group before it is deleted: the stack itself, or a command that the stack waits for. */
  drainer?: "stack" | "command";
  /** Objects as the cluster has them, by address. */
  live?: ReadonlyMap<string, KubeObject>;
  losses?: readonly Loss[];
  sources?: Sources;
  json?: StackJson;
}
