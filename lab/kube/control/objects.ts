import type { V1DaemonSet, V1Node, V1ObjectMeta, V1Pod } from "@kubernetes/client-node";
import type { Taint } from "../../../src/eks/kubernetes/requirements";

/** A model of the client library as it is on the wire, where dates are strings. */
type WireFormat<T> = T extends Date ? string : T extends object ? { [K in keyof T]: WireFormat<T[K]> } : T;

/** The metadata of an object that the API server has stored. */
export type Metadata = WireFormat<V1ObjectMeta> & { name: string; uid: string; creationTimestamp: string };
type StoredObject<T extends { spec?: unknown }> = WireFormat<T> & {
  metadata: Metadata;
  spec: WireFormat<NonNullable<T["spec"]>>;
};

export type Pod = StoredObject<V1Pod>;
export type Node = StoredObject<V1Node>;
export type DaemonSet = StoredObject<V1DaemonSet>;

export const PODS_PATH = "/api/v1/pods";
export const NODES_PATH = "/api/v1/nodes";
export const DAEMON_SETS_PATH = "/apis/apps/v1/daemonsets";

/** The API server puts this taint on every new node, and the controller manager lifts it once the node is Ready. */
export const NOT_READY_TAINT_KEY = "node.kubernetes.io/not-ready";

export function podPath({ metadata }: Pod): string {
  return `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}`;
}

export function isOwnedByKind(pod: Pod, kind: string): boolean {
  return pod.metadata.ownerReferences?.some((owner) => owner.kind === kind) ?? false;
}

export function hasFinished(pod: Pod): boolean {
  return pod.status?.phase === "Succeeded" || pod.status?.phase === "Failed";
}

/** Whether the pod would need another node if its own node were deleted. */
export function isWorkload(pod: Pod): boolean {
  return !hasFinished(pod) && !isOwnedByKind(pod, "DaemonSet") && !isOwnedByKind(pod, "Node");
}

export function isReady(object: { status?: { conditions?: { type: string; status: string }[] } }): boolean {
  return object.status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True") ?? false;
}

/** A taint is identified by its key and effect, and not by its value. */
export function isSameTaint(a: Partial<Taint>, b: Partial<Taint>): boolean {
  return a.key === b.key && a.effect === b.effect;
}

/** Returns the current time in whole seconds, as Kubernetes stores it. */
export function currentTimestamp(): string {
  return new Date().toISOString().replace(/\.\d+/, "");
}
