import { valueAt } from "../../data/values";
import { scopeOf } from "./kinds";

/** Which Kubernetes object is meant. */
export interface ObjectId {
  apiVersion: string;
  /** The API group: empty for `v1`. */
  group: string;
  kind: string;
  name: string;
  namespace?: string;
}

/** An object, and which one it is. */
export interface KubernetesObject extends ObjectId {
  object: Record<string, unknown>;
}

/** As kubectl does, it gives the default namespace where one is needed, and none where it means nothing. */
export function objectIdOf(apiVersion: string, kind: string, name: string, given?: string): ObjectId {
  const group = groupOf(apiVersion);
  const scope = scopeOf(group, kind);
  return { apiVersion, group, kind, name, namespace: scope === "cluster" ? undefined : given || (scope && "default") };
}

/** Of an object as plain data. */
export function idOf(object: object): ObjectId {
  const at = (...path: string[]): string => String(valueAt(object, path) ?? "");
  return objectIdOf(at("apiVersion"), at("kind"), at("metadata", "name"), at("metadata", "namespace"));
}

export function groupOf(apiVersion: string): string {
  return apiVersion.includes("/") ? apiVersion.replace(/\/.*/s, "") : "";
}

const KINDS = {
  Namespace: "",
  ServiceAccount: "",
  Secret: "",
  Service: "",
  NodeClass: "eks.amazonaws.com",
  NodePool: "karpenter.sh",
  EC2NodeClass: "karpenter.k8s.aws",
  StorageClass: "storage.k8s.io",
  Ingress: "networking.k8s.io",
  IngressClass: "networking.k8s.io",
  IngressClassParams: "eks.amazonaws.com",
  CustomResourceDefinition: "apiextensions.k8s.io",
} as const;

export type Kind = keyof typeof KINDS;

export function isKind(manifest: Pick<ObjectId, "kind" | "group">, kind: Kind): boolean {
  return manifest.kind === kind && manifest.group === KINDS[kind];
}

/** Whether the object's CRD comes with Auto Mode. */
export function needsAutoMode({ group }: Pick<ObjectId, "group">): boolean {
  return group === KINDS.NodeClass || group === KINDS.NodePool;
}

/** `NodePool "general"`, or `Service "shop/web"`. */
export function titleOf({ kind, namespace, name }: Pick<ObjectId, "kind" | "namespace" | "name">): string {
  return `${kind} "${namespace ? `${namespace}/` : ""}${name}"`;
}

/** What makes two objects the same. */
export function identityOf({
  group,
  kind,
  namespace = "",
  name,
}: Pick<ObjectId, "group" | "kind" | "namespace" | "name">): string {
  return [group, kind, namespace, name].join("/");
}
