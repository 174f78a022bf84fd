import { MIGRATION_RULES } from "../../../check/migration-rules";
import { type About, manifestOf } from "../../../clients/kubernetes/objects";
import { isWaived } from "../../../config/waivers";
import type { Finding, Place } from "../../../diagnostics/finding";
import { indexObjects, listOf, nameOf } from "../../../fit/objects";
import { REPLACED_ADDONS } from "../leftovers";
import { autoscalerFaults, enablingFaults, otherNodeFaults } from "./cluster";
import { identityFaults, openGroupFaults } from "./identity";
import { loadBalancerFaults } from "./load-balancers";
import { capacityOf, moversOf, type MovingWorkload } from "./moving-workloads";
import { kubeDnsFaults, settingsFaults } from "./networking";
import type { Fault, Subject } from "./subject";
import { storageClassFaults, volumeFaults } from "./volumes";
import { budgetFaults, evictionFaults, fitFaults } from "./workloads";

interface WorkloadVerdict extends About {
  verdict: "moves" | "blocked" | "waived" | "unknown";
  /** The pool or node group that the workload would run on. */
  on: string | null;
  /** The rule ids of the workload's errors, whether or not they are waived. */
  rules: string[];
}

export interface Preflight {
  /** The findings, with errors first. Every error blocks the migration. */
  findings: Finding[];
  workloads: WorkloadVerdict[];
  /** The pools in which phase 2 has to launch a test node. */
  pools: string[];
  /** The add-ons that Auto Mode does not replace. */
  keptAddons: string[];
}

const SEVERITIES = new Map<string, Finding["severity"]>(MIGRATION_RULES.map(([id, severity]) => [id, severity]));
const severityOf = ({ rule, severity }: Fault): Finding["severity"] => severity ?? SEVERITIES.get(rule) ?? "error";

export function judge(subject: Subject): Preflight {
  const movers = moversOf(subject);
  const faults = [
    ...enablingFaults(subject),
    ...(subject.scope.groups.length + subject.scope.profiles.length ? movingFaults(subject, movers) : []),
    ...kubeDnsFaults(subject),
    ...otherNodeFaults(subject),
  ];
  const standing = faults.filter((fault) => !isWaived(subject.target.waivers, fault.rule, fault.about));
  const findings = standing
    .map((fault) => ({
      severity: severityOf(fault),
      rule: fault.rule,
      ...placeOf(subject, fault.about),
      message: fault.message,
      fix: fault.fix,
    }))
    .sort((a, b) => Number(b.severity === "error") - Number(a.severity === "error"));
  const workloads = movers.map((mover): WorkloadVerdict => {
    const { kind, name, namespace, fit } = mover;
    const errors = faults.filter(
      (fault) => (fault.about === mover || fault.holds?.includes(mover)) && severityOf(fault) === "error",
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
  return { findings, workloads, pools: poolsToProve(subject, movers), keptAddons };
}

function movingFaults(subject: Subject, movers: readonly MovingWorkload[]): Fault[] {
  const own = movers.flatMap((mover) => {
    const volumes = [...volumeFaults(subject, mover)];
    // Such a volume is also why the workload does not fit, and the volume's finding has the better fix.
    const isHeld = volumes.some(({ rule }) => rule === "migrate-volume");
    return [
      ...volumes,
      ...(isHeld ? [] : fitFaults(mover)),
      ...evictionFaults(mover),
      ...identityFaults(subject, mover),
    ];
  });
  return [
    ...autoscalerFaults(subject),
    ...own,
    ...budgetFaults(subject, movers),
    ...loadBalancerFaults(subject),
    ...settingsFaults(subject),
    ...storageClassFaults(subject),
    ...openGroupFaults(subject),
  ];
}

/** Returns the source location for a finding. An object that is in no manifest is reported at `nodeGroups`. */
function placeOf({ survey: { manifests, placeOf: inConfig } }: Subject, about: About): Place {
  const { kind, name } = about;
  if (kind === "Cluster") return inConfig(["name"]);
  if (kind === "Addon") return inConfig(["addons", name]);
  if (kind === "NodeGroup") return inConfig(["nodeGroups", name]);
  return manifestOf(manifests, about)?.placeOf(["metadata", "name"]) ?? inConfig(["nodeGroups"]);
}

/** Returns the pools that running pods will need. If there are none, it returns the pool with the fewest taints. */
function poolsToProve(subject: Subject, movers: readonly MovingWorkload[]): string[] {
  const places = movers.filter(({ kind, pods }) => kind !== "DaemonSet" && pods.length).flatMap(({ fit }) => fit.on);
  const needed = new Set(places.filter(({ kind }) => kind === "NodePool").map(({ name }) => name));
  if (needed.size) return [...needed].sort();
  const taints = (pool: object): number => listOf(pool, "spec", "template", "spec", "taints").length;
  const all = [...indexObjects(capacityOf(subject).objects).pools.values()];
  return all
    .sort((a, b) => taints(a) - taints(b))
    .map(nameOf)
    .slice(0, 1);
}
