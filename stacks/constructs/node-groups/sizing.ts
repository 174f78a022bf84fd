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
  { group, live, identityTags, shrinking }: PlannedNodeGroup,
  isReplaced: Expr,
): NodeGroupSizing {
  const { key, size } = group;
  const running = live.groupFor(key);
  const wanted = live.desiredSize(group);
  const now = tf`try(${running}.size, 0)`;
  const shrinks = tf`(${now} > ${wanted} && !${isReplaced})`;
  const deployed = (tag: string): Expr => tf`try(${running}.tags[${tag}], "")`;
  if (shrinking !== "drained") {
    const fault = tf`${shrinks} ? format(${UNDRAINED_SHRINK_MESSAGE}, ${key}, ${now}, ${wanted}, ${key}, ${wanted}) : ""`;
    const desired = wanted;
    const max = tf`${size.max}`;
    const none = tf`""`;
    return {
      desired,
      max,
      identityTags: tf`${identityTags}`,
      shrink: tf`null`,
      trigger: none,
      errorMessage: shrinking === "refused" ? fault : none,
    };
  }

  const trigger = tf`(${shrinks} ? format("%d to %d at %s", ${now}, ${wanted}, plantimestamp()) : ${deployed(NODE_GROUP_TAGS.shrunk)})`;
  // An edit of `desired` counts as deployed only once the step has carried it out.
  const tags = size.desired === undefined ? {} : { [NODE_GROUP_TAGS.desired]: String(size.desired) };
  const held = Object.keys(tags).map((tag) => [tag, tf`${shrinks} ? ${deployed(tag)} : ${String(size.desired)}`]);
  const all = { ...identityTags, ...Object.fromEntries(held), [NODE_GROUP_TAGS.shrunk]: trigger };
  return {
    desired: tf`${shrinks} ? ${now} : ${wanted}`,
    max: tf`${shrinks} ? max(${now}, ${size.max}) : ${size.max}`,
    identityTags: tf`{for tag, value in ${all} : tag => value if tag != ${NODE_GROUP_TAGS.shrunk} || ${trigger} != ""}`,
    shrink: tf`${shrinks} ? ${{ desired: wanted, max: size.max, tags }} : null`,
    trigger,
    errorMessage: tf`""`,
  };
}

const UNDRAINED_SHRINK_MESSAGE =
  "nodeGroups.%s would shrink from %d nodes to %d, undrained, because drain is off. Run `npx ekstack drain %s --size %d` first, and deploy again.";
