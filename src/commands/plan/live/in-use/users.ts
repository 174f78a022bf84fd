// Finds the running workloads that depend on what a plan removes.
import {
  isAutoModeNode,
  isFargateNode,
  isHybridNode,
  type LiveObject,
  type Node,
} from "../../../../clients/kubernetes/objects";
import type { ResourceChange } from "../../../../clients/terraform/plan-json";
import { valueAt } from "../../../../data/values";
import { CSI_DRIVERS } from "../../../../eks/addons";
import { FARGATE_PROFILE_RESOURCE_TYPE } from "../../../../eks/terraform-addresses";
import { NODE_LABEL } from "../../../../eks/kubernetes/labels";
import { NODE_GROUP_LABELS } from "../../../../eks/node-groups";
import { arrayField, stringField } from "../../../../fit/objects";
import { isNodeGroupChange } from "../../node-group-effects";
import type { RemovalInUse } from "../../combined-plan";
import { isRemoval, objectNameOf } from "./planned-objects";
import { mountedClaimsOf, referencesOf } from "./references";
import { RemainingObjects } from "./remaining-objects";
import type { PlannedRemoval } from "./removals";
import { iamRoleBindings } from "./iam-role-bindings";

interface InUseContext {
  resources: readonly ResourceChange[];
  objects: RemainingObjects;
}

/** Returns the removals that will still be in use once the rest of the plan is applied. */
export function findRemovalsInUse(
  removals: readonly PlannedRemoval[],
  resources: readonly ResourceChange[],
  live: readonly LiveObject[],
): RemovalInUse[] {
  const objects = new RemainingObjects(resources, live);
  return removals.flatMap((removal) => {
    const names = dependentsOf(removal, { resources, objects }).map((dependent) => objects.workloadNameOf(dependent));
    return names.length ? { name: removal.name, users: [...new Set(names)].sort() } : [];
  });
}

function dependentsOf(removal: PlannedRemoval, context: InUseContext): LiveObject[] {
  const { resources, objects } = context;
  switch (removal.type) {
    case "object":
      // The parameters of an IngressClass matter only to its Ingresses.
      return objects
        .referringTo(removal.name)
        .flatMap((dependent) =>
          dependent.kind === "IngressClass" ? objects.referringTo(objectNameOf(dependent)) : dependent,
        );
    case "association": {
      const hasRole = iamRoleBindings(resources, objects, "after").some(({ account }) => account === removal.account);
      return hasRole ? [] : objects.referringTo(removal.account);
    }
    case "role": {
      const otherBindings = iamRoleBindings(resources, objects, "after").filter(
        ({ roleArn }) => roleArn !== removal.arn,
      );
      return iamRoleBindings(resources, objects, "before")
        .filter(
          ({ account, roleArn }) => roleArn === removal.arn && !otherBindings.some((each) => each.account === account),
        )
        .flatMap(({ account }) => objects.referringTo(account));
    }
    case "addon":
      return addonDependents(removal.addon, context);
    case "zone": {
      const nodes = objects
        .ofKind("Node")
        .filter(({ metadata }) => metadata.labels?.[NODE_LABEL.zone] === removal.zone);
      return [
        ...nodeDependents(nodes, objects),
        ...volumeDependents(objects, (volume) => isPinnedToZone(volume, removal.zone)),
      ];
    }
  }
}

function addonDependents(addon: string, context: InUseContext): LiveObject[] {
  const { resources, objects } = context;
  const driver = CSI_DRIVERS[addon];
  if (driver) return volumeDependents(objects, (volume) => csiDriverOf(volume) === driver);
  const nodes = objects
    .ofKind("Node")
    .filter((node) => needsAddon(node, addon) && !isNodeRemovedByPlan(node, resources));
  if (addon !== "eks-pod-identity-agent") return nodeDependents(nodes, objects);
  const accounts = iamRoleBindings(resources, objects, "after")
    .filter(({ identity }) => identity === "podIdentity")
    .map(({ account }) => account);
  return podsOn(nodes, objects).filter((pod) => referencesOf(pod).some((name) => accounts.includes(name)));
}

