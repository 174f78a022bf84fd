import type { TerraformResource } from "cdktf";
import type { Construct } from "constructs";
import { Failure } from "../../../src/diagnostics/failure";
import type { NodeGroupOptions } from "../../../src/eks/node-group-options";
import { NODE_GROUP_TAGS } from "../../../src/eks/node-groups";
import { type NodeGroup, resolveNodeGroups, withPodSubnetMaxPods } from "../../../src/eks/resolve-node-group";
import { type Block, type Expr, tf } from "../../hcl/expression";
import { Component } from "../component";
import { FirstDeployRecord } from "../first-deploy-record";
import type { NodeGroupContext } from "./context";
import { DrainGuard } from "../guards/drain-guard";
import { type DrainOptions, DrainStep } from "./drain-step";
import { EfaSecurityGroup } from "./efa";
import { NodeGroupInstance } from "./group-instance";
import type { PlannedNodeGroup } from "./group-resource";
import { NodeImage } from "./image";
import { LiveNodeGroups } from "./live-groups";
import { declareManagedGroups } from "./managed";
import { createNodeRoles } from "./node-role";
import { subnetPlacementOf } from "./placement";
import { declareSelfManagedGroups } from "./self-managed";
import { NodeLaunchTemplate } from "./launch-template";

export interface NodeGroupsProps extends NodeGroupContext {
  /** The node groups, by name. @default none */
  readonly groups?: Readonly<Record<string, NodeGroupOptions>>;
  /** What nodes need to become Ready: the resources of the vpc-cni and kube-proxy add-ons. @default nothing */
  readonly addons?: readonly Block[];
  /** The resources that let the deployer call the cluster, and let other nodes join it. @default nothing */
  readonly access?: readonly Block[];
  /** Drain a group's nodes before a deploy removes them. @default on */
  readonly drain?: false | DrainOptions;
  /** Without the drain, refuse to shrink a group, or to delete one that was not drained. @default true */
  readonly protect?: boolean;
  /** The `terraform_data` record of the stack's first deploy. @default a record of its own */
  readonly origin?: FirstDeployRecord;
}

/** The managed and self-managed node groups, and the step that drains the groups that a deploy removes. */
export class NodeGroups extends Component {
  /** `aws_eks_node_group.group`, with an instance for each managed group. */
  readonly managed: TerraformResource;
  /** `aws_autoscaling_group.group`, with an instance for each self-managed group. */
  readonly selfManaged: TerraformResource;
  readonly groups: readonly NodeGroupInstance[];

  constructor(scope: Construct, id: string, props: NodeGroupsProps) {
    super(scope, id);
    const {
      cluster,
      addons = [],
      access = [],
      drain = {},
      protect = true,
      origin = new FirstDeployRecord(this, "Origin"),
    } = props;
    const { egress } = cluster.network;
    const groups = resolveNodeGroups(props.groups ?? {}, cluster).map((group) =>
      cluster.network.pods ? withPodSubnetMaxPods(group, props.cniHasPrefixes ?? false) : group,
    );
    const efa = groups.some((group) => group.efa) ? new EfaSecurityGroup(this, "Efa", cluster) : undefined;
    const owner = origin.stateId;

    const needsDrainGuard = !drain && protect;
    const live =
      groups.length || needsDrainGuard ? new LiveNodeGroups(this, "Live", { ...props, owner, groups }) : undefined;
    const plannedGroups = live && groups.length ? this.plan(props, groups, owner, live, efa) : [];
    const groupsAndDependenciesOf = (type: NodeGroup["type"]): [PlannedNodeGroup[], Block[]] => {
      const groupsOfType = plannedGroups.filter(({ group }) => group.type === type);
      return [
        groupsOfType,
        [
          ...new Set([
            ...egress,
            ...addons,
            ...(efa?.rules ?? []),
            ...groupsOfType.flatMap(({ role }) => role.resources),
          ]),
        ],
      ];
    };
    const resourcesByType = {
      managed: declareManagedGroups(this, props, ...groupsAndDependenciesOf("managed")),
      selfManaged: declareSelfManagedGroups(this, props, ...groupsAndDependenciesOf("selfManaged")),
    };
    this.managed = resourcesByType.managed.resource;
    this.selfManaged = resourcesByType.selfManaged.resource;
    this.groups = plannedGroups.map(
      (each) =>
        new NodeGroupInstance(this, `instance.${each.group.key}`, {
          planned: each,
          groups: resourcesByType[each.group.type],
        }),
    );

    if (!drain && !needsDrainGuard) return;
    const keptGroupNames = this.local(
      "group_names",
      tf`concat([for group in ${this.managed} : group.node_group_name],
        [for group in ${this.selfManaged} : group.name])`,
    );
    const isSkipped = groups.length ? tf`false` : origin.isFirstDeploy;
    const dependsOn = [cluster.cluster, ...egress, ...access];
    if (drain)
      new DrainStep(this, "Drain", {
        ...drain,
        ...resourcesByType,
        cluster,
        keptGroupNames,
        owner,
        isSkipped,
        dependsOn,
      });
    else if (live) new DrainGuard(this, "DrainGuard", { live, keptGroupNames, dependsOn });
  }

  get(key: string): NodeGroupInstance {
    const matchingGroup = this.groups.find((group) => group.key === key);
    if (matchingGroup) return matchingGroup;
    const keys = this.groups.map((group) => group.key).join(", ") || "none";
    throw new Failure(`There is no node group "${key}".`, `name one of the cluster's: ${keys}.`);
  }

  private plan(
    props: NodeGroupsProps,
    groups: NodeGroup[],
    owner: Expr,
    live: LiveNodeGroups,
    efa?: EfaSecurityGroup,
  ): PlannedNodeGroup[] {
    const { cluster, drain, protect = true } = props;
    const shrinking = drain !== false ? "drained" : protect ? "refused" : "undrained";
    return [...createNodeRoles(this, props, groups)].map(([group, role]) => {
      const placement = subnetPlacementOf(group, cluster.network);
      const id = `launch.${group.key}`;
      const template =
        group.launchTemplate === true
          ? new NodeLaunchTemplate(this, id, {
              ...props,
              group,
              placement,
              profileArn: role.profileArn,
              efaGroupId: efa?.id,
            })
          : undefined;
      const { newestRelease } = template ?? new NodeImage(this, id, { group, cluster: cluster.cluster });
      const identityTags = {
        [NODE_GROUP_TAGS.key]: group.key,
        [NODE_GROUP_TAGS.owner]: owner,
        ...(group.size.desired !== undefined && { [NODE_GROUP_TAGS.desired]: String(group.size.desired) }),
        ...(group.amiRefresh && { [NODE_GROUP_TAGS.amiRefresh]: group.amiRefresh }),
        ...(group.capacityType === "capacityBlock" &&
          template && { [NODE_GROUP_TAGS.launchSettings]: template.fingerprint }),
      };
      return { group, role, placement, template, newestRelease, live, identityTags, shrinking };
    });
  }
}
