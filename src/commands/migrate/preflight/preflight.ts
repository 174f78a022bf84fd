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

export function evaluatePreflight(subject: PreflightInput): PreflightResult {
  const movers = movingWorkloadsOf(subject);
  const faults = [
    ...checkAutoModePrerequisites(subject),
    ...(subject.scope.groups.length + subject.scope.profiles.length ? checkWorkloadMoves(subject, movers) : []),
    ...checkKubeDnsReferences(subject),
    ...checkUnmanagedNodes(subject),
  ];
  const standing = faults.filter((fault) => !isWaived(subject.target.waivers, fault.rule, fault.about));
  const findings = standing
    .map((fault) => ({
      severity: severityOf(fault),
      rule: fault.rule,
      ...findingLocationOf(subject, fault.about),
      message: fault.message,
      fix: fault.fix,
    }))
    .sort((a, b) => Number(b.severity === "error") - Number(a.severity === "error"));
  const workloads = movers.map((mover): WorkloadVerdict => {
    const { kind, name, namespace, fit } = mover;
    const errors = faults.filter(
      (fault) => (fault.about === mover || fault.blockedWorkloads?.includes(mover)) && severityOf(fault) === "error",
    );
    const ifSound = errors.length ? "waived" : fit.verdict === "fits" ? "moves" : "unknown";
    const verdict = errors.some((fault) => standing.includes(fault)) ? "blocked" : ifSound;
    return {
      kind,
      name,
      namespace,
      verdict,
      on: fit.on[0]?.name ?? null,
      rules: [...new Set(errors.map(({ rule }) => rule))],
    };
  });
  const keptAddons = Object.keys(subject.survey.addons).filter((name) => !REPLACED_ADDONS.includes(name));
  return { findings, workloads, pools: poolsToProbe(subject, movers), keptAddons };
}

function checkWorkloadMoves(subject: PreflightInput, movers: readonly MovingWorkload[]): PreflightIssue[] {
  const own = movers.flatMap((mover) => {
    const volumes = [...checkVolumes(subject, mover)];
    // Such a volume is also why the workload does not fit, and the volume's finding has the better fix.
    const isHeld = volumes.some(({ rule }) => rule === "migrate-volume");
    return [
      ...volumes,
      ...(isHeld ? [] : checkWorkloadFit(mover)),
      ...checkEvictionSafety(mover),
      ...checkWorkloadIdentity(subject, mover),
    ];
  });
  return [
    ...checkAutoscalers(subject),
    ...own,
    ...checkDisruptionBudgets(subject, movers),
    ...checkLoadBalancers(subject),
    ...checkDnsAndCniSettings(subject),
    ...checkStorageClasses(subject),
    ...checkNodeGroupImdsAccess(subject),
  ];
}

/** Returns the source location for a finding. An object that is in no manifest is reported at `nodeGroups`. */
function findingLocationOf(
  { survey: { manifests, placeOf: inConfig } }: PreflightInput,
  about: SubjectRef,
): SourceLocation {
  const { kind, name } = about;
  if (kind === "Cluster") return inConfig(["name"]);
  if (kind === "Addon") return inConfig(["addons", name]);
  if (kind === "NodeGroup") return inConfig(["nodeGroups", name]);
  return findManifest(manifests, about)?.placeOf(["metadata", "name"]) ?? inConfig(["nodeGroups"]);
}

/** Returns the pools that running pods will need. If there are none, it returns the pool with the fewest taints. */
function poolsToProbe(subject: PreflightInput, movers: readonly MovingWorkload[]): string[] {
  const places = movers.filter(({ kind, pods }) => kind !== "DaemonSet" && pods.length).flatMap(({ fit }) => fit.on);
  const needed = new Set(places.filter(({ kind }) => kind === "NodePool").map(({ name }) => name));
  if (needed.size) return [...needed].sort();
  const taints = (pool: object): number => arrayField(pool, "spec", "template", "spec", "taints").length;
  const all = [...indexObjects(capacityAfterMigration(subject).objects).pools.values()];
  return all
    .sort((a, b) => taints(a) - taints(b))
    .map(nameOf)
    .slice(0, 1);
}
