import type { Construct } from "constructs";
import { mapValues } from "es-toolkit/object/mapValues";
import { DISPOSABLE_KINDS, isDisposableObject } from "../../../src/eks/disposable";
import { BUILT_IN_KINDS } from "../../../src/eks/kubernetes/kinds";
import { lossNameOf, parseObjectLossName } from "../../../src/eks/kubernetes/loss-names";
import type { KubernetesObject } from "../../../src/eks/kubernetes/object";
import { terraformData } from "../../hcl/blocks";
import { type Expr, tf } from "../../hcl/expression";
import { Component } from "../component";
import type { Guard } from "../guards/destroy-guard";
import { listableKinds, listLiveObjects } from "../guards/live-objects";
import type { LossGuard } from "../guards/loss-guard";
import { IS_APPLIED_BY_US } from "../objects/object-identity";

export interface LegacyObjectGuardProps {
  /** All objects of the manifests, including the retained ones. */
  objects: readonly KubernetesObject[];
  guard: Guard;
  losses: LossGuard;
  /** Whether no deploy has yet recorded all that the stack protects. */
  lacksLossRecords: Expr;
}

/**
 * Guards the one deploy that `LossGuard` cannot: the first on the state of an earlier release. State of format 1 has no
 * `terraform_data` record of its objects, and format 2 has none of its custom objects. Terraform cannot list its own
 * state, so this reads from the cluster which objects Terraform has applied.
 */
export class LegacyObjectGuard extends Component {
  constructor(
    scope: Construct,
    id: string,
    { objects, guard: destroyGuard, losses: lossGuard, lacksLossRecords }: LegacyObjectGuardProps,
  ) {
    super(scope, id);
    const format = this.local("unrecorded_format", tf`${lacksLossRecords} ? ${destroyGuard.format} : 0`);
    const isLegacyState = tf`contains([1, 2], ${format})`;
    const queriesOf = (kindScope: "cluster" | "namespaced"): object =>
      mapValues(listableKinds(kindScope), (apiVersion, kind) => ({ kind, apiVersion }));
    const builtInLists = listLiveObjects(
      this,
      "unrecorded",
      tf`{for kind, query in ${queriesOf("cluster")} : kind => query if ${isLegacyState}}`,
    );

    const customKindQueries = (kindScope: string): Expr =>
      tf`{for crd in try(${builtInLists}["CustomResourceDefinition"].objects, []) : crd.metadata.name => {
        kind = crd.spec.names.kind,
        apiVersion = format("%s/%s", crd.spec.group, [for version in crd.spec.versions : version.name if version.served][0])}
        if crd.spec.scope == ${kindScope} && anytrue(crd.spec.versions[*].served) && crd.spec.names.kind != "NodeClaim"
        && !contains(${DISPOSABLE_KINDS}, format("%s/%s", crd.spec.group, crd.spec.names.kind))}`;
    const namespacedQueries = tf`merge(${customKindQueries("Namespaced")}, {for kind, query in ${queriesOf("namespaced")} : kind => query if ${format} == 1})`;
    const otherLists = listLiveObjects(
      this,
      "unrecorded_others",
      tf`merge(${customKindQueries("Cluster")}, [for namespace in try(${builtInLists}["Namespace"].objects[*].metadata.name, []) :
        {for key, query in ${namespacedQueries} : format("%s/%s", key, namespace) => merge(query, {namespace = namespace})}]...)`,
    );

    const isCustom = tf`!contains(${BUILT_IN_KINDS}, read.kind)`;
    const namespace = tf`${isCustom} && read.namespace == "default" ? null : read.namespace`;
    const appliedNames = tf`flatten([for read in concat(values(${builtInLists}), values(${otherLists})) : [for live in read.objects :
      join("/", compact([read.kind, ${namespace}, live.metadata.name]))
      if (${IS_APPLIED_BY_US} || read.kind == "Namespace" && ${IS_NAME_ONLY_NAMESPACE})
      && (read.kind != "Service" || try(live.spec.type, "") == "LoadBalancer")]
      if (${format} == 1 || ${isCustom}) && !(${lossGuard.props.losesAutoMode ?? false} && read.kind == "NodePool")])`;
    // Without its manifest, the old address of a custom object is not known, and so `retain` could not keep it.
    const retainedNames = lossGuard.retain.filter((name) =>
      BUILT_IN_KINDS.includes(parseObjectLossName(name)?.kind ?? ""),
    );
    const keptObjects = objects.filter((object) => object.kind !== "Service" || !isDisposableObject(object));
    const keptNames = keptObjects.flatMap((object) => [lossNameOf(object), ...clusterScopedLossName(object)]);
    const lostNames = tf`setsubtract(${appliedNames}, concat(${keptNames.sort()}, ${format} == 2 ? ${retainedNames} : []))`;
    const precondition = [lossGuard.lossPrecondition("unrecorded", lostNames, { canBeRetained: false })];
    destroyGuard.comesBefore(terraformData(this, "check_unrecorded_objects", {}, { lifecycle: { precondition } }));
  }
}

/** Returns a custom object's name without its namespace, because a manifest may give one to a cluster-scoped kind. */
function clusterScopedLossName(object: KubernetesObject): string[] {
  return BUILT_IN_KINDS.includes(object.kind) ? [] : [lossNameOf({ ...object, namespace: undefined })];
}

/**
 * Whether the Namespace `live` was applied with only its name, which leaves it without a field manager. A Namespace
 * that was created any other way has a manager for the label `kubernetes.io/metadata.name`.
 */
const IS_NAME_ONLY_NAMESPACE = tf`!anytrue([for entry in try(live.metadata.managedFields[*], []) : entry.operation == "Apply"
  || can(entry.fieldsV1["f:metadata"]["f:labels"]["f:kubernetes.io/metadata.name"])])`;
