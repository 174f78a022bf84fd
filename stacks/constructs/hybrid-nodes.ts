import { TerraformOutput, TerraformStack } from "cdktf";
import type { Construct } from "constructs";
import { type HybridNodesOptions, remoteNetworksOf } from "../../src/eks/hybrid-nodes";
import { accountWideName } from "../../src/eks/names";
import { SSM_POLICY } from "../../src/eks/policies";
import { partitionOf } from "../../src/eks/regions";
import { forEach, rawResource } from "../hcl/blocks";
import { EACH_KEY, tf } from "../hcl/expression";
import { literals } from "../hcl/text";
import type { Cluster } from "./cluster";
import { Component } from "./component";
import { MadeNetwork } from "./made-network";
import { createNodeAccessEntry } from "./node-access-entry";
import { awsManagedPolicyArns, Role, trustService } from "./role";

export interface HybridNodesProps extends HybridNodesOptions {
  /** Its control plane must have been given the same networks. */
  readonly cluster: Cluster;
}

/**
 * What hybrid nodes need in AWS: a role with its access entry, and the routes and rules that connect them to the VPC.
 */
export class HybridNodes extends Component {
  /** Absent if the role was given by its ARN. */
  readonly role?: Role;

  constructor(scope: Construct, id: string, props: HybridNodesProps) {
    super(scope, id);
    const { cluster, roleArn, remotePodNetworks = [], gatewayId } = props;
    this.role = roleArn ? undefined : this.makeRole(cluster);
    const entry = createNodeAccessEntry(this, "hybrid_nodes", cluster, this.role ?? tf`${roleArn}`, "HYBRID_LINUX");
    new TerraformOutput(TerraformStack.of(this), "hybrid_node_role_arn", {
      description: "The role that hybrid nodes join as",
      value: entry.principalArn,
    });
    forEach(
      tf`toset(${remotePodNetworks.toSorted()})`,
      rawResource(this, "aws_vpc_security_group_ingress_rule", "remote_pods", {
        security_group_id: cluster.securityGroupId,
        description: "From the pods of hybrid nodes",
        cidr_ipv4: EACH_KEY,
        ip_protocol: "-1",
      }),
    );
    if (gatewayId && cluster.network instanceof MadeNetwork)
      this.addRemoteRoutes(cluster, cluster.network, gatewayId, remoteNetworksOf(props));
  }

  private makeRole(cluster: Cluster): Role {
    const managedInstanceArn = `arn:${partitionOf(cluster.region)}:ssm:${cluster.region}:*:managed-instance/*`;
    const Condition = { ArnLike: { "ssm:SourceInstanceARN": managedInstanceArn } };
    return new Role(this, "hybrid_nodes", {
      ...cluster.iam,
      name: accountWideName(cluster, "hybrid-nodes"),
      description: "Hybrid nodes, through Systems Manager",
      reason: "Name it in a hybrid activation of Systems Manager. Your machines then join the cluster as this role.",
      trust: trustService("ssm.amazonaws.com", "sts:TagSession"),
      usualPolicies: awsManagedPolicyArns(cluster, SSM_POLICY, "AmazonEC2ContainerRegistryPullOnly"),
      inline: {
        nodeadm: [
          { Action: ["eks:DescribeCluster", "eks:ListAccessEntries"], Resource: tf`${cluster.cluster}.arn` },
          { Action: "eks-auth:AssumeRoleForPodIdentity", Resource: tf`${cluster.cluster}.arn` },
          { Action: "ssm:DeregisterManagedInstance", Resource: managedInstanceArn, Condition },
          { Action: "ssm:DescribeInstanceInformation", Resource: "*", Condition },
        ],
      },
    });
  }

  private addRemoteRoutes({ name }: Cluster, network: MadeNetwork, gatewayId: string, remoteCidrs: string[]): void {
    const isTransitGateway = !gatewayId.startsWith("vgw-");
    const target = { [isTransitGateway ? "transit_gateway_id" : "gateway_id"]: literals(gatewayId) };
    const attachment = isTransitGateway
      ? rawResource(this, "aws_ec2_transit_gateway_vpc_attachment", "remote", {
          ...target,
          vpc_id: network.vpcId,
          subnet_ids: network.privateSubnetIds,
          tags: { Name: name },
        })
      : rawResource(this, "aws_vpn_gateway_attachment", "remote", {
          vpn_gateway_id: gatewayId,
          vpc_id: network.vpcId,
        });
    const routes = tf`merge([for name, id in ${network.routeTableIdsByName} :
      {for range in ${remoteCidrs} : format("%s %s", name, range) => {table = id, range = range}}]...)`;
    const route = { ...target, route_table_id: tf`each.value.table`, destination_cidr_block: tf`each.value.range` };
    forEach(routes, rawResource(this, "aws_route", "remote", route, { dependsOn: [attachment] }));
  }
}
