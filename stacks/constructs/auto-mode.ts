import { DataAwsIamRoles } from "@cdktf/provider-aws/lib/data-aws-iam-roles";
import type { TerraformResourceLifecycle } from "cdktf";
import type { Construct } from "constructs";
import { accessPolicyArn } from "../../src/eks/access";
import { BUILT_IN_ROLE_DESCRIPTION, defaultRoleNames } from "../../src/eks/names";
import { partitionOf } from "../../src/eks/regions";
import { EksAccessEntry, EksAccessPolicyAssociation } from "../hcl/aws-resources";
import { onlyIf } from "../hcl/blocks";
import { crossStackValue } from "../hcl/cross-stack";
import { addressOf, type Block, Expr, tf } from "../hcl/expression";
import type { Cluster } from "./cluster";
import { Component } from "./component";
import type { ControlPlaneSettings } from "./control-plane-props";
import { awsManagedPolicyArns, Role, trustService } from "./role";

const BUILT_IN_ROLE_REASON =
  "For the nodes of the built-in pools. It is there even while they are off, so that turning one on is a change in place.";

const ROLE_IN_USE_MESSAGE = [
  "The nodes of your NodeClasses would be cut off, and EKS lets no class change its role. Restore iam.nodeRoleName and iam.path.",
  "To rename it, first deploy without any NodeClass. Then add to the config:",
  "  allowLoss: [nodeRole]",
].join("\n");

export const AUTO_MODE_NODE_POLICY = "AmazonEKSAutoNodePolicy";

const NODE_ROLE_PROPS = { trust: trustService("ec2.amazonaws.com"), outlivesUsers: true };
const NODE_POLICIES = ["AmazonEKSWorkerNodeMinimalPolicy", "AmazonEC2ContainerRegistryPullOnly"];

/** Declares the node role of the built-in pools. Returns it, for `compute_config`, only while Auto Mode is on. */
export function createBuiltInNodeRole(scope: Construct, settings: ControlPlaneSettings): Role | undefined {
  const name = settings.builtInNodeRoleName;
  const props = {
    ...settings.iam,
    ...NODE_ROLE_PROPS,
    name,
    description: BUILT_IN_ROLE_DESCRIPTION,
    reason: BUILT_IN_ROLE_REASON,
  };
  if (settings.autoMode)
    return new Role(scope, "builtin_nodes", {
      ...props,
      usualPolicies: awsManagedPolicyArns(settings, ...NODE_POLICIES),
    });
  // EKS's access entry may remain after Auto Mode is turned off, and would not admit a new role of the same name. So
  // once this role exists it is kept, without policies, in case Auto Mode is turned on again.
  const existingRoles = new DataAwsIamRoles(scope, "earlier.builtin_nodes", {
    nameRegex: `^${name.replace(/[.+]/g, "[$&]")}$`,
  });
  new Role(scope, "builtin_nodes", { ...props, when: tf`length(${existingRoles}.names) > 0` });
  return undefined;
}

export interface AutoModeProps {
  readonly cluster: Cluster;
  /** @default `<name>-<region>-nodes` */
  readonly roleName?: string;
  /** Lets a deploy give the role another name or path, which cuts off the nodes that have it. @default false */
  readonly mayRenameRole?: boolean;
}

/**
 * The node role of custom NodeClasses, and its access entry. EKS creates the entry of the role in `compute_config`, but
 * only while a built-in pool is on. Declaring that entry too is a conflict, and without it nodes never join while the
 * pools are off. So the built-in pools have one role, and custom NodeClasses have this separate one.
 */
export class AutoMode extends Component {
  /** Absent while Auto Mode is off. */
  readonly nodeRole?: Role;
  /** Empty while Auto Mode is off. */
  readonly nodeRoleName: Expr;
  readonly nodeRoleArn: Expr;
  /** The resources that must exist before a node of a custom NodeClass can join. */
  readonly nodeAccess: Block[];
  /** The access entry of the role. Absent while Auto Mode is off. */
  nodeEntry?: EksAccessEntry;

  constructor(scope: Construct, id: string, { cluster, roleName, mayRenameRole }: AutoModeProps) {
    super(scope, id);
    const when = cluster.hasAutoMode instanceof Expr ? cluster.hasAutoMode : undefined;
    const role = (this.nodeRole = cluster.hasAutoMode
      ? new Role(this, "nodes", {
          ...cluster.iam,
          ...NODE_ROLE_PROPS,
          name: roleName ?? defaultRoleNames(cluster).nodes,
          description: "Nodes of custom Auto Mode NodeClasses",
          reason: `For the nodes of your own NodeClasses, as node_role_name.${when ? " It is created only if the cluster runs Auto Mode." : ""}`,
          usualPolicies: awsManagedPolicyArns(cluster, ...NODE_POLICIES),
          when,
          fixedBecause: mayRenameRole ? undefined : ROLE_IN_USE_MESSAGE,
        })
      : undefined);
    const roleAttribute = (name: Expr): Expr =>
      !role ? tf`""` : when ? tf`join("", ${role.resource}[*].${name})` : tf`${role.resource}.${name}`;
    this.nodeRoleName = crossStackValue(this, "node_role_name", roleAttribute(tf`name`));
    this.nodeRoleArn = crossStackValue(this, "node_role_arn", roleAttribute(tf`arn`));
    this.nodeAccess = role ? [this.grantNodeAccess(role, cluster, when)] : [];
  }

  private grantNodeAccess(role: Role, { cluster, region }: Cluster, when?: Expr): Block {
    const replaceOnChangeOf = (block: Block, attribute: string): TerraformResourceLifecycle => ({
      replaceTriggeredBy: [`${addressOf(block)}${when ? "[count.index]" : ""}.${attribute}`],
    });
    const principalArn = this.nodeRoleArn.text;
    const entry = new EksAccessEntry(this, "entry.nodes", {
      clusterName: cluster.name,
      principalArn,
      type: "EC2",
      dependsOn: role.resources,
      // An entry is bound to the role's unique id, not to its ARN.
      lifecycle: replaceOnChangeOf(role.resource, "unique_id"),
    });
    const policy = new EksAccessPolicyAssociation(this, "policy.nodes", {
      clusterName: cluster.name,
      principalArn,
      policyArn: accessPolicyArn(partitionOf(region), AUTO_MODE_NODE_POLICY),
      accessScope: { type: "cluster" },
      dependsOn: [entry],
      lifecycle: replaceOnChangeOf(entry, "access_entry_arn"),
    });
    this.nodeEntry = entry;
    if (when) for (const block of [entry, policy]) onlyIf(when, block);
    return policy;
  }
}
