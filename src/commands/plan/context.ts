import type { StackJson } from "../../clients/terraform/app";
import type { KubeObject } from "../../clients/terraform/objects";
import type { ResourceChange } from "../../clients/terraform/plan-json";
import type { SynthSources } from "../../project/synth-sources";
import type { Loss } from "./losses";

/** The rest of the plan, which is needed to label and describe one change. */
export interface PlanContext {
  /** All changes of the plan, including no-ops. */
  changes: readonly ResourceChange[];
  /** What drains a node group before it is deleted: the stack itself, or a command that the stack waits for. */
  drainMode?: "stack" | "command";
  /** The live objects of the cluster, keyed by Terraform address. */
  live?: ReadonlyMap<string, KubeObject>;
  losses?: readonly Loss[];
  sources?: SynthSources;
  json?: StackJson;
}
