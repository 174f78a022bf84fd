// Turns Terraform's resource changes into the labelled changes that a reviewer reads.
import { isObjectChange, objectIn } from "../../clients/terraform/objects";
import type { ResourceChange } from "../../clients/terraform/plan-json";
import { rememberPasswords } from "../../diagnostics/mask";
import { APPLIED_ANNOTATION, isOurRecord } from "../../eks/addresses";
import { isChart, TAKEOVER, withChartsTold } from "./chart-changes";
import type { PlanContext } from "./context";
import { describeObject } from "./describe-object";
import { labelOf } from "./effects";
import { isGroup } from "./group-effects";
import { type Description, type Label, type LabelledChange, RISKS } from "./label";
import { objectSides } from "./object-effects";
import { describeRecord } from "./records";
import { releaseValuesOf } from "./resources/charts";
import { describeResource } from "./resources/describe";
import { isTemplateOf, withTemplate } from "./resources/node-groups";
import { withPasswordsMasked } from "./sensitive";

export const isDue = ({ change }: ResourceChange): boolean => !change.actions.includes("no-op");

export function labelledChanges(stack: string, around: PlanContext): LabelledChange[] {
  // A password that has been removed from the config is still in the objects that the chart rendered before.
  for (const { change } of around.changes.filter(isChart)) {
    rememberPasswords(releaseValuesOf(change.before));
    rememberPasswords(releaseValuesOf(change.after));
  }
  const all = around.changes.flatMap((resource) => {
    const label = labelOf(resource, around);
    const description = label && describe(resource, around);
    const isNothing = description?.fields.length === 0 && label?.[0] === "harmless" && getsFirstAnnotation(resource);
    if (!description || isNothing) return [];
    if (resource.action_reason === TAKEOVER) description.risks = [...(description.risks ?? []), "takeover"];
    return labelled(stack, resource.address, label, description);
  });
  return withChartsTold(all, around.changes);
}

/** Whether the update adds `APPLIED_ANNOTATION` to an object that an earlier release of ekstack applied without it. */
function getsFirstAnnotation(resource: ResourceChange): boolean {
  const before =
    isObjectChange(resource) && resource.change.actions.join() === "update" && objectIn(resource.change.before);
  return Boolean(before) && !JSON.stringify(before).includes(APPLIED_ANNOTATION);
}

export function labelled(
  stack: string,
  address: string,
  [effect, why]: Label,
  description: Description,
): LabelledChange {
  const all = [...(description.risks ?? []), ...description.fields.flatMap(({ risks }) => risks)];
  const fields = description.fields.map(withPasswordsMasked);
  return { stack, address, ...description, fields, effect, why, risks: RISKS.filter((risk) => all.includes(risk)) };
}

/** Returns undefined for a change that is shown as part of another, or that does not concern the user. */
export function describe(resource: ResourceChange, around: PlanContext): Description | undefined {
  const { address, type } = resource;
  if (isOurRecord(address)) return describeRecord(resource, around);
  if (isObjectChange(resource))
    return describeObject(resource, objectSides(resource, around.live?.get(address)), around);
  if (isGroup(resource)) return describeResource(withTemplate(resource, around.changes), around);
  const users =
    type === "aws_launch_template"
      ? around.changes.filter((each) => isTemplateOf({ ...resource, deposed: undefined }, each))
      : [];
  const [user] = users;
  if (!user) return describeResource(resource, around);
  const asGroup = { ...user, change: { ...user.change, actions: ["update"] } };
  return users.some(isDue) ? undefined : describeResource(withTemplate(asGroup, around.changes), around);
}
