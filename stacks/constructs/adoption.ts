import { isDeepStrictEqual } from "node:util";
import { Aspects, type IAspect, TerraformResource, TerraformStack } from "cdktf";
import type { Construct, IConstruct } from "constructs";
import { valueAt } from "../../src/data/values";
import { accessPolicyArn, policyGrantsOf } from "../../src/eks/access";
import { parseAddonConfiguration } from "../../src/eks/addon-options";
import type { ClusterId } from "../../src/eks/names";
import { partitionOf } from "../../src/eks/regions";
import { importIdOf } from "../../src/eks/resource-types/resource-types";
import { EksCluster, IamOpenidConnectProvider, IamRole } from "../hcl/aws-resources";
import { addBlocks, withReason, ignoreChanges, recordOnce, terraformName } from "../hcl/blocks";
import { addressOf, type Expr, tf } from "../hcl/expression";
import { literals } from "../hcl/text";
import { Access } from "./access";
import { Addons } from "./addons";
import { AUTO_MODE_NODE_POLICY, AutoMode } from "./auto-mode";
import { Component } from "./component";
import { ControlPlane } from "./control-plane";
import { FargateProfiles } from "./fargate-profiles";
import { NodeGroups } from "./node-groups/node-groups";
import { NodeRole } from "./node-groups/node-role";
import { Role } from "./role";
import { WorkloadIdentity } from "./workload-identity";

/** The resources that existed before the first deploy. Roles are listed in `IamSettings.existingRoles` instead. */
export interface AdoptionProps {
  readonly cluster: ClusterId;
  /** The adopted cluster's endpoint, which distinguishes it from a later cluster of the same name. */
  readonly endpoint: string;
  /** The endpoint of the cluster that is running at plan time. */
  readonly liveEndpoint: Expr;
  /** The names of each principal's access policies, by its ARN. */
  readonly accessEntries: Record<string, readonly string[]>;
  /** Each group's name in EKS. */
  readonly nodeGroups: Record<string, string>;
  /** Each add-on's configuration values, as EKS had them. */
  readonly addons: Record<string, string>;
  /** The id of each service account's Pod Identity association. */
  readonly podIdentities: Record<string, string>;
  /** The names of the Fargate profiles. */
  readonly fargateProfiles?: readonly string[];
  readonly logGroup: boolean;
  /** The ARN of the IAM OIDC provider. */
  readonly oidcProvider?: string;
  /** What the cluster and its roles use by id or ARN, and what must therefore be deleted after them. @default none */
  readonly dependencies?: readonly TerraformResource[];
}

const ADOPTED_ROLE_NOTE = "It was adopted: inline policies and a boundary that it came with are not shown.";

/**
 * An aspect that makes a stack's first deploy import the existing resources, and that ignores changes to attributes
 * which the config cannot express. The import blocks are active only in that deploy: otherwise they would look for the
 * old object whenever a node group or an add-on is removed and added again. Terraform saves all imports together, even
 * if the deploy then fails.
 */
export class Adoption extends Component implements IAspect {
  /** When the first deploy of the stack was planned. */
  private readonly adoptedAt: Expr;
  private readonly importForEach: Expr;
  private readonly visited = new Set<IConstruct>();

  constructor(
    scope: Construct,
    id: string,
    private readonly props: AdoptionProps,
  ) {
    super(scope, id);
    this.adoptedAt = tf`${recordOnce(this, "adoption", tf`plantimestamp()`)}.input`;
    const shouldImport = tf`${this.adoptedAt} == plantimestamp() && ${props.liveEndpoint} == ${props.endpoint}`;
    this.importForEach = this.local("adopting", tf`toset(${shouldImport} ? ["once"] : [])`);
    Aspects.of(TerraformStack.of(this)).add(this);
  }

  visit(node: IConstruct): void {
    if (this.visited.has(node)) return;
    this.visited.add(node);
    const { oidcProvider } = this.props;
    if (node instanceof EksCluster || node instanceof IamRole) this.addDependencies(node);
    else if (node instanceof AutoMode) this.adoptAutoModeAccess(node);
    else if (node instanceof ControlPlane) this.adoptControlPlane(node);
    else if (node instanceof Role) this.adoptRole(node);
    else if (node instanceof Access) this.adoptAccess(node);
    else if (node instanceof Addons) this.adoptAddons(node);
    else if (node instanceof NodeRole && node.entry && node.existing?.entryArn) {
      this.adopt(node.entry, { principal_arn: node.existing.entryArn }, ["tags"]);
    } else if (node instanceof NodeGroups) {
      for (const { key } of node.groups.filter(({ type }) => type === "managed")) {
        const name = this.adoptedEntry("nodeGroups", key);
        if (name) this.adopt(node.managed, { node_group_name: name }, [], key);
      }
    } else if (node instanceof FargateProfiles && node.resource) {
      for (const name of this.props.fargateProfiles ?? []) {
        if (node.names.includes(name)) this.adopt(node.resource, { fargate_profile_name: name }, [], name);
      }
    } else if (node instanceof WorkloadIdentity) {
      for (const [key, { association }] of node.serviceAccounts) {
        const id = this.adoptedEntry("podIdentities", key);
        if (id && association) this.adopt(association, { association_id: id }, ["tags"]);
      }
    } else if (
      oidcProvider &&
      node.node.scope instanceof WorkloadIdentity &&
      node instanceof IamOpenidConnectProvider
    ) {
      this.adopt(node, { arn: oidcProvider }, ["client_id_list", "tags"]);
    }
  }

