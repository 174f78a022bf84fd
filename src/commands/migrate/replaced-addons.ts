// Finds the Kubernetes objects of the add-ons that Auto Mode replaces, which can remain after an add-on is removed.
import type { Kubernetes } from "../../clients/kubernetes/kubernetes";
import {
  type SubjectRef,
  ENI_CONFIGS,
  findManifest,
  namespacedName,
  type ApiObject,
  PERSISTENT_VOLUMES,
} from "../../clients/kubernetes/objects";
import { valueAt } from "../../data/values";
import { KNOWN_ADDONS } from "../../eks/addons";
import { ADDON_OBJECTS } from "../../eks/kubernetes/system-objects";
import { stringField } from "../../fit/objects";
import { ADDON_EBS_DRIVER } from "../../fit/volumes";
import type { MigrationSnapshot } from "./snapshot";

const EBS_ADDON_NAME = "aws-ebs-csi-driver";
export const SYSTEM_CONFIG_MAPS = "/api/v1/namespaces/kube-system/configmaps";
/** The vpc-cni add-on owns a ConfigMap of this name, and Auto Mode reads this key of it. */
export const NETWORK_POLICY_CONFIG_MAP = { name: "amazon-vpc-cni", key: "enable-network-policy-controller" };

/**
 * The API path of each kind, in the order of deletion: workloads are deleted before the objects that they depend on.
 */
const API_PATHS_IN_DELETION_ORDER = {
  DaemonSet: "/apis/apps/v1/namespaces/kube-system/daemonsets",
  Deployment: "/apis/apps/v1/namespaces/kube-system/deployments",
  PodDisruptionBudget: "/apis/policy/v1/namespaces/kube-system/poddisruptionbudgets",
  Service: "/api/v1/namespaces/kube-system/services",
  ConfigMap: SYSTEM_CONFIG_MAPS,
  ServiceAccount: "/api/v1/namespaces/kube-system/serviceaccounts",
  ClusterRoleBinding: "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings",
  ClusterRole: "/apis/rbac.authorization.k8s.io/v1/clusterroles",
  CSIDriver: "/apis/storage.k8s.io/v1/csidrivers",
  CustomResourceDefinition: "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
};

export const REPLACED_ADDONS = Object.keys(KNOWN_ADDONS).filter((name) => KNOWN_ADDONS[name]?.partOfAutoMode);

/** Whether the object belongs to an add-on that Auto Mode replaces. */
export function isReplacedAddonObject({ kind, name, namespace }: SubjectRef): boolean {
  return (
    namespace === "kube-system" && Object.values(ADDON_OBJECTS).some((namesByKind) => namesByKind[kind]?.includes(name))
  );
}

export function isEbsAddonVolume(volume: object): boolean {
  return (
    stringField(volume, "spec", "csi", "driver") === ADDON_EBS_DRIVER ||
    Boolean(valueAt(volume, ["spec", "awsElasticBlockStore"]))
  );
}

/**
 * Returns the add-ons that can be removed. The EBS driver stays while it has volumes, because without it none of them
 * could be released or deleted.
 */
export async function listRemovableAddons(kube: Kubernetes): Promise<string[]> {
  const hasVolumes = (await kube.list<object>(PERSISTENT_VOLUMES)).some(isEbsAddonVolume);
  return REPLACED_ADDONS.filter((name) => name !== EBS_ADDON_NAME || !hasVolumes);
}

export function enforcesNetworkPolicy(configMap: unknown): boolean {
  return valueAt(configMap, ["data", NETWORK_POLICY_CONFIG_MAP.key]) === "true";
}

interface LeftoverAddonObject {
  title: string;
  path: string;
}

/**
 * Returns the objects of these add-ons that are in the cluster, whoever installed them. Objects that are in use or in
 * the user's manifests are left out.
 */
export async function findLeftoverAddonObjects(
  kube: Pick<Kubernetes, "get" | "list">,
  addons: readonly string[],
  manifests: MigrationSnapshot["manifests"],
): Promise<LeftoverAddonObject[]> {
  const candidates = Object.entries(API_PATHS_IN_DELETION_ORDER).flatMap(([kind, collection]) =>
    addons
      .flatMap((addon) => ADDON_OBJECTS[addon]?.[kind] ?? [])
      .map((name) => ({ kind, name, path: `${collection}/${name}` })),
  );
  const lookups = candidates.map(async ({ kind, name, path }): Promise<LeftoverAddonObject[]> => {
    const object = await kube.get<ApiObject>(path);
    if (!object || enforcesNetworkPolicy(object)) return [];
    if (findManifest(manifests, { kind, name, namespace: object.metadata.namespace })) return [];
    // Deleting the CRD would delete its ENIConfig objects, which belong to the user.
    if (kind === "CustomResourceDefinition" && (await kube.list(ENI_CONFIGS)).length > 0) return [];
    return [{ title: `${kind} ${namespacedName(object)}`, path }];
  });
  return (await Promise.all(lookups)).flat();
}
