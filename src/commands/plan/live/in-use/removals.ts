// Finds what a plan removes that a workload may depend on. This needs only the plan, so most plans do not have to query
// the cluster.
import type { ResourceChange } from "../../../../clients/terraform/plan-json";
import type { Config } from "../../../../config/resolve";
import { valueAt } from "../../../../data/values";
import { TERRAFORM_ADDRESS, zoneLossName } from "../../../../eks/terraform-addresses";
import { KNOWN_ADDONS, CSI_DRIVERS, NODE_ADDONS } from "../../../../eks/addons";
import { readObjectId } from "../../../../eks/kubernetes/object";
import { namespaceOf, stringField } from "../../../../fit/objects";
import { isRemoval, type PlannedObject, plannedObjects } from "./planned-objects";

/** Something that the plan removes. `name` has the form that `allowLoss` uses. */
export type PlannedRemoval = { name: string } & (
  | { type: "object" }
  | { type: "role"; arn: string }
  | { type: "association"; account: string }
  | { type: "addon"; addon: string }
  | { type: "zone"; zone: string }
);

const REFERENCED_KINDS = [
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

export const POD_IDENTITY_ASSOCIATION_TYPE = "aws_eks_pod_identity_association";

/** Returns the removals of a plan, except those that the config permits. */
export function findRemovals(
  resources: readonly ResourceChange[],
  { protect, allowLoss, autoMode }: Pick<Config, "protect" | "allowLoss"> & Partial<Pick<Config, "autoMode">>,
): PlannedRemoval[] {
  if (!protect || !resources.some(({ change }) => change.actions.includes("delete"))) return [];
  const objects = plannedObjects(resources);
  // A user who allows the loss of Auto Mode has also agreed to lose what its classes provide.
  const losesAutoMode = !autoMode && allowLoss.includes("autoMode");
  const removals = [...removedObjects(objects, losesAutoMode), ...removedResources(resources, objects)];
  return removals.filter(({ name }) => !allowLoss.includes(name));
}

/** Returns the ServiceAccount of a Pod Identity association, as `ServiceAccount/NAMESPACE/NAME`. */
export function serviceAccountOf(association: unknown): string {
  return `ServiceAccount/${stringField(association, "namespace")}/${stringField(association, "service_account")}`;
}

function removedObjects(objects: Map<string, PlannedObject>, losesAutoMode: boolean): PlannedRemoval[] {
  const generatedSecrets = [...objects.values()].flatMap(({ after }) => (after && generatedSecretOf(after)) ?? []);
  return [...objects]
    .filter(
      ([name, { kind, isDeleted }]) => isDeleted && REFERENCED_KINDS.includes(kind) && !generatedSecrets.includes(name),
    )
    .filter(([, { before }]) => !(losesAutoMode && before && isAutoModeClass(before)))
    .map(([name]) => ({ name, type: "object" }));
}

function isAutoModeClass(object: object): boolean {
  const controllerNames = [
    readObjectId(object).group,
    stringField(object, "spec", "controller"),
    stringField(object, "provisioner"),
  ];
  return controllerNames.some((controllerName) => controllerName?.includes("eks.amazonaws.com"));
}

/** Returns the Secret that a controller generates from this object. */
function generatedSecretOf(object: object): string | undefined {
  const { kind, name } = readObjectId(object);
  const names: Record<string, string | undefined> = {
    Certificate: stringField(object, "spec", "secretName"),
    ExternalSecret: stringField(object, "spec", "target", "name") ?? name,
    SealedSecret: name,
  };
  return names[kind] && `Secret/${namespaceOf(object)}/${names[kind]}`;
}

function removedResources(resources: readonly ResourceChange[], objects: Map<string, PlannedObject>): PlannedRemoval[] {
  return resources.filter(isRemoval).flatMap(({ address: name, type, change: { before } }): PlannedRemoval | [] => {
    const valueOf = (key: string): string => stringField(before, key) ?? "";
    const hasSuccessor = (...keys: string[]): boolean =>
      resources.some(
        (other) => other.type === type && keys.every((key) => stringField(other.change.after, key) === valueOf(key)),
      );
    if (type === "aws_iam_role" && !hasSuccessor("name")) return { name, type: "role", arn: valueOf("arn") };
    if (type === POD_IDENTITY_ASSOCIATION_TYPE && !hasSuccessor("namespace", "service_account"))
      return { name, type: "association", account: serviceAccountOf(before) };
    if (name.startsWith(`${TERRAFORM_ADDRESS.privateSubnets}[`)) {
      const zone = valueOf("availability_zone");
      return { name: zoneLossName(zone), type: "zone", zone };
    }
    if (type !== "aws_eks_addon" || hasSuccessor("addon_name") || valueAt(before, ["preserve"])) return [];
    const addon = valueOf("addon_name");
    const workload = KNOWN_ADDONS[addon]?.workload;
    // A chart or a manifest may take the add-on's place.
    const successor = workload && objects.get(`${workload.kind}/kube-system/${workload.name}`);
    if (successor && !successor.before) return [];
    return NODE_ADDONS.includes(addon) || CSI_DRIVERS[addon] ? { name, type: "addon", addon } : [];
  });
}
