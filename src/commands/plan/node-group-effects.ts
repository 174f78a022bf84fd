// Labels what the deletion, replacement or update of a node group does to its nodes.
import { isDeepStrictEqual } from "node:util";
import type { PlannedChange, ResourceChange } from "../../clients/terraform/plan-json";
import { valueAt } from "../../data/values";
import { formatCount } from "../../diagnostics/wording";
import { NODE_GROUP_RESOURCE_NAME, NODE_GROUP_RESOURCE_TYPES } from "../../eks/terraform-addresses";
import { NODE_GROUP_TAGS } from "../../eks/node-groups";
import type { PlanContext } from "./context";
import type { EffectLabel } from "./label";

const { managed: MANAGED, selfManaged: SELF_MANAGED } = NODE_GROUP_RESOURCE_TYPES;

export function isNodeGroupChange({ type, name }: ResourceChange): boolean {
  return name === NODE_GROUP_RESOURCE_NAME && (type === MANAGED || type === SELF_MANAGED);
}

/** Returns the AWS names of the node groups that a plan deletes. */
export function deletedNodeGroupNames(changes: readonly ResourceChange[]): string[] {
  return changes
    .filter((each) => isNodeGroupChange(each) && each.change.actions.includes("delete"))
    .map(({ type, change }) => String(valueAt(change.before, [type === MANAGED ? "node_group_name" : "name"])));
}

/** Labels the deletion or replacement of a node group. */
export function labelNodeGroupDeletion(group: ResourceChange, context: PlanContext): EffectLabel {
  const { changes, drainMode } = context;
  const { index: key, change, deposed } = group;
  const successor = changes.find(
    (other) => createsNodeGroup(other) && (other.index === key || formerNameOf(other, context) === key),
  );
  const hasSuccessor = deposed !== undefined || successor !== undefined;
  const note = hasSuccessor ? "" : smallerGroupsNote(group, context);
  if (!drainMode) {
    const firstStep = hasSuccessor
      ? `keep "${key}" as it is and add the new group under another name; deploy`
      : "deploy the capacity that takes over";
    const safeOrderText = `Safe order: ${firstStep}; run \`ekstack drain ${key}\`; remove "${key}"; deploy`;
    return [
      hasSuccessor ? "replaces" : "destroys",
      `its nodes are terminated undrained, because drain is off. ${safeOrderText}${note}`,
    ];
  }
  const drainNote =
    drainMode === "command" ? ". `ekstack deploy` drains; any other deploy stops for `ekstack drain`" : "";
  if (!hasSuccessor)
    return ["destroys", `its nodes are drained within their pods' budgets, then terminated${drainNote}${note}`];
  const fields = [
    ...new Set(change.replace_paths?.map(([field]) => REPLACEMENT_CAUSES[String(field)] ?? "its settings")),
  ];
  const editText =
    successor?.index === key ? `${fields.join(", ") || "type"} changed` : `renamed to "${successor?.index}"`;
  const cause = deposed ? "an earlier deploy replaced it" : editText;
  return [
    "rolls-nodes",
    `${cause}: a new group comes up at the live size, then this one is drained and deleted${drainNote}`,
  ];
}

function createsNodeGroup(resource: ResourceChange): boolean {
  return isNodeGroupChange(resource) && resource.change.actions.includes("create");
}

/** Returns a group's `renamedFrom`, which counts only while the group does not yet exist under its new name. */
function formerNameOf({ index }: ResourceChange, { changes, sources }: PlanContext): string | undefined {
  const isRunning = changes.some((other) => isNodeGroupChange(other) && other.index === index && other.change.before);
  return isRunning ? undefined : sources?.config.nodeGroups[String(index)]?.renamedFrom;
}

/** Returns the group's desired size, or NaN if the plan does not know it. */
function desiredSizeOf(attributes: unknown): number {
  return Number(
    valueAt(attributes, ["scaling_config", 0, "desired_size"]) ?? valueAt(attributes, ["desired_capacity"]) ?? NaN,
  );
}

/**
 * Returns a note about new groups that start with fewer nodes than a removed group has. That may be a rename without
 * `renamedFrom`.
 */
