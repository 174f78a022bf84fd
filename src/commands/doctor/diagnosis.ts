import type { SubjectRef } from "../../clients/kubernetes/objects";
import type { Severity } from "../../diagnostics/finding";
import { formatList } from "../../diagnostics/wording";

/** Every rule id of `doctor`. A test checks that the manual lists them all. */
export const DOCTOR_RULES = [
  "cluster-unhealthy",
  "auto-mode-off",
  "cluster-role",
  "addon-unhealthy",
  "nodeclass-missing",
  "nodeclass-not-ready",
  "nodepool-no-instance-type",
  "nodepool-not-ready",
  "nodeclaim-failed",
  "subnets-not-found",
  "subnets-full",
  "subnet-no-route",
  "security-groups-not-found",
  "security-groups-closed",
  "nodes-unreachable",
  "role-missing",
  "role-trust",
  "role-rights",
  "access-entry-missing",
  "access-entry-stale",
  "access-entry-type",
  "access-policy-missing",
  "user-data",
  "instance-not-joined",
  "node-group-missing",
  "node-group-unhealthy",
  "fargate-profile-missing",
  "eni-config-missing",
  "windows-no-addresses",
  "remote-network-no-route",
  "node-no-cni",
  "node-not-ready",
  "node-version-behind",
  "pod-fits-nowhere",
  "pod-no-room",
  "pod-before-profile",
  "pod-waiting",
  "pod-not-starting",
  "pod-crashing",
  "pod-not-ready",
  "quota-exceeded",
  "service-account-missing",
  "admission-denied",
  "pods-not-created",
  "webhook-unavailable",
  "api-service-unavailable",
  "claim-not-bound",
  "load-balancer-no-address",
  "release-failed",
] as const;

/** The cause of a problem, not yet tied to what it affects. `why` is a clause, and `fix` a sentence in lower case. */
export interface RootCause {
  rule: (typeof DOCTOR_RULES)[number];
  why: string;
  fix: string;
}

/** A problem in the live cluster. It becomes a `Finding` once it has a location in the config or manifests. */
export interface Diagnosis extends Omit<RootCause, "why"> {
  message: string;
  /** Defaults to an error. */
  severity?: Severity;
  /** What the user would edit: an object by its kind, or a key under `nodeGroups` or `addons`. */
  about?: SubjectRef;
  /**
   * The NodePools, node groups and Fargate profiles that this problem keeps from providing nodes, by `nodeSourceKey`.
   */
  blockedNodeSources?: string[];
}

export function nodeSourceKey({ kind, name }: SubjectRef): string {
  return `${kind}/${name}`;
}

export function toDiagnosis(
  { why, ...ruleAndFix }: RootCause,
  messagePrefix: string,
  overrides: Partial<Diagnosis> = {},
): Diagnosis {
  return { ...ruleAndFix, message: `${messagePrefix}: ${why.replace(/\.$/, "")}.`, ...overrides };
}

export function withPendingPods(diagnosis: Diagnosis, podNames: string[] = []): Diagnosis {
  if (podNames.length === 0) return diagnosis;
  return { ...diagnosis, message: `${diagnosis.message}\nPending because of it: ${formatList(podNames, "and")}.` };
}

/** How long a node, or a pod's containers, may take to start before that is reported as a problem. */
const STARTUP_GRACE_MS = 5 * 60_000;

export function isOverdue(since: string | Date | undefined, now: number): boolean {
  return since !== undefined && now - new Date(since).getTime() > STARTUP_GRACE_MS;
}
