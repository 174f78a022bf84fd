import type { TerraformCondition, TerraformResource } from "cdktf";
import type { Construct } from "constructs";
import { partition } from "es-toolkit/array/partition";
import { valueAt } from "../../../src/data/values";
import { isDisposableObject } from "../../../src/eks/disposable";
import { lossNameOf } from "../../../src/eks/kubernetes/loss-names";
import type { KubernetesObject } from "../../../src/eks/kubernetes/object";
import { forEach, rawDataSource } from "../../hcl/blocks";
import { type Expr, tf } from "../../hcl/expression";
import { Component } from "../component";
import { OUR_MANAGED_FIELDS, OBJECT_QUERY_ATTRIBUTES, objectQueryOf, resourceNameOf } from "../objects/object-identity";
import { type LossGuard, withEmptyHashes } from "./loss-guard";
import { claimsLostByScaleDown } from "./scale-down";

export interface ObjectGuardProps {
  guard: LossGuard;
  objects: readonly KubernetesObject[];
}

/** Protects the objects of the manifests that are not disposable, and the claims of their StatefulSets. */
export class ObjectGuard extends Component {
  private readonly guard: LossGuard;
  private readonly records: Record<"objects" | "pools", TerraformResource>;

  constructor(scope: Construct, id: string, { guard, objects }: ObjectGuardProps) {
    super(scope, id);
    this.guard = guard;
    const protectedObjects = objects.filter((object) => !isDisposableObject(object));
    const [pools, otherObjects] = partition(protectedObjects, ({ kind }) => kind === "NodePool");
    const protectsPools = guard.protect && !guard.props.losesAutoMode;
    this.records = {
      objects: guard.record(this, "objects", withEmptyHashes(otherObjects.map(lossNameOf))),
      pools: guard.record(this, "pools", withEmptyHashes(pools.map(lossNameOf)), protectsPools),
    };
  }

  /**
   * Returns the `terraform_data` records that the object must depend on, so that no failed deploy leaves it unguarded.
   */
  guardRecordsOf(object: KubernetesObject): TerraformResource[] {
    return this.protects(object) ? [this.records[object.kind === "NodePool" ? "pools" : "objects"]] : [];
  }

  /**
   * Whether the object needs `prevent_destroy`. An interrupt can taint a resource, and Terraform would then delete the
   * object to recreate it.
   */
  needsPreventDestroy(object: KubernetesObject): boolean {
    return this.guard.protect && (this.protects(object) || object.kind === "NodeClass");
  }

  /** Returns the preconditions for applying `body`, which is the object as it is sent to the API server. */
  preconditionsOf(object: KubernetesObject, body: Expr): TerraformCondition[] | undefined {
    const whenScaledPolicy = valueAt(object.object, ["spec", "persistentVolumeClaimRetentionPolicy", "whenScaled"]);
    if (object.kind !== "StatefulSet" || whenScaledPolicy !== "Delete" || !this.guard.protect) return undefined;
    const name = resourceNameOf(object);
    const liveRead = forEach(
      tf`{live = ${objectQueryOf(object)}}`,
      rawDataSource(this, "kubernetes_resources", name, OBJECT_QUERY_ATTRIBUTES),
    );
    // If a field's only manager stops sending it, the field is reset to its default, which is one replica.
    const managesReplicas = tf`anytrue([for ours in ${OUR_MANAGED_FIELDS} : can(ours.fieldsV1["f:spec"]["f:replicas"])])`;
    const replicas = tf`try(${body}.spec.replicas, ${managesReplicas} ? 1 : live.spec.replicas)`;
    const lostClaims = tf`flatten([for live in ${liveRead}["live"].objects : ${claimsLostByScaleDown(tf`${body}.spec`, replicas)}])`;
    return [this.guard.lossPrecondition(name, lostClaims, { canBeRetained: false })];
  }

  private protects(object: KubernetesObject): boolean {
    return !isDisposableObject(object) && !this.guard.allowLoss.includes(lossNameOf(object));
  }
}
