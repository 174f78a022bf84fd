// The labels that a plan puts on a change: one effect, and any number of risks.
import type { KeyPath } from "../../data/values";

/** What a change does to a running cluster, from the least to the most severe. */
export const EFFECTS = ["harmless", "rolls-nodes", "replaces", "destroys"] as const;
export type Effect = (typeof EFFECTS)[number];

/**
 * In order, these mean: wider access, more exposure, less auditing, less protection, less capacity, an API server that
 * the deployer may no longer reach, a new Kubernetes version, a release that is taken over, and a change that ekstack
 * cannot evaluate.
 */
export const RISKS = [
  "access",
  "exposure",
  "audit",
  "protection",
  "capacity",
  "lockout",
  "upgrade",
  "takeover",
  "unknown",
] as const;
export type Risk = (typeof RISKS)[number];

/** One value that changes. Null means that there is no value. */
export interface FieldChange {
  path: KeyPath;
  before: unknown;
  after: unknown;
  risks: Risk[];
}

/** The nodes that a change replaces or removes. */
export interface NodeRoll {
  nodes: number;
  pods: number;
  /** What would block the drain of these nodes, as sentences. */
  blockedBy: string[];
}

export interface LabelledChange {
  /** The stack's id. */
  stack: string;
  address: string;
  /** The name by which the user knows the resource. */
  name: string;
  /** Where the object is defined: the file and line of its manifest, or its chart. */
  place?: string;
  effect: Effect;
  why: string;
  risks: Risk[];
  fields: FieldChange[];
  /** Set if the change reverts drift: an edit that was made outside the config and manifests. */
  drift?: true;
  roll?: NodeRoll;
}

/** What changes, apart from its effect. */
export type ChangeDescription = Pick<LabelledChange, "name" | "place" | "fields"> & { risks?: Risk[] };

export type EffectLabel = [Effect, why: string];

export const REASON_NEW = "new";
export const REASON_IN_PLACE = "updated in place";
/**
 * The reasons shown for an add-on of a stack that cannot be planned yet. Each is also the `action_reason` of the
 * change.
 */
export const REASON_ADOPTED = "it is running, and is taken over";
export const REASON_IF_MISSING = "it is installed only if the cluster does not run it yet";

export function isDestructive({ effect }: LabelledChange): boolean {
  return effect === "replaces" || effect === "destroys";
}

export function isHarmless({ effect, risks, drift }: LabelledChange): boolean {
  return effect === "harmless" && risks.length === 0 && !drift;
}
