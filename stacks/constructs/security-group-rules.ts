import type { Construct } from "constructs";
import {
  CLUSTER_SECURITY_GROUP,
  formatPorts,
  parsePorts,
  SECURITY_GROUP_RULES_RESOURCE_NAME,
  type SecurityGroupRule,
} from "../../src/eks/security-group-rules";
import { forEach, rawResource } from "../hcl/blocks";
import { type Block, type Expr, tf } from "../hcl/expression";
import { forEachKeyOf } from "../hcl/sets";
import type { Cluster } from "./cluster";
import { Component } from "./component";
import { eachValueAttributes } from "./node-groups/group-resource";

export interface SecurityGroupRulesProps {
  readonly cluster: Cluster;
  readonly rules: readonly SecurityGroupRule[];
}

/** Rules between the cluster security group and security groups that are defined elsewhere. */
export class SecurityGroupRules extends Component {
  readonly resources: Block[] = [];

  constructor(scope: Construct, id: string, { cluster, rules }: SecurityGroupRulesProps) {
    super(scope, id);
    const idOf = (group: string): Expr => (group === CLUSTER_SECURITY_GROUP ? cluster.securityGroupId : tf`${group}`);
    for (const type of ["ingress", "egress"] as const) {
      const instances = rules
        .filter((rule) => (rule.type ?? "ingress") === type)
        .map(({ from, to, protocol, ports }) => {
          const range = protocol && parsePorts(ports);
          const key = `${forEachKeyOf(from)} to ${forEachKeyOf(to)}${range ? ` ${protocol} ${formatPorts(range)}` : ""}`;
          const attributes = {
            security_group_id: idOf(type === "ingress" ? to : from),
            referenced_security_group_id: idOf(type === "ingress" ? from : to),
            ip_protocol: protocol ?? "-1",
            from_port: range?.fromPort ?? null,
            to_port: range?.toPort ?? null,
          };
          return [key, attributes] as const;
        });
      const [[, firstInstance] = []] = instances;
      if (!firstInstance) continue;
      const resource = rawResource(
        this,
        `aws_vpc_security_group_${type}_rule`,
        SECURITY_GROUP_RULES_RESOURCE_NAME,
        { ...eachValueAttributes(...Object.keys(firstInstance)), description: `securityGroupRules of ${cluster.name}` },
        // A rule that is removed together with a node group stays until that group is drained.
        { lifecycle: { createBeforeDestroy: true } },
      );
      this.resources.push(forEach(tf`${Object.fromEntries(instances)}`, resource));
    }
  }
}
