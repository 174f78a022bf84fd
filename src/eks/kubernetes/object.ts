import { valueAt } from "../../data/values";
import { scopeOfKind } from "./kinds";

/** The fields that identify a Kubernetes object. */
export interface ObjectId {
  apiVersion: string;
  /** The API group: empty for `v1`. */
  group: string;
  kind: string;
  name: string;
  namespace?: string;
}

/** A Kubernetes object's content, with the fields that identify it. */
export interface KubernetesObject extends ObjectId {
  object: Record<string, unknown>;
}

/**
 * Builds an `ObjectId`. As with kubectl, a namespaced kind defaults to `default`, and a cluster-scoped kind has no
 * namespace.
 */
export function buildObjectId(apiVersion: string, kind: string, name: string, namespace?: string): ObjectId {
  const group = apiGroupOf(apiVersion);
  const scope = scopeOfKind(group, kind);
  return {
    apiVersion,
    group,
    kind,
    name,
    namespace: scope === "cluster" ? undefined : namespace || (scope && "default"),
  };
}

/** Reads the `ObjectId` of an object that is given as plain data. */
export function readObjectId(object: object): ObjectId {
  const stringAt = (...path: string[]): string => String(valueAt(object, path) ?? "");
  return buildObjectId(
    stringAt("apiVersion"),
    stringAt("kind"),
    stringAt("metadata", "name"),
    stringAt("metadata", "namespace"),
  );
}

export function apiGroupOf(apiVersion: string): string {
  return apiVersion.includes("/") ? apiVersion.replace(/\/.*/s, "") : "";
}

const API_GROUP_BY_KIND = {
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

export type KnownKind = keyof typeof API_GROUP_BY_KIND;

export function isKind(manifest: Pick<ObjectId, "kind" | "group">, kind: KnownKind): boolean {
  return manifest.kind === kind && manifest.group === API_GROUP_BY_KIND[kind];
}

/** Whether the object's CRD comes with Auto Mode. */
export function needsAutoMode({ group }: Pick<ObjectId, "group">): boolean {
  return group === API_GROUP_BY_KIND.NodeClass || group === API_GROUP_BY_KIND.NodePool;
}

/** Returns an object's name for messages, such as `NodePool "general"` or `Service "shop/web"`. */
export function objectTitleOf({ kind, namespace, name }: Pick<ObjectId, "kind" | "namespace" | "name">): string {
  return `${kind} "${namespace ? `${namespace}/` : ""}${name}"`;
}

/** Returns a key that is equal for two manifests of the same object, whatever their API versions. */
export function objectKeyOf({
  group,
  kind,
  namespace = "",
  name,
}: Pick<ObjectId, "group" | "kind" | "namespace" | "name">): string {
  return [group, kind, namespace, name].join("/");
}
