/** Machines of your own that join the cluster. */
export interface HybridNodesOptions {
  /** The CIDR ranges of the machines. */
  readonly remoteNodeNetworks: readonly string[];
  /** The CIDR ranges of their pods, if the VPC can route to those. @default none */
  readonly remotePodNetworks?: readonly string[];
  /**
   * The transit gateway or virtual private gateway that leads to the machines, for a VPC that ekstack creates.
   * @default no routes
   */
  readonly gatewayId?: string;
  /** The role that the machines assume. @default one for Systems Manager's hybrid activations */
  readonly roleArn?: string;
}

export function remoteNetworksOf(hybrid: HybridNodesOptions | undefined): string[] {
  return [...(hybrid?.remoteNodeNetworks ?? []), ...(hybrid?.remotePodNetworks ?? [])];
}

/** The CNIs that AWS documents for hybrid nodes, as their charts and DaemonSets are called. */
export const HYBRID_CNI = /cilium|calico|tigera/;

/**
 * The Pod Identity agent's usual DaemonSet needs the instance metadata service, and does not run on hybrid nodes. These
 * values add one that reads the credentials file of nodeadm instead.
 */
export const HYBRID_POD_IDENTITY_VALUES = { daemonsets: { hybrid: { create: true } } };