function smallerGroupsNote(removedGroup: ResourceChange, context: PlanContext): string {
  const runningKeys = context.changes
    .filter((each) => isNodeGroupChange(each) && each.change.before)
    .map(({ index }) => index);
  const size = desiredSizeOf(removedGroup.change.before);
  const smallerGroupTexts = context.changes
    .filter((each) => createsNodeGroup(each) && desiredSizeOf(each.change.after) < size)
    .filter((each) => !runningKeys.includes(each.index) && !runningKeys.includes(formerNameOf(each, context) ?? ""))
    .map(({ index, change }) => `new group "${index}" starts with ${desiredSizeOf(change.after)}`);
  if (smallerGroupTexts.length === 0) return "";
  const fix = `If this is a rename, give the new group \`renamedFrom: ${removedGroup.index}\` to keep the size`;
  return `. It runs ${formatCount(size, "node")}, and ${smallerGroupTexts.join(", and ")}. ${fix}`;
}

/** For each attribute that forces a group's replacement, the config key or the phrase that names it to the user. */
const REPLACEMENT_CAUSES: Record<string, string> = {
  instance_types: "instanceTypes",
  ami_type: "the kind of image",
  capacity_type: "capacityType",
  subnet_ids: "subnets",
  node_role_arn: "the role",
  disk_size: "disk",
  remote_access: "ssh",
  launch_template: "the launch template",
  name_prefix: "what its instances start with",
};

/** Returns the tags of a managed node group or of an Auto Scaling group. */
export function nodeGroupTagsOf(attributes: unknown): Record<string, string | undefined> {
  // Either attribute may be the `UNKNOWN_VALUE` placeholder, which is a string.
  const tags = valueAt(attributes, ["tags"]);
  const tagAttribute = valueAt(attributes, ["tag"]);
  const blocks = (Array.isArray(tagAttribute) ? tagAttribute : []) as { key: string; value: string }[];
  return {
    ...(typeof tags === "object" && tags),
    ...Object.fromEntries(blocks.map(({ key, value }) => [key, value])),
  };
}

/** Returns the old and the new size if the drain step scales the group down. */
export function scaleDownOf({ before, after }: PlannedChange): { from: number; to: number } | undefined {
  // A new group inherits the tag from the group that it replaces, so the tag does not mean a scale-down.
  if (!before) return undefined;
  const [oldValue, newValue] = [before, after].map((attributes) => nodeGroupTagsOf(attributes)[NODE_GROUP_TAGS.shrunk]);
  const [, from, to] = (oldValue !== newValue && /^(\d+) to (\d+)/.exec(newValue ?? "")) || [];
  return from ? { from: Number(from), to: Number(to) } : undefined;
}

function labelScaleDown(change: PlannedChange, ...path: (string | number)[]): EffectLabel[] {
  const { before, after } = change;
  const { from, to } = scaleDownOf(change) ?? {};
  const drainReason = `it shrinks from ${from} nodes to ${to}: the surplus is drained within its pods' budgets, then terminated`;
  if (from) return [["destroys", drainReason]];
  const removedNodeCount = Number(valueAt(before, path)) - Number(valueAt(after, path));
  return removedNodeCount > 0
    ? [["destroys", `it shrinks by ${removedNodeCount}, and AWS ignores disruption budgets when it does`]]
    : [];
}

/** Labels the in-place updates of a node group that affect its nodes, keyed by resource type. */
export const NODE_GROUP_UPDATE_LABELS: Record<string, (change: PlannedChange) => EffectLabel[]> = {
  [SELF_MANAGED]: (change) => labelScaleDown(change, "desired_capacity"),

  [MANAGED](change) {
    const differs = (field: string): boolean =>
      !isDeepStrictEqual(valueAt(change.before, [field]), valueAt(change.after, [field]));
    const causes = Object.entries({
      version: "the Kubernetes version",
      release_version: "the image",
      launch_template: "the launch template",
    }).flatMap(([field, cause]) => (differs(field) ? [cause] : []));
    const labels = labelScaleDown(change, "scaling_config", 0, "desired_size");
    if (causes.length) {
      const evictionText = valueAt(change.after, ["force_update_version"])
        ? "by force if need be"
        : "within their pods' budgets";
      labels.push(["rolls-nodes", `${causes.join(" and ")} changed: EKS replaces the nodes, ${evictionText}`]);
    }
    const [oldTaints = [], newTaints = []] = [change.before, change.after].map(
      (attributes) => valueAt(attributes, ["taint"]) ?? [],
    ) as {
      effect?: string;
    }[][];
    if (
      newTaints.some(
        (taint) => taint.effect === "NO_EXECUTE" && !oldTaints.some((oldValue) => isDeepStrictEqual(oldValue, taint)),
      )
    ) {
      labels.push([
        "destroys",
        "a new NoExecute taint evicts every pod that does not tolerate it, regardless of disruption budgets",
      ]);
    }
    return labels;
  },
};
