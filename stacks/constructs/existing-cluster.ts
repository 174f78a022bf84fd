import { DataAwsEksCluster } from "@cdktf/provider-aws/lib/data-aws-eks-cluster";
import { DataAwsEksClusters } from "@cdktf/provider-aws/lib/data-aws-eks-clusters";
import { DataAwsSubnet } from "@cdktf/provider-aws/lib/data-aws-subnet";
import { DataAwsVpc } from "@cdktf/provider-aws/lib/data-aws-vpc";
import type { Construct } from "constructs";
import type { ClusterId } from "../../src/eks/names";
import { forEach } from "../hcl/blocks";
import { crossStackValue } from "../hcl/cross-stack";
import { EACH_KEY, type Expr, tf } from "../hcl/expression";
import { text } from "../hcl/text";
import type { Cluster } from "./cluster";
import { ReadOnlyNetwork } from "./read-only-network";
import { networkAttribute, type Network } from "./network";
import type { IamSettings } from "./role";

export interface ExistingClusterProps extends ClusterId {
  /** The settings for the IAM roles that are added to the cluster. @default the path `/`, and no boundary */
  readonly iam?: IamSettings;
}

/** A control plane that is managed elsewhere, and its VPC. Both are only read. */
export class ExistingCluster extends ReadOnlyNetwork implements Cluster {
  readonly name: string;
  readonly region: string;
  readonly iam: IamSettings;
  readonly cluster: DataAwsEksCluster;
  readonly network: Network = this;
  readonly securityGroupId: Expr;
  readonly isRunning = tf`true`;
  readonly hasAutoMode: Expr;

  readonly source: { vpcId: string };
  readonly vpcId: Expr;
  readonly cidr: Expr;
  readonly subnets: Expr;
  readonly privateSubnetIds: Expr;
  readonly publicSubnetIds: Expr;
  readonly clusterSubnets: Expr;

  constructor(scope: Construct, id: string, { name, region, iam = {} }: ExistingClusterProps) {
    super(scope, id);
    this.name = name;
    this.region = region;
    this.iam = iam;
    const clusterNames = tf`${new DataAwsEksClusters(this, "all")}.names`;
    const precondition = {
      condition: tf`contains(${clusterNames}, ${name})`.text,
      errorMessage: text`This account has no cluster ${name} in ${region} (it has: ${tf`coalesce(join(", ", ${clusterNames}), "none")`}). Check name, region and your credentials.`,
    };
    const postcondition = {
      condition: tf`try(self.access_config[0].authentication_mode, "CONFIG_MAP") != "CONFIG_MAP"`.text,
      errorMessage: [
        `Cluster ${name} admits nodes only through the aws-auth ConfigMap, and ekstack needs access entries. Enable them with:`,
        `  aws eks update-cluster-config --name ${name} --region ${region} --access-config authenticationMode=API_AND_CONFIG_MAP`,
        "Everyone in aws-auth keeps their access, and EKS gives the cluster's creator an admin entry. It cannot be undone.",
      ].join("\n"),
    };
    const lifecycle = { precondition: [precondition], postcondition: [postcondition] };
    this.cluster = new DataAwsEksCluster(this, "cluster.existing", { name, lifecycle });

    const vpcConfig = tf`${this.cluster}.vpc_config[0]`;
    this.securityGroupId = crossStackValue(this, "node_security_group_id", tf`${vpcConfig}.cluster_security_group_id`);
    this.hasAutoMode = tf`try(${this.cluster}.compute_config[0].enabled, false)`;
    this.vpcId = networkAttribute(this, "vpcId", tf`${vpcConfig}.vpc_id`);
    this.source = { vpcId: this.vpcId.text };
    this.cidr = networkAttribute(
      this,
      "cidr",
      tf`${new DataAwsVpc(this, "vpc.existing", { id: this.vpcId.text })}.cidr_block`,
    );

    const subnets = forEach(
      tf`${vpcConfig}.subnet_ids`,
      new DataAwsSubnet(this, "subnet.existing", { id: EACH_KEY.text }),
    );
    this.subnets = this.clusterSubnets = this.local(
      "subnets",
      tf`[for id, subnet in ${subnets} : {id = id, zone = subnet.availability_zone,
        gives_public_ips = subnet.map_public_ip_on_launch,
        is_public = subnet.map_public_ip_on_launch || ${this.reachesGateway(tf`id`)}}]`,
    );
    this.privateSubnetIds = networkAttribute(
      this,
      "privateSubnetIds",
      tf`[for subnet in ${this.subnets} : subnet.id if !subnet.is_public]`,
    );
    this.publicSubnetIds = networkAttribute(
      this,
      "publicSubnetIds",
      tf`[for subnet in ${this.subnets} : subnet.id if subnet.is_public]`,
    );
  }

  /** Whether the subnet's route table, or the VPC's main one if it has none, leads to an internet gateway. */
  private reachesGateway(subnetId: Expr): Expr {
    const gatewayRouteBySubnet = this.local(
      "routed_to_gateway",
      tf`merge([for table in ${this.routeTables} : {for link in table.associations : (link.main ? "main" : link.subnet_id) =>
        anytrue([for route in table.routes : startswith(route.gateway_id, "igw-")])...}]...)`,
    );
    return tf`try(${gatewayRouteBySubnet}[${subnetId}][0], ${gatewayRouteBySubnet}.main[0], false)`;
  }
}
