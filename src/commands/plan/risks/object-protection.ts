import { valueAt } from "../../../data/values";
import { itemsOf } from "../fields";
import { type Edit, isEdited, type ObjectRule, podRule, rule, wasSet } from "./object-rule";

/** The Pod Security levels, from the least to the most strict. */
const LEVELS = ["privileged", "baseline", "restricted"];
const levelOf = (level: unknown): number => Math.max(0, LEVELS.indexOf(String(level)));

/**
 * Whether the value increases. A count and a percentage cannot be compared, so a switch counts as an increase.
 */
function rises(before: unknown, after: unknown): boolean {
  const [old, next] = [String(before), String(after)];
  return old.endsWith("%") !== next.endsWith("%") || !(parseInt(next) <= parseInt(old));
}

/** Whether a NodePool's budgets let more nodes be disrupted at once. Without any budget, Karpenter allows 10%. */
function allowsMore(before: unknown, after: unknown, edit: Edit): boolean {
  const budgetsOf = (all: unknown): { nodes: string }[] => (all ? itemsOf(all) : [{ nodes: "10%" }]);
  const scopeOf = (budget: object): string =>
    JSON.stringify(["schedule", "duration", "reasons"].map((key) => valueAt(budget, [key])));
  const isKept = (old: { nodes: string }): boolean =>
    budgetsOf(after).some(
      (each) => scopeOf(each) === scopeOf(old) && (parseInt(each.nodes) === 0 || !rises(old.nodes, each.nodes)),
    );
  return edit.before !== undefined && !budgetsOf(before).every(isKept);
}

const wasRetained = (before: unknown): boolean => before === "Retain";

export const PROTECTION_RULES: ObjectRule[] = [
  rule(
    "Namespace",
    "metadata labels pod-security.kubernetes.io/enforce",
    (before, after) => levelOf(after) < levelOf(before),
  ),
  rule("PodDisruptionBudget", "spec maxUnavailable", (...edit) => isEdited(...edit) && rises(edit[0], edit[1])),
  rule("PodDisruptionBudget", "spec minAvailable", (...edit) => isEdited(...edit) && rises(edit[1], edit[0])),
  rule("PodDisruptionBudget", "spec selector", isEdited),
  rule("NodePool", "spec disruption budgets", allowsMore),
  rule("StorageClass", "reclaimPolicy", wasRetained),
  rule("StorageClass", "parameters encrypted", (before) => before === "true"),
  rule("StorageClass", "parameters kmsKeyId", wasSet),
  rule("NodeClass", "spec ephemeralStorage kmsKeyID", wasSet),
  rule("PersistentVolume", "spec persistentVolumeReclaimPolicy", wasRetained),
  rule("StatefulSet", "spec persistentVolumeClaimRetentionPolicy *", (_, after) => after === "Delete"),
  ...["securityContext", "containers * securityContext"].flatMap((context) => [
    ...podRule(`${context} runAsNonRoot`, wasSet),
    ...podRule(`${context} readOnlyRootFilesystem`, wasSet),
    ...podRule(`${context} allowPrivilegeEscalation`, (before) => before === false),
  ]),
];
