import type { TerraformResource } from "cdktf";
import type { Construct } from "constructs";
import { shortHash } from "../../../src/eks/names";
import { usesCapacityReservation, type NodeGroup } from "../../../src/eks/resolve-node-group";
import { rawResource, recordOnce, terraformName } from "../../hcl/blocks";
import { type Expr, tf } from "../../hcl/expression";
import { sortedUnique } from "../../hcl/sets";
import { listProperty, text } from "../../hcl/text";
import { Component } from "../component";
import type { NodeGroupContext } from "./context";
import { efaInterfaces } from "./efa";
import { NodeImage } from "./image";
import type { SubnetPlacement } from "./placement";
import { SshAccess } from "./ssh-access";
import { userDataOf } from "./user-data";

export interface NodeLaunchTemplateProps extends NodeGroupContext {
  group: NodeGroup;
  profileArn?: Expr;
  placement: SubnetPlacement;
  /** The security group of EFA, if any group has it. */
  efaGroupId?: Expr;
}

/**
 * A node group's launch template. Every setting that can be in the template is, because EKS rolls out a new version of
 * it within disruption budgets.
 */
export class NodeLaunchTemplate extends Component {
  readonly resource: TerraformResource;
  readonly id: Expr;
  readonly namePrefix: string;
  /** The version that the group launches. */
  readonly version: Expr;
  /** Changes when running nodes no longer match the template. A tag does not count. */
  readonly fingerprint: Expr;
  /** Whether the template sets the instance type, which then must not be set on a managed group too. */
  readonly hasInstanceType: boolean;
  readonly newestRelease?: Expr;

  constructor(scope: Construct, id: string, props: NodeLaunchTemplateProps) {
    super(scope, id);
    const { cluster, group, profileArn, placement } = props;
    const efaGroupId = group.efa ? props.efaGroupId : undefined;
    const { key, type, instanceTypes } = group;
    const name = terraformName(key);
    const image = new NodeImage(this, "Image", { group, cluster: cluster.cluster });
    const ssh = group.ssh && new SshAccess(this, "Ssh", { cluster, key, ssh: group.ssh });
    const userData = userDataOf(group, cluster.cluster);
    // If the template has any security group, EKS does not attach the cluster security group. That group lets all kinds
    // of node reach each other, so it is listed too.
    const clusterGroupId = group.clusterSecurityGroup ? cluster.securityGroupId : undefined;
    const securityGroups = [clusterGroupId, ssh?.securityGroupId, efaGroupId].filter((each) => each !== undefined);
    const isSelfManaged = type === "selfManaged";
    this.hasInstanceType = isSelfManaged || instanceTypes.length === 1;
    this.newestRelease = image.newestRelease;

    const primaryInterface = {
      security_groups: listProperty([...securityGroups, ...sortedUnique(group.securityGroups)]),
      delete_on_termination: "true",
      associate_public_ip_address: isSelfManaged ? tf`${placement.isPublic} ? "true" : null` : undefined,
    };
    const podNetwork = group.os === "windows" ? undefined : cluster.network.pods;
    const launchSettings = {
      // A node that ran before the pods had subnets of their own has to be replaced, even if nothing else changes.
      description: podNetwork && text`Pods in ${podNetwork.name}`,
      image_id: image.id,
      instance_type: this.hasInstanceType ? instanceTypes[0] : undefined,
      key_name: ssh?.keyName,
      iam_instance_profile: isSelfManaged ? { arn: profileArn } : undefined,
      user_data: userData && tf`base64encode(${this.local(`user_data_${name}`, userData)})`,
      block_device_mappings: blockDeviceMappingsOf(group, image.rootDevice),
      metadata_options: {
        http_endpoint: "enabled",
        http_tokens: "required",
        http_put_response_hop_limit: group.metadataHopLimit ?? 1,
      },
      network_interfaces: efaGroupId ? efaInterfaces(group, primaryInterface, efaGroupId) : primaryInterface,
      placement: group.placementGroup ? { group_name: this.placementGroup(props) } : undefined,
      capacity_reservation_specification: capacityReservationOf(group),
      instance_market_options: group.capacityType === "capacityBlock" ? { market_type: "capacity-block" } : undefined,
    };
    const tags = tf`${{ Name: `${cluster.name}-${key}`, ...props.tags, ...group.tags }}`;
    // EKS cannot move the type or the image into or out of a running group's template. A new name gives a new
    // template, and with it a new group.
    const immutableSettingsHash = shortHash(JSON.stringify([type, this.hasInstanceType, Boolean(image.id)]));
    this.namePrefix = `${`${cluster.name}-${key}`.slice(0, 88)}-${immutableSettingsHash}-`;
    const template = (this.resource = rawResource(this, "aws_launch_template", name, {
      name_prefix: this.namePrefix,
      update_default_version: true,
      ...launchSettings,
      tag_specifications: ["instance", "volume", "network-interface"].map((resource_type) => ({ resource_type, tags })),
    }));

    this.id = tf`${template}.id`;
    this.fingerprint = this.local(`launch_${name}`, tf`sha256(jsonencode(${launchSettings}))`);
    // Changing a tag also creates a new version. A managed group keeps its version until something other than tags
    // changes, or EKS would roll its nodes.
    const latestVersion = tf`${template}.latest_version`;
    this.version = isSelfManaged
      ? latestVersion
      : tf`${recordOnce(this, `template_version_${name}`, latestVersion, [this.id, this.fingerprint])}.input`;
  }

  /**
   * Returns the placement group's name. One that the stack creates is bound to the zone of its first instance, so a
   * node group that changes subnets gets a new one.
   */
  private placementGroup({ cluster, group: { key, placementGroup }, placement }: NodeLaunchTemplateProps): Expr {
    if (placementGroup !== true) return tf`${placementGroup}`;
    const name = tf`format("%s-%.8s", ${`${cluster.name}-${key}`}, sha256(jsonencode(${placement.subnetIds})))`;
    return tf`${rawResource(this, "aws_placement_group", terraformName(key), { name, strategy: "cluster" })}.name`;
  }
}

function capacityReservationOf(group: NodeGroup): object | undefined {
  const { capacityReservation: reservation } = group;
  if (!reservation || !usesCapacityReservation(group))
    return reservation ? { capacity_reservation_preference: reservation } : undefined;
  const key = reservation.startsWith("arn:") ? "capacity_reservation_resource_group_arn" : "capacity_reservation_id";
  return { capacity_reservation_target: { [key]: tf`${reservation}` } };
}

function blockDeviceMappingsOf({ os, disk }: NodeGroup, rootDevice: Expr): object[] {
  const commonEbsSettings = { encrypted: "true", kms_key_id: disk.kmsKeyArn, delete_on_termination: "true" };
  const ebs = {
    ...commonEbsSettings,
    volume_size: disk.sizeGiB,
    volume_type: disk.type,
    iops: disk.iops,
    throughput: disk.throughput,
  };
  // Bottlerocket keeps its system on a small first disk, and everything else on a second.
  return os !== "bottlerocket"
    ? [{ device_name: rootDevice, ebs }]
    : [
        { device_name: rootDevice, ebs: { ...commonEbsSettings, volume_type: "gp3" } },
        { device_name: "/dev/xvdb", ebs },
      ];
}
