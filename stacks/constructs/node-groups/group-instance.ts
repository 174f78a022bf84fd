import type { TerraformResource } from "cdktf";
import { Construct } from "constructs";
import { isRecord, valueAt } from "../../../src/data/values";
import { Failure } from "../../../src/diagnostics/failure";
import { tf } from "../../hcl/expression";
import type { Role } from "../role";
import type { NodeGroupResource, PlannedNodeGroup } from "./group-resource";

export interface NodeGroupInstanceProps {
  planned: PlannedNodeGroup;
  /** All groups of its type. */
  groups: NodeGroupResource;
}

/** One node group. In Terraform it is an instance of a resource that all groups of its type share. */
export class NodeGroupInstance extends Construct {
  /** Its name in the config. */
  readonly key: string;
  readonly type: "managed" | "selfManaged";
  /** Absent if the role was given by its ARN. */
  readonly role?: Role;
  /** Absent if the group has no launch template, or uses one of your own. */
  readonly launchTemplate?: TerraformResource;
  private readonly groups: NodeGroupResource;

  constructor(scope: Construct, id: string, { planned: plannedGroup, groups }: NodeGroupInstanceProps) {
    super(scope, id);
    this.key = plannedGroup.group.key;
    this.type = plannedGroup.group.type;
    this.groups = groups;
    this.role = plannedGroup.role.role;
    this.launchTemplate = plannedGroup.template?.resource;
  }

  /**
   * Sets an attribute for this group alone, by its Terraform name, such as `capacity_rebalance` or
   * `node_repair_config.enabled`.
   */
  addOverride(path: string, value: unknown): void {
    const keys = path.split(".");
    const parentBlock = valueAt(this.groups.attributes, keys.slice(0, -1));
    const currentValue = valueAt(this.groups.attributes, keys);
    const isBlock = isRecord(currentValue) || valueAt(this.groups.attributes, ["dynamic", path]) !== undefined;
    if (!isRecord(parentBlock) || isBlock || path === "tags") {
      throw new Failure(
        `${path} cannot be overridden for node group ${this.key} alone.`,
        "use addTags for tags, and otherwise name one attribute. A new block goes on the resource, and so on all groups.",
      );
    }
    this.overrideAttribute(keys, value);
  }

  /** Tags the group. Its instances get those of the config's `tags`. */
  addTags(tags: Record<string, string>): void {
    const path = this.type === "managed" ? ["tags"] : ["dynamic", "tag", "for_each"];
    const currentValue = valueAt(this.groups.attributes, path);
    const tagBlocks = Object.entries(tags).map(([key, value]) => ({ key, value, propagate_at_launch: false }));
    this.overrideAttribute(
      path,
      this.type === "managed" ? tf`merge(${currentValue}, ${tags})` : tf`concat(${currentValue}, ${tagBlocks})`,
    );
  }

  private overrideAttribute(path: string[], value: unknown): void {
    const { attributes, resource } = this.groups;
    const newValue = tf`(each.key == ${this.key} ? ${value} : ${valueAt(attributes, path)})`;
    Object.assign(valueAt(attributes, path.slice(0, -1)) as object, { [String(path.at(-1))]: newValue });
    resource.addOverride(path.join("."), newValue);
  }
}
