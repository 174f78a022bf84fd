import { DataAwsSubnet } from "@cdktf/provider-aws/lib/data-aws-subnet";
import { DataAwsVpc } from "@cdktf/provider-aws/lib/data-aws-vpc";
import type { TerraformCondition } from "cdktf";
import type { Construct } from "constructs";
import { hasToken } from "../../src/data/tokens";
import type { ClusterId } from "../../src/eks/names";
import { UNSUPPORTED_ZONE_IDS } from "../../src/eks/regions";
import { clusterSubnets } from "../../src/eks/subnets";
import { LOAD_BALANCER_TAGS, CLUSTER_OWNER_TAG } from "../../src/eks/tags";
import { forEach } from "../hcl/blocks";
import { EACH_KEY, type Expr, tf } from "../hcl/expression";
import { forEachMapOf, sortedUnique } from "../hcl/sets";
import { text } from "../hcl/text";
import { ReadOnlyNetwork } from "./read-only-network";
import { networkAttribute, type PodNetwork } from "./network";

export interface ExistingNetworkProps {
  /** The cluster that will use the VPC. */
  readonly cluster: ClusterId;
  readonly vpcId: string;
  /** For nodes and the control plane, in two zones or more. @default none */
  readonly privateSubnets?: readonly string[];
  /** The subnets for load balancers. Everything uses them if there are no private subnets. @default none */
  readonly publicSubnets?: readonly string[];
  /** @default the private subnets */
  readonly controlPlaneSubnets?: readonly string[];
  /** The subnets for pod IPs, one in each zone of the nodes. @default pods share the subnets of their nodes */
  readonly podSubnets?: readonly string[];
  /** @default "ipv4" */
  readonly ipFamily?: "ipv4" | "ipv6";
}

/** A VPC that is managed elsewhere and only read. The plan fails if EKS would refuse it. Any id may be a token. */
export class ExistingNetwork extends ReadOnlyNetwork {
  readonly source: { vpcId: string };
  readonly vpcId: Expr;
  readonly cidr: Expr;
  readonly subnets: Expr;
  readonly privateSubnetIds: Expr;
  readonly publicSubnetIds: Expr;
  readonly clusterSubnets: Expr;
  readonly pods?: PodNetwork;

  constructor(scope: Construct, id: string, props: ExistingNetworkProps) {
    super(scope, id);
    const { vpcId, privateSubnets = [], publicSubnets = [], controlPlaneSubnets, podSubnets = [] } = props;
    const listedSubnetIds = sortedUnique([...privateSubnets, ...publicSubnets]);
    const clusterSubnetIds = sortedUnique(clusterSubnets({ privateSubnets, publicSubnets, controlPlaneSubnets }));
    this.source = { vpcId };

    const vpc = new DataAwsVpc(this, "vpc.existing", {
      id: vpcId,
      lifecycle: {
        postcondition: [
          {
            condition: tf`lookup(self.tags, ${CLUSTER_OWNER_TAG}, "") != ${props.cluster.name}`.text,
            errorMessage: `network.vpcId names the VPC that this stack created, and the deploy would delete it. Restore the earlier network settings.`,
          },
        ],
      },
    });
    const subnets = this.readSubnets(
      [...privateSubnets, ...publicSubnets, ...(controlPlaneSubnets ?? []), ...podSubnets],
      subnetConditions(props, clusterSubnetIds),
    );

    this.vpcId = networkAttribute(this, "vpcId", tf`${vpc}.id`);
    this.cidr = networkAttribute(this, "cidr", tf`${vpc}.cidr_block`);
    this.subnets = this.local(
      "subnets",
      tf`[for id, subnet in ${subnets} : {id = id, zone = subnet.availability_zone,
        is_public = !contains(${sortedUnique(privateSubnets)}, id), gives_public_ips = subnet.map_public_ip_on_launch}
        if contains(${listedSubnetIds}, id)]`,
    );
    this.privateSubnetIds = networkAttribute(this, "privateSubnetIds", tf`${sortedUnique(privateSubnets)}`);
    this.publicSubnetIds = networkAttribute(this, "publicSubnetIds", tf`${sortedUnique(publicSubnets)}`);
    this.clusterSubnets = tf`[for id in ${clusterSubnetIds} : {id = id, zone = ${subnets}[id].availability_zone}]`;
    if (podSubnets.length) this.pods = this.podNetwork(sortedUnique(podSubnets), subnets, privateSubnets.length > 0);

    for (const [tier, ids] of [
      ["private", this.privateSubnetIds],
      ["public", this.publicSubnetIds],
    ] as const) {
      const tag = LOAD_BALANCER_TAGS[tier];
      const untaggedSubnetIds = tf`[for id in ${ids} : id if !contains(["1", ""], lookup(${subnets}[id].tags, ${tag}, "absent"))]`;
      this.warnUnless(
        `${tier}_subnet_tags`,
        tf`length(${untaggedSubnetIds}) == 0`,
        text`Load balancers will not use ${tf`join(", ", ${untaggedSubnetIds})`}: the tag ${tag}=1 is missing. Ask the VPC's owner to add it; ekstack changes nothing there.`,
      );
    }
    this.warnUnless(
      "vpc_dns",
      tf`${vpc}.enable_dns_support && ${vpc}.enable_dns_hostnames`,
      text`${vpcId} has DNS resolution or DNS host names turned off, so nodes cannot join. Ask its owner to turn both on.`,
    );
  }

