import { DEFAULTS } from "../eks/defaults";
import type { NodeGroupOptions } from "../eks/node-group-options";
import { type NodeGroup, resolveNodeGroups } from "../eks/resolve-node-group";
import type { NodeGroupSettings } from "./node-group-schema";
import type { Config } from "./resolve";

/** Causes a compile error if the config has a node group key that `NodeGroupOptions` does not have. */
type NoUnmappedKeys = Record<Exclude<keyof NodeGroupSettings, keyof NodeGroupOptions>, never>;

export function nodeGroupsOf(config: Config): NodeGroup[] {
  return resolveNodeGroups(config.nodeGroups satisfies Record<string, NoUnmappedKeys>, config);
}

/**
 * Returns the drain timeout, or undefined if the stack has no drain step. It has none by default on Terraform Cloud,
 * whose runners do not have Node.js.
 */
export function drainSeconds({ drain, state }: Config): number | undefined {
  if (typeof drain === "object") return drain.timeoutSeconds;
  return (drain ?? state.backend !== "cloud") ? DEFAULTS.drainSeconds : undefined;
}

/**
 * Whether a stack without a drain step refuses to delete nodes that were not drained. It deletes them only with both
 * `drain: false` and `protect: false`.
 */
export function refusesUndrainedDeletion(config: Config): boolean {
  return drainSeconds(config) === undefined && (config.protect || config.drain !== false);
}
