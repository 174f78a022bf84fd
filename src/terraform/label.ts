import type { StackName } from "../config/names";

/** What a change does to a running cluster, from mild to grave. */
export const EFFECTS = ["harmless", "rolls-nodes", "replaces", "destroys"] as const;
export type Effect = (typeof EFFECTS)[number];

export interface LabelledChange {
  stack: StackName;
  address: string;
  effect: Effect;
  why: string;
}

export type Label = [Effect, why: string];

export const NEW = "new";
