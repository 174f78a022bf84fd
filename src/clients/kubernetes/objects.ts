// Types, API paths and predicates for the objects that are read from a live cluster.
import type { V1Node, V1ObjectMeta, V1Pod } from "@kubernetes/client-node";
import { NODE_LABEL } from "../../eks/kubernetes/labels";
import type { NodeClassSpec } from "../../manifests/kinds/node-class";
import type { NodePoolSpec } from "../../manifests/kinds/node-pool";

/** A model type of the Kubernetes client library as it appears in JSON, where dates are strings. */
export type Serialized<T> = T extends Date ? string : T extends object ? { [K in keyof T]: Serialized<T[K]> } : T;

export interface ApiObject {
  metadata: Serialized<V1ObjectMeta> & { name: string; creationTimestamp: string };
}

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  lastTransitionTime?: string;
}

interface CustomResource<Spec, Status = object> extends ApiObject {
  spec: Spec;
  status?: Status & { conditions?: Condition[] };
}

export type Pod = Serialized<V1Pod> & ApiObject & { spec: Serialized<NonNullable<V1Pod["spec"]>> };
export type Node = Serialized<V1Node> & ApiObject;
export type NodeClass = CustomResource<NodeClassSpec>;
export type NodePool = CustomResource<NodePoolSpec, { resources?: Record<string, string> }>;
export type NodeClaim = CustomResource<NodePoolSpec["template"]["spec"], { nodeName?: string }>;

/** An object with `apiVersion` and `kind` added. The API omits both from the items of a list of a built-in kind. */
export type LiveObject = ApiObject & { apiVersion: string; kind: string };

/** Identifies the subject of a finding by the kind and name that it has in the config or manifests. */
export interface SubjectRef {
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
export const PERSISTENT_VOLUMES = "/api/v1/persistentvolumes";
export const SERVICES = "/api/v1/services";
export const INGRESSES = "/apis/networking.k8s.io/v1/ingresses";
export const ENI_CONFIGS = "/apis/crd.k8s.amazonaws.com/v1alpha1/eniconfigs";
export const POD_DISRUPTION_BUDGETS = "/apis/policy/v1/poddisruptionbudgets";

/** The API paths, by kind, of the objects that `fit` needs besides NodePools and NodeClasses. */
export const FIT_OBJECT_PATHS = {
  DaemonSet: DAEMON_SETS,
  StorageClass: "/apis/storage.k8s.io/v1/storageclasses",
  CSIDriver: "/apis/storage.k8s.io/v1/csidrivers",
  RuntimeClass: "/apis/node.k8s.io/v1/runtimeclasses",
  PersistentVolumeClaim: "/api/v1/persistentvolumeclaims",
  PersistentVolume: PERSISTENT_VOLUMES,
};

/** The path of an object that was listed from `collection`, such as `/api/v1/pods`. */
export function objectPathIn(collection: string, { metadata: { namespace, name } }: ApiObject): string {
  return `${namespace ? collection.replace(/[^/]+$/, `namespaces/${namespace}/$&`) : collection}/${name}`;
}

/** `NAMESPACE/NAME`, or the name alone. */
export function namespacedName({ metadata: { namespace, name } }: ApiObject): string {
  return namespace ? `${namespace}/${name}` : name;
}

export function conditionOf(object: { status?: { conditions?: Condition[] } }, type: string): Condition | undefined {
  return object.status?.conditions?.find((each) => each.type === type);
}

export function isReady(object: { status?: { conditions?: Condition[] } }): boolean {
  return conditionOf(object, "Ready")?.status === "True";
}

/** Whether the object's deletion has been requested but has not finished. */
export function isTerminating({ metadata }: ApiObject): boolean {
  return metadata.deletionTimestamp !== undefined;
}

export function isPodFinished({ status }: Pod): boolean {
  return status?.phase === "Succeeded" || status?.phase === "Failed";
}

export function isAutoModeNode({ metadata }: Node): boolean {
  return metadata.labels?.[NODE_LABEL.computeType] === "auto";
}

export function isFargateNode({ metadata }: Node): boolean {
  return metadata.labels?.[NODE_LABEL.computeType] === "fargate";
}

export function isHybridNode({ metadata }: Node): boolean {
  return metadata.labels?.[NODE_LABEL.computeType] === "hybrid";
}

/** Whether a NodePool is Auto Mode's. One that refers to another kind of class belongs to a self-managed Karpenter. */
export function isAutoModePool({ spec }: NodePool): boolean {
  return spec.template.spec.nodeClassRef.kind === "NodeClass";
}

/** The id of a node's EC2 instance. */
export function instanceIdOf({ spec }: Node): string | undefined {
  return spec?.providerID?.split("/").at(-1);
}

export function podsOnNodes(pods: readonly Pod[], nodes: readonly Node[]): Pod[] {
  const names = new Set(nodes.map(namespacedName));
  return pods.filter(({ spec }) => names.has(spec.nodeName ?? ""));
}

/** The workload that a pod belongs to: its Deployment, its other owner, or itself. */
export function workloadRefOf({ metadata: { name, namespace, ownerReferences = [], labels } }: Pod): SubjectRef {
  const [owner = { kind: "Pod", name }] = ownerReferences;
  const hash = labels?.["pod-template-hash"];
  return hash
    ? { kind: "Deployment", name: owner.name.replace(`-${hash}`, ""), namespace }
    : { kind: owner.kind, name: owner.name, namespace };
}

/** The manifest in which the user wrote an object, if any. */
export function findManifest<T extends SubjectRef>(manifests: readonly T[], subjectRef: SubjectRef): T | undefined {
  const { kind, name, namespace = "default" } = subjectRef;
  return manifests.find(
    (each) => each.kind === kind && each.name === name && (each.namespace ?? "default") === namespace,
  );
}
