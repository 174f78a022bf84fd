// Finds a plan's losses: deletions of anything that is not known to be disposable. The plan's labels, the refusal of a
// deploy and the prompt of `destroy` all come from `lossesOf`.
import type { Stored } from "../../clients/kubernetes/objects";
import { isObjectChange, objectIn } from "../../clients/terraform/objects";
import type { ResourceChange } from "../../clients/terraform/plan-json";
import type { Config } from "../../config/resolve";
import { valueAt } from "../../data/values";
import { isOurRecord, PROFILE_RESOURCE, PROFILE_TYPE, SECRET_TYPE } from "../../eks/addresses";
import { isDisposableObject, isDisposableResource } from "../../eks/disposable";
import { isListed, lossNameOf } from "../../eks/kubernetes/loss";
import { idOf, type KubernetesObject } from "../../eks/kubernetes/object";
import { isSystemObject } from "../../eks/kubernetes/system-objects";
import { SOURCES_ANNOTATION } from "../../eks/secrets";
import { isChart, TAKEOVER } from "./chart-changes";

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

export interface LossFacts {
  config: Pick<Config, "adopted">;
  /** The cluster's PersistentVolumeClaims, if they were read. */
  claims?: readonly Stored[];
}

/** Returns everything that the changes delete or replace, and that is not known to be disposable. */
export function lossesOf(changes: readonly ResourceChange[], { config, claims = [] }: LossFacts): Loss[] {
  const adoptedRoles = Object.keys(config.adopted?.roles ?? {});
  const uninstalled = changes.filter((each) => isChart(each) && isDeletion(each)).map(({ address }) => `${address} `);
  const all = changes.flatMap((resource): Loss[] => {
    const { address, type, change } = resource;
    const name = nameOf(resource);
    if (type === SECRET_TYPE && resource.action_reason === TAKEOVER) return lostSecretKeys(resource);
    if (!isObjectChange(resource)) {
      const isLost = isDeletion(resource) && !isDisposableResource(type, change.before, adoptedRoles);
      return isLost ? [{ name, address }] : [];
    }
    const before = objectOf(change.before);
    const after = objectOf(change.after);
    if (!before || isOurRecord(address)) return [];
    const isImplied = uninstalled.some((prefix) => address.startsWith(prefix));
    if (isDeletion(resource) && !isSystemObject(before)) {
      const isLost = !isDisposableObject(before);
      const dependents = claims
        .filter((claim) => goesWith(claim, before))
        .map((claim) => ({ name: claimName(claim), address, detail: `it is deleted with ${name}`, isImplied: isLost }));
      return [...(isLost ? [{ name, address, isImplied }] : []), ...dependents];
    }
    if (!after || change.actions.includes("no-op")) return [];
    if (!isDisposableObject(before) && isDisposableObject(after))
      return [{ name, address, detail: "its load balancer is deleted" }];
    return claims
      .filter((claim) => goesWithScaleDown(claim, after))
      .map((claim) => ({ name: claimName(claim), address, detail: `${name} scales down, with whenScaled: Delete` }));
  });
  // An object that the plan deletes directly needs its own permission, even if another deletion also removes it.
  return all.filter((loss) => !loss.detail || !all.some(({ name, detail }) => name === loss.name && !detail));
}

/** Returns the losses that stop a deploy, because the config does not permit them. */
export function refusedLosses(
  losses: readonly Loss[],
  config: Pick<Config, "protect" | "allowLoss" | "autoMode">,
): Loss[] {
  const { protect, allowLoss, autoMode } = config;
  const losesAutoMode = !autoMode && allowLoss.includes("autoMode");
  const isPermitted = ({ name }: Loss): boolean =>
    isListed(name, allowLoss) || (losesAutoMode && name.startsWith("NodePool/"));
  return protect ? losses.filter((loss) => !loss.isImplied && !isPermitted(loss)) : [];
}

