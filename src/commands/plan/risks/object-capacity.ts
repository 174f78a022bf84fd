import { gains } from "../fields";
import { onlyWidens } from "../update-effects";
import { isEdited, isLowered, type ObjectRule, rule } from "./object-rule";

export const CAPACITY_RULES: ObjectRule[] = [
  rule("NodePool", "spec limits *", isLowered),
  rule("NodePool", "spec template spec requirements", (...edit) => isEdited(...edit) && !onlyWidens(edit[0], edit[1])),
  rule("NodePool", "spec template spec taints", (...edit) => isEdited(...edit) && gains(edit[0], edit[1])),
  rule("NodeClass", "spec ephemeralStorage size", (before, after, edit) =>
    isLowered(before ?? "80Gi", after ?? "80Gi", edit),
  ),
  rule("NodePool Deployment StatefulSet ReplicaSet", "spec replicas", (before, after, edit) =>
    isLowered(before ?? 1, after, edit),
  ),
  rule("HorizontalPodAutoscaler", "spec minReplicas", (before, after, edit) =>
    isLowered(before ?? 1, after ?? 1, edit),
  ),
  rule("HorizontalPodAutoscaler", "spec maxReplicas", isLowered),
  rule("ResourceQuota", "spec hard *", (before, after, edit) => isLowered(before, after, { ...edit, before: {} })),
];
