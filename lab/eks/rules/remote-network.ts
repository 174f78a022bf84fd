import type { Cluster, RemoteNetworkConfigRequest } from "@aws-sdk/client-eks";
import ipaddr from "ipaddr.js";
import { cidrContains, cidrsOverlap } from "../../aws/cidr";
import type { NetworkFacts } from "../../aws/facts";
import { invalidParameter } from "../errors";

const ALLOWED_REMOTE_CIDRS = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10"];

/**
 * Validates the remote networks of hybrid nodes, following the EKS API reference. A list that the request omits stays
 * unchanged.
 */
export function validateRemoteNetworks(
  cluster: Cluster,
  request: RemoteNetworkConfigRequest,
  { vpcs }: NetworkFacts,
): Cluster["remoteNetworkConfig"] {
  const { remoteNodeNetworks = [], remotePodNetworks = [] } = { ...cluster.remoteNetworkConfig, ...request };
  const [nodeCidrs = [], podCidrs = []] = [remoteNodeNetworks, remotePodNetworks].map((networks) => {
    if (networks.length > 1 || (networks[0]?.cidrs ?? []).length > 15)
      throw invalidParameter("There can be one remote network of each kind, with at most 15 CIDRs.");
    return networks[0]?.cidrs ?? [];
  });
  if (nodeCidrs.length + podCidrs.length === 0) return undefined;
  if (nodeCidrs.length === 0) throw invalidParameter("remotePodNetworks needs remoteNodeNetworks.");
  if (cluster.kubernetesNetworkConfig?.ipFamily === "ipv6" || cluster.accessConfig?.authenticationMode === "CONFIG_MAP")
    throw invalidParameter("Remote networks need the IP family ipv4, and access entries.");

  const vpc = vpcs.find(({ VpcId }) => VpcId === cluster.resourcesVpcConfig?.vpcId);
  const usedCidrs = [
    ...(vpc?.CidrBlockAssociationSet ?? []).flatMap(({ CidrBlock }) => CidrBlock ?? []),
    cluster.kubernetesNetworkConfig?.serviceIpv4Cidr ?? "",
  ];
  for (const cidr of [...nodeCidrs, ...podCidrs]) {
    if (
      !ipaddr.IPv4.isValidCIDRFourPartDecimal(cidr) ||
      !ALLOWED_REMOTE_CIDRS.some((range) => cidrContains(range, cidr))
    )
      throw invalidParameter(`Remote network ${cidr} must lie within ${ALLOWED_REMOTE_CIDRS.join(", ")}.`);
    const overlappingCidr = usedCidrs.find((other) => cidrsOverlap(other, cidr));
    if (overlappingCidr) throw invalidParameter(`Remote network ${cidr} overlaps with ${overlappingCidr}.`);
    usedCidrs.push(cidr);
  }
  return { remoteNodeNetworks, ...(podCidrs.length && { remotePodNetworks }) };
}
