import type { Construct } from "constructs";
import { valueAt } from "../../../src/data/values";
import { GENERATED_NAME_SUFFIX } from "../../../src/eks/names";
import { NODE_GROUP_TAGS } from "../../../src/eks/node-groups";
import type { NodeGroup } from "../../../src/eks/resolve-node-group";
import { CLUSTER_OWNER_TAG } from "../../../src/eks/tags";
import { forEach, onlyIf, rawDataSource, terraformName } from "../../hcl/blocks";
import { EACH_KEY, type Expr, tf } from "../../hcl/expression";
import { Component } from "../component";
import type { NodeGroupContext } from "./context";

/**
 * Reads this state's node groups as they run at plan time. An autoscaler owns a group's size, so a replacement group
 * starts at the live size.
 */
export class LiveNodeGroups extends Component {
  /** A list of `{name, size, tags, managed}`, oldest first. `managed` is EKS's description, or null. */
  readonly all: Expr;
  /** The newest live group for each name in the config. */
  private readonly byKey: Expr;

  constructor(scope: Construct, id: string, props: NodeGroupContext & { owner: Expr; groups: readonly NodeGroup[] }) {
    super(scope, id);
    const { cluster, owner, groups } = props;
    const cluster_name = cluster.name;
    const names = onlyIf(cluster.isRunning, rawDataSource(this, "aws_eks_node_groups", "live", { cluster_name }));
    const managedGroups = forEach(
      tf`toset(try(${names}[0].names, []))`,
      rawDataSource(this, "aws_eks_node_group", "live", { cluster_name, node_group_name: EACH_KEY }),
    );
    const filter = { name: `tag:${CLUSTER_OWNER_TAG}`, values: [cluster.name] };
    const selfManagedGroups = forEach(
      tf`toset(${rawDataSource(this, "aws_autoscaling_groups", "live", { filter })}.names)`,
      rawDataSource(this, "aws_autoscaling_group", "live", { name: EACH_KEY }),
    );
    const allGroups = tf`concat(
      [for name, group in ${managedGroups} : {name = name, size = group.scaling_config[0].desired_size, tags = group.tags,
        managed = group}],
      [for name, group in ${selfManagedGroups} :
        {name = name, size = group.desired_capacity, tags = tomap({for tag in group.tag : tag.key => tag.value}),
          managed = null}])`;

    // The owner tag is unknown until the first apply, but a group without that tag is known not to be ours.
    const isOurs = tf`(can(group.tags[${NODE_GROUP_TAGS.owner}]) ? group.tags[${NODE_GROUP_TAGS.owner}] == ${owner} : false)`;
    // Until a drain has finished, two groups have the same key. The provider ends each name with its creation time, by
    // which they are sorted.
    this.all = this.local(
      "live_groups",
      tf`values({for group in ${allGroups} : format("%s %s", try(regex(${GENERATED_NAME_SUFFIX}, group.name), ""), group.name)
        => group if ${isOurs}})`,
    );
    const newestGroups = this.local(
      "newest_groups",
      tf`{for key, groups in {for group in ${this.all} : group.tags[${NODE_GROUP_TAGS.key}] => group...} :
        key => groups[length(groups) - 1]}`,
    );
    const renamedGroups = groups.flatMap(({ key, renamedFrom }) =>
      renamedFrom ? [tf`{for former, group in ${newestGroups} : ${key} => group if former == ${renamedFrom}}`] : [],
    );
    // An adopted group has none of our tags until its first deploy, which must keep whatever size it has by then.
    const adoptedGroups = groups.flatMap(({ key, size }) => {
      const name = valueAt(props.existingNames, [key]);
      const tags = { [NODE_GROUP_TAGS.desired]: String(size.desired) };
      return name
        ? [tf`{for group in ${allGroups} : ${key} => merge(group, {tags = ${tags}}) if group.name == ${name}}`]
        : [];
    });
    // The last one wins, so `renamedFrom` has no effect once the group runs under its new name.
    this.byKey = this.local("earlier_groups", tf`merge(${[...adoptedGroups, ...renamedGroups, newestGroups]}...)`);
  }

  /** Returns the live group that the group `key` updates or replaces. It fails if there is none, so use it in `try`. */
  groupFor(key: string): Expr {
    return tf`${this.byKey}[${key}]`;
  }

  /** Whether the group `key` is replacing a live group that has another name in the config (`renamedFrom`). */
  isRenamed(key: string): Expr {
    return tf`try(${this.groupFor(key)}.tags[${NODE_GROUP_TAGS.key}] != ${key}, false)`;
  }

  /** Declares a local for an expression about one group, which several of its settings use. */
  groupLocal(prefix: string, key: string, value: Expr): Expr {
    return this.local(terraformName(prefix, key), value);
  }

  /** Returns the live size, or `size.desired` if that was edited, clamped to the group's minimum and maximum. */
  desiredSize({ key, size: { min, max, desired, initial } }: NodeGroup): Expr {
    const liveGroup = this.groupFor(key);
    const requestedSize =
      desired === undefined
        ? tf`${liveGroup}.size`
        : tf`${liveGroup}.tags[${NODE_GROUP_TAGS.desired}] == ${String(desired)} ? ${liveGroup}.size : ${desired}`;
    return this.groupLocal("size", key, tf`min(${max}, max(${min}, try(${requestedSize}, ${initial})))`);
  }

  /** Whether the group runs, and was last deployed with another `amiRefresh`. */
  isAmiRefreshRequested({ key, amiRefresh }: NodeGroup): Expr {
    return tf`try(lookup(${this.byKey}[${key}].tags, ${NODE_GROUP_TAGS.amiRefresh}, "") != ${amiRefresh}, false)`;
  }
}
