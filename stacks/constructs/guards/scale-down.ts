import { type Expr, tf } from "../../hcl/expression";

/**
 * Returns the PersistentVolumeClaims that Kubernetes deletes when the StatefulSet `live` gets `desiredSpec`. Under
 * `whenScaled: Delete`, these are the claims of each removed pod. `replicas` is the new number of pods.
 */
export function claimsLostByScaleDown(desiredSpec: Expr, replicas: Expr): Expr {
  const ordinals = (spec: Expr, count: Expr): Expr =>
    tf`[for index in range(${count}) : index + coalesce(try(${spec}.ordinals.start, null), 0)]`;
  const removedOrdinals = tf`setsubtract(${ordinals(tf`live.spec`, tf`live.spec.replicas`)}, ${ordinals(desiredSpec, replicas)})`;
  return tf`flatten([for template in try(live.spec.volumeClaimTemplates[*], []) : [for ordinal in ${removedOrdinals} :
    format("PersistentVolumeClaim/%s/%s-%s-%d", live.metadata.namespace, template.metadata.name, live.metadata.name, ordinal)]
    if try(${desiredSpec}.persistentVolumeClaimRetentionPolicy.whenScaled, "") == "Delete"])`;
}
