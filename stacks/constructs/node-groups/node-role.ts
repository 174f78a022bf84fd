import { EksAccessEntry } from "@cdktf/provider-aws/lib/eks-access-entry";
import { IamInstanceProfile } from "@cdktf/provider-aws/lib/iam-instance-profile";
import type { Construct } from "constructs";
import { NODE_POLICIES, SSM_POLICY, WORKER_POLICIES } from "../../../src/catalog/policies";
import { addonsOf } from "../../../src/config/addons";
import { adoptedAs } from "../../../src/config/adopted";
import { accountWideName, rolePath } from "../../../src/config/names";
import type { NodeGroup } from "../../../src/config/node-groups";
import { groupBy } from "../../../src/source/group-by";
import { type Block, type Expr, tf } from "../../expression";
import { adopt, leaveAlone } from "../adoption";
import { Part, terraformName } from "../part";
import { awsPolicies, Role, trustService } from "../role";
import type { GroupContext } from "./context";

/** The role of one group, or of several that name the same one, with what lets its instances join. */
export class NodeRole extends Part {
  readonly arn: Expr;
  /** The instance profile, if a self-managed group uses the role. EKS makes its own. */
  readonly profileArn?: Expr;
  /** What has to be there before a node starts, and until the last one has gone. */
  readonly resources: Block[] = [];

  constructor(scope: Construct, context: GroupContext, groups: [NodeGroup, ...NodeGroup[]]) {
    const [{ key, roleName, roleArn = "" }] = groups;
    const { config, controlPlane } = context;
    const name = roleName ?? roleArn.replace(/.*\//, "");
    // A role that is named outlives the renaming of its groups.
    const id = roleArn || config.nodeGroups[key]?.roleName ? terraformName("role", name) : terraformName("group", key);
    super(scope, id);

    const role = roleName ? this.makeRole(id, roleName, context, groups) : undefined;
    this.arn = role ? tf`${role.resource}.arn` : tf`${roleArn}`;
    this.resources.push(...(role?.resources ?? []));

    const isSelfManaged = groups.some(({ type }) => type === "selfManaged");
    const isAdopted = adoptedAs(config, "roles", name);
    const adoptedArn = Object.keys(config.adopted?.accessEntries ?? {}).find(
      (arn) => isAdopted && arn.endsWith(`:role${rolePath(config, name)}${name}`),
    );
    // EKS would make a managed group's entry, but leave it behind, bound to a role that is gone. A role that was
    // adopted without one is in aws-auth, and EKS may add its entry at any time.
    if (isAdopted ? adoptedArn : role || isSelfManaged) {
      const entry = { clusterName: controlPlane.cluster.name, principalArn: this.arn.text, type: "EC2_LINUX" };
      const lifecycle = role && { replaceTriggeredBy: [tf`${role.resource}.unique_id`.source] };
      const resource = new EksAccessEntry(this, `entry.${id}`, { ...entry, lifecycle });
      this.resources.push(resource);
      if (adoptedArn) {
        adopt(resource, `${config.name}:${adoptedArn}`);
        leaveAlone(resource, "tags");
      }
    }
    if (isSelfManaged) {
      const profile = new IamInstanceProfile(this, `profile.${id}`, {
        name: accountWideName(config, id, 128),
        path: config.iam.path,
        role: role ? role.resource.name : tf`${name}`.text,
      });
      this.profileArn = tf`${profile}.arn`;
    }
  }

  private makeRole(id: string, name: string, { config }: GroupContext, groups: NodeGroup[]): Role {
    const cniHasRole = addonsOf(config).some(
      (addon) => addon.name === "vpc-cni" && (addon.role ?? addon.serviceAccountRoleArn ?? addon.podIdentityRoles),
    );
    const usualPolicies = awsPolicies(config, ...(cniHasRole ? WORKER_POLICIES : NODE_POLICIES));
    const policies = [
      ...(groups.some(({ ssm }) => ssm) ? awsPolicies(config, SSM_POLICY) : []),
      ...groups.flatMap((group) => group.policies),
    ];
    // The CNI's managed policy covers IPv4 alone. An existing cluster's family is not known until the plan.
    const mayUseIpv6 =
      !cniHasRole && !adoptedAs(config, "roles", name) && (config.ipFamily === "ipv6" || config.existingCluster);
    const statements = new Map(groups.flatMap((group) => group.statements).map((s) => [JSON.stringify(s), s]));
    return new Role(this, id, config, {
      name,
      description: "Nodes of an EKS node group",
      reason: `For the nodes of ${groups.map(({ key }) => key).join(", ")}: they join the cluster and pull images as this role.`,
      trust: trustService("ec2.amazonaws.com"),
      usualPolicies,
      policies,
      inline: {
        statements: [...statements.values()],
        "cni-ipv6": mayUseIpv6 ? [{ Effect: "Allow", Action: "ec2:AssignIpv6Addresses", Resource: "*" }] : [],
      },
    });
  }
}

/** The role of each group, by the group's name. */
export function nodeRoles(scope: Construct, context: GroupContext, groups: NodeGroup[]): Map<NodeGroup, NodeRole> {
  const sharing = groupBy(groups, (group) => group.roleName ?? group.roleArn);
  return new Map(
    [...sharing.values()].flatMap((users) => {
      const role = new NodeRole(scope, context, users);
      return users.map((group) => [group, role] as const);
    }),
  );
}
