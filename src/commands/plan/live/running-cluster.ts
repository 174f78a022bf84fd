import type { Aws } from "../../../clients/aws/aws";
import { Kubernetes } from "../../../clients/kubernetes/kubernetes";
import * as kinds from "../../../clients/kubernetes/objects";
import { isObjectChange, kubeObjectIn } from "../../../clients/terraform/objects";
import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { valueAt } from "../../../data/values";
import { objectKeyOf, readObjectId } from "../../../eks/kubernetes/object";
import { readRemainingCapacity, type RemainingCapacity } from "../../drain/stranded-pods";
import { isChanging } from "../changes";

/** A snapshot of the running cluster. */
export interface RunningCluster extends RemainingCapacity {
  kube: Kubernetes;
  /** All nodes that are not terminating, including cordoned ones. */
  allNodes: kinds.Node[];
  budgets: kinds.LiveObject[];
}

export async function readRunningCluster(aws: Aws): Promise<RunningCluster> {
  const kube = await Kubernetes.connect(aws);
  const [nodes, pods, budgets] = await Promise.all([
    kube.list<kinds.Node>(kinds.NODES),
    kube.list<kinds.Pod>(kinds.PODS),
    kube.listKinds({ PodDisruptionBudget: kinds.POD_DISRUPTION_BUDGETS }),
  ]);
  const allNodes = nodes.filter((node) => !kinds.isTerminating(node));
  return { ...(await readRemainingCapacity({ aws, kube }, nodes, pods)), kube, allNodes, budgets };
}

/** Returns `objects` as they will be once the plan is applied, including new objects of the kinds in `ofKinds`. */
export function objectsAfterPlan(
  objects: readonly kinds.LiveObject[],
  resources: readonly ResourceChange[],
  ofKinds: readonly string[],
): kinds.LiveObject[] {
  const objectsByKey = new Map(objects.map((object) => [objectKeyOf(readObjectId(object)), object]));
  const objectChanges = resources.filter((each) => isObjectChange(each) && isChanging(each));
  for (const { change } of objectChanges) {
    const object = kubeObjectIn(change.after) ?? kubeObjectIn(change.before);
    if (!object || !ofKinds.includes(String(object.kind))) continue;
    const identity = objectKeyOf(readObjectId(object));
    const live = objectsByKey.get(identity);
    // A claim keeps the volume that it is bound to.
    if (live && change.after && object.kind === "PersistentVolumeClaim") continue;
    const subnetsOf = (each: unknown): string => JSON.stringify(valueAt(each, ["spec", "subnetSelectorTerms"]));
    const status = subnetsOf(live) === subnetsOf(object) ? valueAt(live, ["status"]) : undefined;
    if (change.after) objectsByKey.set(identity, { ...object, status } as unknown as kinds.LiveObject);
    else objectsByKey.delete(identity);
  }
  return [...objectsByKey.values()];
}
