import { pickBy } from "es-toolkit/object/pickBy";
import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { isRecord, type Path, valueAt } from "../../../data/values";
import { isPasswordAt } from "../../../diagnostics/passwords";
import type { PlanContext } from "../context";
import { afterOf, differences, isEmpty, isUnknown, startsWith, UNKNOWN, UNREAD } from "../fields";
import { ADOPTED, type Description, type Field } from "../label";
import { hidden, isMarked } from "../sensitive";
import { ACCESS } from "./access";
import { ATTACHMENTS } from "./attachments";
import { CHARTS_AND_SECRETS } from "./charts";
import { CONTROL_PLANE } from "./control-plane";
import { NETWORK } from "./network";
import { NODE_GROUPS } from "./node-groups";
import { ROLES } from "./roles";
import { attributePath, type ResourceType, type Setting, type Subject } from "./setting";

const TYPES: Record<string, ResourceType | undefined> = {
  ...CONTROL_PLANE,
  ...ACCESS,
  ...ATTACHMENTS,
  ...ROLES,
  ...NETWORK,
  ...NODE_GROUPS,
  ...CHARTS_AND_SECRETS,
};

/** The attributes that every resource of the AWS provider has. `timeouts` only sets how long Terraform waits. */
const COMMON = "id arn region tags tags_all timeouts";

const pathsIn = (attributes = ""): Path[] => attributes.split(/\s+/).filter(Boolean).map(attributePath);

/**
 * Describes the change of a Terraform resource in terms of config keys. A resource that the user's app has added keeps
 * Terraform's attribute names.
 */
export function describeResource(resource: ResourceChange, around: PlanContext): Description {
  const type = TYPES[resource.type];
  const owner = resource.module_address ? undefined : type?.owner(resource, around);
  const name = owner?.name ?? titleOf(resource);
  if (!type || !(owner ?? type.judgesAny)) return { name, fields: otherFields(resource, []), risks: ["unknown"] };

  const subject = { ...around, resource, owner };
  const { before, after, actions } = resource.change;
  const covered = [
    ...type.settings.flatMap(({ from }) => pathsIn(from)),
    ...pathsIn(`${COMMON} ${type.computed ?? ""}`),
  ];
  // The settings cover every attribute that the stacks set on their own resources. The rest are AWS's defaults.
  const others = owner && actions.join() !== "update" ? [] : otherFields(resource, covered);
  const fields = [
    ...type.settings.flatMap((setting) => fieldsOf(setting, subject)),
    ...(before && after && !type.computed?.includes("tags_all") ? tagFields(resource) : []),
    ...(before && after ? others : others.map((field) => ({ ...field, risks: [] }))),
  ];
  const telling = fields.filter((field) => before || field.risks.length || !isUnknown(field.after));
  if (resource.action_reason === ADOPTED)
    return { name, fields: telling.map((field) => ({ ...field, before: UNREAD })) };
  return { name, fields: telling.length ? telling : fields, risks: after ? [] : type.loss?.(subject) };
}

function titleOf({ type, name, index, module_address }: ResourceChange): string {
  const instance = index === undefined ? "" : `[${JSON.stringify(index)}]`;
  return `${type} "${name}"${instance} of ${module_address ?? "your app"}`;
}

function fieldsOf(setting: Setting, subject: Subject): Field[] {
  const { change } = subject.resource;
  const attributes = pathsIn(setting.from);
  const [first = []] = attributes;
  const valueOf = (side: unknown): unknown => {
    const given = valueAt(side, first) ?? undefined;
    const value = side && setting.read ? setting.read(given as never, side) : given;
    return isEmpty(value) ? undefined : value;
  };
  const sides: [unknown, unknown] = [valueOf(change.before), valueOf(afterOf(change))];
  const [before, after] = setting.both?.(subject, sides) ?? sides;
  const key = keyOf(setting, subject) ?? first.filter((each) => typeof each === "string");
  const found = differences(before, after, key);
  const risks = [setting.risk, setting.reverseRisk].flatMap((each) => {
    const [risk, applies] = each ?? [];
    return found.length && change.after && risk && applies?.(before as never, after as never, subject) ? [risk] : [];
  });
  const isSecret = attributes.some((path) => isMarked(change, path));
  const isPassword = ({ path }: Field): boolean =>
    [before, after].some((side) => isPasswordAt(side, path.slice(key.length)));
  return found.map((field) => (isSecret || isPassword(field) ? hidden({ ...field, risks }) : { ...field, risks }));
}

function keyOf({ key }: Setting, subject: Subject): Path | undefined {
  const { owner } = subject;
  if (!owner || !key) return undefined;
  const [first, ...rest] = (typeof key === "string" ? key : key(subject)).split(".");
  return first ? [first, ...rest] : [...(owner.section ?? []), ...rest];
}

function tagFields({ change }: ResourceChange): Field[] {
  const [before, after] = [change.before, afterOf(change)].map((side) => {
    const tags = [valueAt(side, ["tags_all"]), valueAt(side, ["tags"])].find(isRecord) ?? {};
    return pickBy(tags, (_, key) => !key.startsWith("ekstack:"));
  });
  return differences(before, after, ["tags"]).map((field) => (isMarked(change, field.path) ? hidden(field) : field));
}

/** Returns the changed attributes that are not under any path in `covered`. Their effect is unknown. */
function otherFields({ change }: ResourceChange, covered: Path[]): Field[] {
  const isUpdate = change.actions.join() === "update";
  const isBlank = (value: unknown): boolean => isEmpty(value) || value === false || value === 0;
  return differences(change.before, afterOf(change))
    .filter(
      ({ path }) => path[0] !== "tags_all" && !covered.some((each) => startsWith(path, each) || startsWith(each, path)),
    )
    .filter(({ before, after }) => !(isBlank(before) && isBlank(after)) && (isUpdate || after !== UNKNOWN))
    .map((field): Field => ({ ...(isMarked(change, field.path) ? hidden(field) : field), risks: ["unknown"] }));
}
