import { randomInt } from "node:crypto";
import { AuthorizeSecurityGroupIngressCommand, CreateSecurityGroupCommand, type EC2Client } from "@aws-sdk/client-ec2";
import type { Cluster } from "@aws-sdk/client-eks";

/** Creates the cluster security group, which allows all traffic between its members. Returns its id. */
export async function createClusterSecurityGroup(ec2: EC2Client, cluster: Cluster): Promise<string | undefined> {
  const GroupName = `eks-cluster-sg-${cluster.name}-${randomInt(1e8, 2e9)}`;
  const Tags = [
    { Key: "Name", Value: GroupName },
    { Key: `kubernetes.io/cluster/${cluster.name}`, Value: "owned" },
    { Key: "aws:eks:cluster-name", Value: cluster.name },
  ];
  const { GroupId } = await ec2.send(
    new CreateSecurityGroupCommand({
      GroupName,
      Description: "Made by EKS for the control plane's network interfaces and for managed workloads",
      VpcId: cluster.resourcesVpcConfig?.vpcId,
      TagSpecifications: [{ ResourceType: "security-group", Tags }],
    }),
  );
  const IpPermissions = [{ IpProtocol: "-1", UserIdGroupPairs: [{ GroupId }] }];
  await ec2.send(new AuthorizeSecurityGroupIngressCommand({ GroupId, IpPermissions }));
  return GroupId;
}
