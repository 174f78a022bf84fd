import type {
  Nodegroup,
  NodegroupScalingConfig,
  NodegroupUpdateConfig,
  NodeRepairConfig,
  Taint,
  UpdateNodegroupConfigRequest,
} from "@aws-sdk/client-eks";
import { isSameTaint } from "../../kube/control/objects";
import { invalidParameter } from "../errors";
import { checkOneOf } from "./cluster-settings";

export const TAINT_EFFECTS = {
  NO_SCHEDULE: "NoSchedule",
  NO_EXECUTE: "NoExecute",
  PREFER_NO_SCHEDULE: "PreferNoSchedule",
};
const RESERVED_PREFIXES = ["kubernetes.io/", "k8s.io/", "eks.amazonaws.com/"];
const MAX_NODES = 450;
const LABEL_VALUE_PATTERN = /^[A-Za-z0-9](?:[\w.-]{0,61}[A-Za-z0-9])?$/;
const LABEL_KEY_PATTERN = /^(?=.{1,63}$)(?:[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?\/)?[A-Za-z0-9](?:[\w.-]*[A-Za-z0-9])?$/;

export function checkLabels(labels: Record<string, string>): void {
  for (const [key, value] of Object.entries(labels)) {
    if (RESERVED_PREFIXES.some((prefix) => key.startsWith(prefix))) {
      throw invalidParameter(`Label cannot start with reserved prefixes [${RESERVED_PREFIXES.join(", ")}]`);
    }
    if (!LABEL_KEY_PATTERN.test(key) || !LABEL_VALUE_PATTERN.test(value)) {
      throw invalidParameter(`Label ${key}=${value} is not valid: key and value each take 1 to 63 label characters.`);
    }
  }
}

export function checkTaints(taints: Taint[]): void {
  if (taints.length > 50) throw invalidParameter("A node group can have at most 50 taints.");
  for (const taint of taints) {
    const { key = "", value, effect } = taint;
    checkOneOf("The effect of a taint", effect, Object.keys(TAINT_EFFECTS));
    if (!LABEL_KEY_PATTERN.test(key) || (value && !LABEL_VALUE_PATTERN.test(value)))
      throw invalidParameter(`Taint ${key}=${value} is not valid.`);
    if (taints.filter((other) => isSameTaint(taint, other)).length > 1) {
      throw invalidParameter(`Taint ${key} is given twice with the effect ${effect}.`);
    }
  }
}

export function checkScalingConfig({ minSize = 0, desiredSize = 0, maxSize = 0 }: NodegroupScalingConfig): void {
  if (minSize < 0 || maxSize < 1 || maxSize > MAX_NODES) {
    throw invalidParameter(`minSize must be at least 0, and maxSize from 1 to ${MAX_NODES}.`);
  }
  if (minSize > desiredSize) {
    throw invalidParameter(`Minimum capacity ${minSize} can't be greater than desired size ${desiredSize}`);
  }
  if (desiredSize > maxSize) {
    throw invalidParameter(`Desired capacity ${desiredSize} can't be greater than max size ${maxSize}`);
  }
}

export function validateUpdateConfig(
  { maxSize = 0 }: NodegroupScalingConfig,
  config: NodegroupUpdateConfig = {},
): NodegroupUpdateConfig {
  const { maxUnavailable, maxUnavailablePercentage, updateStrategy = "DEFAULT" } = config;
  checkOneOf("updateStrategy", updateStrategy, ["DEFAULT", "MINIMAL"]);
  if (maxUnavailable !== undefined && maxUnavailablePercentage !== undefined) {
    throw invalidParameter("Only one of maxUnavailable and maxUnavailablePercentage can be specified.");
  }
  const amount = maxUnavailable ?? maxUnavailablePercentage ?? 1;
  if (amount < 1 || amount > 100) throw invalidParameter("maxUnavailable and its percentage must be from 1 to 100.");
  if (maxUnavailable && maxUnavailable > maxSize)
    throw invalidParameter(`maxUnavailable ${maxUnavailable} can't be greater than max size ${maxSize}`);
  return maxUnavailablePercentage ? config : { ...config, maxUnavailable: amount };
}

export function checkNodeRepairConfig(config: NodeRepairConfig = {}): void {
  if (
    (config.maxUnhealthyNodeThresholdCount && config.maxUnhealthyNodeThresholdPercentage) ||
    (config.maxParallelNodesRepairedCount && config.maxParallelNodesRepairedPercentage)
  )
    throw invalidParameter("A limit of node repair is either a count or a percentage.");
  for (const { repairAction } of config.nodeRepairConfigOverrides ?? [])
    checkOneOf("repairAction", repairAction, ["Replace", "Reboot", "NoAction"]);
}

export type NodeGroupConfigRequest = Omit<UpdateNodegroupConfigRequest, "clusterName" | "nodegroupName">;

/** Validates UpdateNodegroupConfig, and returns the fields that it replaces. Throws the error that EKS would. */
export function validateNodeGroupConfigUpdate(group: Nodegroup, changes: NodeGroupConfigRequest): Partial<Nodegroup> {
  const fields: Partial<Nodegroup> = {};
  if (changes.labels) {
    const { addOrUpdateLabels = {}, removeLabels = [] } = changes.labels;
    const conflictingLabel = removeLabels.find((key) => Object.hasOwn(addOrUpdateLabels, key));
    if (conflictingLabel) throw invalidParameter(`Label ${conflictingLabel} cannot be both added and removed.`);
    const unchangedEntries = Object.entries(group.labels ?? {}).filter(([key]) => !removeLabels.includes(key));
    fields.labels = { ...Object.fromEntries(unchangedEntries), ...addOrUpdateLabels };
    checkLabels(fields.labels);
  }
  if (changes.taints) {
    const { addOrUpdateTaints = [], removeTaints = [] } = changes.taints;
    const changedTaints = [...addOrUpdateTaints, ...removeTaints];
    const unchangedEntries = (group.taints ?? []).filter(
      (taint) => !changedTaints.some((other) => isSameTaint(taint, other)),
    );
    fields.taints = [...unchangedEntries, ...addOrUpdateTaints];
    checkTaints(fields.taints);
  }
  if (changes.scalingConfig) {
    fields.scalingConfig = { ...group.scalingConfig, ...changes.scalingConfig };
    checkScalingConfig(fields.scalingConfig);
  }
  if (changes.updateConfig)
    fields.updateConfig = validateUpdateConfig(fields.scalingConfig ?? group.scalingConfig ?? {}, changes.updateConfig);
  checkNodeRepairConfig(changes.nodeRepairConfig);
  if (changes.nodeRepairConfig) fields.nodeRepairConfig = changes.nodeRepairConfig;
  if (Object.keys(fields).length === 0) throw invalidParameter("The request names nothing to update.");
  return fields;
}