  private addDependencies(resource: TerraformResource): void {
    const { dependencies = [] } = this.props;
    if (dependencies.length) resource.dependsOn = [...(resource.dependsOn ?? []), ...dependencies.map(addressOf)];
  }

  private adoptAutoModeAccess({ nodeRole, nodeEntry, nodeAccess: [policy] }: AutoMode): void {
    const principal_arn = nodeRole?.existing?.entryArn;
    if (!principal_arn || !nodeEntry || !(policy instanceof TerraformResource)) return;
    this.adopt(nodeEntry, { principal_arn }, ["tags"]);
    if (!this.adoptedEntry("accessEntries", principal_arn)?.includes(AUTO_MODE_NODE_POLICY)) return;
    const policy_arn = accessPolicyArn(partitionOf(this.props.cluster.region), AUTO_MODE_NODE_POLICY);
    this.adopt(policy, { principal_arn, policy_arn }, []);
  }

  private adoptControlPlane({ cluster, name, logGroup, live, hasAutoMode, settings }: ControlPlane): void {
    if (this.props.logGroup) this.adopt(logGroup, { name: String(logGroup.nameInput) }, ["kms_key_id", "tags"]);
    const optionalBlocks = { zonal_shift_config: settings.zonalShift, remote_network_config: settings.hybridNodes };
    this.adopt(
      cluster,
      { name },
      Object.entries(optionalBlocks).flatMap(([block, setting]) => (setting === undefined ? block : [])),
    );
    if (hasAutoMode) return;
    // A cluster that never had Auto Mode may report none of its settings, and EKS refuses to turn off what is off.
    const blockWhileAutoModeOn = (content: object): object => ({
      for_each: tf`${live.get("compute_config[0].enabled", false)} ? [1] : []`,
      content,
    });
    cluster.resetComputeConfig();
    cluster.resetStorageConfig();
    cluster.kubernetesNetworkConfig.resetElasticLoadBalancing();
    cluster.addOverride("dynamic.compute_config", blockWhileAutoModeOn({ enabled: false, node_pools: tf`[]` }));
    cluster.addOverride("dynamic.storage_config", blockWhileAutoModeOn({ block_storage: { enabled: false } }));
    cluster.addOverride(
      "kubernetes_network_config.dynamic.elastic_load_balancing",
      blockWhileAutoModeOn({ enabled: false }),
    );
  }

  private adoptRole({
    resource,
    attachments,
    existing,
    props: { name, reason, when, permissionsBoundary },
  }: Role): void {
    if (!existing) return;
    if (reason) withReason(`${reason} ${ADOPTED_ROLE_NOTE}`, resource);
    ignoreChanges(
      resource,
      "description",
      "max_session_duration",
      "tags",
      ...(permissionsBoundary ? [] : ["permissions_boundary"]),
    );
    if (when) return;
    this.adopt(resource, { name }, []);
    if (attachments)
      for (const arn of existing.policies) this.adopt(attachments, { role: name, policy_arn: arn }, [], arn);
  }

  private adoptAccess({ entries, grants, props }: Access): void {
    const { region } = this.props.cluster;
    ignoreChanges(entries, "tags");
    for (const entry of props.entries ?? []) {
      const { principal } = entry;
      const policies = this.adoptedEntry("accessEntries", principal);
      if (policies) this.adopt(entries, { principal_arn: principal }, [], principal);
      for (const { policyName } of policyGrantsOf(entry).filter((grant) => policies?.includes(grant.policyName))) {
        const policy_arn = accessPolicyArn(partitionOf(region), policyName);
        this.adopt(grants, { principal_arn: principal, policy_arn }, [], `${principal} ${policyName}`);
      }
    }
  }

  private adoptAddons({ installed }: Addons): void {
    for (const { addon, resource } of installed) {
      const { name, configuration = {} } = addon;
      const adoptedValues = this.adoptedEntry("addons", name);
      if (adoptedValues === undefined) continue;
      this.adopt(resource, { addon_name: name }, addon.tags ? [] : ["tags"]);
      if (!isDeepStrictEqual(parseAddonConfiguration(adoptedValues), configuration)) continue;
      // Any update of an add-on overwrites edits made in the cluster. So when the values are equal, keep their original
      // encoding, which plans no update.
      if (adoptedValues) resource.configurationValues = tf`${adoptedValues}`.text;
      else {
        const emptySince = recordOnce(this, `addon_missing_values_${terraformName(name)}`, tf`plantimestamp()`);
        resource.configurationValues = tf`${emptySince}.input == ${this.adoptedAt} ? null : jsonencode({})`.text;
      }
    }
  }

  private adoptedEntry<S extends "accessEntries" | "nodeGroups" | "addons" | "podIdentities">(
    section: S,
    name: string,
  ): AdoptionProps[S][string] | undefined {
    return valueAt(this.props[section], [name]) as AdoptionProps[S][string] | undefined;
  }

  /** Imports the object that these attributes identify into the resource, or into its instance `key`. */
  private adopt(
    resource: TerraformResource,
    attributes: Record<string, string>,
    ignoredAttributes: string[],
    key?: string,
  ): void {
    const values: Record<string, string> = { cluster_name: this.props.cluster.name, ...attributes };
    const id = importIdOf(resource.terraformResourceType, (attribute) => String(values[attribute]));
    const to = key === undefined ? tf`${resource}` : tf`${resource}[${key}]`;
    addBlocks(this, "import", [{ for_each: this.importForEach, to: to.source, id: literals(id) }]);
    if (ignoredAttributes.length) ignoreChanges(resource, ...ignoredAttributes);
  }
}
