// Identifies Kubernetes objects, and derives their Terraform names and the queries that read them from the cluster.
import { hasToken, withoutTokens } from "../../../src/data/tokens";
import { valueAt } from "../../../src/data/values";
import { Failure } from "../../../src/diagnostics/failure";
import { DELETION_SUFFIX, FIELD_MANAGER } from "../../../src/eks/terraform-addresses";
import { canonicalObject } from "../../../src/eks/kubernetes/canonical";
import { scopeOfKind } from "../../../src/eks/kubernetes/kinds";
import { lossNameOf } from "../../../src/eks/kubernetes/loss-names";
import { readObjectId, isKind, type KubernetesObject, type ObjectId } from "../../../src/eks/kubernetes/object";
import { terraformName } from "../../hcl/blocks";
import { Expr, tf } from "../../hcl/expression";

export interface IdentifiedObject extends KubernetesObject {
  /** The namespace that the manifest gives, even if the kind is cluster-scoped. */
  writtenNamespace?: string;
}

/** An object of the stack. */
export interface DeclaredObject extends IdentifiedObject {
  /** The local that holds the object as its manifest has it. */
  manifest: Expr;
}

/** The key under which a manifest whose name or namespace holds a token carries the object's eventual identity. */
export const RESOLVED_IDENTITY = Symbol("known as");

/** Returns the manifest in the form in which it is sent, together with the object's identity. */
export function identifyManifest(manifest: object, clusterScoped: ReadonlySet<string> = new Set()): IdentifiedObject {
  const declaredId = (manifest as { [RESOLVED_IDENTITY]?: ObjectId })[RESOLVED_IDENTITY] ?? readObjectId(manifest);
  if (!declaredId.apiVersion || !declaredId.kind || !declaredId.name || hasToken(Object.values(declaredId))) {
    throw new Failure(
      `${declaredId.kind || "An object"} "${withoutTokens(declaredId.name)}" has no name that is known at synth, and so no Terraform address.`,
      "give it apiVersion, kind and metadata.name as text, with no token in them or in its namespace.",
    );
  }
  const id = clusterScoped.has(`${declaredId.group}/${declaredId.kind}`)
    ? { ...declaredId, namespace: undefined }
    : declaredId;
  const object = canonicalObject({ ...id, object: Object.fromEntries(Object.entries(manifest)) });
  return { ...id, object, writtenNamespace: declaredId.namespace };
}

/** Identifies all the manifests. A custom object loses its namespace if a CRD among them makes it cluster-scoped. */
export function identifyManifests(manifests: readonly object[]): IdentifiedObject[] {
  const clusterScoped = manifests
    .filter(
      (each) =>
        isKind(readObjectId(each), "CustomResourceDefinition") && valueAt(each, ["spec", "scope"]) === "Cluster",
    )
    .map((crd) => `${String(valueAt(crd, ["spec", "group"]))}/${String(valueAt(crd, ["spec", "names", "kind"]))}`);
  const kinds = new Set(clusterScoped);
  return manifests.map((manifest) => identifyManifest(manifest, kinds));
}

export function isBuiltInKind({ group, kind }: KubernetesObject): boolean {
  return scopeOfKind(group, kind) !== undefined;
}

/** Returns an object's Terraform name, which comes from its identity, never from its file or position. */
export function resourceNameOf(object: KubernetesObject): string {
  // A custom object is in `default` whether or not it says so, and must have one name for both.
  const hasImpliedNamespace = !isBuiltInKind(object) && object.namespace === "default";
  return fullResourceNameOf(hasImpliedNamespace ? { ...object, namespace: undefined } : object);
}

export function fullResourceNameOf(object: KubernetesObject): string {
  const { group, kind, namespace, name } = object;
  return terraformName(
    kind.toLowerCase(),
    ...(isBuiltInKind(object) ? [] : [group]),
    ...(namespace ? [namespace] : []),
    name,
  );
}

/**
 * Returns the name of the resource whose destruction deletes a custom object. The name has no API group in it, so that
 * it can be derived from the object's entry under `retain` alone.
 */
export function deletionResourceNameOf(object: Pick<ObjectId, "kind" | "namespace" | "name">): string {
  const [kind = "", ...rest] = lossNameOf(object).split("/");
  return terraformName(kind.toLowerCase(), ...rest) + DELETION_SUFFIX;
}

/** Returns what the `kubernetes_resources` data source needs to find the object, or to find that it is absent. */
export function objectQueryOf({ apiVersion, kind, namespace, name }: KubernetesObject): object {
  return { apiVersion, kind, namespace: namespace ?? null, name: name.replace(/[\\,=]/g, "\\$&") };
}

export const OBJECT_QUERY_ATTRIBUTES = {
  api_version: tf`each.value.apiVersion`,
  kind: tf`each.value.kind`,
  namespace: tf`each.value.namespace`,
  field_selector: tf`format("metadata.name=%s", each.value.name)`,
};

/** Our entries among the `managedFields` of `live`. */
export const OUR_MANAGED_FIELDS = tf`[for entry in try(live.metadata.managedFields[*], []) : entry
  if entry.manager == ${FIELD_MANAGER} && entry.operation == "Apply"]`;

export const IS_APPLIED_BY_US = tf`length(${OUR_MANAGED_FIELDS}) > 0`;
