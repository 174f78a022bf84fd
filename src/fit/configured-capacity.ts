import { addonsOf } from "../config/addons";
import { fargateProfilesOf } from "../config/fargate";
import { builtInPools, type Config } from "../config/resolve";
import { ADDON_PODS } from "../eks/addon-pods";
import {
  BUILT_IN_POOLS,
  type BuiltInPool,
  DEFAULT_NODE_CLASS,
  MANAGED_BY_EKS,
} from "../manifests/kinds/built-in-pools";
import type { Capacity, Zones } from "./capacity";
import { configuredGroupCapacities } from "./configured-groups";
import type { KubeObject } from "./objects";

/** The StorageClass that every cluster starts with. Kubernetes hands its volumes to the EBS add-on's driver. */
const GP2_STORAGE_CLASS = {
  apiVersion: "storage.k8s.io/v1",
  kind: "StorageClass",
  metadata: { name: "gp2" },
  provisioner: "kubernetes.io/aws-ebs",
  volumeBindingMode: "WaitForFirstConsumer",
};

/** Returns the capacity that a deploy of this config creates, with these objects applied. */
export function configuredCapacity(config: Config, objects: readonly KubeObject[]): Capacity {
  const addons = addonsOf(config);
  const zones = configuredZones(config);
  const { autoMode, existingCluster } = config;
  return {
    region: config.region,
    zones,
    // EKS reverts any edit to its built-in pools, so they come last and override objects of the same name.
    objects: [
      ...(existingCluster ? [] : [GP2_STORAGE_CLASS]),
      ...objects,
      ...builtInPoolObjects(builtInPools(config) as BuiltInPool[]),
    ],
    groups: configuredGroupCapacities(config, zones),
    fargateProfiles: fargateProfilesOf(config),
    hasHybridNodes: Boolean(config.hybridNodes),
    drivers: addons.flatMap(({ name }) => ADDON_PODS[name]?.driver ?? []),
    isAutoModeOff: !autoMode && !existingCluster,
    hasOtherNodes: existingCluster,
  };
}

/** Returns the NodePools and the NodeClass that EKS creates for these built-in pools. */
export function builtInPoolObjects(pools: readonly BuiltInPool[]): KubeObject[] {
  if (!pools.length) return [];
  return [
    { apiVersion: "eks.amazonaws.com/v1", kind: "NodeClass", metadata: { name: DEFAULT_NODE_CLASS } },
    ...pools.map((name) => ({
      apiVersion: "karpenter.sh/v1",
      kind: "NodePool",
      metadata: { name, labels: MANAGED_BY_EKS },
      spec: BUILT_IN_POOLS[name],
    })),
  ];
}

function configuredZones({ network, region, existingCluster }: Config): Zones {
  const firstZoneNames = (count: number): string[] => [..."abcdefg"].slice(0, count).map((letter) => region + letter);
  if (existingCluster || "vpcId" in network) return { names: firstZoneNames(7), least: 2, most: Infinity };
  if (typeof network.zones !== "number") return { names: network.zones };
  // A zone count selects the first zones that the account can use. Some regions skip a letter or have a zone that EKS
  // refuses, so allow for one more name.
  return { names: firstZoneNames(network.zones + 1), least: network.zones };
}
