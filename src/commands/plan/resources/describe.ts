import { pickBy } from "es-toolkit/object/pickBy";
import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { isRecord, type KeyPath, valueAt } from "../../../data/values";
import { isPasswordAt } from "../../../diagnostics/passwords";
import { ADOPTED_RESOURCE_PREFIX } from "../../../eks/adopted-resources";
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
export function describeResource(resource: ResourceChange, planContext: PlanContext): ChangeDescription {
  if (!resource.module_address && resource.name.startsWith(ADOPTED_RESOURCE_PREFIX)) return describeAdopted(resource);
  const descriptor = DESCRIPTORS_BY_TYPE[resource.type];
  const owner = resource.module_address ? undefined : (descriptor?.owner ?? ownerByTitle)(resource, planContext);
  const name = owner?.name ?? defaultResourceTitle(resource);
  if (!descriptor || !(owner ?? descriptor.appliesToUserResources))
    return { name, fields: uncoveredFields(resource, []), risks: ["unknown"] };

  const context = { ...planContext, resource, owner };
  const { before, after, actions } = resource.change;
  const coveredPaths = [
    ...descriptor.settings.flatMap(({ from }) => parseAttributePaths(from)),
    ...parseAttributePaths(`${COMMON_ATTRIBUTES} ${descriptor.computed ?? ""}`),
  ];
  // The settings cover every attribute that the stacks set on their own resources. The rest are AWS's defaults.
  const otherFields = owner && actions.join() !== "update" ? [] : uncoveredFields(resource, coveredPaths);
  const fields = [
    ...descriptor.settings.flatMap((setting) => settingFields(setting, context)),
    ...(before && after && !descriptor.computed?.includes("tags_all") ? tagFields(resource) : []),
    ...(before && after ? otherFields : otherFields.map((field) => ({ ...field, risks: [] }))),
  ];
  const informativeFields = fields.filter((field) => before || field.risks.length || !containsUnknown(field.after));
  if (resource.action_reason === REASON_ADOPTED)
    return { name, fields: informativeFields.map((field) => ({ ...field, before: UNREAD_VALUE })) };
  return {
    name,
    fields: informativeFields.length ? informativeFields : fields,
    risks: after ? [] : descriptor.deletionRisks?.(context),
  };
}

/** The stack changes no setting of a resource under `adopted.resources`. It only imports and deletes it. */
function describeAdopted({ address, change }: ResourceChange): ChangeDescription {
  const [before, after] = [change.importing ? undefined : change.before, change.after].map((attributes) =>
    valueAt(attributes, ["id"]),
  );
  return { name: `The adopted ${address}`, fields: diffFields(before, after, ["adopted", "resources", address]) };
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

function settingFields(setting: SettingDescriptor, context: ResourceContext): FieldChange[] {
  const { change } = context.resource;
  const attributes = parseAttributePaths(setting.from);
  const [firstAttribute = []] = attributes;
  const valueOf = (resourceValues: unknown): unknown => {
    const rawValue = valueAt(resourceValues, firstAttribute) ?? undefined;
    const value = resourceValues && setting.read ? setting.read(rawValue as never, resourceValues) : rawValue;
    return isEmptyValue(value) ? undefined : value;
  };
  const beforeAndAfter: [unknown, unknown] = [valueOf(change.before), valueOf(plannedValuesOf(change))];
  const [before, after] = setting.readBoth?.(context, beforeAndAfter) ?? beforeAndAfter;
  const configPath = configPathOf(setting, context) ?? firstAttribute.filter((each) => typeof each === "string");
  const changedFields = diffFields(before, after, configPath);
  const risks = [setting.risk, setting.reverseRisk].flatMap((each) => {
    const [risk, applies] = each ?? [];
    return changedFields.length && change.after && risk && applies?.(before as never, after as never, context)
      ? [risk]
      : [];
  });
  const isSecret = attributes.some((path) => isMarkedSensitive(change, path));
  const isPassword = ({ path }: FieldChange): boolean =>
    [before, after].some((resourceValues) => isPasswordAt(resourceValues, path.slice(configPath.length)));
  return changedFields.map((field) =>
    isSecret || isPassword(field) ? hideFieldValues({ ...field, risks }) : { ...field, risks },
  );
}

function configPathOf({ key }: SettingDescriptor, context: ResourceContext): KeyPath | undefined {
  const { owner } = context;
  if (!owner || !key) return undefined;
  const [firstKey, ...rest] = (typeof key === "string" ? key : key(context)).split(".");
  return firstKey ? [firstKey, ...rest] : [...(owner.section ?? []), ...rest];
}

function tagFields({ change }: ResourceChange): FieldChange[] {
  const [before, after] = [change.before, plannedValuesOf(change)].map((resourceValues) => {
    const tags = [valueAt(resourceValues, ["tags_all"]), valueAt(resourceValues, ["tags"])].find(isRecord) ?? {};
    return pickBy(tags, (_, key) => !key.startsWith("ekstack:"));
  });
  return diffFields(before, after, ["tags"]).map((field) =>
    isMarkedSensitive(change, field.path) ? hideFieldValues(field) : field,
  );
}

/** Returns the changed attributes that are not under any path in `coveredPaths`. Their effect is unknown. */
function uncoveredFields({ change }: ResourceChange, coveredPaths: KeyPath[]): FieldChange[] {
  const isUpdate = change.actions.join() === "update";
  const isBlank = (value: unknown): boolean => isEmptyValue(value) || value === false || value === 0;
  return diffFields(change.before, plannedValuesOf(change))
    .filter(
      ({ path }) =>
        path[0] !== "tags_all" &&
        !coveredPaths.some((each) => pathStartsWith(path, each) || pathStartsWith(each, path)),
    )
    .filter(({ before, after }) => !(isBlank(before) && isBlank(after)) && (isUpdate || after !== UNKNOWN_VALUE))
    .map((field): FieldChange => ({
      ...(isMarkedSensitive(change, field.path) ? hideFieldValues(field) : field),
      risks: ["unknown"],
    }));
}
