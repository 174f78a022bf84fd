import type { Cluster } from "../cluster";

/** The settings that all node groups share. */
export interface NodeGroupContext {
  readonly cluster: Cluster;
  /** Tags for instances, volumes and Auto Scaling groups, which the provider's default tags miss. @default none */
  readonly tags?: Record<string, string>;
  /** Whether the VPC CNI has a role of its own, so that nodes need none of its permissions. @default false */
  readonly cniHasRole?: boolean;
  /** Whether the VPC CNI uses prefix delegation. With pod subnets, this determines max pods. @default false */
  readonly cniHasPrefixes?: boolean;
  /** The EKS names of the adopted node groups, by their names in the config. @default none */
  readonly existingNames?: Record<string, string>;
}
