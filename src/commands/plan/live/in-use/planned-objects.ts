import { isObjectChange, kubeObjectIn } from "../../../../clients/terraform/objects";
import type { ResourceChange } from "../../../../clients/terraform/plan-json";
import { valueAt } from "../../../../data/values";
import { isBookkeepingResource } from "../../../../eks/terraform-addresses";
import { lossNameOf } from "../../../../eks/kubernetes/loss-names";
import { readObjectId } from "../../../../eks/kubernetes/object";
import { isSystemObject } from "../../../../eks/kubernetes/system-objects";
import { stringField } from "../../../../fit/objects";

/** What a plan does to one Kubernetes object, whichever Terraform resources manage it. */
export interface PlannedObject {
  kind: string;
  isDeleted: boolean;
  /** The manifests before and after. Either is absent if there is none, or if the plan does not know it. */
  before?: object;
  after?: object;
  isChanged: boolean;
}

/** Matches the Kubernetes provider's resource types for a single kind, such as `kubernetes_config_map_v1`. */
const TYPED_RESOURCE = /^kubernetes_(\w+?)(_v\d)?$/;

/**
 * Whether the change deletes a resource without replacing it. A deposed instance already has a successor at its
 * address, so deleting it removes nothing.
 */
export function isRemoval({ mode, deposed, change }: ResourceChange): boolean {
  return mode === "managed" && !deposed && change.actions.join() === "delete";
}

/** Returns the object's name as `KIND/NAMESPACE/NAME` or `KIND/NAME`. */
export function objectNameOf(object: object): string {
  return lossNameOf(readObjectId(object));
}

/**
 * Returns the plan's objects, keyed by `KIND/NAMESPACE/NAME`. An object that is deleted at one address and applied at
 * another does not count as deleted.
 */
export function plannedObjects(resources: readonly ResourceChange[]): Map<string, PlannedObject> {
  const forgottenResources = resources.filter(({ change }) => change.actions.includes("forget"));
  // The address of a chart's object starts with that of its release.
  const isForgotten = (address: string): boolean =>
    forgottenResources.some((each) => address === each.address || address.startsWith(`${each.address} `));
  const objectsByName = new Map<string, PlannedObject>();
  for (const resource of resources) {
    const { address, mode, change } = resource;
    if (mode !== "managed" || isBookkeepingResource(address) || isForgotten(address)) continue;
    const before = identifyObject(resource, change.before);
    const after = identifyObject(resource, change.after);
    const isChanged = !change.actions.includes("no-op");
    const isRenamed = before && after && before.name !== after.name;
    if (before && (isRemoval(resource) || isRenamed) && !objectsByName.has(before.name) && !isLeftInPlace(resource))
      objectsByName.set(before.name, { kind: before.kind, isDeleted: true, before: before.manifest, isChanged });
    const remainingObject = isRemoval(resource) ? undefined : (after ?? before);
    if (!remainingObject) continue;
    const manifests = { before: isRenamed ? undefined : before?.manifest, after: after?.manifest };
    objectsByName.set(remainingObject.name, { ...manifests, kind: remainingObject.kind, isDeleted: false, isChanged });
  }
  return objectsByName;
}

function identifyObject(
  resource: ResourceChange,
  attributes: unknown,
): { name: string; kind: string; manifest?: object } | undefined {
  if (isObjectChange(resource)) {
    const manifest = kubeObjectIn(attributes);
    return manifest && { name: objectNameOf(manifest), kind: String(manifest.kind), manifest };
  }
  const type = TYPED_RESOURCE.exec(resource.type)?.[1];
  const name = stringField(attributes, "metadata", 0, "name");
  if (!type || !name) return undefined;
  const kind = type
    .replace("daemonset", "daemon_set")
    .replace(/(?:^|_)(\w)/g, (_, first: string) => first.toUpperCase());
  return { name: lossNameOf({ kind, name, namespace: stringField(attributes, "metadata", 0, "namespace") }), kind };
}

/** The stack applies the objects that come with the cluster, but never deletes them. */
function isLeftInPlace({ change }: ResourceChange): boolean {
  const object = kubeObjectIn(change.before);
  return (
    valueAt(change.before, ["apply_only"]) === true && object !== undefined && isSystemObject(readObjectId(object))
  );
}
