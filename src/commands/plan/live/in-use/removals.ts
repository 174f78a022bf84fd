// Finds what a plan removes that a workload may depend on. This needs only the plan, so most plans do not have to query
// the cluster.
import type { ResourceChange } from "../../../../clients/terraform/plan-json";
import type { Config } from "../../../../config/resolve";
import { valueAt } from "../../../../data/values";
import { ADDRESS, zoneLossName } from "../../../../eks/addresses";
import { ADDONS, CSI_DRIVERS, NODE_ADDONS } from "../../../../eks/addons";
import { idOf } from "../../../../eks/kubernetes/object";
import { namespaceOf, textOf } from "../../../../fit/objects";
import { isRemoval, type PlannedObject, plannedObjects } from "./planned-objects";

/** Something that the plan removes. `name` has the form that `allowLoss` uses. */
export type Removal = { name: string } & (
  | { type: "object" }
  | { type: "role"; arn: string }
  | { type: "association"; account: string }
  | { type: "addon"; addon: string }
  | { type: "zone"; zone: string }
);

const NEEDED_KINDS = [
  "ConfigMap",
  "EC2NodeClass",
  "IngressClass",
  "IngressClassParams",
  "NodeClass",
  "PriorityClass",
  "RuntimeClass",
  "Secret",
  "ServiceAccount",
  "StorageClass",
];

export const ASSOCIATION_TYPE = "aws_eks_pod_identity_association";

/** Returns the removals of a plan, except those that the config permits. */
export function removalsIn(
  resources: readonly ResourceChange[],
  { protect, allowLoss, autoMode }: Pick<Config, "protect" | "allowLoss"> & Partial<Pick<Config, "autoMode">>,
): Removal[] {
  if (!protect || !resources.some(({ change }) => change.actions.includes("delete"))) return [];
  const objects = plannedObjects(resources);
  // A user who allows the loss of Auto Mode has also agreed to lose what its classes provide.
  const losesAutoMode = !autoMode && allowLoss.includes("autoMode");
  const all = [...removedObjects(objects, losesAutoMode), ...removedResources(resources, objects)];
  return all.filter(({ name }) => !allowLoss.includes(name));
}

/** Returns the ServiceAccount of a Pod Identity association, as `ServiceAccount/NAMESPACE/NAME`. */
export function accountOf(association: unknown): string {
  return `ServiceAccount/${textOf(association, "namespace")}/${textOf(association, "service_account")}`;
}

function removedObjects(objects: Map<string, PlannedObject>, losesAutoMode: boolean): Removal[] {
  const generated = [...objects.values()].flatMap(({ after }) => (after && generatedSecretOf(after)) ?? []);
  return [...objects]
    .filter(([name, { kind, isDeleted }]) => isDeleted && NEEDED_KINDS.includes(kind) && !generated.includes(name))
    .filter(([, { before }]) => !(losesAutoMode && before && isAutoModeClass(before)))
    .map(([name]) => ({ name, type: "object" }));
}

function isAutoModeClass(object: object): boolean {
  const owners = [idOf(object).group, textOf(object, "spec", "controller"), textOf(object, "provisioner")];
  return owners.some((owner) => owner?.includes("eks.amazonaws.com"));
}

/** Returns the Secret that a controller generates from this object. */
function generatedSecretOf(object: object): string | undefined {
  const { kind, name } = idOf(object);
  const names: Record<string, string | undefined> = {
    Certificate: textOf(object, "spec", "secretName"),
    ExternalSecret: textOf(object, "spec", "target", "name") ?? name,
    SealedSecret: name,
  };
  return names[kind] && `Secret/${namespaceOf(object)}/${names[kind]}`;
}

function removedResources(resources: readonly ResourceChange[], objects: Map<string, PlannedObject>): Removal[] {
  return resources.filter(isRemoval).flatMap(({ address: name, type, change: { before } }): Removal | [] => {
    const valueOf = (key: string): string => textOf(before, key) ?? "";
    const hasSuccessor = (...keys: string[]): boolean =>
      resources.some(
        (other) => other.type === type && keys.every((key) => textOf(other.change.after, key) === valueOf(key)),
      );
    if (type === "aws_iam_role" && !hasSuccessor("name")) return { name, type: "role", arn: valueOf("arn") };
    if (type === ASSOCIATION_TYPE && !hasSuccessor("namespace", "service_account"))
      return { name, type: "association", account: accountOf(before) };
    if (name.startsWith(`${ADDRESS.privateSubnets}[`)) {
      const zone = valueOf("availability_zone");
      return { name: zoneLossName(zone), type: "zone", zone };
    }
    if (type !== "aws_eks_addon" || hasSuccessor("addon_name") || valueAt(before, ["preserve"])) return [];
    const addon = valueOf("addon_name");
    const workload = ADDONS[addon]?.workload;
    // A chart or a manifest may take the add-on's place.
    const successor = workload && objects.get(`${workload.kind}/kube-system/${workload.name}`);
    if (successor && !successor.before) return [];
    return NODE_ADDONS.includes(addon) || CSI_DRIVERS[addon] ? { name, type: "addon", addon } : [];
  });
}
