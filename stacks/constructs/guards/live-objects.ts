import type { Construct } from "constructs";
import { scopeOfKind } from "../../../src/eks/kubernetes/kinds";
import { apiGroupOf } from "../../../src/eks/kubernetes/object";
import { forEach, rawDataSource } from "../../hcl/blocks";
import { type Block, type Expr, tf } from "../../hcl/expression";

/** Terraform can list objects only by kind. These are the kinds that every cluster has and that may need protection. */
const LISTABLE_API_VERSIONS = {
  Namespace: "v1",
  PersistentVolume: "v1",
  PersistentVolumeClaim: "v1",
  Service: "v1",
  StatefulSet: "apps/v1",
  Ingress: "networking.k8s.io/v1",
  CustomResourceDefinition: "apiextensions.k8s.io/v1",
};

/** Returns the listable kinds of one scope, each with its API version. */
export function listableKinds(scope: "cluster" | "namespaced"): Record<string, string> {
  const entries = Object.entries(LISTABLE_API_VERSIONS);
  return Object.fromEntries(
    entries.filter(([kind, apiVersion]) => scopeOfKind(apiGroupOf(apiVersion), kind) === scope),
  );
}

/** Lists objects. `queries` is a map of `{kind, apiVersion}`, each with an optional `namespace` and `labels`. */
export function listLiveObjects(scope: Construct, name: string, queries: Expr): Block {
  const attributes = {
    kind: tf`each.value.kind`,
    api_version: tf`each.value.apiVersion`,
    namespace: tf`try(each.value.namespace, null)`,
    label_selector: tf`try(each.value.labels, null)`,
  };
  return forEach(queries, rawDataSource(scope, "kubernetes_resources", name, attributes));
}
