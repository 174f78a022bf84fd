import { hasToken, withoutTokens } from "../../../src/data/tokens";
import { Failure } from "../../../src/diagnostics/failure";
import { FIELD_MANAGER } from "../../../src/eks/addresses";
import { canonicalObject } from "../../../src/eks/kubernetes/canonical";
import { scopeOf } from "../../../src/eks/kubernetes/kinds";
import { idOf, type KubernetesObject, type ObjectId } from "../../../src/eks/kubernetes/object";
import { terraformName } from "../../hcl/blocks";
import { Expr, tf } from "../../hcl/expression";

/** An object of the stack. */
export interface DeclaredObject extends KubernetesObject {
  /** The local that holds it as its file has it. */
  written: Expr;
}

/** Given with a manifest whose name or namespace holds a token, to say what they will be. */
export const KNOWN_AS = Symbol("known as");

/** The manifest as it is sent, and which object it is. */
export function identified(manifest: object): KubernetesObject {
  const id = (manifest as { [KNOWN_AS]?: ObjectId })[KNOWN_AS] ?? idOf(manifest);
  if (!id.apiVersion || !id.kind || !id.name || hasToken(Object.values(id))) {
    throw new Failure(
      `${id.kind || "An object"} "${withoutTokens(id.name)}" has no name that is known at synth, and so no Terraform address.`,
      "give it apiVersion, kind and metadata.name as text, with no token in them or in its namespace.",
    );
  }
  return { ...id, object: canonicalObject({ ...id, object: Object.fromEntries(Object.entries(manifest)) }) };
}

export function isBuiltIn({ group, kind }: KubernetesObject): boolean {
  return scopeOf(group, kind) !== undefined;
}

/** An object's Terraform name comes from what it is, never from its file or position. */
export function resourceNameOf(object: KubernetesObject): string {
  // A custom object is in `default` whether or not it says so, and must have one name for both.
  const isImplied = !isBuiltIn(object) && object.namespace === "default";
  return spelledName(isImplied ? { ...object, namespace: undefined } : object);
}

export function spelledName(object: KubernetesObject): string {
  const { group, kind, namespace, name } = object;
  return terraformName(
    kind.toLowerCase(),
    ...(isBuiltIn(object) ? [] : [group]),
    ...(namespace ? [namespace] : []),
    name,
  );
}

/** What the `kubernetes_resources` data source needs to find the object, or to find that it is absent. */
export function queryOf({ apiVersion, kind, namespace, name }: KubernetesObject): object {
  return { apiVersion, kind, namespace: namespace ?? null, name: name.replace(/[\\,=]/g, "\\$&") };
}

export const QUERY = {
  api_version: tf`each.value.apiVersion`,
  kind: tf`each.value.kind`,
  namespace: tf`each.value.namespace`,
  field_selector: tf`format("metadata.name=%s", each.value.name)`,
};

/** Our entries among the `managedFields` of `live`. */
export const OUR_FIELDS = tf`[for entry in try(live.metadata.managedFields[*], []) : entry
  if entry.manager == ${FIELD_MANAGER} && entry.operation == "Apply"]`;

export const IS_OURS = tf`length(${OUR_FIELDS}) > 0`;
