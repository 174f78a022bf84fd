// The objects of a chart as Terraform expressions. Each is described in one way, whether it was rendered or read live.
import { DISPOSABLE_KINDS } from "../../../src/eks/disposable";
import { BUILT_IN_KINDS, BUILT_IN_NAMESPACES, CLUSTER_SCOPED_KINDS } from "../../../src/eks/kubernetes/kinds";
import { type Expr, tf } from "../../hcl/expression";

/** The documents of a rendered chart, with the items of each List in its place. */
export function documentsIn(manifest: Expr): Expr {
  return tf`flatten([for text in split(${"\n---"}, ${manifest}) :
    [for document in [try(yamldecode(text), {})] : try(endswith(document.kind, "List") ? document.items : [][0], document)]])`;
}

/**
 * Describes `object`, which is of a release in `namespace`. `id` tells it from any other, and `lossName` is what
 * `allowLoss` calls it: the two differ for a custom object without a namespace, whose scope only its CRD knows.
 */
export function describedObject(object: Expr, apiVersion: Expr, kind: Expr, namespace: string): Expr {
  const name = tf`tostring(${object}.metadata.name)`;
  const given = tf`try(coalesce(${object}.metadata.namespace), "")`;
  const actual = tf`(contains(${CLUSTER_SCOPED_KINDS}, ${kind}) ? "" : coalesce(${given}, ${namespace}))`;
  const said = tf`(contains(${BUILT_IN_KINDS}, ${kind}) ? ${actual} : ${given} == "default" ? "" : ${given})`;
  const annotation = (key: string): Expr => tf`try(coalesce(${object}.metadata.annotations[${key}]), "")`;
  const groupAndKind = tf`format("%s/%s", try(regex("^(.*)/", ${apiVersion})[0], ""), ${kind})`;
  const hasLoadBalancer = tf`${kind} == "Service" && try(${object}.spec.type, "") == "LoadBalancer"`;
  const isBuiltInNamespace = tf`${kind} == "Namespace" && contains(${BUILT_IN_NAMESPACES}, ${name})`;
  return tf`${{
    id: tf`join("/", compact([${kind}, ${actual}, ${name}]))`,
    lossName: tf`join("/", compact([${kind}, ${said}, ${name}]))`,
    apiVersion,
    kind,
    namespace: actual,
    name,
    isProtected: tf`(!contains(${DISPOSABLE_KINDS}, ${groupAndKind}) || ${hasLoadBalancer}) && !(${isBuiltInNamespace})`,
    isKept: tf`${annotation("helm.sh/resource-policy")} == "keep"`,
    hook: annotation("helm.sh/hook"),
    release: tf`format("%s/%s", ${annotation("meta.helm.sh/release-namespace")}, ${annotation("meta.helm.sh/release-name")})`,
    setsReplicas: tf`try(${object}.spec.replicas, null) != null`,
  }}`;
}
