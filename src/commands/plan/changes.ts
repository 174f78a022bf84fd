// Turns Terraform's resource changes into the labelled changes that a reviewer reads.
import { isObjectChange, kubeObjectIn } from "../../clients/terraform/objects";
import type { ResourceChange } from "../../clients/terraform/plan-json";
import { registerPasswordsForMasking } from "../../diagnostics/mask";
import { APPLIED_HASH_ANNOTATION_PREFIX, isBookkeepingResource } from "../../eks/terraform-addresses";
import { isChartRelease, TAKEOVER_REASON, collapseChartObjects } from "./chart-changes";
import type { PlanContext } from "./context";
import { describeObject } from "./describe-object";
import { effectLabelOf } from "./effects";
import { isNodeGroupChange } from "./node-group-effects";
import { type ChangeDescription, type EffectLabel, type LabelledChange, RISKS } from "./label";
import { objectBeforeAndAfter } from "./object-effects";
import { describeRecord } from "./records";
import { releaseValuesOf } from "./resources/charts";
import { describeResource } from "./resources/describe";
import { isLaunchTemplateOf, withLaunchTemplate } from "./resources/launch-templates";
import { withPasswordsMasked } from "./sensitive";

export const isChanging = ({ change }: ResourceChange): boolean => !change.actions.includes("no-op");

export function labelChanges(stack: string, context: PlanContext): LabelledChange[] {
  // A password that has been removed from the config is still in the objects that the chart rendered before.
  for (const { change } of context.changes.filter(isChartRelease)) {
    registerPasswordsForMasking(releaseValuesOf(change.before));
    registerPasswordsForMasking(releaseValuesOf(change.after));
  }
  const labelledChanges = context.changes.flatMap((resource) => {
    const label = effectLabelOf(resource, context);
    const description = label && describeChange(resource, context);
    const isBookkeepingOnly =
      description?.fields.length === 0 && label?.[0] === "harmless" && addsAppliedAnnotation(resource);
    if (!description || isBookkeepingOnly) return [];
    if (resource.action_reason === TAKEOVER_REASON) description.risks = [...(description.risks ?? []), "takeover"];
    return toLabelledChange(stack, resource.address, label, description);
  });
  return collapseChartObjects(labelledChanges, context.changes);
}

/** Whether the update adds `APPLIED_HASH_ANNOTATION_PREFIX` to an object that an earlier release of ekstack applied without it. */
function addsAppliedAnnotation(resource: ResourceChange): boolean {
  const before =
    isObjectChange(resource) && resource.change.actions.join() === "update" && kubeObjectIn(resource.change.before);
  return Boolean(before) && !JSON.stringify(before).includes(APPLIED_HASH_ANNOTATION_PREFIX);
}

export function toLabelledChange(
  stack: string,
  address: string,
  [effect, why]: EffectLabel,
  description: ChangeDescription,
): LabelledChange {
  const allRisks = [...(description.risks ?? []), ...description.fields.flatMap(({ risks }) => risks)];
  const fields = description.fields.map(withPasswordsMasked);
  return {
    stack,
    address,
    ...description,
    fields,
    effect,
    why,
    risks: RISKS.filter((risk) => allRisks.includes(risk)),
  };
}

/** Returns undefined for a change that is shown as part of another, or that does not concern the user. */
export function describeChange(resource: ResourceChange, context: PlanContext): ChangeDescription | undefined {
  const { address, type } = resource;
  if (isBookkeepingResource(address)) return describeRecord(resource, context);
  if (isObjectChange(resource))
    return describeObject(resource, objectBeforeAndAfter(resource, context.live?.get(address)), context);
  if (isNodeGroupChange(resource)) return describeResource(withLaunchTemplate(resource, context.changes), context);
  const groupsUsingTemplate =
    type === "aws_launch_template"
      ? context.changes.filter((each) => isLaunchTemplateOf({ ...resource, deposed: undefined }, each))
      : [];
  const [nodeGroup] = groupsUsingTemplate;
  if (!nodeGroup) return describeResource(resource, context);
  const groupUpdate = { ...nodeGroup, change: { ...nodeGroup.change, actions: ["update"] } };
  return groupsUsingTemplate.some(isChanging)
    ? undefined
    : describeResource(withLaunchTemplate(groupUpdate, context.changes), context);
}
