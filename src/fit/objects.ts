import { isRecord, type Path, valueAt } from "../data/values";

/** A Kubernetes object as plain data, from a file or from the API. It must carry its `apiVersion` and `kind`. */
export type KubeObject = object;

export function textOf(object: unknown, ...path: Path): string | undefined {
  const value = valueAt(object, path);
  return typeof value === "string" ? value : undefined;
}

export function listOf(object: unknown, ...path: Path): unknown[] {
  const value = valueAt(object, path);
  return Array.isArray(value) ? value : [];
}

export function recordOf(object: unknown, ...path: Path): Record<string, unknown> {
  const value = valueAt(object, path);
  return isRecord(value) ? value : {};
}

export function nameOf(object: KubeObject): string {
  return textOf(object, "metadata", "name") ?? "";
}

export function namespaceOf(object: KubeObject): string {
  return textOf(object, "metadata", "namespace") || "default";
}

/** Returns the kind with its API group: `Deployment.apps`, or just `Pod` in the core group. */
export function kindOf(object: KubeObject): string {
  const [group, version] = (textOf(object, "apiVersion") ?? "").split("/");
  return `${textOf(object, "kind")}${version ? `.${group}` : ""}`;
}

const KINDS = {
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
export type Objects = Record<keyof typeof KINDS, Map<string, KubeObject>>;

/** If two objects of a kind have the same name, the later one wins. */
export function indexObjects(objects: readonly KubeObject[]): Objects {
  const byKind = new Map<string, Map<string, KubeObject>>(Object.values(KINDS).map((kind) => [kind, new Map()]));
  for (const object of objects) {
    const kind = kindOf(object);
    const prefix = kind === KINDS.claims || kind === KINDS.daemonSets ? `${namespaceOf(object)}/` : "";
    byKind.get(kind)?.set(prefix + nameOf(object), object);
  }
  return Object.fromEntries(Object.entries(KINDS).map(([name, kind]) => [name, byKind.get(kind)])) as Objects;
}
