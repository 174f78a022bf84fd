import type { Construct } from "constructs";
import { valueAt } from "../../../src/data/values";
import type { KubernetesObject } from "../../../src/eks/kubernetes/object";
import { forEach, rawDataSource } from "../../hcl/blocks";
import { EACH_KEY, type Expr, tf } from "../../hcl/expression";
import { Component } from "../component";
import {
  isBuiltInKind,
  OUR_MANAGED_FIELDS,
  OBJECT_QUERY_ATTRIBUTES,
  objectQueryOf,
  resourceNameOf,
} from "./object-identity";

const SCALABLE_KINDS = ["Deployment", "ReplicaSet", "ReplicationController", "StatefulSet"];

export function setsReplicas(object: KubernetesObject): boolean {
  const replicas = valueAt(object.object, ["spec", "replicas"]);
  return isBuiltInKind(object) && SCALABLE_KINDS.includes(object.kind) && replicas !== undefined;
}

/** Finds the workloads that a HorizontalPodAutoscaler scales, whether it is in the manifests or only in the cluster. */
export class AutoscaledWorkloads extends Component {
  private readonly autoscalerOwnedNames: Expr;

  constructor(scope: Construct, id: string, { objects }: { objects: readonly KubernetesObject[] }) {
    super(scope, id);
    const workloads = objects.filter(setsReplicas);
    const targetKey = (kind: unknown, namespace: unknown, name: unknown): string => [kind, namespace, name].join("/");
    const manifestTargets = objects
      .filter(({ kind }) => kind === "HorizontalPodAutoscaler")
      .map(({ object, namespace }) => {
        const targetRefField = (key: string): unknown => valueAt(object, ["spec", "scaleTargetRef", key]);
        return targetKey(targetRefField("kind"), namespace, targetRefField("name"));
      });
    const query = { api_version: "autoscaling/v1", kind: "HorizontalPodAutoscaler", namespace: EACH_KEY };
    const liveAutoscalers = forEach(
      tf`toset(${[...new Set(workloads.map(({ namespace }) => namespace))]})`,
      rawDataSource(this, "kubernetes_resources", "autoscalers", query),
    );
    const targets = this.local(
      "autoscaled",
      tf`flatten([${manifestTargets}, [for namespace, read in ${liveAutoscalers} : [for live in read.objects :
        join("/", [live.spec.scaleTargetRef.kind, namespace, live.spec.scaleTargetRef.name])]]])`,
    );

    const queries = Object.fromEntries(workloads.map((object) => [resourceNameOf(object), objectQueryOf(object)]));
    const scaledWorkloads = forEach(
      tf`{for name, query in ${queries} : name => query
        if contains(${targets}, join("/", [query.kind, query.namespace, query.name]))}`,
      rawDataSource(this, "kubernetes_resources", "autoscaled", OBJECT_QUERY_ATTRIBUTES),
    );
    // If its only field manager stops sending `replicas`, it is reset to 1. So it is sent until the autoscaler owns it.
    this.autoscalerOwnedNames = this.local(
      "left_to_autoscalers",
      tf`[for name, read in ${scaledWorkloads} : name if !anytrue(flatten([for live in read.objects :
        [for ours in ${OUR_MANAGED_FIELDS} : can(ours.fieldsV1["f:spec"]["f:replicas"])]]))]`,
    );
  }

  autoscalerOwnsReplicas(object: KubernetesObject): Expr {
    return tf`contains(${this.autoscalerOwnedNames}, ${resourceNameOf(object)})`;
  }
}
