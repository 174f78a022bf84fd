import type { Construct } from "constructs";
import type { NodeGroup } from "../../../src/eks/resolve-node-group";
import { KeyPair, SecurityGroup, VpcSecurityGroupIngressRule } from "../../hcl/aws-resources";
import { forEach, terraformName } from "../../hcl/blocks";
import { type Expr, tf } from "../../hcl/expression";
import { forEachMapOf } from "../../hcl/sets";
import { literals } from "../../hcl/text";
import { Component } from "../component";
import type { NodeGroupContext } from "./context";

interface SshAccessProps extends Pick<NodeGroupContext, "cluster"> {
  key: string;
  ssh: NonNullable<NodeGroup["ssh"]>;
}

/** A group's key pair, and a security group that opens port 22. */
export class SshAccess extends Component {
  readonly keyName: Expr;
  readonly securityGroupId: Expr;

  constructor(scope: Construct, constructId: string, { cluster, key, ssh }: SshAccessProps) {
    super(scope, constructId);
    const { network } = cluster;
    const id = terraformName("ssh", key);
    const name = `${cluster.name}-${key}-ssh`;
    const keyPair =
      ssh.publicKey &&
      new KeyPair(this, `key.${id}`, { keyNamePrefix: `${name}-`, publicKey: literals(ssh.publicKey.trim()) });
    this.keyName = keyPair ? tf`${keyPair}.key_name` : tf`${ssh.keyName}`;

    const securityGroup = new SecurityGroup(this, `group.${id}`, {
      namePrefix: `${name}-`,
      description: `SSH to node group ${key}`,
      vpcId: network.vpcId.text,
      tags: { Name: name },
    });
    this.securityGroupId = tf`${securityGroup}.id`;

    const sources = [...(ssh.cidrs ?? []), ...ssh.securityGroups];
    const isOpenToVpc = !ssh.cidrs && sources.length === 0;
    forEach(
      isOpenToVpc ? tf`${{ vpc: network.cidr }}` : forEachMapOf(sources),
      new VpcSecurityGroupIngressRule(this, `rule.${id}`, {
        securityGroupId: securityGroup.id,
        description: isOpenToVpc ? "SSH from the VPC" : `SSH from nodeGroups.${key}.ssh`,
        cidrIpv4: tf`strcontains(each.value, ".") ? each.value : null`.text,
        cidrIpv6: tf`strcontains(each.value, ":") ? each.value : null`.text,
        referencedSecurityGroupId: tf`startswith(each.value, "sg-") ? each.value : null`.text,
        ipProtocol: "tcp",
        fromPort: 22,
        toPort: 22,
      }),
    );
  }
}
