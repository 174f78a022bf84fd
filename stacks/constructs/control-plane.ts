import type { EksClusterComputeConfig } from "@cdktf/provider-aws/lib/eks-cluster";
import type { Construct } from "constructs";
import { Failure } from "../../src/diagnostics/failure";
import { clusterKey } from "../../src/eks/names";
import { CLUSTER_OWNER_TAG } from "../../src/eks/tags";
import { CloudwatchLogGroup, Ec2Tag, EksCluster, KmsAlias, KmsKey } from "../hcl/aws-resources";
import { forEach, sleepResource } from "../hcl/blocks";
import { crossStackValue } from "../hcl/cross-stack";
import { type Block, EACH_KEY, type Expr, tf } from "../hcl/expression";
import { sortedUnique } from "../hcl/sets";
import { listProperty, literals, text } from "../hcl/text";
import { createBuiltInNodeRole } from "./auto-mode";
import type { Cluster } from "./cluster";
import { createClusterRole } from "./cluster-role";
import { Component } from "./component";
import { type ControlPlaneProps, type ControlPlaneSettings, controlPlaneSettings } from "./control-plane-props";
import { ENCRYPTION_TAG, GIVEN_ROLE_TAG, LiveCluster } from "./live-cluster";
import { refuseIfExistsOutsideState } from "./guards/lost-state-guard";
import type { Network } from "./network";
import { openPrivateEndpoint } from "./private-endpoint";
import type { IamSettings, Role } from "./role";

const IAM_PROPAGATION_SECONDS = 30;

/** The EKS cluster, with its role, key and logs. */
export class ControlPlane extends Component implements Cluster {
  readonly name: string;
  readonly region: string;
  readonly cluster: EksCluster;
  readonly network: Network;
  readonly iam: IamSettings;
  readonly ipFamily: "ipv4" | "ipv6";
  readonly logGroup: CloudwatchLogGroup;
  readonly securityGroupId: Expr;
  readonly isRunning: Expr;
  readonly hasAutoMode: boolean;
  readonly live: LiveCluster;
  readonly settings: ControlPlaneSettings;

  private readonly madeRole?: Role;

