// Finds the running workloads that depend on what a plan removes.
import {
  isAutoNode,
  isFargateNode,
  isHybridNode,
  type LiveObject,
  type Node,
} from "../../../../clients/kubernetes/objects";
import type { ResourceChange } from "../../../../clients/terraform/plan-json";
import { valueAt } from "../../../../data/values";
import { CSI_DRIVERS } from "../../../../eks/addons";
import { PROFILE_TYPE } from "../../../../eks/addresses";
import { LABEL } from "../../../../eks/kubernetes/labels";
import { GROUP_LABELS } from "../../../../eks/node-groups";
import { listOf, textOf } from "../../../../fit/objects";
import { isGroup } from "../../group-effects";
import type { InUse } from "../../outcome";
import { isRemoval, objectNameOf } from "./planned-objects";
import { claimsOf, referencesOf } from "./references";
import { RemainingObjects } from "./remaining-objects";
import type { Removal } from "./removals";
import { roleBindings } from "./role-bindings";

interface Context {
  resources: readonly ResourceChange[];
  objects: RemainingObjects;
}

/** Returns the removals that will still be in use once the rest of the plan is applied. */
export function inUseAmong(
  removals: readonly Removal[],
  resources: readonly ResourceChange[],
  live: readonly LiveObject[],
): InUse[] {
  const objects = new RemainingObjects(resources, live);
  return removals.flatMap((removal) => {
    const names = usersOf(removal, { resources, objects }).map((user) => objects.workloadNameOf(user));
    return names.length ? { name: removal.name, users: [...new Set(names)].sort() } : [];
  });
}

function usersOf(removal: Removal, context: Context): LiveObject[] {
  const { resources, objects } = context;
  switch (removal.type) {
    case "object":
      // The parameters of an IngressClass matter only to its Ingresses.
      return objects
        .referringTo(removal.name)
        .flatMap((user) => (user.kind === "IngressClass" ? objects.referringTo(objectNameOf(user)) : user));
    case "association": {
      const hasRole = roleBindings(resources, objects, "after").some(({ account }) => account === removal.account);
      return hasRole ? [] : objects.referringTo(removal.account);
    }
    case "role": {
      const others = roleBindings(resources, objects, "after").filter(({ roleArn }) => roleArn !== removal.arn);
      return roleBindings(resources, objects, "before")
        .filter(({ account, roleArn }) => roleArn === removal.arn && !others.some((each) => each.account === account))
        .flatMap(({ account }) => objects.referringTo(account));
    }
    case "addon":
      return addonUsers(removal.addon, context);
    case "zone": {
      const nodes = objects.ofKind("Node").filter(({ metadata }) => metadata.labels?.[LABEL.zone] === removal.zone);
      return [...nodeUsers(nodes, objects), ...volumeUsers(objects, (volume) => isPinnedTo(volume, removal.zone))];
    }
  }
}

function addonUsers(addon: string, context: Context): LiveObject[] {
  const { resources, objects } = context;
  const driver = CSI_DRIVERS[addon];
  if (driver) return volumeUsers(objects, (volume) => driverOf(volume) === driver);
  const nodes = objects.ofKind("Node").filter((node) => needsAddon(node, addon) && !isLeaving(node, resources));
  if (addon !== "eks-pod-identity-agent") return nodeUsers(nodes, objects);
  const accounts = roleBindings(resources, objects, "after")
    .filter(({ identity }) => identity === "podIdentity")
    .map(({ account }) => account);
  return podsOn(nodes, objects).filter((pod) => referencesOf(pod).some((name) => accounts.includes(name)));
}

/**
 * Whether the node depends on the add-on. Auto Mode has all of these add-ons built in, Fargate has all but CoreDNS, and
 * hybrid nodes have their own CNI.
 */
function needsAddon(node: Node, addon: string): boolean {
  if (isAutoNode(node)) return false;
  if (isFargateNode(node)) return addon === "coredns";
  return !isHybridNode(node) || addon !== "vpc-cni";
}

/** Whether the plan removes the node's group, or the last Fargate profile. */
function isLeaving(node: Node, resources: readonly ResourceChange[]): boolean {
  const labels = node.metadata.labels ?? {};
  const isOwnGroup = ({ index, change }: ResourceChange): boolean =>
    (index !== undefined && index === labels[GROUP_LABELS.key]) ||
    (GROUP_LABELS.name in labels && textOf(change.before, "node_group_name") === labels[GROUP_LABELS.name]);
  const sources = resources.filter((each) =>
    isFargateNode(node) ? each.type === PROFILE_TYPE : isGroup(each) && isOwnGroup(each),
  );
  return sources.length > 0 && sources.every(isRemoval);
}

function podsOn(nodes: readonly LiveObject[], objects: RemainingObjects): LiveObject[] {
  const names = new Set(nodes.map(({ metadata }) => metadata.name));
  return objects.ofKind("Pod").filter((pod) => names.has(textOf(pod, "spec", "nodeName") ?? ""));
}

/** Returns the pods on these nodes, except DaemonSet pods. If there are none, it returns the nodes themselves. */
function nodeUsers(nodes: LiveObject[], objects: RemainingObjects): LiveObject[] {
  const pods = podsOn(nodes, objects).filter((pod) => !objects.workloadNameOf(pod).startsWith("DaemonSet/"));
  return pods.length ? pods : nodes;
}

/** Returns the pods that mount an affected, bound volume. For a volume that no pod mounts, it returns the claim. */
function volumeUsers(objects: RemainingObjects, isAffected: (volume: LiveObject) => boolean): LiveObject[] {
  const volumes = objects.ofKind("PersistentVolume").filter(isAffected);
  const names = new Set(volumes.map(({ metadata }) => metadata.name));
  const pods = objects.ofKind("Pod");
  return objects
    .ofKind("PersistentVolumeClaim")
    .filter((claim) => names.has(textOf(claim, "spec", "volumeName") ?? ""))
    .flatMap((claim) => {
      const name = objectNameOf(claim);
      const mounting = pods.filter((pod) => claimsOf(pod).includes(name));
      return mounting.length ? mounting : claim;
    });
}

/** Kubernetes passes the volumes of its former in-tree EBS plugin to the CSI driver. */
function driverOf(volume: LiveObject): string | undefined {
  const isInTree = valueAt(volume, ["spec", "awsElasticBlockStore"]) !== undefined;
  return isInTree ? CSI_DRIVERS["aws-ebs-csi-driver"] : textOf(volume, "spec", "csi", "driver");
}

/** Whether the volume can be used only in this zone. Each CSI driver has its own label key for the zone. */
function isPinnedTo(volume: LiveObject, zone: string): boolean {
  const zones = listOf(volume, "spec", "nodeAffinity", "required", "nodeSelectorTerms")
    .flatMap((term) => listOf(term, "matchExpressions"))
    .filter((each) => textOf(each, "key")?.endsWith("/zone") && textOf(each, "operator") === "In")
    .flatMap((each) => listOf(each, "values"));
  return zones.length > 0 && zones.every((each) => each === zone);
}
