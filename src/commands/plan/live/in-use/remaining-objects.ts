import { isPodFinished, isTerminating, type LiveObject, type Pod } from "../../../../clients/kubernetes/objects";
import type { ResourceChange } from "../../../../clients/terraform/plan-json";
import { valueAt } from "../../../../data/values";
import { KNOWN_ADDONS, namespaceOfAddon } from "../../../../eks/addons";
import { CHART_RESOURCE_TYPE } from "../../../../eks/terraform-addresses";
import { lossNameOf } from "../../../../eks/kubernetes/loss-names";
import { ADDON_OBJECTS } from "../../../../eks/kubernetes/system-objects";
import { stringField } from "../../../../fit/objects";
import { isRemoval, objectNameOf, type PlannedObject, plannedObjects } from "./planned-objects";
import { referencesOf } from "./references";

/** For these kinds, the pod template shows what future pods need, whatever the current pods use. */
const TEMPLATE_KINDS = ["CronJob", "DaemonSet", "Deployment", "StatefulSet"];

/** The live objects that are active, and that will still exist once the plan is applied. */
export class RemainingObjects {
  readonly planned: Map<string, PlannedObject>;
  private readonly live: Map<string, LiveObject>;
  private readonly remaining: LiveObject[];
  private readonly removedAddons: string[];
  /** The Helm releases that change, but whose objects are not in the plan. */
  private readonly unknownReleases: ResourceChange[];

  constructor(resources: readonly ResourceChange[], live: readonly LiveObject[]) {
    this.planned = plannedObjects(resources);
    this.live = new Map(live.map((object) => [objectNameOf(object), object]));
    this.removedAddons = resources
      .filter((each) => each.type === "aws_eks_addon" && isRemoval(each))
      .flatMap(({ change }) => stringField(change.before, "addon_name") ?? []);
    this.unknownReleases = resources
      .filter(({ type, change }) => type === CHART_RESOURCE_TYPE && /delete|update/.test(change.actions.join()))
      .filter(({ address }) => !resources.some((each) => each.address.startsWith(`${address} `)));
    this.remaining = live.filter(
      (object) => isActive(object) && !this.ownerChainOf(object).some((name) => this.isRemoved(name)),
    );
  }

  ofKind(kind: string): LiveObject[] {
    return this.remaining.filter((object) => object.kind === kind);
  }

  /** Returns the name of the workload that an object belongs to: its topmost owner, or else the object itself. */
  workloadNameOf(object: LiveObject): string {
    return this.ownerChainOf(object).at(-1) ?? objectNameOf(object);
  }

  /** Returns the objects that refer to the named object, and will still do so once the plan is applied. */
  referringTo(name: string): LiveObject[] {
    return this.remaining.filter(
      (object) =>
        referencesOf(object).includes(name) &&
        !this.isRepresentedByAnother(object) &&
        !this.ownerChainOf(object).some((each) => this.dropsReference(each, name)),
    );
  }

  /** Returns the names of the object and of its chain of owners, the topmost last. */
  private ownerChainOf(object: LiveObject): string[] {
    const names = [objectNameOf(object)];
    let current: LiveObject | undefined = object;
    while (current) {
      const owner = current.metadata.ownerReferences?.find(({ controller }) => controller);
      if (!owner) break;
      // An owner is either in the same namespace or cluster-scoped.
      const name = this.planned.has(lossNameOf(owner))
        ? lossNameOf(owner)
        : lossNameOf({ ...owner, namespace: object.metadata.namespace });
      if (names.includes(name)) break;
      names.push(name);
      current = this.live.get(name);
    }
    return names;
  }

  /**
   * Whether another object's references count in place of this one's. A pod is represented by its owner's template. A
   * ReplicaSet or a Job is represented by its pods, because it needs something only while it has pods.
   */
  private isRepresentedByAnother(object: LiveObject): boolean {
    if (object.kind !== "Pod") return ["Job", "ReplicaSet"].includes(object.kind);
    return this.ownerChainOf(object).some((name) => TEMPLATE_KINDS.includes(this.live.get(name)?.kind ?? ""));
  }

  private isRemoved(name: string): boolean {
    const plannedObject = this.planned.get(name);
    if (
      plannedObject?.isDeleted ||
      (plannedObject?.isChanged && plannedObject.after && !isMeantToRun(plannedObject.after))
    )
      return true;
    const object = this.live.get(name);
    if (!object) return false;
    const { namespace, annotations = {} } = object.metadata;
    const isInRelease = ({ change }: ResourceChange): boolean =>
      annotations["meta.helm.sh/release-name"] === stringField(change.before, "name") &&
      annotations["meta.helm.sh/release-namespace"] === stringField(change.before, "namespace");
    return (
      Boolean(this.planned.get(`Namespace/${namespace}`)?.isDeleted) ||
      this.unknownReleases.some(isInRelease) ||
      this.removedAddons.some((addon) => isPartOfAddon(object, addon))
    );
  }

  /** Whether the plan edits the object so that it may no longer refer to `target`. */
  private dropsReference(name: string, target: string): boolean {
    const plannedObject = this.planned.get(name);
    if (!plannedObject?.isChanged) return false;
    const { before, after } = plannedObject;
    if (!after) return true;
    // Only its operator knows what the fields of a custom resource mean, so any mention of the name counts.
    const refersToTarget = (object: object): boolean =>
      this.live.has(name)
        ? referencesOf(object).includes(target)
        : JSON.stringify(valueAt(object, ["spec"]) ?? {}).includes(JSON.stringify(target.split("/").at(-1)));
    // A reference that was never in the manifest, such as a default class, was added in the cluster and remains.
    return !refersToTarget(after) && (!before || refersToTarget(before));
  }
}

function isActive(object: LiveObject): boolean {
  return !isTerminating(object) && isMeantToRun(object) && !(object.kind === "Pod" && isPodFinished(object as Pod));
}

/** False for a workload that is scaled to zero or suspended, and for a DaemonSet that has no node. */
function isMeantToRun(object: object): boolean {
  if (stringField(object, "kind") === "NodePool") return true;
  return (
    valueAt(object, ["spec", "replicas"]) !== 0 &&
    valueAt(object, ["spec", "suspend"]) !== true &&
    valueAt(object, ["status", "desiredNumberScheduled"]) !== 0
  );
}

function isPartOfAddon(object: LiveObject, addon: string): boolean {
  const { name, namespace } = object.metadata;
  if (namespace !== namespaceOfAddon(addon)) return false;
  const { workload, serviceAccount } = KNOWN_ADDONS[addon] ?? {};
  return (
    Boolean(ADDON_OBJECTS[addon]?.[object.kind]?.includes(name)) ||
    (workload?.kind === object.kind && workload.name === name) ||
    referencesOf(object).includes(`ServiceAccount/${namespace}/${serviceAccount}`)
  );
}