  constructor(scope: Construct, id: string, props: ControlPlaneProps) {
    super(scope, id);
    const settings = (this.settings = controlPlaneSettings(props));
    const { name, region, network, iam, ipFamily, endpoint, logging, autoMode, hybridNodes } = settings;
    this.name = name;
    this.region = region;
    this.network = network;
    this.iam = iam;
    this.ipFamily = ipFamily;
    const live = (this.live = new LiveCluster(this, "Live", settings));
    this.isRunning = live.exists;
    const hasAutoMode = (this.hasAutoMode = autoMode !== false);
    const secretsKeyArn = this.secretsKey();
    const secretsKey = settings.grantSecretsKey ? secretsKeyArn : undefined;
    this.madeRole = settings.roleArn ? undefined : createClusterRole(this, { ...settings, hasAutoMode, secretsKey });
    const builtInRole = createBuiltInNodeRole(this, settings);

    // The log group is created before the cluster, or EKS would create it with no retention. It is kept, with its logs,
    // when logging is turned off.
    const logGroup = (this.logGroup = new CloudwatchLogGroup(this, "logs.cluster", {
      name: `/aws/eks/${name}/cluster`,
      retentionInDays: logging.retentionDays,
    }));

    // EKS keeps a control plane in its original zones, so a zone that is added later is used only for nodes.
    const subnetIds = tf`[for subnet in ${network.clusterSubnets} : subnet.id
      if length(${live.zones}) == 0 || contains(${live.zones}, subnet.zone)]`;
    const zones = this.local("cluster_zones", tf`distinct([for subnet in ${network.clusterSubnets} : subnet.zone])`);

    const roleResources = [...(this.madeRole?.resources ?? []), ...(builtInRole?.resources ?? [])];
    this.cluster = new EksCluster(this, "this", {
      name,
      version: settings.version,
      roleArn: literals(settings.roleArn) ?? this.role.resource.arn,
      deletionProtection: settings.protect,
      accessConfig: { authenticationMode: settings.authenticationMode, bootstrapClusterCreatorAdminPermissions: false },
      bootstrapSelfManagedAddons: false,
      // All three Auto Mode settings are always written, because omitting a block does not turn it off.
      computeConfig: this.computeConfig(builtInRole),
      storageConfig: { blockStorage: { enabled: hasAutoMode } },
      kubernetesNetworkConfig: {
        elasticLoadBalancing: { enabled: hasAutoMode },
        ipFamily: settings.ipFamily,
        serviceIpv4Cidr: settings.serviceCidr,
      },
      vpcConfig: {
        subnetIds: subnetIds.list,
        securityGroupIds: listProperty([
          ...openPrivateEndpoint(this, settings),
          ...sortedUnique(endpoint.securityGroups),
        ]),
        endpointPrivateAccess: endpoint.private,
        endpointPublicAccess: endpoint.public !== false,
        publicAccessCidrs:
          endpoint.public === true
            ? allAddressCidrs(ipFamily)
            : endpoint.public
              ? sortedUnique(endpoint.public)
              : undefined,
      },
      encryptionConfig: secretsKeyArn && { resources: ["secrets"], provider: { keyArn: secretsKeyArn.text } },
      enabledClusterLogTypes: logging.types.toSorted(),
      upgradePolicy: { supportType: settings.upgradePolicy.toUpperCase() },
      controlPlaneScalingConfig: settings.controlPlaneTier ? { tier: settings.controlPlaneTier } : undefined,
      remoteNetworkConfig: hybridNodes && {
        remoteNodeNetworks: { cidrs: [...hybridNodes.remoteNodeNetworks] },
        remotePodNetworks: hybridNodes.remotePodNetworks?.length
          ? { cidrs: [...hybridNodes.remotePodNetworks] }
          : undefined,
      },
      tags: {
        [CLUSTER_OWNER_TAG]: name,
        ...(secretsKeyArn && { [ENCRYPTION_TAG]: String(settings.secretsEncryption) }),
        ...(settings.roleArn && { [GIVEN_ROLE_TAG]: "true" }),
      },
      // The role's policies must outlast the cluster, or EKS could not delete its own security groups.
      dependsOn: [logGroup, ...roleResources, ...(hasAutoMode ? [this.waitForRoles(roleResources)] : [])],
      // EKS first deletes Auto Mode's nodes and load balancers, which may take longer than the default 15 minutes.
      timeouts: { delete: "60m" },
      lifecycle: {
        preventDestroy: settings.protect,
        // EKS returns neither flag, and a change of either would replace the cluster.
        ignoreChanges: [
          "bootstrap_self_managed_addons",
          "access_config[0].bootstrap_cluster_creator_admin_permissions",
        ],
        precondition: [
          {
            condition: tf`length(${zones}) >= 2`.text,
            errorMessage: text`The cluster's subnets are all in ${tf`join(", ", ${zones})`}, and EKS needs two zones. Add a subnet of another zone under network.`,
          },
          ...live.versionPreconditions(),
          ...live.immutableSettingPreconditions(),
          ...live.capacityPreconditions(),
        ],
      },
    });
    // EKS reports zonal shift only once it has been set, and omitting the block would not turn it off.
    const zonalShiftBlocks = settings.zonalShift
      ? tf`[1]`
      : tf`[for config in ${live.get("zonal_shift_config", [])} : 1]`;
    this.cluster.addOverride("dynamic.zonal_shift_config", {
      for_each: zonalShiftBlocks,
      content: { enabled: settings.zonalShift ?? false },
    });
    refuseIfExistsOutsideState(this.cluster, live.exists, `Cluster ${name}`);
    this.securityGroupId = crossStackValue(
      this,
      "node_security_group_id",
      tf`${this.cluster}.vpc_config[0].cluster_security_group_id`,
    );
    this.tagSecurityGroup();
    if (autoMode && autoMode.builtInPools.length) this.warnOfMovedSubnets(network);
  }

