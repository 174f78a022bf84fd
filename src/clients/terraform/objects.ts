// Kubernetes objects as a plan holds them.
import { JSON_SCHEMA, load } from "js-yaml";
import { isRecord, valueAt } from "../../data/values";
import { CRDS_SUFFIX, DELETION_SUFFIX, FORMAT_1_OBJECT_TYPE, OBJECT_TYPE } from "../../eks/addresses";
import { BUILT_IN_KINDS } from "../../eks/kubernetes/kinds";
import type { ResourceChange } from "./plan-json";

export type KubeObject = Record<string, unknown>;

/** The object in one side of a change. Undefined if there is none, or the plan does not know it yet. */
export function objectIn(side: unknown): KubeObject | undefined {
  const [body, shown] = [valueAt(side, ["yaml_body"]), valueAt(side, ["yaml_body_parsed"])];
  if (typeof body === "string" && body.startsWith("{")) return JSON.parse(body) as KubeObject;
  // The body is sensitive, so a hosted plan has only the provider's copy of it.
  const object = typeof shown === "string" ? load(shown, { schema: JSON_SCHEMA }) : valueAt(side, ["manifest"]);
  return isRecord(object) ? object : undefined;
}

export function isObjectChange({ type, mode }: ResourceChange): boolean {
  return mode === "managed" && (type === OBJECT_TYPE || type === FORMAT_1_OBJECT_TYPE);
}

/** `Deployment "shop/web"`. */
export function objectTitle(object: KubeObject | undefined): string {
  const names = ["namespace", "name"].flatMap((key) => valueAt(object, ["metadata", key]) ?? []);
  return `${String(object?.kind)} "${names.join("/")}"`;
}

/**
 * Says of each resource that leaves the state what becomes of its subject. One that is forgotten stays as it is. So does
 * a custom object, unless the resource that deletes it goes too. State of format 1 holds an object under another type:
 * forgetting it there and applying it here is one update. The same holds for the earlier body of a chart's CRD.
 */
export function withForgottenResolved(changes: readonly ResourceChange[]): ResourceChange[] {
  const titleIn = (side: unknown): string => objectTitle(objectIn(side));
  const does = ({ change }: ResourceChange, action: string): boolean => change.actions.join() === action;
  const deleted = changes.filter((each) => each.name.endsWith(DELETION_SUFFIX) && does(each, "delete"));
  const deletedNames = new Set(deleted.map(({ change }) => nameIn(change.before)));
  const isOfFormat1 = (each: ResourceChange): boolean => each.type === FORMAT_1_OBJECT_TYPE && does(each, "forget");
  const isSuperseded = (each: ResourceChange): boolean =>
    isOfFormat1(each) || (isObjectChange(each) && each.name.endsWith(CRDS_SUFFIX) && does(each, "delete"));
  const superseded = new Map(changes.filter(isSuperseded).map(({ change }) => [titleIn(change.before), change.before]));

  return changes
    .filter((each) => !isSuperseded(each))
    .map((each) => {
      const { change } = each;
      const isCustomKept =
        does(each, "delete") &&
        valueAt(change.before, ["apply_only"]) === true &&
        !BUILT_IN_KINDS.includes(String(objectIn(change.before)?.kind)) &&
        !deletedNames.has(nameIn(change.before));
      if (does(each, "forget") || isCustomKept)
        return {
          ...atFormerAddress(each),
          change: { ...change, actions: ["forget"], after: change.before, after_unknown: {} },
        };
      const before = isObjectChange(each) && !change.before && superseded.get(titleIn(change.after));
      return before ? { ...each, change: { ...change, before, actions: ["update"] } } : each;
    });
}

/** `retain` moves a resource before it has it forgotten. */
function atFormerAddress(resource: ResourceChange): ResourceChange {
  const { previous_address: address, name, module_address } = resource;
  if (!address || module_address || !name.startsWith("retained_")) return resource;
  return { ...resource, address, name: address.split(/[.[]/)[1] ?? name };
}

/** Without the namespace, which the resource that deletes a custom object has as it was first written. */
function nameIn(side: unknown): string {
  const object = objectIn(side);
  return `${String(object?.kind)}/${String(valueAt(object, ["metadata", "name"]))}`;
}
