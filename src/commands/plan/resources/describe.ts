import { pickBy } from "es-toolkit/object/pickBy";
import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { isRecord, type KeyPath, valueAt } from "../../../data/values";
import { isPasswordAt } from "../../../diagnostics/passwords";
import { resourceTypeEntry } from "../../../eks/resource-types/resource-types";
import type { PlanContext } from "../context";
import {
  plannedValuesOf,
  diffFields,
  isEmptyValue,
  containsUnknown,
  pathStartsWith,
  UNKNOWN_VALUE,
  UNREAD_VALUE,
} from "../fields";
import { REASON_ADOPTED, type ChangeDescription, type FieldChange } from "../label";
import { hideFieldValues, isMarkedSensitive } from "../sensitive";
import { ACCESS_DESCRIPTORS } from "./access";
import { ATTACHMENT_DESCRIPTORS } from "./attachments";
import { CHART_AND_SECRET_DESCRIPTORS } from "./charts";
import { CONTROL_PLANE_DESCRIPTORS } from "./control-plane";
import { NETWORK_DESCRIPTORS } from "./network";
import { NODE_GROUP_DESCRIPTORS } from "./node-groups";
import { IAM_DESCRIPTORS } from "./roles";
import {
  attributePath,
  type ConfigOwner,
  type ResourceDescriptor,
  type SettingDescriptor,
  type ResourceContext,
} from "./descriptor";

const DESCRIPTORS_BY_TYPE: Record<string, ResourceDescriptor | undefined> = {
  ...CONTROL_PLANE_DESCRIPTORS,
  ...ACCESS_DESCRIPTORS,
  ...ATTACHMENT_DESCRIPTORS,
  ...IAM_DESCRIPTORS,
  ...NETWORK_DESCRIPTORS,
  ...NODE_GROUP_DESCRIPTORS,
  ...CHART_AND_SECRET_DESCRIPTORS,
};

/** The attributes that every resource of the AWS provider has. `timeouts` only sets how long Terraform waits. */
const COMMON_ATTRIBUTES = "id arn region tags tags_all timeouts";

const parseAttributePaths = (attributes = ""): KeyPath[] => attributes.split(/\s+/).filter(Boolean).map(attributePath);

/**
 * Describes the change of a Terraform resource in terms of config keys. A resource that the user's app has added keeps
 * Terraform's attribute names.
 */
export function describeResource(resource: ResourceChange, around: PlanContext): ChangeDescription {
  const type = DESCRIPTORS_BY_TYPE[resource.type];
  const owner = resource.module_address ? undefined : (type?.owner ?? ownerByTitle)(resource, around);
  const name = owner?.name ?? defaultResourceTitle(resource);
  if (!type || !(owner ?? type.appliesToUserResources))
    return { name, fields: uncoveredFields(resource, []), risks: ["unknown"] };

  const subject = { ...around, resource, owner };
  const { before, after, actions } = resource.change;
  const covered = [
    ...type.settings.flatMap(({ from }) => parseAttributePaths(from)),
    ...parseAttributePaths(`${COMMON_ATTRIBUTES} ${type.computed ?? ""}`),
  ];
  // The settings cover every attribute that the stacks set on their own resources. The rest are AWS's defaults.
  const others = owner && actions.join() !== "update" ? [] : uncoveredFields(resource, covered);
  const fields = [
    ...type.settings.flatMap((setting) => settingFields(setting, subject)),
    ...(before && after && !type.computed?.includes("tags_all") ? tagFields(resource) : []),
    ...(before && after ? others : others.map((field) => ({ ...field, risks: [] }))),
  ];
  const telling = fields.filter((field) => before || field.risks.length || !containsUnknown(field.after));
  if (resource.action_reason === REASON_ADOPTED)
    return { name, fields: telling.map((field) => ({ ...field, before: UNREAD_VALUE })) };
  return { name, fields: telling.length ? telling : fields, risks: after ? [] : type.deletionRisks?.(subject) };
}

function ownerByTitle({ type, name, index }: ResourceChange): ConfigOwner | undefined {
  const titles = resourceTypeEntry(type)?.titles ?? {};
  if (!Object.hasOwn(titles, name)) return undefined;
  return { name: `${titles[name]}${typeof index === "string" ? ` in ${index}` : ""}` };
}

function defaultResourceTitle({ type, name, index, module_address }: ResourceChange): string {
  const instance = index === undefined ? "" : `[${JSON.stringify(index)}]`;
  return `${type} "${name}"${instance} of ${module_address ?? "your app"}`;
}

function settingFields(setting: SettingDescriptor, subject: ResourceContext): FieldChange[] {
  const { change } = subject.resource;
  const attributes = parseAttributePaths(setting.from);
  const [first = []] = attributes;
  const valueOf = (side: unknown): unknown => {
    const given = valueAt(side, first) ?? undefined;
    const value = side && setting.read ? setting.read(given as never, side) : given;
    return isEmptyValue(value) ? undefined : value;
  };
  const sides: [unknown, unknown] = [valueOf(change.before), valueOf(plannedValuesOf(change))];
  const [before, after] = setting.readBoth?.(subject, sides) ?? sides;
  const key = configPathOf(setting, subject) ?? first.filter((each) => typeof each === "string");
  const found = diffFields(before, after, key);
  const risks = [setting.risk, setting.reverseRisk].flatMap((each) => {
    const [risk, applies] = each ?? [];
    return found.length && change.after && risk && applies?.(before as never, after as never, subject) ? [risk] : [];
  });
  const isSecret = attributes.some((path) => isMarkedSensitive(change, path));
  const isPassword = ({ path }: FieldChange): boolean =>
    [before, after].some((side) => isPasswordAt(side, path.slice(key.length)));
  return found.map((field) =>
    isSecret || isPassword(field) ? hideFieldValues({ ...field, risks }) : { ...field, risks },
  );
}

function configPathOf({ key }: SettingDescriptor, subject: ResourceContext): KeyPath | undefined {
  const { owner } = subject;
  if (!owner || !key) return undefined;
  const [first, ...rest] = (typeof key === "string" ? key : key(subject)).split(".");
  return first ? [first, ...rest] : [...(owner.section ?? []), ...rest];
}

function tagFields({ change }: ResourceChange): FieldChange[] {
  const [before, after] = [change.before, plannedValuesOf(change)].map((side) => {
    const tags = [valueAt(side, ["tags_all"]), valueAt(side, ["tags"])].find(isRecord) ?? {};
    return pickBy(tags, (_, key) => !key.startsWith("ekstack:"));
  });
  return diffFields(before, after, ["tags"]).map((field) =>
    isMarkedSensitive(change, field.path) ? hideFieldValues(field) : field,
  );
}

/** Returns the changed attributes that are not under any path in `covered`. Their effect is unknown. */
function uncoveredFields({ change }: ResourceChange, covered: KeyPath[]): FieldChange[] {
  const isUpdate = change.actions.join() === "update";
  const isBlank = (value: unknown): boolean => isEmptyValue(value) || value === false || value === 0;
  return diffFields(change.before, plannedValuesOf(change))
    .filter(
      ({ path }) =>
        path[0] !== "tags_all" && !covered.some((each) => pathStartsWith(path, each) || pathStartsWith(each, path)),
    )
    .filter(({ before, after }) => !(isBlank(before) && isBlank(after)) && (isUpdate || after !== UNKNOWN_VALUE))
    .map((field): FieldChange => ({
      ...(isMarkedSensitive(change, field.path) ? hideFieldValues(field) : field),
      risks: ["unknown"],
    }));
}
