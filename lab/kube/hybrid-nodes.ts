import { hash } from "node:crypto";
import { NODE_LABEL } from "../../src/eks/kubernetes/labels";
import { readNodeRole } from "../aws/node-role";
import { invalidRequest } from "../eks/errors";
import { hybridJoinFailureReason } from "../join/hybrid";
import type { SimulationContext } from "./auto-mode/context";

const MACHINE_CAPACITY = { cpu: 8, memory: 32 * 2 ** 30, "ephemeral-storage": 100 * 2 ** 30, pods: 110 };

/** Joins a machine of the user's own, as `nodeadm init` would. Resolves to the name of its Node. */
export async function joinHybridNode(
  { clusterView, fleet, nodes }: SimulationContext,
  address: string,
  roleArn?: string,
): Promise<string> {
  const cluster = clusterView.describe();
  const failureReason = hybridJoinFailureReason(
    address,
    cluster,
    await readNodeRole(clusterView.account, roleArn),
    await clusterView.account.networkPaths(),
  );
  if (failureReason) throw invalidRequest(`The machine cannot join cluster ${cluster.name}: ${failureReason}.`);
  const name = `mi-0${hash("sha256", address).slice(0, 16)}`;
  if (nodes.list().some(({ metadata }) => metadata.name === name)) return name;
  const nodeDetails = {
    name,
    providerId: `eks-hybrid:///${clusterView.account.region}/${cluster.name}/${name}`,
    labels: { [NODE_LABEL.os]: "linux", [NODE_LABEL.arch]: "amd64", [NODE_LABEL.computeType]: "hybrid" },
    taints: [],
    capacity: MACHINE_CAPACITY,
    allocatable: MACHINE_CAPACITY,
    kubeletVersion: `v${cluster.version}.0-eks-lab`,
    osImage: "Linux (hybrid, simulated)",
  };
  const range = cluster.remoteNetworkConfig?.remotePodNetworks?.[0]?.cidrs?.[0];
  await fleet.register(nodeDetails, { address, podNetwork: { range } });
  return name;
}
