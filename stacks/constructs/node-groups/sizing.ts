import { NODE_GROUP_TAGS } from "../../../src/eks/node-groups";
import { type Expr, tf } from "../../hcl/expression";
import type { PlannedNodeGroup } from "./group-resource";

/** The size that Terraform gives a node group, and the shrinking that it leaves to the drain step. */
export interface NodeGroupSizing {
  desired: Expr;
  max: Expr;
  /** All the tags by which later plans and the drain identify the group. */
  identityTags: Expr;
  /** For the drain step: `{desired, max, tags}`, or null if the group does not shrink. */
  shrink: Expr;
  /** Changes whenever the drain step has to shrink the group, and stays as it is afterwards. */
  trigger: Expr;
  /** An error message if the group may not shrink, or "". */
  errorMessage: Expr;
}

/**
 * AWS shrinks a group by terminating instances of its own choice, without draining them. So Terraform leaves a running
 * group at its current size, and the drain step shrinks it. `isReplaced` must be true only if a new group is certain.
 */
export function nodeGroupSizingOf(
  { group, live: liveGroups, identityTags, shrinking }: PlannedNodeGroup,
  isReplaced: Expr,
): NodeGroupSizing {
  const { key, size } = group;
  const liveGroup = liveGroups.groupFor(key);
  const desiredSize = liveGroups.desiredSize(group);
  const liveSize = tf`try(${liveGroup}.size, 0)`;
  const shrinks = tf`(${liveSize} > ${desiredSize} && !${isReplaced})`;
  const liveTag = (tag: string): Expr => tf`try(${liveGroup}.tags[${tag}], "")`;
  if (shrinking !== "drained") {
    const shrinkError = tf`${shrinks} ? format(${UNDRAINED_SHRINK_MESSAGE}, ${key}, ${liveSize}, ${desiredSize}, ${key}, ${desiredSize}) : ""`;
    const desired = desiredSize;
    const max = tf`${size.max}`;
    const emptyString = tf`""`;
    return {
      desired,
      max,
      identityTags: tf`${identityTags}`,
      shrink: tf`null`,
      trigger: emptyString,
      errorMessage: shrinking === "refused" ? shrinkError : emptyString,
    };
  }

  const trigger = tf`(${shrinks} ? format("%d to %d at %s", ${liveSize}, ${desiredSize}, plantimestamp()) : ${liveTag(NODE_GROUP_TAGS.shrunk)})`;
  // The tag for `size.desired` keeps its live value until the drain step has shrunk the group.
  const tags = size.desired === undefined ? {} : { [NODE_GROUP_TAGS.desired]: String(size.desired) };
  const desiredSizeTagEntries = Object.keys(tags).map((tag) => [
    tag,
    tf`${shrinks} ? ${liveTag(tag)} : ${String(size.desired)}`,
  ]);
  const allTags = { ...identityTags, ...Object.fromEntries(desiredSizeTagEntries), [NODE_GROUP_TAGS.shrunk]: trigger };
  return {
    desired: tf`${shrinks} ? ${liveSize} : ${desiredSize}`,
    max: tf`${shrinks} ? max(${liveSize}, ${size.max}) : ${size.max}`,
    identityTags: tf`{for tag, value in ${allTags} : tag => value if tag != ${NODE_GROUP_TAGS.shrunk} || ${trigger} != ""}`,
    shrink: tf`${shrinks} ? ${{ desired: desiredSize, max: size.max, tags }} : null`,
    trigger,
    errorMessage: tf`""`,
  };
}

const UNDRAINED_SHRINK_MESSAGE =
  "nodeGroups.%s would shrink from %d nodes to %d, undrained, because drain is off. Run `npx ekstack drain %s --size %d` first, and deploy again.";
