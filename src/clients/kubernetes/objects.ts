// Types, API paths and predicates for the objects that are read from a live cluster.
import type { V1Node, V1ObjectMeta, V1Pod } from "@kubernetes/client-node";
import { LABEL } from "../../eks/kubernetes/labels";
import type { NodeClassSpec } from "../../manifests/kinds/node-class";
import type { NodePoolSpec } from "../../manifests/kinds/node-pool";

/** A model type of the Kubernetes client library as it appears in JSON, where dates are strings. */
type Wire<T> = T extends Date ? string : T extends object ? { [K in keyof T]: Wire<T[K]> } : T;

export interface Stored {
  metadata: Wire<V1ObjectMeta> & { name: string; creationTimestamp: string };
}

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
}

interface Custom<Spec, Status = object> extends Stored {
  spec: Spec;
  status?: Status & { conditions?: Condition[] };
}

export type Pod = Wire<V1Pod> & Stored & { spec: Wire<NonNullable<V1Pod["spec"]>> };
export type Node = Wire<V1Node> & Stored;
export type NodeClass = Custom<NodeClassSpec>;
export type NodePool = Custom<NodePoolSpec, { resources?: Record<string, string> }>;
export type NodeClaim = Custom<NodePoolSpec["template"]["spec"], { nodeName?: string }>;

/** An object with `apiVersion` and `kind` added. The API omits both from the items of a list of a built-in kind. */
export type LiveObject = Stored & { apiVersion: string; kind: string };

/** Identifies the subject of a finding by the kind and name that it has in the config or manifests. */
export interface About {
  kind: string;
  name: string;
  namespace?: string;
}

export const PODS = "/api/v1/pods";
export const NODES = "/api/v1/nodes";
export const NODE_CLASSES = "/apis/eks.amazonaws.com/v1/nodeclasses";
export const NODE_POOLS = "/apis/karpenter.sh/v1/nodepools";
export const NODE_CLAIMS = "/apis/karpenter.sh/v1/nodeclaims";
export const DAEMON_SETS = "/apis/apps/v1/daemonsets";
export const VOLUMES = "/api/v1/persistentvolumes";
export const SERVICES = "/api/v1/services";
export const INGRESSES = "/apis/networking.k8s.io/v1/ingresses";
export const ENI_CONFIGS = "/apis/crd.k8s.amazonaws.com/v1alpha1/eniconfigs";
export const BUDGETS = "/apis/policy/v1/poddisruptionbudgets";

/** The API paths, by kind, of the objects that `fit` needs besides NodePools and NodeClasses. */
export const PLACEMENT_KINDS = {
  DaemonSet: DAEMON_SETS,
  StorageClass: "/apis/storage.k8s.io/v1/storageclasses",
  CSIDriver: "/apis/storage.k8s.io/v1/csidrivers",
  RuntimeClass: "/apis/node.k8s.io/v1/runtimeclasses",
  PersistentVolumeClaim: "/api/v1/persistentvolumeclaims",
  PersistentVolume: VOLUMES,
};

/** The path of an object that was listed from `collection`, such as `/api/v1/pods`. */
export function pathOf(collection: string, { metadata: { namespace, name } }: Stored): string {
  return `${namespace ? collection.replace(/[^/]+$/, `namespaces/${namespace}/$&`) : collection}/${name}`;
}

/** `NAMESPACE/NAME`, or the name alone. */
export function nameOf({ metadata: { namespace, name } }: Stored): string {
  return namespace ? `${namespace}/${name}` : name;
}

export function conditionOf(object: { status?: { conditions?: Condition[] } }, type: string): Condition | undefined {
  return object.status?.conditions?.find((each) => each.type === type);
}

export function isReady(object: { status?: { conditions?: Condition[] } }): boolean {
  return conditionOf(object, "Ready")?.status === "True";
}

/** Whether the object's deletion has been requested but has not finished. */
export function isGoing({ metadata }: Stored): boolean {
  return metadata.deletionTimestamp !== undefined;
}

export function isFinished({ status }: Pod): boolean {
  return status?.phase === "Succeeded" || status?.phase === "Failed";
}

export function isAutoNode({ metadata }: Node): boolean {
  return metadata.labels?.[LABEL.computeType] === "auto";
}

export function isFargateNode({ metadata }: Node): boolean {
  return metadata.labels?.[LABEL.computeType] === "fargate";
}

export function isHybridNode({ metadata }: Node): boolean {
  return metadata.labels?.[LABEL.computeType] === "hybrid";
}

/** Whether a NodePool is Auto Mode's. One that refers to another kind of class belongs to a self-managed Karpenter. */
export function isAutoPool({ spec }: NodePool): boolean {
  return spec.template.spec.nodeClassRef.kind === "NodeClass";
}

/** The id of a node's EC2 instance. */
export function instanceOf({ spec }: Node): string | undefined {
  return spec?.providerID?.split("/").at(-1);
}

export function podsOn(pods: readonly Pod[], nodes: readonly Node[]): Pod[] {
  const names = new Set(nodes.map(nameOf));
  return pods.filter(({ spec }) => names.has(spec.nodeName ?? ""));
}

/** The workload that a pod belongs to: its Deployment, its other owner, or itself. */
export function aboutPod({ metadata: { name, namespace, ownerReferences = [], labels } }: Pod): About {
  const [owner = { kind: "Pod", name }] = ownerReferences;
  const hash = labels?.["pod-template-hash"];
  return hash
    ? { kind: "Deployment", name: owner.name.replace(`-${hash}`, ""), namespace }
    : { kind: owner.kind, name: owner.name, namespace };
}

/** The manifest in which the user wrote an object, if any. */
export function manifestOf<T extends About>(manifests: readonly T[], about: About): T | undefined {
  const { kind, name, namespace = "default" } = about;
  return manifests.find(
    (each) => each.kind === kind && each.name === name && (each.namespace ?? "default") === namespace,
  );
}
