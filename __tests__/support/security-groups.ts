// A described VPC, whose security groups a test defines.
import type { IpPermission, SecurityGroup } from "@aws-sdk/client-ec2";
import type { NodeNetwork } from "../../src/clients/aws/network";

export const CLUSTER_GROUP = "sg-0000000c";
export const NODE_GROUP = "sg-0000000d";
export const DATABASE_GROUP = "sg-0000000e";

/** A rule for a security group or an address range. Without ports, it is for all traffic. */
export const permission = (peer: string, FromPort?: number, ToPort = FromPort): IpPermission => ({
  ...(FromPort === undefined ? { IpProtocol: "-1" } : { IpProtocol: "tcp", FromPort, ToPort }),
  ...(peer.startsWith("sg-") ? { UserIdGroupPairs: [{ GroupId: peer }] } : { IpRanges: [{ CidrIp: peer }] }),
});

export const securityGroup = (
  GroupId: string,
  IpPermissions: IpPermission[],
  IpPermissionsEgress = [permission("0.0.0.0/0")],
): SecurityGroup => ({ GroupId, GroupName: "test", IpPermissions, IpPermissionsEgress });

/** The node security group of terraform-aws-eks, and a database that admits it. */
export const MODULE_GROUPS = [
  securityGroup(NODE_GROUP, [permission(NODE_GROUP, 1025, 65535)]),
  securityGroup(DATABASE_GROUP, [permission(NODE_GROUP, 5432)]),
];

/** A network of two subnets. It has EKS's cluster security group, unless `groups` has one of that id. */
export function networkWith(groups: SecurityGroup[] = [], instances: NodeNetwork["instances"] = []): NodeNetwork {
  const subnets = ["a", "b"].map((name, index) => ({
    SubnetId: `subnet-0000000${name}`,
    CidrBlock: `10.0.${index}.0/24`,
  }));
  const hasClusterGroup = groups.some(({ GroupId }) => GroupId === CLUSTER_GROUP);
  const clusterGroups = hasClusterGroup ? [] : [securityGroup(CLUSTER_GROUP, [permission(CLUSTER_GROUP)])];
  const subnetIds = subnets.map(({ SubnetId }) => SubnetId);
  return {
    vpc: { id: "vpc-0000000a", subnets, groups: [...clusterGroups, ...groups], tables: [] },
    cluster: { resourcesVpcConfig: { clusterSecurityGroupId: CLUSTER_GROUP, subnetIds } },
    instances,
  };
}
