import { gainsItems } from "../fields";
import { onlyWidensRequirements } from "../update-effects";
import { isExistingObject, isLimitLowered, type ObjectRiskRule, riskRule } from "./object-rule";

export const CAPACITY_RULES: ObjectRiskRule[] = [
  riskRule("NodePool", "spec limits *", isLimitLowered),
  riskRule(
    "NodePool",
    "spec template spec requirements",
    (...edit) => isExistingObject(...edit) && !onlyWidensRequirements(edit[0], edit[1]),
  ),
  riskRule(
    "NodePool",
    "spec template spec taints",
    (...edit) => isExistingObject(...edit) && gainsItems(edit[0], edit[1]),
  ),
  riskRule("NodeClass", "spec ephemeralStorage size", (before, after, edit) =>
    isLimitLowered(before ?? "80Gi", after ?? "80Gi", edit),
  ),
  riskRule("NodePool Deployment StatefulSet ReplicaSet", "spec replicas", (before, after, edit) =>
    isLimitLowered(before ?? 1, after, edit),
  ),
  riskRule("HorizontalPodAutoscaler", "spec minReplicas", (before, after, edit) =>
    isLimitLowered(before ?? 1, after ?? 1, edit),
  ),
  riskRule("HorizontalPodAutoscaler", "spec maxReplicas", isLimitLowered),
  riskRule("ResourceQuota", "spec hard *", (before, after, edit) =>
    isLimitLowered(before, after, { ...edit, before: {} }),
  ),
];
