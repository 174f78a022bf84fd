import { NODE_GROUP_TAGS } from "../../../src/eks/node-groups";
import { type Expr, tf } from "../../hcl/expression";
import type { PlannedNodeGroup } from "./group-resource";

interface DesiredNodes {
  isReplaced: Expr;
  /** The Kubernetes version, or null for a custom AMI. */
  version: Expr;
  /** The AMI release, or null if it stays as it is. */
  release: Expr;
}

/**
 * EKS can update a group in a Capacity Block only while the group has no nodes. Returns an error message for a plan that
 * would roll a group with nodes, or "".
 */
export function capacityBlockErrorMessage(
  { group, template, live: liveGroups }: PlannedNodeGroup,
  { isReplaced, version, release }: DesiredNodes,
): Expr {
  const { key, capacityType, launchTemplate } = group;
  if (capacityType !== "capacityBlock") return tf`""`;
  const liveGroup = liveGroups.groupFor(key);
  const differences = [
    tf`${release} != null`,
    tf`try(${version} != null && ${liveGroup}.managed.version != ${version}, false)`,
  ];
  // The next version of the stack's own template is unknown at plan, so its settings are compared through a tag.
  if (template)
    differences.push(tf`try(${liveGroup}.tags[${NODE_GROUP_TAGS.launchSettings}] != ${template.fingerprint}, false)`);
  else if (typeof launchTemplate === "object")
    differences.push(
      tf`try(${liveGroup}.managed.launch_template[0].version != ${String(launchTemplate.version)}, false)`,
    );
  const message = `nodeGroups.${key} is in a Capacity Block, and EKS can update such a group only while it has no nodes. Undo the edit that would roll them, and deploy with its size set to 0. Then make the edit and restore the size in one deploy.`;
  return tf`try(${liveGroup}.size, 0) == 0 ? "" : ${isReplaced} ? "" : anytrue(${differences}) ? ${message} : ""`;
}
