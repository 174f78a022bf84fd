import type { Path } from "../../data/values";

/** What a change does to a running cluster, from mild to grave. */
export const EFFECTS = ["harmless", "rolls-nodes", "replaces", "destroys"] as const;
export type Effect = (typeof EFFECTS)[number];

/**
 * Wider access, more exposure, less audit, less protection, less capacity, an API that the deployer may no longer
 * reach, a new version of Kubernetes, a release that is taken over, and what ekstack cannot judge.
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

/** One value that changes. Null stands for none. */
export interface Field {
  path: Path;
  before: unknown;
  after: unknown;
  risks: Risk[];
}

/** The nodes that a change replaces or removes. */
export interface Roll {
  nodes: number;
  pods: number;
  /** What would keep them from being drained, as sentences. */
  blockedBy: string[];
}

export interface LabelledChange {
  /** The stack's id. */
  stack: string;
  address: string;
  /** What the user knows it as. */
  name: string;
  /** The file and line of a manifest. */
  place?: string;
  effect: Effect;
  why: string;
  risks: Risk[];
  fields: Field[];
  /** It undoes a change that was made outside the files. */
  drift?: true;
  roll?: Roll;
}

/** What changes, apart from its effect. */
export type Description = Pick<LabelledChange, "name" | "place" | "fields"> & { risks?: Risk[] };

export type Label = [Effect, why: string];

export const NEW = "new";
export const IN_PLACE = "updated in place";
/** For an add-on of a stack that cannot be planned yet. Each is also the reason of its change. */
export const ADOPTED = "it is running, and is taken over";
export const IF_MISSING = "it is installed only if the cluster does not run it yet";

export function isDestructive({ effect }: LabelledChange): boolean {
  return effect === "replaces" || effect === "destroys";
}

export function isHarmless({ effect, risks, drift }: LabelledChange): boolean {
  return effect === "harmless" && risks.length === 0 && !drift;
}
