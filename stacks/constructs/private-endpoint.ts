import { remoteNetworksOf } from "../../src/eks/hybrid-nodes";
import { SecurityGroup, VpcSecurityGroupIngressRule } from "../hcl/aws-resources";
import { withReason, forEach } from "../hcl/blocks";
import { tf } from "../hcl/expression";
import type { Component } from "./component";
import type { ControlPlaneSettings } from "./control-plane-props";

/**
 * Opens the private endpoint to `endpoint.privateCidrs` and to hybrid nodes. Returns the ids of the security groups to
 * attach to the cluster.
 */
export function openPrivateEndpoint(
  scope: Component,
  { name, endpoint, network, hybridNodes }: ControlPlaneSettings,
): string[] {
  const remoteCidrs = remoteNetworksOf(hybridNodes);
  const allowedCidrs = [...endpoint.privateCidrs, ...remoteCidrs].sort();
  if (allowedCidrs.length === 0) return [];
  const securityGroup = new SecurityGroup(scope, "group.api", {
    name: `${name}-api`,
    description: "HTTPS to the private endpoint of the Kubernetes API",
    vpcId: network.vpcId.text,
    tags: { Name: `${name}-api` },
    // The group cannot be deleted until it is detached from the cluster.
    lifecycle: { createBeforeDestroy: true },
  });
  withReason(
    `Opens the private endpoint to ${hybridNodes ? "hybrid nodes and " : ""}endpoint.privateCidrs. A rule on EKS's group would open every node too.`,
    securityGroup,
  );
  const isIpv6 = tf`strcontains(each.key, ":")`;
  forEach(
    tf`toset(${allowedCidrs})`,
    new VpcSecurityGroupIngressRule(scope, "rule.api", {
      securityGroupId: securityGroup.id,
      description: tf`contains(${remoteCidrs}, each.key) ? "From hybridNodes" : "From endpoint.privateCidrs"`.text,
      cidrIpv4: tf`${isIpv6} ? null : each.key`.text,
      cidrIpv6: tf`${isIpv6} ? each.key : null`.text,
      ipProtocol: "tcp",
      fromPort: 443,
      toPort: 443,
    }),
  );
  return [securityGroup.id];
}
