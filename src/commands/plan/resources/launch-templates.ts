// To the user, a node group and its launch template are one thing, so the template's values are shown with the group.
import type { PlannedChange, ResourceChange } from "../../../clients/terraform/plan-json";
import { ADOPTED_RESOURCE_PREFIX } from "../../../eks/adopted-resources";
import { isNodeGroupChange } from "../node-group-effects";
import { attributeAt, configKeyOf } from "./descriptor";

const LAUNCH_TEMPLATE_TYPE = "aws_launch_template";

export function isLaunchTemplateOf(template: ResourceChange, group: ResourceChange): boolean {
  return (
    template.type === LAUNCH_TEMPLATE_TYPE &&
    template.mode === "managed" &&
    !template.deposed &&
    isNodeGroupChange(group) &&
    configKeyOf(template.name) === group.index
  );
}

/** Returns the group's change, with its launch template under `template` in both the before and the after value. */
export function withLaunchTemplate(group: ResourceChange, changes: readonly ResourceChange[]): ResourceChange {
  const ownTemplate = changes.find((each) => isLaunchTemplateOf(each, group))?.change;
  const adoptedTemplateAt = (side: "before" | "after"): unknown => {
    const id = attributeAt(group.change[side], "launch_template.0.id");
    const templates = changes.filter(
      ({ type, name }) => type === LAUNCH_TEMPLATE_TYPE && name.startsWith(ADOPTED_RESOURCE_PREFIX),
    );
    return templates.map(({ change }) => change.before).find((template) => id && attributeAt(template, "id") === id);
  };
  const changeKeys = ["before", "after", "after_unknown", "before_sensitive", "after_sensitive"] as const;
  const mergedEntries = changeKeys.map((changeKey) => {
    const groupValues = group.change[changeKey];
    const adoptedTemplate = changeKey === "before" || changeKey === "after" ? adoptedTemplateAt(changeKey) : undefined;
    const template = adoptedTemplate ?? (ownTemplate?.[changeKey] || undefined);
    return [changeKey, groupValues && { ...(groupValues as object), template }];
  });
  return { ...group, change: { ...group.change, ...(Object.fromEntries(mergedEntries) as Partial<PlannedChange>) } };
}