/** Whether `lossesOf` needs the cluster's PersistentVolumeClaims to evaluate this change. */
export function mayLoseClaims(resource: ResourceChange): boolean {
  if (!isObjectChange(resource) || resource.change.actions.includes("no-op") || !resource.change.before) return false;
  return isDeletion(resource) || objectIn(resource.change.after)?.kind === "StatefulSet";
}

/** Whether the change deletes the real resource or object, either permanently or to recreate it. */
export function isDeletion({ mode, address, deposed, change }: ResourceChange): boolean {
  // A custom resource is deleted by a separate Terraform resource, so replacing the one that applies it is harmless.
  const isOnlyReapplied = change.after && valueAt(change.before, ["apply_only"]) === true;
  return (
    mode === "managed" && change.actions.includes("delete") && !deposed && !isOnlyReapplied && !isOurRecord(address)
  );
}

/** Returns the name under which `allowLoss` lists the resource or object of a change. */
export function nameOf(resource: ResourceChange): string {
  const { address, type, name, index, change } = resource;
  const side = change.before ?? change.after;
  const object = isObjectChange(resource) && objectOf(side);
  if (object) return lossNameOf(object);
  if (isChart(resource)) return `chart/${String(valueAt(side, ["name"]))}`;
  return type === PROFILE_TYPE && name === PROFILE_RESOURCE ? `FargateProfile/${index}` : address;
}

/** Returns the keys that a Secret loses when it is taken over. Their values may exist nowhere else. */
function lostSecretKeys({ address, change }: ResourceChange): Loss[] {
  const metadataOf = (side: unknown): Stored["metadata"] => valueAt(side, ["metadata", 0]) as Stored["metadata"];
  const keysOf = (side: unknown): string[] =>
    Object.keys(JSON.parse(metadataOf(side).annotations?.[SOURCES_ANNOTATION] ?? "{}") as object);
  const lost = keysOf(change.before).filter((key) => !keysOf(change.after).includes(key));
  if (lost.length === 0) return [];
  const name = lossNameOf({ ...metadataOf(change.after), kind: "Secret" });
  return [{ name, address, detail: `it has keys that are not in the config: ${lost.join(", ")}` }];
}

function objectOf(side: unknown): KubernetesObject | undefined {
  const object = objectIn(side);
  return object && { ...idOf(object), object };
}

function claimName({ metadata: { namespace, name } }: Stored): string {
  return lossNameOf({ kind: "PersistentVolumeClaim", namespace, name });
}

/** Whether Kubernetes deletes the claim when it deletes this object. */
function goesWith({ metadata }: Stored, deleted: KubernetesObject): boolean {
  const { kind, name, namespace, object } = deleted;
  const owners = metadata.ownerReferences ?? [];
  if (kind === "Namespace") return metadata.namespace === name;
  if (kind === "CustomResourceDefinition")
    return owners.some((owner) => owner.kind === valueAt(object, ["spec", "names", "kind"]));
  // The claim of an ephemeral volume is meant to last only as long as its pod.
  if (kind === "Pod" || (namespace && namespace !== metadata.namespace)) return false;
  return owners.some((owner) => owner.kind === kind && owner.name === name);
}

function goesWithScaleDown({ metadata }: Stored, { kind, name, namespace, object }: KubernetesObject): boolean {
  const spec = (...path: string[]): unknown => valueAt(object, ["spec", ...path]);
  const isDeleting = kind === "StatefulSet" && spec("persistentVolumeClaimRetentionPolicy", "whenScaled") === "Delete";
  if (!isDeleting || namespace !== metadata.namespace || spec("replicas") === undefined) return false;
  const first = Number(spec("ordinals", "start") ?? 0);
  const templates = (spec("volumeClaimTemplates") ?? []) as object[];
  const [, prefix, ordinal] = /^(.*)-(\d+)$/.exec(metadata.name) ?? [];
  const isOfSet = templates.some((template) => `${String(valueAt(template, ["metadata", "name"]))}-${name}` === prefix);
  return isOfSet && (Number(ordinal) < first || Number(ordinal) >= first + Number(spec("replicas")));
}
