// Finds the workloads that would have nowhere to run. Each is evaluated before and after the plan, so that only
// problems that the plan causes are reported.
import { groupBy } from "es-toolkit/array/groupBy";
import {
  type About,
  aboutPod,
  isAutoNode,
  isFargateNode,
  type LiveObject,
  type Pod,
  podsOn,
} from "../../../clients/kubernetes/objects";
import { isObjectChange, objectIn } from "../../../clients/terraform/objects";
import { isWaived } from "../../../config/waivers";
import { lossNameOf } from "../../../eks/kubernetes/loss";
import { titleOf } from "../../../eks/kubernetes/object";
import type { Group } from "../../../fit/capacity";
import { fitter, type Reason, type Verdict, type Workload, workloadOf } from "../../../fit/fit";
import { nearestFix, reasonLine } from "../../../fit/reason-text";
import { mustMove } from "../../drain/evictions";
import { groupOf, strandedPods, successorOf, zonesIn } from "../../drain/stranded";
import { isDue } from "../changes";
import type { Stranded } from "../outcome";
import { profilesIn } from "../resources/attachments";
import { capacityAfter, type Planned } from "./capacity";

const MOST_REASONS = 4;

export function workloadsUnder(planned: Planned): { stranded: Stranded[]; warnings: string[] } {
  const { running, config, resources } = planned;
  if (running.mayGrow) {
    const warning =
      "Where the workloads would run was not checked: an autoscaler may add nodes that ekstack knows nothing about.";
    return { stranded: [], warnings: [warning] };
  }
  const after = capacityAfter(planned);
  const nodes = running.allNodes.filter((node) => !isAutoNode(node) && !isFargateNode(node));
  const staying = nodes.filter((node) => !after.leaving.includes(node));
  const judge = (
    objects: readonly LiveObject[],
    groups: Group[],
    side: "before" | "after",
  ): ((workload: Workload) => Verdict) =>
    fitter({
      region: running.region,
      zones: zonesIn(running.region),
      objects: objects.map(unused),
      groups,
      fargateProfiles: profilesIn(resources, side),
      isLive: true,
    });
  const fitsNow = judge(running.objects, nodes.map(groupOf), "before");
  const fitsThen = judge(after.objects, [...staying.map(groupOf), ...after.planned], "after");

  const { applied, deleted } = workloadsIn(planned);
  const placed = running.pods.filter((pod) => pod.spec.nodeName && mustMove(pod));
  const kept = placed.filter(
    (pod) => !deleted.has(lossNameOf(aboutPod(pod))) && !deleted.has(`Namespace/${pod.metadata.namespace}`),
  );
  const families = groupBy(kept, (pod) => lossNameOf(aboutPod(pod)));

  // Check whether the pods of the changing node groups still fit all together, in the same way as the drain will.
  const moving = podsOn(kept, after.leaving).filter((pod) => !applied.has(lossNameOf(aboutPod(pod))));
  const others = { ...running, pods: running.pods.filter((pod) => !moving.includes(pod)) };
  const heldNow = new Set(strandedPods(moving, { ...others, nodes }).map(({ pod }) => lossNameOf(aboutPod(pod))));
  const held = strandedPods(moving, {
    ...others,
    ...after,
    nodes: running.nodes.filter((node) => !after.leaving.includes(node)),
  });

  const stranded = Object.entries(families).flatMap(([name, pods]): Stranded[] => {
    const about = aboutPod(pods[0] as Pod);
    if (isWaived(config.waivers, "workload-stranded", about)) return [];
    const present = workloadsOf(pods);
    const edited = applied.get(name);
    const verdict = (edited ? [edited] : present).map(fitsThen).find(isPending);
    if (verdict && !present.map(fitsNow).some(isPending)) return [strandedAs(about, verdict.reasons)];
    const hold = !heldNow.has(name) && held.find(({ pod }) => pods.includes(pod));
    return hold ? [strandedAs(about, hold.reasons)] : [];
  });

  const warnings = [...applied]
    .filter(([name, { kind }]) => !families[name] && kind !== "DaemonSet")
    .flatMap(([, workload]) => {
      const { verdict, reasons } = fitsThen(workload);
      if (verdict !== "pending") return [];
      return [[`The pods of ${titleOf(workload)} would stay Pending.`, ...linesOf(reasons)].join("\n")];
    });
  return { stranded, warnings };
}

const isPending = ({ verdict }: Verdict): boolean => verdict === "pending";

/** Drops a NodePool's status. All of its nodes are replaced eventually, so none of its limits count as used. */
function unused(object: LiveObject): object {
  return object.kind === "NodePool" ? { ...object, status: undefined } : object;
}

/**
 * Returns the workloads to evaluate for these pods. Each pod of a StatefulSet counts alone, as it has its own volumes.
 */
function workloadsOf(pods: Pod[]): Workload[] {
  const newest = pods.reduce((a, b) => (a.metadata.creationTimestamp < b.metadata.creationTimestamp ? b : a));
  if (aboutPod(newest).kind === "StatefulSet") return pods.map(successorOf);
  return [{ ...successorOf(newest), replicas: pods.length }];
}

/** Returns the workloads that the plan applies, and every object that it deletes, by `KIND/NAMESPACE/NAME`. */
function workloadsIn({ resources }: Planned): { applied: Map<string, Workload>; deleted: Set<string> } {
  const [applied, deleted] = [new Map<string, Workload>(), new Set<string>()];
  for (const { change } of resources.filter((each) => isObjectChange(each) && isDue(each))) {
    const object = objectIn(change.after) ?? objectIn(change.before) ?? {};
    const workload = workloadOf(object);
    const name = lossNameOf(workload ?? { ...(object.metadata as About), kind: String(object.kind) });
    if (!change.after || (object.spec as { replicas?: number } | undefined)?.replicas === 0) deleted.add(name);
    else if (workload) applied.set(name, workload);
  }
  return { applied, deleted };
}

function linesOf(reasons: readonly Reason[]): string[] {
  return [...new Set(reasons.map(reasonLine))].slice(0, MOST_REASONS);
}

function strandedAs({ kind, namespace = "", name }: About, reasons: readonly Reason[]): Stranded {
  const fix = nearestFix(reasons) ?? "keep or add a pool or a node group that suits it.";
  return { kind, namespace, name, reasons: linesOf(reasons).map((line) => line.slice(2)), fix };
}
