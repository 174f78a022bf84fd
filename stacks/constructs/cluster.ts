import type { DataAwsEksCluster } from "@cdktf/provider-aws/lib/data-aws-eks-cluster";
import type { EksCluster } from "@cdktf/provider-aws/lib/eks-cluster";
import type { ClusterId } from "../../src/eks/names";
import type { Expr } from "../hcl/expression";
import type { Network } from "./network";
import type { IamSettings } from "./role";

/** The resource and the data source have the same attributes. */
export type ClusterBlock = EksCluster | DataAwsEksCluster;

/** The control plane as other constructs see it, whether ekstack created it or it already existed. */
export interface Cluster extends ClusterId {
  readonly cluster: ClusterBlock;
  readonly network: Network;
  /** The settings that all IAM roles of the cluster share. */
  readonly iam: IamSettings;
  /** The cluster security group that EKS creates. Nodes use it too, because load balancers may edit its rules. */
  readonly securityGroupId: Expr;
  /** Whether the cluster exists at plan time. */
  readonly isRunning: Expr;
  /** Whether Auto Mode is on. It is an expression when that is known only at plan. */
  readonly hasAutoMode: boolean | Expr;
  /** Absent when the IP family is known only at plan. */
  readonly ipFamily?: "ipv4" | "ipv6";
}
