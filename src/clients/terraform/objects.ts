// Reads the Kubernetes objects in a Terraform plan.
import { JSON_SCHEMA, load } from "js-yaml";
import { isRecord, valueAt } from "../../data/values";
import {
  CRDS_SUFFIX,
  DELETION_SUFFIX,
  FORMAT_1_OBJECT_RESOURCE_TYPE,
  OBJECT_RESOURCE_TYPE,
} from "../../eks/terraform-addresses";
import { BUILT_IN_KINDS } from "../../eks/kubernetes/kinds";
import type { ResourceChange } from "./plan-json";

export type KubeObject = Record<string, unknown>;

/** Returns the object in a change's before or after value. Undefined if there is none, or it is unknown until apply. */
export function kubeObjectIn(resourceValues: unknown): KubeObject | undefined {
  const body = valueAt(resourceValues, ["yaml_body"]);
  const parsedBody = valueAt(resourceValues, ["yaml_body_parsed"]);
  if (typeof body === "string" && body.startsWith("{")) return JSON.parse(body) as KubeObject;
  // `yaml_body` is sensitive, so a Terraform Cloud plan has only the provider's copy, `yaml_body_parsed`.
  const object =
    typeof parsedBody === "string" ? load(parsedBody, { schema: JSON_SCHEMA }) : valueAt(resourceValues, ["manifest"]);
  return isRecord(object) ? object : undefined;
}

export function isObjectChange({ type, mode }: ResourceChange): boolean {
  return mode === "managed" && (type === OBJECT_RESOURCE_TYPE || type === FORMAT_1_OBJECT_RESOURCE_TYPE);
}

/** Returns a title such as `Deployment "shop/web"`. */
export function objectTitle(object: KubeObject | undefined): string {
  const names = ["namespace", "name"].flatMap((key) => valueAt(object, ["metadata", key]) ?? []);
  return `${String(object?.kind)} "${names.join("/")}"`;
}

/**
 * Rewrites the changes of resources that leave the state, so that they show what happens to the real object. A
 * forgotten resource leaves its object unchanged. So does the deletion of a custom resource's entry, unless the
 * companion resource that deletes the object is destroyed too. State of format 1 holds an object under another resource
 * type, so forgetting the old resource and creating the new one is shown as one update. The same applies to the
 * resource that held the previous body of a chart's CRD.
 */
export function resolveForgottenResources(changes: readonly ResourceChange[]): ResourceChange[] {
  const titleIn = (resourceValues: unknown): string => objectTitle(kubeObjectIn(resourceValues));
  const hasOnlyAction = ({ change }: ResourceChange, action: string): boolean => change.actions.join() === action;
  const companionDeletions = changes.filter(
    (each) => each.name.endsWith(DELETION_SUFFIX) && hasOnlyAction(each, "delete"),
  );
  const deletedNames = new Set(companionDeletions.map(({ change }) => kindAndNameIn(change.before)));
  const isForgottenFormat1Resource = (each: ResourceChange): boolean =>
    each.type === FORMAT_1_OBJECT_RESOURCE_TYPE && hasOnlyAction(each, "forget");
  const isSuperseded = (each: ResourceChange): boolean =>
    isForgottenFormat1Resource(each) ||
    (isObjectChange(each) && each.name.endsWith(CRDS_SUFFIX) && hasOnlyAction(each, "delete"));
  const supersededValuesByTitle = new Map(
    changes.filter(isSuperseded).map(({ change }) => [titleIn(change.before), change.before]),
  );

  return changes
    .filter((each) => !isSuperseded(each))
    .map((each) => {
      const { change } = each;
      const keepsCustomResource =
        hasOnlyAction(each, "delete") &&
        valueAt(change.before, ["apply_only"]) === true &&
        !BUILT_IN_KINDS.includes(String(kubeObjectIn(change.before)?.kind)) &&
        !deletedNames.has(kindAndNameIn(change.before));
      if (hasOnlyAction(each, "forget") || keepsCustomResource)
        return {
          ...withOriginalAddress(each),
          change: { ...change, actions: ["forget"], after: change.before, after_unknown: {} },
        };
      const before = isObjectChange(each) && !change.before && supersededValuesByTitle.get(titleIn(change.after));
      return before ? { ...each, change: { ...change, before, actions: ["update"] } } : each;
    });
}

/** `retain` moves a resource to a `retained_` address and then forgets it. This restores the original address. */
function withOriginalAddress(resource: ResourceChange): ResourceChange {
  const { previous_address: address, name, module_address } = resource;
  if (!address || module_address || !name.startsWith("retained_")) return resource;
  return { ...resource, address, name: address.split(/[.[]/)[1] ?? name };
}

/**
 * Returns `KIND/NAME`. The namespace is left out, because the companion resource that deletes a custom object keeps the
 * namespace that was first written.
 */
function kindAndNameIn(resourceValues: unknown): string {
  const object = kubeObjectIn(resourceValues);
  return `${String(object?.kind)}/${String(valueAt(object, ["metadata", "name"]))}`;
}
