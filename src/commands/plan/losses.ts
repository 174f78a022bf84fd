// Finds a plan's losses: deletions of anything that is not known to be disposable. The plan's labels, the refusal of a
// deploy and the prompt of `destroy` all come from `lossesOf`.
import type { ApiObject } from "../../clients/kubernetes/objects";
import { isObjectChange, kubeObjectIn } from "../../clients/terraform/objects";
import type { ResourceChange } from "../../clients/terraform/plan-json";
import type { Config } from "../../config/resolve";
import { valueAt } from "../../data/values";
import {
  isBookkeepingResource,
  FARGATE_PROFILE_RESOURCE_NAME,
  FARGATE_PROFILE_RESOURCE_TYPE,
  SECRET_RESOURCE_TYPE,
} from "../../eks/terraform-addresses";
import { isDisposableObject, isDisposableResource } from "../../eks/disposable";
import { isCoveredByList, lossNameOf } from "../../eks/kubernetes/loss-names";
import { readObjectId, type KubernetesObject } from "../../eks/kubernetes/object";
import { isSystemObject } from "../../eks/kubernetes/system-objects";
import { SECRET_SOURCES_ANNOTATION } from "../../eks/secrets";
import { isChartRelease, TAKEOVER_REASON } from "./chart-changes";

export interface Loss {
  /** The name under which `allowLoss` lists it. */
  name: string;
  /** The address of the change that causes it. */
  address: string;
  /** Why it is lost, if the change is not its own deletion. */
  detail?: string;
  /** Set if it is deleted along with another loss, and so needs no entry of its own in `allowLoss`. */
  isImplied?: boolean;
}

export interface LossContext {
  config: Pick<Config, "adopted">;
  /** The cluster's PersistentVolumeClaims, if they were read. */
  claims?: readonly ApiObject[];
}

/** Returns everything that the changes delete or replace, and that is not known to be disposable. */
export function lossesOf(changes: readonly ResourceChange[], { config, claims = [] }: LossContext): Loss[] {
  const adoptedRoles = Object.keys(config.adopted?.roles ?? {});
  const uninstalledPrefixes = changes
    .filter((each) => isChartRelease(each) && isDeletion(each))
    .map(({ address }) => `${address} `);
  const losses = changes.flatMap((resource): Loss[] => {
    const { address, type, change } = resource;
    const name = lossNameOfChange(resource);
    if (type === SECRET_RESOURCE_TYPE && resource.action_reason === TAKEOVER_REASON) return lostSecretKeys(resource);
    if (!isObjectChange(resource)) {
      const isLost = isDeletion(resource) && !isDisposableResource(resource, change.before, adoptedRoles);
      return isLost ? [{ name, address }] : [];
    }
    const before = identifiedObjectOf(change.before);
    const after = identifiedObjectOf(change.after);
    if (!before || isBookkeepingResource(address)) return [];
    const isImplied = uninstalledPrefixes.some((prefix) => address.startsWith(prefix));
    if (isDeletion(resource) && !isSystemObject(before)) {
      const isLost = !isDisposableObject(before);
      const dependents = claims
        .filter((claim) => isClaimDeletedWith(claim, before))
        .map((claim) => ({ name: claimName(claim), address, detail: `it is deleted with ${name}`, isImplied: isLost }));
      return [...(isLost ? [{ name, address, isImplied }] : []), ...dependents];
    }
    if (!after || change.actions.includes("no-op")) return [];
    if (!isDisposableObject(before) && isDisposableObject(after))
      return [{ name, address, detail: "its load balancer is deleted" }];
    return claims
      .filter((claim) => isClaimDeletedOnScaleDown(claim, after))
      .map((claim) => ({ name: claimName(claim), address, detail: `${name} scales down, with whenScaled: Delete` }));
  });
  // An object that the plan deletes directly needs its own permission, even if another deletion also removes it.
  return losses.filter((loss) => !loss.detail || !losses.some(({ name, detail }) => name === loss.name && !detail));
}

/** Returns the losses that stop a deploy, because the config does not permit them. */
export function refusedLosses(
  losses: readonly Loss[],
  config: Pick<Config, "protect" | "allowLoss" | "autoMode">,
): Loss[] {
  const { protect, allowLoss, autoMode } = config;
  const losesAutoMode = !autoMode && allowLoss.includes("autoMode");
  const isPermitted = ({ name }: Loss): boolean =>
    isCoveredByList(name, allowLoss) || (losesAutoMode && name.startsWith("NodePool/"));
  return protect ? losses.filter((loss) => !loss.isImplied && !isPermitted(loss)) : [];
}

