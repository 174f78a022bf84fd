import { DataAwsEksCluster } from "@cdktf/provider-aws/lib/data-aws-eks-cluster";
import { DataAwsEksClusters } from "@cdktf/provider-aws/lib/data-aws-eks-clusters";
import { DataAwsSubnet } from "@cdktf/provider-aws/lib/data-aws-subnet";
import { DataAwsVpc } from "@cdktf/provider-aws/lib/data-aws-vpc";
import type { TerraformCondition } from "cdktf";
import type { Construct } from "constructs";
import { allowLossHint } from "../../src/eks/refusal-messages";
import { CLUSTER_OWNER_TAG } from "../../src/eks/tags";
import { minorVersionOf } from "../../src/eks/versions";
import { forEach, onlyIf } from "../hcl/blocks";
import { EACH_KEY, Expr, tf } from "../hcl/expression";
import { text } from "../hcl/text";
import { Component } from "./component";
import type { ControlPlaneSettings } from "./control-plane-props";
import { rolePath } from "./role";

/** The cluster's `secretsEncryption`, as a tag: the provider's data source does not report the key. */
export const ENCRYPTION_TAG = "ekstack:secrets-encryption";

/**
 * Tags a cluster whose role was given by its ARN. Switching between a given role and a created role of the same name
 * would delete the role, or conflict with it.
 */
export const GIVEN_ROLE_TAG = "ekstack:given-role";
/** Tags a VPC with the CIDR range that its pods use. */
export const POD_CIDR_TAG = "ekstack:pod-cidr";

/** Reads the running cluster, if there is one, and refuses at plan the edits that EKS cannot make in place. */
export class LiveCluster extends Component {
  private readonly cluster: DataAwsEksCluster;
  private readonly vpc: DataAwsVpc;
  /** The zones of the control plane's subnets: a set, empty before the first deploy. */
  readonly zones: Expr;
  readonly exists: Expr;

  constructor(
    scope: Construct,
    id: string,
    private readonly settings: ControlPlaneSettings,
  ) {
    super(scope, id);
    const { name, region } = settings;
    const exists = (this.exists = tf`contains(${new DataAwsEksClusters(this, "all")}.names, ${name})`);
    const clusterFlags = `--name ${name} --region ${region}`;
    const statusIsNot = (status: string, errorMessage: string): TerraformCondition => ({
      condition: tf`self.status != ${status}`.text,
      errorMessage,
    });
    const postcondition = [
      statusIsNot(
        "CREATING",
        `EKS is still creating ${name}. Run aws eks wait cluster-active ${clusterFlags}, then deploy again.`,
      ),
      statusIsNot(
        "FAILED",
        `EKS failed to create ${name}. Delete it in EKS (aws eks delete-cluster ${clusterFlags}), then deploy again.`,
      ),
    ];
    this.cluster = onlyIf(exists, new DataAwsEksCluster(this, "cluster.live", { name, lifecycle: { postcondition } }));
    this.vpc = onlyIf(exists, new DataAwsVpc(this, "vpc.live", { id: this.get("vpc_config[0].vpc_id").text }));
    const subnets = forEach(
      tf`toset(${this.get("vpc_config[0].subnet_ids", [])})`,
      new DataAwsSubnet(this, "subnet.live", { id: EACH_KEY.text }),
    );
    this.zones = this.local("live_zones", tf`toset([for subnet in ${subnets} : subnet.availability_zone])`);
  }

  /** An attribute of the running cluster, or `fallback` when there is no cluster or no such attribute. */
  get(attribute: string, fallback: unknown = ""): Expr {
    return tf`try(${this.cluster}[0].${new Expr(attribute)}, ${fallback})`;
  }

  /**
   * Returns the preconditions on a version change. EKS upgrades one minor version at a time. A rollback needs the nodes
   * to change version before the control plane, and the stack changes them after it.
   */
  versionPreconditions(): TerraformCondition[] {
    const { name, region, version } = this.settings;
    const liveVersion = this.local("live_version", this.get("version", version));
    const liveMinorVersion = tf`tonumber(split(".", ${liveVersion})[1])`;
    return [
      {
        condition: this.local("skips_no_version", tf`${minorVersionOf(version)} - ${liveMinorVersion} <= 1`).text,
        errorMessage: text`version cannot go from ${liveVersion} to ${version}: EKS upgrades one minor version at a time. Deploy 1.${tf`${liveMinorVersion} + 1`} first.`,
      },
      {
        condition: this.local("lowers_no_version", tf`${minorVersionOf(version)} >= ${liveMinorVersion}`).text,
        errorMessage: text`version cannot go back from ${liveVersion} to ${version} in a deploy. If EKS upgraded the cluster by itself, write ${liveVersion}. EKS can roll back one minor version within 7 days of an upgrade. To do that, first take the node groups and add-ons back to ${version} by hand. Then run aws eks update-cluster-version --name ${name} --region ${region} --kubernetes-version ${version}, and deploy again when it has finished.`,
      },
    ];
  }

