import type { Construct } from "constructs";
import { networkCardsOf, type NodeGroup } from "../../../src/eks/resolve-node-group";
import { withReason, rawResource } from "../../hcl/blocks";
import { type Block, type Expr, tf } from "../../hcl/expression";
import type { Cluster } from "../cluster";
import { Component } from "../component";

/** The security group that all groups with EFA share. */
export class EfaSecurityGroup extends Component {
  readonly id: Expr;
  readonly rules: Block[];

  constructor(scope: Construct, id: string, { name, network }: Cluster) {
    super(scope, id);
    const securityGroup = withReason(
      "EFA's traffic is not IP, and passes only where a group allows everything from and to itself.",
      rawResource(this, "aws_security_group", "efa", {
        name: `${name}-efa`,
        description: "EFA between nodes",
        vpc_id: network.vpcId,
        tags: { Name: `${name}-efa` },
      }),
    );
    this.id = tf`${securityGroup}.id`;
    const rule = { security_group_id: this.id, referenced_security_group_id: this.id, ip_protocol: "-1" };
    this.rules = (["ingress", "egress"] as const).map((direction) =>
      rawResource(this, `aws_vpc_security_group_${direction}_rule`, "efa", {
        ...rule,
        description: "EFA between nodes",
      }),
    );
  }
}

/** Returns a launch template's network interfaces, one on each network card. Only the first uses an IP address. */
export function efaInterfaces({ instanceTypes }: NodeGroup, primaryInterface: object, securityGroup: Expr): object[] {
  const { cards, efas } = networkCardsOf(instanceTypes);
  // An instance type with fewer EFAs than network cards has no EFA on its first card.
  const firstInterface = {
    ...primaryInterface,
    device_index: 0,
    network_card_index: 0,
    interface_type: efas < cards ? "interface" : "efa",
  };
  const otherInterfaces = Array.from({ length: Math.min(cards - 1, efas) }, (_, index) => ({
    device_index: 1,
    network_card_index: index + 1,
    interface_type: "efa-only",
    security_groups: [securityGroup],
    delete_on_termination: "true",
  }));
  return [firstInterface, ...otherInterfaces];
}
