import { isRecord, type KeyPath, valueAt } from "../data/values";

/** A Kubernetes object as plain data, from a file or from the API. It must carry its `apiVersion` and `kind`. */
export type KubeObject = object;

export function stringField(object: unknown, ...path: KeyPath): string | undefined {
  const value = valueAt(object, path);
  return typeof value === "string" ? value : undefined;
}

export function arrayField(object: unknown, ...path: KeyPath): unknown[] {
  const value = valueAt(object, path);
  return Array.isArray(value) ? value : [];
}

export function recordField(object: unknown, ...path: KeyPath): Record<string, unknown> {
  const value = valueAt(object, path);
  return isRecord(value) ? value : {};
}

export function nameOf(object: KubeObject): string {
  return stringField(object, "metadata", "name") ?? "";
}

export function namespaceOf(object: KubeObject): string {
  return stringField(object, "metadata", "namespace") || "default";
}

/** Returns the kind with its API group: `Deployment.apps`, or just `Pod` in the core group. */
export function groupKindOf(object: KubeObject): string {
  const [group, version] = (stringField(object, "apiVersion") ?? "").split("/");
  return `${stringField(object, "kind")}${version ? `.${group}` : ""}`;
}

const INDEXED_KINDS = {
  pools: "NodePool.karpenter.sh",
  nodeClasses: "NodeClass.eks.amazonaws.com",
  storageClasses: "StorageClass.storage.k8s.io",
  drivers: "CSIDriver.storage.k8s.io",
  volumes: "PersistentVolume",
  runtimeClasses: "RuntimeClass.node.k8s.io",
  claims: "PersistentVolumeClaim",
  daemonSets: "DaemonSet.apps",
} as const;

/** The objects that affect scheduling, by name. Claims and DaemonSets are keyed by `NAMESPACE/NAME`. */
export type ObjectIndex = Record<keyof typeof INDEXED_KINDS, Map<string, KubeObject>>;

/** If two objects of a kind have the same name, the later one wins. */
export function indexObjects(objects: readonly KubeObject[]): ObjectIndex {
  const byKind = new Map<string, Map<string, KubeObject>>(
    Object.values(INDEXED_KINDS).map((kind) => [kind, new Map()]),
  );
  for (const object of objects) {
    const kind = groupKindOf(object);
    const prefix = kind === INDEXED_KINDS.claims || kind === INDEXED_KINDS.daemonSets ? `${namespaceOf(object)}/` : "";
    byKind.get(kind)?.set(prefix + nameOf(object), object);
  }
  return Object.fromEntries(
    Object.entries(INDEXED_KINDS).map(([name, kind]) => [name, byKind.get(kind)]),
  ) as ObjectIndex;
}
