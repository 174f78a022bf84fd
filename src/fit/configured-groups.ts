// Describes the config's node groups as capacity, including the resources that the config's add-ons use on them.
import { addonsOf } from "../config/addons";
import { fargateProfilesOf } from "../config/fargate";
import { hasPodSubnets } from "../config/network";
import { nodeGroupsOf } from "../config/node-groups";
import type { Config } from "../config/resolve";
import { valueAt } from "../data/values";
import type { ResolvedAddon } from "../eks/addon-options";
import { ADDON_PODS, addonDeploymentOf, notReadyTaintOf } from "../eks/addon-pods";
import { namespaceOfAddon } from "../eks/addons";
import { COREDNS_SELECTOR, FARGATE_OPT_OUT_ANNOTATION, fargateProfileFor } from "../eks/fargate";
import { findInstanceType } from "../eks/instance-types";
import { NODE_LABEL } from "../eks/kubernetes/labels";
import { untoleratedTaints } from "../eks/kubernetes/requirements";
import { CAPACITY_TYPES, NODE_GROUP_LABELS } from "../eks/node-groups";
import { needsOneZone, type NodeGroup, withPodSubnetMaxPods } from "../eks/resolve-node-group";
import { type PodAddressing, podAddressingOf, nodeGroupMaxPods } from "../eks/vpc-cni";
import type { AddonPod, NodeGroupCapacity, Zones } from "./capacity";
import { parseOrExplain, podSpec } from "./pod-spec";
import { combineResources, podRequests } from "./requests";
import { type Workload, workloadOf } from "./workloads";

export function configuredGroupCapacities(config: Config, zones: Zones): NodeGroupCapacity[] {
  const addons = addonsOf(config);
  // Every node of a group needs vpc-cni and kube-proxy, so count them whether or not ekstack installs them.
  const addonPodSpecs = [...new Set(["vpc-cni", "kube-proxy", ...addons.map(({ name }) => name)])].flatMap(
    (name) => ADDON_PODS[name] ?? [],
  );
  const daemonSetAddons = addonPodSpecs.filter(({ daemon }) => daemon);
  const removedTaintKeys = addonPodSpecs.flatMap(({ driver }) => (driver ? notReadyTaintOf(driver) : []));
  const cni = config.existingCluster ? undefined : addons.find(({ name }) => name === "vpc-cni");
  const addressing = podAddressingOf(cni?.configuration, config.ipFamily);
  const groups = nodeGroupsOf(config).map((configuredGroup): NodeGroupCapacity => {
    const group = hasPodSubnets(config) ? withPodSubnetMaxPods(configuredGroup, addressing.prefixes) : configuredGroup;
    if (group.os === "windows") return windowsGroupCapacity(groupCapacityOf(group, zones, addressing), group);
    return {
      ...groupCapacityOf(group, zones, addressing),
      taints: group.taints.filter(({ key }) => !removedTaintKeys.includes(key)),
      overhead: combineResources(daemonSetAddons.map(({ daemon }) => ({ ...daemon, pods: 1 }))),
      // Only the VPC CNI limits pods by IP addresses. Another CNI may have addresses for any number of pods.
      addressing: cni && {
        ...addressing,
        hostPods: daemonSetAddons.filter(({ isOnHostNetwork }) => isOnHostNetwork).length,
      },
    };
  });
  const addonPlacements = config.existingCluster ? [] : addons.flatMap((addon) => addonPodsOf(addon, groups, config));
  return groups.map((group) => ({
    ...group,
    addonPods: addonPlacements.filter(({ on }) => on.includes(group)).map(({ pod }) => pod),
  }));
}

export function addonWorkload(addon: ResolvedAddon): Workload | undefined {
  const { replicas, spec } = addonDeploymentOf(addon) ?? {};
  const metadata = { name: addon.name, namespace: addon.namespace ?? namespaceOfAddon(addon.name) };
  const labels = addon.name === "coredns" ? COREDNS_SELECTOR.labels : { "app.kubernetes.io/name": addon.name };
  const annotations = valueAt(addon.configuration, ["computeType"]) === "ec2" && {
    [FARGATE_OPT_OUT_ANNOTATION.key]: FARGATE_OPT_OUT_ANNOTATION.value,
  };
  return (
    spec &&
    workloadOf({
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata,
      spec: { replicas, template: { metadata: { labels, annotations }, spec } },
    })
  );
}

