import type { TerraformResource } from "cdktf";
import type { Construct } from "constructs";
import { NODE_GROUP_RESOURCE_NAME } from "../../../src/eks/terraform-addresses";
import type { NodeGroup } from "../../../src/eks/resolve-node-group";
import type { ResourceType } from "../../../src/eks/resource-types/resource-types";
import { forEach, rawResource } from "../../hcl/blocks";
import { type Block, Expr, tf } from "../../hcl/expression";
import type { LiveNodeGroups } from "./live-groups";
import type { NodeRole } from "./node-role";
import type { SubnetPlacement } from "./placement";
import type { NodeLaunchTemplate } from "./launch-template";

/** A node group with the parts that both managed and self-managed groups have. */
export interface PlannedNodeGroup {
  group: NodeGroup;
  role: NodeRole;
  placement: SubnetPlacement;
  /** The launch template that the stack creates. A managed group may have none, or the user's. */
  template?: NodeLaunchTemplate;
  newestRelease?: Expr;
  live: LiveNodeGroups;
  /** The tags by which later plans and the drain identify the group. */
  identityTags: Record<string, string | Expr>;
  /** What a deploy does when the group has more nodes than the config allows. */
  shrinking: "drained" | "refused" | "undrained";
}

/** One instance of a group resource. */
export interface GroupResourceInstance {
  key: string;
  settings: object;
  /** Error messages that refuse the plan. Each is "" if there is no error. */
  errorMessages: Expr[];
  /** The work that is left to the drain step, in the form of `DrainStepInput`. `triggers` change when there is any. */
  drainWork: { shrink: Expr; roll: Expr };
  triggers: Expr[];
}

/** All node groups of one type, managed or self-managed. */
export interface NodeGroupResource {
  resource: TerraformResource;
  /** What the resource sets, for every instance. */
  attributes: Record<string, unknown>;
  instances: GroupResourceInstance[];
}

/**
 * Declares all node groups of one type as instances of one resource, which is declared even when there are no groups.
 * Only then does Terraform keep a removed group until the drain, which depends on the resource, has succeeded.
 */
export function declareNodeGroupResource(
  scope: Construct,
  type: ResourceType,
  instances: GroupResourceInstance[],
  attributes: Record<string, unknown>,
  { dependsOn, ignoreChanges }: { dependsOn: Block[]; ignoreChanges?: string[] },
): NodeGroupResource {
  const precondition = [{ condition: tf`each.value.fault == ""`.text, errorMessage: tf`each.value.fault`.text }];
  const resource = rawResource(scope, type, NODE_GROUP_RESOURCE_NAME, attributes, {
    dependsOn: instances.length ? dependsOn : undefined,
    lifecycle: { createBeforeDestroy: true, ignoreChanges, precondition },
  });
  const byKey = instances.map(({ key, settings, errorMessages }) => [
    key,
    { ...settings, fault: tf`join(" ", compact(${errorMessages}))` },
  ]);
  return { resource: forEach(tf`${Object.fromEntries(byKey)}`, resource), attributes, instances };
}

/** Returns attributes that each read the field of the same name from `each.value`. */
export function eachValueAttributes(...names: string[]): Record<string, Expr> {
  return Object.fromEntries(names.map((name) => [name, new Expr(`each.value.${name}`)]));
}

/** Returns a dynamic block with one block for each item of the list of the same name in `each.value`. */
export function eachValueDynamicBlock(block: string, ...names: string[]): Record<string, object> {
  const content = Object.fromEntries(names.map((name) => [name, new Expr(`${block}.value.${name}`)]));
  return { [block]: { for_each: new Expr(`each.value.${block}`), content } };
}
