import type { MigrationRule } from "../../../check/migration-rules";
import type { SubjectRef, LiveObject } from "../../../clients/kubernetes/objects";
import type { Config } from "../../../config/resolve";
import type { Severity } from "../../../diagnostics/finding";
import type { REACHABILITY_RULE } from "../../../eks/reachability";
import type { MigrationState } from "../run";
import type { PreflightInventory, InventoryKind } from "./inventory";

/** The input of the preflight checks: plain data, read before anything is changed. */
export interface PreflightInput extends MigrationState {
  /** The config with Auto Mode on. */
  target: Config;
  inventory: PreflightInventory;
}

/** A `Finding` before it has a source location, and before waivers are applied. */
export interface PreflightIssue {
  rule: MigrationRule | typeof REACHABILITY_RULE;
  /** Set only to lower the rule's own severity. */
  severity?: Severity;
  objectRef: SubjectRef;
  /** The workloads that this blocks, if it is about another object, such as a PodDisruptionBudget. */
  blockedWorkloads?: SubjectRef[];
  message: string;
  fix: string;
}

export function inventoryObjectsOf({ inventory }: PreflightInput, kind: InventoryKind): LiveObject[] {
  return inventory.objects.filter((each) => each.kind === kind);
}

export function findInventoryObject(
  input: PreflightInput,
  kind: InventoryKind,
  name?: string,
  namespace?: string,
): LiveObject | undefined {
  return inventoryObjectsOf(input, kind).find(
    ({ metadata }) => metadata.name === name && metadata.namespace === namespace,
  );
}

export function objectRefOf({ kind, metadata: { name, namespace } }: LiveObject): SubjectRef {
  return { kind, name, namespace };
}

/** Formats an object's kind and name as `Deployment "shop/web"`. */
export function formatObjectRef({ kind, name, namespace }: SubjectRef): string {
  return `${kind} "${namespace ? `${namespace}/` : ""}${name}"`;
}

/**
 * The first steps of every fix that lists commands. ekstack connects to the config's cluster, but kubectl may point at
 * another one.
 */
export const PREREQUISITE_STEPS = [
  "Point kubectl at this cluster, with `ekstack kubeconfig`.",
  "Turn Auto Mode on, if it is not: set `autoMode: true` in the config, and run `ekstack deploy`.",
];

/** Formats numbered steps, to follow the first line of a fix. */
export function formatNumberedSteps(...lines: string[]): string {
  return lines.map((line, index) => `\n${index + 1}. ${line.replaceAll("\n", "\n   ")}`).join("");
}