/** Returns the pods of the add-on's Deployment, each with the node groups that it may be scheduled on. */
function addonPodsOf(
  addon: ResolvedAddon,
  groups: readonly NodeGroupCapacity[],
  config: Config,
): { pod: AddonPod; on: NodeGroupCapacity[] }[] {
  const workload = addonWorkload(addon);
  const spec = workload && parseOrExplain(podSpec, workload.spec);
  if (!workload || typeof spec !== "object" || fargateProfileFor(workload, fargateProfilesOf(config))) return [];
  const selector = Object.entries(spec.nodeSelector ?? {});
  const on = groups.filter(
    ({ size, taints, labels }) =>
      size.now > 0 &&
      !labels[NODE_LABEL.os] &&
      !untoleratedTaints(taints, spec.tolerations).length &&
      selector.every(([key, value]) => (labels[key] ?? (key.includes("kubernetes.io/") && value)) === value),
  );
  const pod = {
    addon: addon.name,
    requests: podRequests(spec),
    isCertain: on.length === 1 && !config.autoMode && !spec.affinity,
  };
  return Array.from({ length: Math.min(workload.replicas, 100) }, () => ({ pod, on }));
}

function groupCapacityOf(group: NodeGroup, zones: Zones, addressing: PodAddressing): NodeGroupCapacity {
  const { key, size, kubelet, subnets } = group;
  const isManaged = group.type === "managed";
  const capacityTypeLabel = { [NODE_GROUP_LABELS.capacityType]: CAPACITY_TYPES[group.capacityType] };
  const reservationSetting = ["kubeReserved", "systemReserved", "evictionHard", "reservedSystemCPUs"].find(
    (each) => each in kubelet,
  );
  const zonesOfListedSubnets = Array.isArray(subnets) ? { names: zones.names, least: 1, most: Infinity } : undefined;
  return {
    name: key,
    instanceTypes: group.instanceTypes,
    labels: { ...(isManaged && capacityTypeLabel), ...group.labels },
    labelPrefixes: isManaged ? { [NODE_GROUP_LABELS.name]: `${key.slice(0, 36)}-` } : undefined,
    taints: group.taints,
    size: { now: size.initial, max: size.max },
    zones: group.zones
      ? { names: group.zones }
      : (zonesOfListedSubnets ?? (needsOneZone(group) ? { ...zones, least: 1, most: 1 } : undefined)),
    maxPods:
      group.maxPods ?? (typeof kubelet.maxPods === "number" ? kubelet.maxPods : managedMaxPods(group, addressing)),
    diskBytes: diskBytesOf(group),
    hasEfa: typeof group.launchTemplate === "object" ? undefined : group.efa,
    devices: builtInDevices(group),
    unknownReason: reservationSetting && `its kubelet.${reservationSetting} changes how much room its nodes have`,
  };
}

/** Returns the device resources that the group's AMI advertises without a device plugin. */
export function builtInDevices({ image, ami }: NodeGroup): string[] {
  return image.os === "bottlerocket" && image.devices === "nvidia" && !ami ? ["nvidia.com/gpu"] : [];
}

function diskBytesOf({ launchTemplate, localNvme, instanceTypes, disk }: NodeGroup): number {
  if (localNvme) return Math.min(...instanceTypes.map((name) => findInstanceType(name)?.localNvmeGB ?? 0)) * 1e9;
  // The disk size in the user's own launch template is not known here, so assume the EKS default.
  return (typeof launchTemplate === "object" ? 20 : disk.sizeGiB) * 2 ** 30;
}

/**
 * Returns the pod limit that EKS sets for a managed group on an AWS AMI. Other nodes compute their own limit, and do
 * not take prefix delegation into account.
 */
function managedMaxPods({ type, ami, instanceTypes }: NodeGroup, addressing: PodAddressing): number | undefined {
  return type === "managed" && !ami ? nodeGroupMaxPods(instanceTypes, addressing) : undefined;
}

/** A Windows group runs none of the add-ons' DaemonSets, and its pods share the addresses of one network interface. */
function windowsGroupCapacity(
  group: NodeGroupCapacity,
  { instanceTypes, maxPods = 110 }: NodeGroup,
): NodeGroupCapacity {
  const addresses = instanceTypes.map((name) => (findInstanceType(name)?.addressesPerInterface ?? Infinity) - 1);
  return {
    ...group,
    labels: { ...group.labels, [NODE_LABEL.os]: "windows" },
    maxPods: Math.min(maxPods, ...addresses),
  };
}
