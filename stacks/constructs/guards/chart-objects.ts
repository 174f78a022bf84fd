// Terraform expressions for the objects of a chart. Rendered objects and live objects are described in the same shape.
import { DISPOSABLE_KINDS } from "../../../src/eks/disposable";
import { BUILT_IN_KINDS, BUILT_IN_NAMESPACES, CLUSTER_SCOPED_KINDS } from "../../../src/eks/kubernetes/kinds";
import { type Expr, tf } from "../../hcl/expression";

/** Returns the YAML documents of a rendered chart, with each List replaced by its items. */
export function yamlDocumentsOf(manifest: Expr): Expr {
  return tf`flatten([for text in split(${"\n---"}, ${manifest}) :
    [for document in [try(yamldecode(text), {})] : try(endswith(document.kind, "List") ? document.items : [][0], document)]])`;
}

/**
 * Describes `object`, which belongs to a release in `namespace`. `id` identifies it uniquely, and `lossName` is its
 * name under `allowLoss`. The two differ for a custom object without a namespace, whose scope only its CRD defines.
 */
export function describeChartObject(object: Expr, apiVersion: Expr, kind: Expr, namespace: string): Expr {
  const name = tf`tostring(${object}.metadata.name)`;
  const declaredNamespace = tf`try(coalesce(${object}.metadata.namespace), "")`;
  const effectiveNamespace = tf`(contains(${CLUSTER_SCOPED_KINDS}, ${kind}) ? "" : coalesce(${declaredNamespace}, ${namespace}))`;
  const lossNameNamespace = tf`(contains(${BUILT_IN_KINDS}, ${kind}) ? ${effectiveNamespace} : ${declaredNamespace} == "default" ? "" : ${declaredNamespace})`;
  const annotation = (key: string): Expr => tf`try(coalesce(${object}.metadata.annotations[${key}]), "")`;
  const groupAndKind = tf`format("%s/%s", try(regex("^(.*)/", ${apiVersion})[0], ""), ${kind})`;
  const hasLoadBalancer = tf`${kind} == "Service" && try(${object}.spec.type, "") == "LoadBalancer"`;
  const isBuiltInNamespace = tf`${kind} == "Namespace" && contains(${BUILT_IN_NAMESPACES}, ${name})`;
  return tf`${{
    id: tf`join("/", compact([${kind}, ${effectiveNamespace}, ${name}]))`,
    lossName: tf`join("/", compact([${kind}, ${lossNameNamespace}, ${name}]))`,
    apiVersion,
    kind,
    namespace: effectiveNamespace,
    name,
    isProtected: tf`(!contains(${DISPOSABLE_KINDS}, ${groupAndKind}) || ${hasLoadBalancer}) && !(${isBuiltInNamespace})`,
    isKept: tf`${annotation("helm.sh/resource-policy")} == "keep"`,
    hook: annotation("helm.sh/hook"),
    release: tf`format("%s/%s", ${annotation("meta.helm.sh/release-namespace")}, ${annotation("meta.helm.sh/release-name")})`,
    setsReplicas: tf`try(${object}.spec.replicas, null) != null`,
  }}`;
}