  private podNetwork(ids: string[], subnets: Expr, hasPrivateSubnets: boolean): PodNetwork {
    const subnetIdsByZone = this.local(
      "pod_subnets",
      tf`{for id in ${ids} : ${subnets}[id].availability_zone => id...}`,
    );
    const zones = tf`distinct([for subnet in ${this.subnets} : subnet.zone if subnet.is_public != ${hasPrivateSubnets}])`;
    const errorFormat = "network.podSubnets must have one subnet in each zone of the nodes, and has %d in %s.";
    const count = tf`length(lookup(${subnetIdsByZone}, zone, []))`;
    this.refuseFor("pod_subnets", tf`[for zone in ${zones} : format(${errorFormat}, ${count}, zone) if ${count} != 1]`);
    return { name: tf`join(" ", ${ids})`.text, idsByZone: tf`{for zone, ids in ${subnetIdsByZone} : zone => ids[0]}` };
  }

  /**
   * Reads the subnets into a map by id. A subnet that this deploy creates has no id at plan, so its id cannot be a key
   * of `for_each`.
   */
  private readSubnets(ids: readonly string[], postcondition: TerraformCondition[]): Expr {
    const hasTokenIds = hasToken(ids);
    const subnets = forEach(
      hasTokenIds ? forEachMapOf(ids) : tf`toset(${sortedUnique(ids)})`,
      new DataAwsSubnet(this, "subnet.existing", {
        id: (hasTokenIds ? tf`each.value` : EACH_KEY).text,
        lifecycle: { postcondition },
      }),
    );
    if (!hasTokenIds) return tf`${subnets}`;
    return this.local(
      "subnets_by_id",
      tf`{for id, same in {for subnet in ${subnets} : subnet.id => subnet...} : id => same[0]}`,
    );
  }
}

function subnetConditions({ ipFamily, vpcId }: ExistingNetworkProps, clusterSubnetIds: string[]): TerraformCondition[] {
  const isClusterSubnet = tf`contains(${clusterSubnetIds}, self.id)`;
  const subnetId = tf`self.id`;
  return [
    {
      condition: tf`self.vpc_id == ${vpcId}`.text,
      errorMessage: text`${subnetId} belongs to ${tf`self.vpc_id`}, not to network.vpcId (${vpcId}). List only subnets of that VPC.`,
    },
    {
      condition: tf`!${isClusterSubnet} || !contains(${UNSUPPORTED_ZONE_IDS}, self.availability_zone_id)`.text,
      errorMessage: text`${subnetId} is in ${tf`self.availability_zone`} (${tf`self.availability_zone_id`}), a zone that EKS refuses. Remove it from the list.`,
    },
    ...(ipFamily === "ipv6"
      ? [
          {
            condition: tf`!${isClusterSubnet} || self.assign_ipv6_address_on_creation`.text,
            errorMessage: text`${subnetId} does not assign IPv6 addresses, which ipFamily: ipv6 needs. Ask the VPC's owner to turn that on.`,
          },
        ]
      : []),
  ];
}
