import type { EksAccessEntry } from "@cdktf/provider-aws/lib/eks-access-entry";
import type { Construct } from "constructs";
import { groupBy } from "es-toolkit/array/groupBy";
import { hasToken } from "../../../src/data/tokens";
import { Failure } from "../../../src/diagnostics/failure";
import { accountWideName } from "../../../src/eks/names";
import { NODE_POLICIES, SSM_POLICY, WORKER_POLICIES } from "../../../src/eks/policies";
import type { NodeGroup } from "../../../src/eks/resolve-node-group";
import { IamInstanceProfile } from "../../hcl/aws-resources";
import { ignoreChanges, terraformName } from "../../hcl/blocks";
import { type Block, type Expr, tf } from "../../hcl/expression";
import { Component } from "../component";
import { createNodeAccessEntry } from "../node-access-entry";
import { awsManagedPolicyArns, type ExistingRole, Role, trustService } from "../role";
import type { NodeGroupContext } from "./context";

export interface NodeRoleProps extends NodeGroupContext {
  groups: [NodeGroup, ...NodeGroup[]];
}

/**
 * The IAM role of one node group, or of several that name the same role, with its access entry and instance profile.
 */
export class NodeRole extends Component {
  /** Absent if the role was given by its ARN. */
  readonly role?: Role;
  readonly arn: Expr;
  readonly entry?: EksAccessEntry;
  readonly existing?: ExistingRole;
  /** The instance profile, if a self-managed group uses the role. EKS creates its own for a managed group. */
  readonly profileArn?: Expr;
  /** The resources that must exist before a node starts, and until the last node is terminated. */
  readonly resources: Block[] = [];

  constructor(scope: Construct, id: string, props: NodeRoleProps) {
    super(scope, id);
    const { cluster, groups } = props;
    const [{ roleName, roleArn }] = groups;
    const name = roleNameOf(groups[0]);
    this.existing = cluster.iam.existingRoles?.get(name);
    const role = (this.role = roleName ? this.createRole(roleName, props) : undefined);
    this.arn = role ? tf`${role.resource}.arn` : tf`${roleArn}`;
    this.resources.push(...(role?.resources ?? []));

    const isSelfManaged = groups.some(({ type }) => type === "selfManaged");
    // An existing role that has no entry is in aws-auth, and EKS may add its entry at any time.
    if (this.existing ? this.existing.entryArn : role || isSelfManaged) {
      const type = groups[0].os === "windows" ? "EC2_WINDOWS" : "EC2_LINUX";
      this.resources.push((this.entry = createNodeAccessEntry(this, id, cluster, role ?? this.arn, type)));
      if (groups[0].isRoleNamed && !this.existing) refuseEntryTypeChange(this.entry, type, name);
    }
    if (isSelfManaged) {
      const profile = new IamInstanceProfile(this, `profile.${id}`, {
        name: accountWideName(cluster, id, 128),
        path: cluster.iam.path ?? "/",
        role: role ? role.resource.name : tf`${name}`.text,
      });
      this.profileArn = tf`${profile}.arn`;
    }
  }

  private createRole(name: string, { cluster, groups, cniHasRole }: NodeRoleProps): Role {
    const policies = [
      ...(groups.some(({ ssm }) => ssm) ? awsManagedPolicyArns(cluster, SSM_POLICY) : []),
      ...groups.flatMap((group) => group.policies),
    ];
    // The CNI's managed policy covers IPv4 alone.
    const mayUseIpv6 = !cniHasRole && !this.existing && cluster.ipFamily !== "ipv4";
    const statements = new Map(groups.flatMap((group) => group.statements).map((s) => [JSON.stringify(s), s]));
    return new Role(this, this.node.id, {
      ...cluster.iam,
      name,
      description: "Nodes of an EKS node group",
      reason: `For the nodes of ${groups.map(({ key }) => key).join(", ")}: they join the cluster and pull images as this role.`,
      trust: trustService("ec2.amazonaws.com"),
      usualPolicies: awsManagedPolicyArns(cluster, ...(cniHasRole ? WORKER_POLICIES : NODE_POLICIES)),
      policies,
      inline: {
        statements: [...statements.values()],
        "cni-ipv6": mayUseIpv6 ? [{ Effect: "Allow", Action: "ec2:AssignIpv6Addresses", Resource: "*" }] : [],
      },
    });
  }
}

/** Refuses a change of the entry's type. Changes to `type` are ignored, so `self.type` is the deployed type. */
function refuseEntryTypeChange(entry: EksAccessEntry, type: string, role: string): void {
  ignoreChanges(entry, "type");
  const errorMessage = `Role ${role} cannot switch between Linux and Windows nodes: the old ones would be cut off before they are drained. Give the group another role.`;
  entry.lifecycle = { ...entry.lifecycle, postcondition: [{ condition: tf`self.type == ${type}`.text, errorMessage }] };
}

function roleNameOf({ key, roleName, roleArn = "" }: NodeGroup): string {
  const name = roleName ?? roleArn.replace(/.*\//, "");
  if (!hasToken(name)) return name;
  throw new Failure(`The role of node group ${key} has a token for its name.`, "give roleArn with its name as text.");
}

/** Creates the node roles, and returns the role of each group. */
export function createNodeRoles(
  scope: Construct,
  context: NodeGroupContext,
  groups: NodeGroup[],
): Map<NodeGroup, NodeRole> {
  const groupsByRole = groupBy(groups, (group) => `role ${group.roleName ?? group.roleArn}`);
  return new Map(
    (Object.values(groupsByRole) as NodeRoleProps["groups"][]).flatMap((roleGroups) => {
      const [firstGroup] = roleGroups;
      // The id of an explicitly named role comes from that name, so that renaming its groups does not replace it.
      const id = firstGroup.isRoleNamed
        ? terraformName("role", roleNameOf(firstGroup))
        : terraformName(firstGroup.os === "windows" ? firstGroup.os : "group", firstGroup.key);
      const role = new NodeRole(scope, id, { ...context, groups: roleGroups });
      return roleGroups.map((group) => [group, role] as const);
    }),
  );
}
