import { DataAwsEksAddonVersion } from "@cdktf/provider-aws/lib/data-aws-eks-addon-version";
import type { Construct } from "constructs";
import { type AddonOptions, resolveAddon, type ResolvedAddon } from "../../src/eks/addon-options";
import { NETWORK_ADDONS } from "../../src/eks/addons";
import { addonRoleName, type ClusterId } from "../../src/eks/names";
import { partitionOf } from "../../src/eks/regions";
import { EksAddon } from "../hcl/aws-resources";
import { requireNewerAwsProvider } from "../aws-provider";
import { ignoreChanges, onlyIf, recordOnce, terraformName } from "../hcl/blocks";
import { type Block, type Expr, tf } from "../hcl/expression";
import { literals, text } from "../hcl/text";
import type { Cluster } from "./cluster";
import { Component } from "./component";
import { RunningAddons } from "./running-addons";
import { createAddonRole } from "./workload-identity";

/** A cluster of another stack, which also holds the roles of the add-ons. */
export interface RemoteCluster extends ClusterId {
  readonly attributes: { readonly name: Expr; readonly version: Expr };
  roleArn(roleName: string): Expr;
}

export interface AddonsProps {
  /** With a `Cluster`, this construct also creates the roles of the add-ons. */
  readonly cluster: Cluster | RemoteCluster;
  /** The add-ons, by name. @default none */
  readonly addons?: Readonly<Record<string, AddonOptions>>;
  /** Installs only the add-ons that the cluster does not run yet. This needs the Kubernetes provider. @default false */
  readonly onlyIfMissing?: boolean;
  /** The resources that provide nodes, for add-ons that run as Deployments. @default nothing */
  readonly dependsOn?: readonly Block[];
}

/** EKS add-ons. */
export class Addons extends Component {
  readonly installed: { addon: ResolvedAddon; resource: EksAddon }[] = [];
  private readonly running?: RunningAddons;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: AddonsProps,
  ) {
    super(scope, id);
    if (props.onlyIfMissing) this.running = new RunningAddons(this, "RunningAddons");
    const partition = partitionOf(props.cluster.region);
    this.install(Object.entries(props.addons ?? {}).map(([name, options]) => resolveAddon(name, options, partition)));
  }

  get resources(): EksAddon[] {
    return this.installed.map(({ resource }) => resource);
  }

  /** Installs the add-ons. Each one depends on the IAM roles of all of them. */
  install(addons: readonly ResolvedAddon[]): void {
    const { cluster, dependsOn = [] } = this.props;
    const isRemote = "attributes" in cluster;
    const attributes = isRemote
      ? cluster.attributes
      : { name: tf`${cluster.cluster}.name`, version: tf`${cluster.cluster}.version` };
    const roles = addons.map((addon) => (isRemote ? undefined : createAddonRole(this, cluster, addon)));
    for (const [index, addon] of addons.entries()) {
      const { name, version, configuration = {}, role, serviceAccountRoleArn, podIdentityRoles } = addon;
      const isMissing = this.running?.isMissing(addon);
      const roleArn = isRemote ? cluster.roleArn(addonRoleName(cluster, name)) : tf`${roles[index]?.resource}.arn`;
      const eniConfigs = name === "vpc-cni" && !isRemote ? eniConfigsOf(cluster) : undefined;
      // `RunningNodesGuard` detects an installed add-on by this `terraform_data` record. For an add-on without a pinned
      // version, `defaultVersion` declares the record.
      if (version && NETWORK_ADDONS.includes(name))
        recordOnce(this, `addon_version_${terraformName(name)}`, tf`${version}`, ["pinned"]);
      const resource = new EksAddon(this, `addon.${terraformName(name)}`, {
        clusterName: attributes.name.text,
        addonName: name,
        addonVersion: version ?? this.defaultVersion(name, attributes.version).text,
        // The provider compares this as text, and jsonencode sorts keys. If omitted, the previous values would stay.
        configurationValues: tf`jsonencode(${{ ...eniConfigs?.values, ...configuration }})`.text,
        tags: literals(addon.tags),
        serviceAccountRoleArn: literals(serviceAccountRoleArn),
        resolveConflictsOnCreate: this.running && !isMissing ? "NONE" : "OVERWRITE",
        resolveConflictsOnUpdate: "OVERWRITE",
        podIdentityAssociation: role?.serviceAccount
          ? [{ serviceAccount: literals(role.serviceAccount), roleArn: roleArn.text }]
          : podIdentityRoles &&
            Object.entries(podIdentityRoles).map(([serviceAccount, roleArn]) => literals({ serviceAccount, roleArn })),
        dependsOn: [...dependsOn, ...(eniConfigs?.dependsOn ?? []), ...roles.flatMap((each) => each?.resources ?? [])],
      });
      if (addon.namespace) setNamespace(resource, addon);
      this.installed.push({ addon, resource: isMissing ? onlyIf(isMissing, resource) : resource });
    }
  }

  /**
   * Returns EKS's default version of the add-on. That default changes over time, so it is recorded, and read again only
   * when the cluster's version changes.
   */
  private defaultVersion(addonName: string, clusterVersion: Expr): Expr {
    const name = terraformName(addonName);
    const currentDefault = new DataAwsEksAddonVersion(this, `default.${name}`, {
      addonName,
      kubernetesVersion: clusterVersion.text,
    });
    return tf`${recordOnce(this, `addon_version_${name}`, tf`${currentDefault}.version`, [clusterVersion])}.input`;
  }
}

/**
 * A new namespace replaces the add-on. Node groups depend on those of the `cluster` stack, so Terraform would try to
 * create the replacement first, which EKS refuses. That edit is therefore refused at plan.
 */
function setNamespace(resource: EksAddon, { name, namespace, stack }: ResolvedAddon): void {
  requireNewerAwsProvider(resource);
  resource.addOverride("namespace_config", { namespace: literals(namespace) });
  if (stack === "kube") return;
  ignoreChanges(resource, "namespace_config");
  const postcondition = {
    condition: tf`try(self.namespace_config[0].namespace, "kube-system") == ${namespace}`.text,
    errorMessage: text`addons.${name}.namespace cannot change while the add-on is installed. Deploy without the add-on first.`,
  };
  resource.lifecycle = { ...resource.lifecycle, postcondition: [postcondition] };
}

/** Returns the values that make the VPC CNI add-on create each zone's ENIConfig, before the first node starts. */
function eniConfigsOf({
  region,
  network,
  securityGroupId,
}: Cluster): { values: object; dependsOn: Block[] } | undefined {
  if (!network.pods) return undefined;
  const subnets = tf`{for zone, id in ${network.pods.idsByZone} : zone => {id = id, securityGroups = [${securityGroupId}]}}`;
  return { values: { eniConfig: { create: true, region, subnets } }, dependsOn: network.egress };
}
