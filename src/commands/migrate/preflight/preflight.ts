import { MIGRATION_RULES } from "../../../check/migration-rules";
import { type SubjectRef, findManifest } from "../../../clients/kubernetes/objects";
import { isWaived } from "../../../config/waivers";
import type { Finding, SourceLocation } from "../../../diagnostics/finding";
import { indexObjects, arrayField, nameOf } from "../../../fit/objects";
import { REPLACED_ADDONS } from "../replaced-addons";
import { checkAutoscalers, checkAutoModePrerequisites, checkUnmanagedNodes } from "./cluster";
import { checkWorkloadIdentity, checkNodeGroupImdsAccess } from "./identity";
import { checkLoadBalancers } from "./load-balancers";
import { capacityAfterMigration, movingWorkloadsOf, type MovingWorkload } from "./moving-workloads";
import { checkKubeDnsReferences, checkDnsAndCniSettings } from "./networking";
import type { PreflightIssue, PreflightInput } from "./preflight-input";
import { checkReachability } from "./reachability";
import { checkStorageClasses, checkVolumes } from "./volumes";
import { checkDisruptionBudgets, checkEvictionSafety, checkWorkloadFit } from "./workloads";

interface WorkloadVerdict extends SubjectRef {
  verdict: "moves" | "blocked" | "waived" | "unknown";
  /** The pool or node group that the workload would run on. */
  on: string | null;
  /** The rule ids of the workload's errors, whether or not they are waived. */
  rules: string[];
}

export interface PreflightResult {
  /** The findings, with errors first. Every error blocks the migration. */
  findings: Finding[];
  workloads: WorkloadVerdict[];
  /** The pools in which phase 2 has to launch a test node. */
  pools: string[];
  /** The add-ons that Auto Mode does not replace. */
  keptAddons: string[];
}

const SEVERITIES = new Map<string, Finding["severity"]>(MIGRATION_RULES.map(([id, severity]) => [id, severity]));
const severityOf = ({ rule, severity }: PreflightIssue): Finding["severity"] =>
  severity ?? SEVERITIES.get(rule) ?? "error";

export function evaluatePreflight(input: PreflightInput): PreflightResult {
  const movingWorkloads = movingWorkloadsOf(input);
  const issues = [
    ...checkAutoModePrerequisites(input),
    ...(input.scope.groups.length + input.scope.profiles.length ? checkWorkloadMoves(input, movingWorkloads) : []),
    ...checkKubeDnsReferences(input),
    ...checkUnmanagedNodes(input),
  ];
  const unwaivedIssues = issues.filter((issue) => !isWaived(input.target.waivers, issue.rule, issue.objectRef));
  const findings = unwaivedIssues
    .map((issue) => ({
      severity: severityOf(issue),
      rule: issue.rule,
      ...findingLocationOf(input, issue.objectRef),
      message: issue.message,
      fix: issue.fix,
    }))
    .sort((a, b) => Number(b.severity === "error") - Number(a.severity === "error"));
  const workloads = movingWorkloads.map((workload): WorkloadVerdict => {
    const { kind, name, namespace, fit } = workload;
    const errors = issues.filter(
      (issue) =>
        (issue.objectRef === workload || issue.blockedWorkloads?.includes(workload)) && severityOf(issue) === "error",
    );
    const verdictIfUnblocked = errors.length ? "waived" : fit.verdict === "fits" ? "moves" : "unknown";
    const verdict = errors.some((issue) => unwaivedIssues.includes(issue)) ? "blocked" : verdictIfUnblocked;
    return {
      kind,
      name,
      namespace,
      verdict,
      on: fit.on[0]?.name ?? null,
      rules: [...new Set(errors.map(({ rule }) => rule))],
    };
  });
  const keptAddons = Object.keys(input.snapshot.addons).filter((name) => !REPLACED_ADDONS.includes(name));
  return { findings, workloads, pools: poolsToProbe(input, movingWorkloads), keptAddons };
}

function checkWorkloadMoves(input: PreflightInput, movingWorkloads: readonly MovingWorkload[]): PreflightIssue[] {
  const workloadIssues = movingWorkloads.flatMap((workload) => {
    const volumeIssues = [...checkVolumes(input, workload)];
    // Such a volume is also why the workload does not fit, and the volume's finding has the better fix.
    const isBlockedByVolume = volumeIssues.some(({ rule }) => rule === "migrate-volume");
    return [
      ...volumeIssues,
      ...(isBlockedByVolume ? [] : checkWorkloadFit(workload)),
      ...checkEvictionSafety(workload),
      ...checkWorkloadIdentity(input, workload),
    ];
  });
  return [
    ...checkAutoscalers(input),
    ...workloadIssues,
    ...checkDisruptionBudgets(input, movingWorkloads),
    ...checkReachability(input, movingWorkloads),
    ...checkLoadBalancers(input),
    ...checkDnsAndCniSettings(input),
    ...checkStorageClasses(input),
    ...checkNodeGroupImdsAccess(input),
  ];
}

/** Returns the source location for a finding. An object that is in no manifest is reported at `nodeGroups`. */
function findingLocationOf(
  { snapshot: { manifests, locationOf: locateInConfig } }: PreflightInput,
  objectRef: SubjectRef,
): SourceLocation {
  const { kind, name } = objectRef;
  if (kind === "Cluster") return locateInConfig(["name"]);
  if (kind === "Addon") return locateInConfig(["addons", name]);
  if (kind === "NodeGroup") return locateInConfig(["nodeGroups", name]);
  return findManifest(manifests, objectRef)?.locationOf(["metadata", "name"]) ?? locateInConfig(["nodeGroups"]);
}

/** Returns the pools that running pods will need. If there are none, it returns the pool with the fewest taints. */
function poolsToProbe(input: PreflightInput, movingWorkloads: readonly MovingWorkload[]): string[] {
  const nodeSources = movingWorkloads
    .filter(({ kind, pods }) => kind !== "DaemonSet" && pods.length)
    .flatMap(({ fit }) => fit.on);
  const neededPools = new Set(nodeSources.filter(({ kind }) => kind === "NodePool").map(({ name }) => name));
  if (neededPools.size) return [...neededPools].sort();
  const countTaints = (pool: object): number => arrayField(pool, "spec", "template", "spec", "taints").length;
  const allPools = [...indexObjects(capacityAfterMigration(input).objects).pools.values()];
  return allPools
    .sort((a, b) => countTaints(a) - countTaints(b))
    .map(nameOf)
    .slice(0, 1);
}