  /**
   * Returns the preconditions that protect Auto Mode's capacity. EKS terminates the nodes of a built-in pool that is
   * removed. When Auto Mode is turned off, it deletes all of Auto Mode's nodes and load balancers.
   */
  capacityPreconditions(): TerraformCondition[] {
    const { protect, allowLoss, autoMode } = this.settings;
    if (!protect || (!autoMode && allowLoss.includes("autoMode"))) return [];
    if (!autoMode) {
      return [
        {
          condition: this.local("keeps_auto_mode", tf`!${this.get("compute_config[0].enabled", false)}`).text,
          errorMessage: `Turning Auto Mode off terminates its nodes and deletes its load balancers, and protect is on. Restore autoMode. To delete them anyway, ${allowLossHint("autoMode")}`,
        },
      ];
    }
    const livePools = tf`formatlist("NodePool/%s", ${this.get("compute_config[0].node_pools[*]", [])})`;
    const keptOrAllowedPools = [...autoMode.builtInPools.map((name) => `NodePool/${name}`), ...allowLoss];
    const lostPools = this.local("lost_pools", tf`join(", ", setsubtract(${livePools}, ${keptOrAllowedPools}))`);
    return [
      {
        condition: tf`${lostPools} == ""`.text,
        errorMessage: text`This deploy would delete the built-in ${lostPools} with its nodes, and protect is on. Restore autoMode.builtInPools. To let it go, ${tf`format(${allowLossHint("%[1]s", "%[2]s")}, ${lostPools}, replace(${lostPools}, ", ", " --allow-loss "))`}`,
      },
    ];
  }

  /** Returns a precondition for each setting that cannot change without creating a new cluster. */
  immutableSettingPreconditions(): TerraformCondition[] {
    const { settings } = this;
    const { network, iam } = settings;
    const { source } = network;
    const requireUnchanged = (field: string, liveExpression: Expr, desiredValue: string): TerraformCondition => {
      const name = field.replace(/ .*/, "").replace(".", "_");
      const liveValue = this.local(`live_${name}`, liveExpression);
      return {
        condition: this.local(`same_${name}`, tf`coalesce(${liveValue}, "-") == "-" || ${liveValue} == ${desiredValue}`)
          .text,
        errorMessage: text`${field} cannot change: the running cluster has ${liveValue}, and only a new cluster could have another. Restore it, or deploy a second cluster from a config with another name.`,
      };
    };
    const liveRolePathAndName = (attribute: string): Expr =>
      tf`try(regex(":role(/.*)", ${this.get(attribute)})[0], "")`;
    const withPath = (name: string): string => rolePath(iam, name) + name;
    const vpcId = this.get("vpc_config[0].vpc_id");
    const isOurVpc = tf`try(${this.vpc}[0].tags[${CLUSTER_OWNER_TAG}], "") == ${settings.name}`;
    const zones = tf`[for subnet in ${network.clusterSubnets} : subnet.zone]`;

    return [
      settings.roleArn
        ? requireUnchanged("iam.clusterRoleArn", this.get("role_arn"), settings.roleArn)
        : requireUnchanged(
            "iam.clusterRoleName (or iam.path)",
            liveRolePathAndName("role_arn"),
            withPath(settings.roleName),
          ),
      this.roleSourcePrecondition(),
      requireUnchanged(
        "iam.builtInNodeRoleName (or iam.path)",
        liveRolePathAndName("compute_config[0].node_role_arn"),
        withPath(settings.builtInNodeRoleName),
      ),
      requireUnchanged("ipFamily", this.get("kubernetes_network_config[0].ip_family"), settings.ipFamily),
      requireUnchanged("secretsEncryption", this.get(`tags["${ENCRYPTION_TAG}"]`), String(settings.secretsEncryption)),
      ...(settings.serviceCidr
        ? [
            requireUnchanged(
              "serviceCidr",
              this.get("kubernetes_network_config[0].service_ipv4_cidr"),
              settings.serviceCidr,
            ),
          ]
        : []),
      ...("vpcId" in source
        ? [requireUnchanged("network.vpcId", vpcId, source.vpcId)]
        : [
            requireUnchanged("network.cidr", tf`${isOurVpc} ? try(${this.vpc}[0].cidr_block, "") : ""`, source.cidr),
            requireUnchanged("network.vpcId", tf`${isOurVpc} ? "" : ${vpcId}`, ""),
            requireUnchanged("network.podCidr", this.podCidr(), source.podCidr ?? ""),
          ]),
      {
        condition: this.local("keeps_zones", tf`length(setsubtract(${this.zones}, ${zones})) == 0`).text,
        errorMessage: text`network must keep a subnet in each of ${tf`join(", ", ${this.zones})`}: EKS never lets a control plane leave its first zones.`,
      },
    ];
  }

  private roleSourcePrecondition(): TerraformCondition {
    const hasRoleArn = Boolean(this.settings.roleArn);
    const tags = this.get("tags", {});
    return {
      condition: this.local(
        "keeps_role_owner",
        tf`!can(${tags}[${CLUSTER_OWNER_TAG}]) || can(${tags}[${GIVEN_ROLE_TAG}]) == ${hasRoleArn}`,
      ).text,
      errorMessage: hasRoleArn
        ? "This stack created the cluster's role, and iam.clusterRoleArn would have it deleted. Remove that key."
        : "The cluster runs as a role that was given by its ARN. Restore iam.clusterRoleArn.",
    };
  }

  /** Returns the VPC's pod range. It is empty until it is associated, so a range that AWS refused can be corrected. */
  private podCidr(): Expr {
    const vpc = tf`${this.vpc}[0]`;
    const taggedCidr = tf`${vpc}.tags[${POD_CIDR_TAG}]`;
    return tf`try(contains(${vpc}.cidr_block_associations[*].cidr_block, ${taggedCidr}) ? ${taggedCidr} : "", "")`;
  }
}
