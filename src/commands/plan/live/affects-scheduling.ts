import { isObjectChange, kubeObjectIn } from "../../../clients/terraform/objects";
import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { TERRAFORM_ADDRESS, FARGATE_PROFILE_RESOURCE_TYPE } from "../../../eks/terraform-addresses";
import { workloadOf } from "../../../fit/workloads";
import { isChanging } from "../changes";
import { isNodeGroupChange } from "../node-group-effects";
import { changedKeys } from "../update-effects";

const SCHEDULING_KINDS = ["NodePool", "NodeClass", "StorageClass", "RuntimeClass"];

/** Whether the change can evict a pod, or affect where a pod can be scheduled. */
export function affectsPodScheduling(resource: ResourceChange): boolean {
  const { address, change } = resource;
  if (!isChanging(resource)) return false;
  if (address === TERRAFORM_ADDRESS.cluster)
    return changedKeys(change, []).some((key) => ["version", "compute_config"].includes(key));
  if (!isObjectChange(resource)) return isNodeGroupChange(resource) || resource.type === FARGATE_PROFILE_RESOURCE_TYPE;
  const object = kubeObjectIn(change.after) ?? kubeObjectIn(change.before);
  return object !== undefined && (SCHEDULING_KINDS.includes(String(object.kind)) || workloadOf(object) !== undefined);
}
