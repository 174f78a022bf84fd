// The node groups of a config as capacity, with what the config's add-ons take of them.
import { addonsOf } from "../config/addons";
import { groupsOf } from "../config/node-groups";
import type { Config } from "../config/resolve";
import type { ResolvedAddon } from "../eks/addon-options";
import { ADDON_PODS, deploymentOf, notReadyTaintOf } from "../eks/addon-pods";
import { instanceType } from "../eks/instance-types";
import { untolerated } from "../eks/kubernetes/requirements";
import { GROUP_LABELS } from "../eks/node-groups";
import type { NodeGroup } from "../eks/resolve-group";
import { type Addressing, addressingOf, podAddresses } from "../eks/vpc-cni";
import type { AddonPod, Group, Zones } from "./capacity";
import { parsedOrWhy, podSpec } from "./pod-spec";
import { combineResources, podRequests } from "./requests";
import { type Workload, workloadOf } from "./workloads";

export function configuredGroups(config: Config, zones: Zones): Group[] {
  const addons = addonsOf(config);
  // Whether or not we install them, no node of a group works without the first two.
  const parts = [...new Set(["vpc-cni", "kube-proxy", ...addons.map(({ name }) => name)])].flatMap(
    (name) => ADDON_PODS[name] ?? [],
  );
  const daemons = parts.filter(({ daemon }) => daemon);
  const lifted = parts.flatMap(({ driver }) => (driver ? notReadyTaintOf(driver) : []));
  const cni = config.existingCluster ? undefined : addons.find(({ name }) => name === "vpc-cni");
  const addressing = addressingOf(cni?.configuration, config.ipFamily);
  const groups = groupsOf(config).map((group) => ({
    ...groupOf(group, zones, addressing),
    taints: group.taints.filter(({ key }) => !lifted.includes(key)),
    overhead: combineResources(daemons.map(({ daemon }) => ({ ...daemon, pods: 1 }))),
    // Another CNI may have addresses for any number.
    addressing: cni && { ...addressing, hostPods: daemons.filter(({ isOnHostNetwork }) => isOnHostNetwork).length },
  }));
  const placed = config.existingCluster
    ? []
    : addons.flatMap((addon) => podsOf(addon, groups, Boolean(config.autoMode)));
  return groups.map((group) => ({
    ...group,
    addonPods: placed.filter(({ on }) => on.includes(group)).map(({ pod }) => pod),
  }));
}

export function addonWorkload(addon: ResolvedAddon): Workload | undefined {
  const { replicas, spec } = deploymentOf(addon) ?? {};
  const metadata = { name: addon.name };
  return (
    spec && workloadOf({ apiVersion: "apps/v1", kind: "Deployment", metadata, spec: { replicas, template: { spec } } })
  );
}

/** The pods of the add-on's Deployment, each with the groups that it may go to. */
function podsOf(addon: ResolvedAddon, groups: readonly Group[], hasPools: boolean): { pod: AddonPod; on: Group[] }[] {
  const workload = addonWorkload(addon);
  const spec = workload && parsedOrWhy(podSpec, workload.spec);
  if (!workload || typeof spec !== "object") return [];
  const selector = Object.entries(spec.nodeSelector ?? {});
  const on = groups.filter(
    ({ size, taints, labels }) =>
      size.now > 0 &&
      !untolerated(taints, spec.tolerations).length &&
      selector.every(([key, value]) => (labels[key] ?? (key.includes("kubernetes.io/") && value)) === value),
  );
  const pod = {
    addon: addon.name,
    requests: podRequests(spec),
    isCertain: on.length === 1 && !hasPools && !spec.affinity,
  };
  return Array.from({ length: Math.min(workload.replicas, 100) }, () => ({ pod, on }));
}

function groupOf(group: NodeGroup, zones: Zones, addressing: Addressing): Group {
  const { key, size, image, kubelet, subnets } = group;
  const isManaged = group.type === "managed";
  const bought = { [GROUP_LABELS.capacityType]: group.capacityType === "spot" ? "SPOT" : "ON_DEMAND" };
  const reserving = ["kubeReserved", "systemReserved", "evictionHard", "reservedSystemCPUs"].find(
    (each) => each in kubelet,
  );
  const picked = Array.isArray(subnets) ? { names: zones.names, least: 1, most: Infinity } : undefined;
  return {
    name: key,
    instanceTypes: group.instanceTypes,
    labels: { ...(isManaged && bought), ...group.labels },
    labelPrefixes: isManaged ? { [GROUP_LABELS.name]: `${key.slice(0, 36)}-` } : undefined,
    taints: group.taints,
    size: { now: size.initial, max: size.max },
    zones: group.zones ? { names: group.zones } : picked,
    maxPods:
      group.maxPods ?? (typeof kubelet.maxPods === "number" ? kubelet.maxPods : managedMaxPods(group, addressing)),
    // The disk in the user's own template is unseen, so it is taken to be EKS's default.
    diskBytes: (typeof group.launchTemplate === "object" ? 20 : group.disk.sizeGiB) * 2 ** 30,
    devices: image.os === "bottlerocket" && image.devices === "nvidia" && !group.ami ? ["nvidia.com/gpu"] : [],
    doubt: reserving && `its kubelet.${reserving} changes how much room its nodes have`,
  };
}

/**
 * EKS gives all the nodes of a managed group the lowest limit of its types: what the CNI has addresses for, and at most
 * 110, or 250 from 30 vCPUs. Other nodes work their limit out alone, and know nothing of prefixes.
 */
function managedMaxPods({ type, ami, instanceTypes }: NodeGroup, addressing: Addressing): number | undefined {
  const types = instanceTypes.flatMap((name) => instanceType(name) ?? []);
  if (type !== "managed" || ami || !types.length) return undefined;
  return Math.min(...types.map((each) => Math.min(podAddresses(each, addressing) + 2, each.cpus < 30 ? 110 : 250)));
}