/** Whether `lossesOf` needs the cluster's PersistentVolumeClaims to evaluate this change. */
export function mayLoseClaims(resource: ResourceChange): boolean {
  if (!isObjectChange(resource) || resource.change.actions.includes("no-op") || !resource.change.before) return false;
  return isDeletion(resource) || kubeObjectIn(resource.change.after)?.kind === "StatefulSet";
}

/** Whether the change deletes the real resource or object, either permanently or to recreate it. */
export function isDeletion({ mode, address, deposed, change }: ResourceChange): boolean {
  // A custom resource is deleted by a separate Terraform resource, so replacing the one that applies it is harmless.
  const isOnlyReapplied = change.after && valueAt(change.before, ["apply_only"]) === true;
  return (
    mode === "managed" &&
    change.actions.includes("delete") &&
    !deposed &&
    !isOnlyReapplied &&
    !isBookkeepingResource(address)
  );
}

/** Returns the name under which `allowLoss` lists the resource or object of a change. */
export function lossNameOfChange(resource: ResourceChange): string {
  const { address, type, name, index, change } = resource;
  const attributes = change.before ?? change.after;
  const object = isObjectChange(resource) && identifiedObjectOf(attributes);
  if (object) return lossNameOf(object);
  if (isChartRelease(resource)) return `chart/${String(valueAt(attributes, ["name"]))}`;
  return type === FARGATE_PROFILE_RESOURCE_TYPE && name === FARGATE_PROFILE_RESOURCE_NAME
    ? `FargateProfile/${index}`
    : address;
}

/** Returns the keys that a Secret loses when it is taken over. Their values may exist nowhere else. */
function lostSecretKeys({ address, change }: ResourceChange): Loss[] {
  const metadataOf = (attributes: unknown): ApiObject["metadata"] =>
    valueAt(attributes, ["metadata", 0]) as ApiObject["metadata"];
  const keysOf = (attributes: unknown): string[] =>
    Object.keys(JSON.parse(metadataOf(attributes).annotations?.[SECRET_SOURCES_ANNOTATION] ?? "{}") as object);
  const lostKeys = keysOf(change.before).filter((key) => !keysOf(change.after).includes(key));
  if (lostKeys.length === 0) return [];
  const name = lossNameOf({ ...metadataOf(change.after), kind: "Secret" });
  return [{ name, address, detail: `it has keys that are not in the config: ${lostKeys.join(", ")}` }];
}

function identifiedObjectOf(attributes: unknown): KubernetesObject | undefined {
  const object = kubeObjectIn(attributes);
  return object && { ...readObjectId(object), object };
}

function claimName({ metadata: { namespace, name } }: ApiObject): string {
  return lossNameOf({ kind: "PersistentVolumeClaim", namespace, name });
}

/** Whether Kubernetes deletes the claim when it deletes this object. */
function isClaimDeletedWith({ metadata }: ApiObject, deletedObject: KubernetesObject): boolean {
  const { kind, name, namespace, object } = deletedObject;
  const owners = metadata.ownerReferences ?? [];
  if (kind === "Namespace") return metadata.namespace === name;
  if (kind === "CustomResourceDefinition")
    return owners.some((owner) => owner.kind === valueAt(object, ["spec", "names", "kind"]));
  // The claim of an ephemeral volume is meant to last only as long as its pod.
  if (kind === "Pod" || (namespace && namespace !== metadata.namespace)) return false;
  return owners.some((owner) => owner.kind === kind && owner.name === name);
}

function isClaimDeletedOnScaleDown(
  { metadata }: ApiObject,
  { kind, name, namespace, object }: KubernetesObject,
): boolean {
  const specValue = (...path: string[]): unknown => valueAt(object, ["spec", ...path]);
  const deletesClaims =
    kind === "StatefulSet" && specValue("persistentVolumeClaimRetentionPolicy", "whenScaled") === "Delete";
  if (!deletesClaims || namespace !== metadata.namespace || specValue("replicas") === undefined) return false;
  const firstOrdinal = Number(specValue("ordinals", "start") ?? 0);
  const templates = (specValue("volumeClaimTemplates") ?? []) as object[];
  const [, prefix, ordinal] = /^(.*)-(\d+)$/.exec(metadata.name) ?? [];
  const belongsToStatefulSet = templates.some(
    (template) => `${String(valueAt(template, ["metadata", "name"]))}-${name}` === prefix,
  );
  return (
    belongsToStatefulSet &&
    (Number(ordinal) < firstOrdinal || Number(ordinal) >= firstOrdinal + Number(specValue("replicas")))
  );
}
