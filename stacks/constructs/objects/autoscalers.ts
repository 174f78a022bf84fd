import type { Construct } from "constructs";
import { valueAt } from "../../../src/data/values";
import type { KubernetesObject } from "../../../src/eks/kubernetes/object";
import { forEach, plainData } from "../../hcl/blocks";
import { EACH_KEY, type Expr, tf } from "../../hcl/expression";
import { Component } from "../component";
import { isBuiltIn, OUR_FIELDS, QUERY, queryOf, resourceNameOf } from "./object";

const SCALABLE = ["Deployment", "ReplicaSet", "ReplicationController", "StatefulSet"];

export function setsReplicas(object: KubernetesObject): boolean {
  const replicas = valueAt(object.object, ["spec", "replicas"]);
  return isBuiltIn(object) && SCALABLE.includes(object.kind) && replicas !== undefined;
}

/** Finds the workloads that a HorizontalPodAutoscaler scales, whether it is in the manifests or only in the cluster. */
export class Autoscalers extends Component {
  private readonly left: Expr;

  constructor(scope: Construct, id: string, { objects }: { objects: readonly KubernetesObject[] }) {
    super(scope, id);
    const workloads = objects.filter(setsReplicas);
    const target = (kind: unknown, namespace: unknown, name: unknown): string => [kind, namespace, name].join("/");
    const written = objects
      .filter(({ kind }) => kind === "HorizontalPodAutoscaler")
      .map(({ object, namespace }) => {
        const field = (key: string): unknown => valueAt(object, ["spec", "scaleTargetRef", key]);
        return target(field("kind"), namespace, field("name"));
      });
    const query = { api_version: "autoscaling/v1", kind: "HorizontalPodAutoscaler", namespace: EACH_KEY };
    const found = forEach(
      tf`toset(${[...new Set(workloads.map(({ namespace }) => namespace))]})`,
      plainData(this, "kubernetes_resources", "autoscalers", query),
    );
    const targets = this.local(
      "autoscaled",
      tf`flatten([${written}, [for namespace, read in ${found} : [for live in read.objects :
        join("/", [live.spec.scaleTargetRef.kind, namespace, live.spec.scaleTargetRef.name])]]])`,
    );

    const queries = Object.fromEntries(workloads.map((object) => [resourceNameOf(object), queryOf(object)]));
    const scaled = forEach(
      tf`{for name, query in ${queries} : name => query
        if contains(${targets}, join("/", [query.kind, query.namespace, query.name]))}`,
      plainData(this, "kubernetes_resources", "autoscaled", QUERY),
    );
    // If its only field manager stops sending `replicas`, it is reset to 1. So it is sent until the autoscaler owns it.
    this.left = this.local(
      "left_to_autoscalers",
      tf`[for name, read in ${scaled} : name if !anytrue(flatten([for live in read.objects :
        [for ours in ${OUR_FIELDS} : can(ours.fieldsV1["f:spec"]["f:replicas"])]]))]`,
    );
  }

  ownsReplicasOf(object: KubernetesObject): Expr {
    return tf`contains(${this.left}, ${resourceNameOf(object)})`;
  }
}
