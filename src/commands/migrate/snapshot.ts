import type { Cluster } from "@aws-sdk/client-eks";
import { describeAddons } from "../../clients/aws/addons";
import type { Aws } from "../../clients/aws/aws";
import { type LiveNodeGroup, listLiveNodeGroups } from "../../clients/aws/live-node-groups";
import type { Kubernetes } from "../../clients/kubernetes/kubernetes";
import * as kinds from "../../clients/kubernetes/objects";
import type { Project } from "../../project/project";

/** The config, the manifests and the live cluster at one moment. A migration's progress is derived from this alone. */
export interface MigrationSnapshot extends Pick<Project, "config" | "manifests" | "locationOf"> {
  cluster: Cluster;
  groups: LiveNodeGroup[];
  /** The version of each EKS add-on, by name. */
  addons: Record<string, string>;
  nodes: kinds.Node[];
  pods: kinds.Pod[];
  /** Only the NodePools of Auto Mode. */
  pools: kinds.NodePool[];
  classes: kinds.NodeClass[];
}

export async function takeMigrationSnapshot(
  aws: Aws,
  kube: Kubernetes,
  { config, manifests, locationOf }: Pick<MigrationSnapshot, "config" | "manifests" | "locationOf">,
): Promise<MigrationSnapshot> {
  // This call runs before the others, so that a caller without access always gets the same error.
  const nodes = await kube.list<kinds.Node>(kinds.NODES);
  const [cluster, groups, installedAddons, pods, allPools, classes] = await Promise.all([
    aws.cluster(),
    listLiveNodeGroups(aws),
    describeAddons(aws),
    kube.list<kinds.Pod>(kinds.PODS),
    kube.list<kinds.NodePool>(kinds.NODE_POOLS),
    kube.list<kinds.NodeClass>(kinds.NODE_CLASSES),
  ]);
  const pools = allPools.filter((pool) => kinds.isAutoModePool(pool) && !kinds.isTerminating(pool));
  const addons = Object.fromEntries(
    installedAddons.map(({ addonName = "", addonVersion = "" }) => [addonName, addonVersion]),
  );
  return { config, manifests, locationOf, cluster, groups, addons, nodes, pods, pools, classes };
}