/**
 * Whether the node depends on the add-on. Auto Mode has all of these add-ons built in, Fargate has all but CoreDNS, and
 * hybrid nodes have their own CNI.
 */
function needsAddon(node: Node, addon: string): boolean {
  if (isAutoModeNode(node)) return false;
  if (isFargateNode(node)) return addon === "coredns";
  return !isHybridNode(node) || addon !== "vpc-cni";
}

/** Whether the plan removes the node's group, or the last Fargate profile. */
function isNodeRemovedByPlan(node: Node, resources: readonly ResourceChange[]): boolean {
  const labels = node.metadata.labels ?? {};
  const isGroupOfNode = ({ index, change }: ResourceChange): boolean =>
    (index !== undefined && index === labels[NODE_GROUP_LABELS.key]) ||
    (NODE_GROUP_LABELS.name in labels &&
      stringField(change.before, "node_group_name") === labels[NODE_GROUP_LABELS.name]);
  const nodeSources = resources.filter((each) =>
    isFargateNode(node) ? each.type === FARGATE_PROFILE_RESOURCE_TYPE : isNodeGroupChange(each) && isGroupOfNode(each),
  );
  return nodeSources.length > 0 && nodeSources.every(isRemoval);
}

function podsOn(nodes: readonly LiveObject[], objects: RemainingObjects): LiveObject[] {
  const names = new Set(nodes.map(({ metadata }) => metadata.name));
  return objects.ofKind("Pod").filter((pod) => names.has(stringField(pod, "spec", "nodeName") ?? ""));
}

/** Returns the pods on these nodes, except DaemonSet pods. If there are none, it returns the nodes themselves. */
function nodeDependents(nodes: LiveObject[], objects: RemainingObjects): LiveObject[] {
  const pods = podsOn(nodes, objects).filter((pod) => !objects.workloadNameOf(pod).startsWith("DaemonSet/"));
  return pods.length ? pods : nodes;
}

/** Returns the pods that mount an affected, bound volume. For a volume that no pod mounts, it returns the claim. */
function volumeDependents(objects: RemainingObjects, isAffected: (volume: LiveObject) => boolean): LiveObject[] {
  const volumes = objects.ofKind("PersistentVolume").filter(isAffected);
  const names = new Set(volumes.map(({ metadata }) => metadata.name));
  const pods = objects.ofKind("Pod");
  return objects
    .ofKind("PersistentVolumeClaim")
    .filter((claim) => names.has(stringField(claim, "spec", "volumeName") ?? ""))
    .flatMap((claim) => {
      const name = objectNameOf(claim);
      const mountingPods = pods.filter((pod) => mountedClaimsOf(pod).includes(name));
      return mountingPods.length ? mountingPods : claim;
    });
}

/** Kubernetes passes the volumes of its former in-tree EBS plugin to the CSI driver. */
function csiDriverOf(volume: LiveObject): string | undefined {
  const isInTree = valueAt(volume, ["spec", "awsElasticBlockStore"]) !== undefined;
  return isInTree ? CSI_DRIVERS["aws-ebs-csi-driver"] : stringField(volume, "spec", "csi", "driver");
}

/** Whether the volume can be used only in this zone. Each CSI driver has its own label key for the zone. */
function isPinnedToZone(volume: LiveObject, zone: string): boolean {
  const zones = arrayField(volume, "spec", "nodeAffinity", "required", "nodeSelectorTerms")
    .flatMap((term) => arrayField(term, "matchExpressions"))
    .filter((each) => stringField(each, "key")?.endsWith("/zone") && stringField(each, "operator") === "In")
    .flatMap((each) => arrayField(each, "values"));
  return zones.length > 0 && zones.every((each) => each === zone);
}
