import { isObjectChange, objectIn } from "../../../clients/terraform/objects";
import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { ADDRESS, PROFILE_TYPE } from "../../../eks/addresses";
import { workloadOf } from "../../../fit/workloads";
import { isDue } from "../changes";
import { isGroup } from "../group-effects";
import { changedKeys } from "../update-effects";

const PLACING_KINDS = ["NodePool", "NodeClass", "StorageClass", "RuntimeClass"];

/** Whether the change can evict a pod, or affect where a pod can be scheduled. */
export function bearsOnPods(resource: ResourceChange): boolean {
  const { address, change } = resource;
  if (!isDue(resource)) return false;
  if (address === ADDRESS.cluster)
    return changedKeys(change, []).some((key) => ["version", "compute_config"].includes(key));
  if (!isObjectChange(resource)) return isGroup(resource) || resource.type === PROFILE_TYPE;
  const object = objectIn(change.after) ?? objectIn(change.before);
  return object !== undefined && (PLACING_KINDS.includes(String(object.kind)) || workloadOf(object) !== undefined);
}
