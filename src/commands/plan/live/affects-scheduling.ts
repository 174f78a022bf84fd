import { isObjectChange, kubeObjectIn } from "../../../clients/terraform/objects";
import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { TERRAFORM_ADDRESS, FARGATE_PROFILE_RESOURCE_TYPE } from "../../../eks/terraform-addresses";
import { workloadOf } from "../../../fit/workloads";
import { isChanging } from "../changes";
import { isNodeGroupChange } from "../node-group-effects";
import { changedKeys } from "../update-effects";

const SCHEDULING_KINDS = ["NodePool", "NodeClass", "StorageClass", "RuntimeClass"];

/** Returns `ingress` or `egress` if the change is to a rule of a security group. */
export function securityGroupRuleTypeOf(resource: ResourceChange): string | undefined {
  return isChanging(resource) ? /^aws_vpc_security_group_(\w+)_rule$/.exec(resource.type)?.[1] : undefined;
}

/** Whether the change can affect which nodes can reach each other. */
export function affectsReachability(resource: ResourceChange): boolean {
  const object = isObjectChange(resource) && kubeObjectIn(resource.change.after);
  if (object && !["NodePool", "NodeClass"].includes(String(object.kind))) return false;
  return securityGroupRuleTypeOf(resource) !== undefined || affectsPodScheduling(resource);
}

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