  /** The IAM role that this construct creates for the control plane. */
  get role(): Role {
    if (this.madeRole) return this.madeRole;
    throw new Failure(
      "The control plane has a role that was given by its ARN.",
      "change that role where it is defined.",
    );
  }

  /**
   * Waits for IAM changes to propagate. The provider retries the creation of a cluster until EKS sees the roles' new
   * policies, but does not retry the update that turns Auto Mode on.
   */
  private waitForRoles(roleResources: Block[]): Block {
    const isEnablingAutoMode = tf`${this.live.exists} && !${this.live.get("compute_config[0].enabled", false)}`;
    return sleepResource(
      this,
      "role_propagated",
      tf`${isEnablingAutoMode} ? ${IAM_PROPAGATION_SECONDS} : 0`,
      undefined,
      roleResources,
    );
  }

  private computeConfig(builtInRole?: Role): EksClusterComputeConfig {
    const { autoMode } = this.settings;
    if (!builtInRole || !autoMode) return { enabled: false, nodePools: [] };
    const nodePools = [...autoMode.builtInPools];
    if (nodePools.length) return { enabled: true, nodePools, nodeRoleArn: builtInRole.resource.arn };
    // EKS refuses a node role without pools, yet may still report the previous role. Once the pools are removed, the
    // reported role is repeated here, which plans no change and so sends nothing.
    const arePoolsRemoved = tf`${this.live.get("compute_config[0].enabled", false)}
      && length(${this.live.get("compute_config[0].node_pools", [])}) == 0`;
    const liveNodeRoleArn = this.live.get("compute_config[0].node_role_arn");
    return {
      enabled: true,
      nodePools,
      nodeRoleArn: tf`${arePoolsRemoved} && ${liveNodeRoleArn} != "" ? ${liveNodeRoleArn} : null`.text,
    };
  }

  private secretsKey(): Expr | undefined {
    const { secretsEncryption, name } = this.settings;
    if (secretsEncryption !== true) return secretsEncryption ? tf`${secretsEncryption}` : undefined;
    const key = new KmsKey(this, "key.secrets", {
      description: `Secrets of EKS cluster ${name}`,
      enableKeyRotation: true,
    });
    new KmsAlias(this, "alias.secrets", { name: `alias/eks/${clusterKey(this.settings)}`, targetKeyId: key.keyId });
    return tf`${key}.arn`;
  }

  /** Tags the cluster security group, because EKS does not propagate the cluster's tags to it. */
  private tagSecurityGroup(): void {
    const tag = { resourceId: this.securityGroupId.text, key: EACH_KEY.text, value: tf`each.value`.text };
    forEach(tf`${this.settings.securityGroupTags}`, new Ec2Tag(this, "cluster_security_group", tag));
  }

  private warnOfMovedSubnets({ clusterSubnets, source }: Network): void {
    const liveSubnetIds = tf`toset(${this.live.get("vpc_config[0].subnet_ids", [])})`;
    const isExistingVpc = "vpcId" in source;
    // The id of a subnet that is not created yet is unknown at plan, but its zone is known.
    const areSubnetsUnchanged = isExistingVpc
      ? tf`${liveSubnetIds} == toset([for subnet in ${clusterSubnets} : subnet.id])`
      : tf`${this.live.zones} == toset([for subnet in ${clusterSubnets} : subnet.zone])`;
    this.warnUnless(
      "default_nodeclass_subnets",
      tf`length(${liveSubnetIds}) == 0 || ${areSubnetsUnchanged}`,
      text`The subnets differ from those that the cluster was given (${tf`join(", ", ${liveSubnetIds})`}). The default NodeClass keeps the old ones, so the built-in pools go on launching nodes there. To use the new subnets, add a NodeClass and a NodePool of your own.`,
    );
  }
}

function allAddressCidrs(ipFamily: string): string[] {
  return ipFamily === "ipv6" ? ["0.0.0.0/0", "::/0"] : ["0.0.0.0/0"];
}
