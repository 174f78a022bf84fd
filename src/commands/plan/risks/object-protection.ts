import { valueAt } from "../../../data/values";
import { asList } from "../fields";
import {
  type ObjectEdit,
  isExistingObject,
  type ObjectRiskRule,
  podSpecRiskRules,
  riskRule,
  wasSet,
} from "./object-rule";

/** The Pod Security levels, from the least to the most strict. */
const POD_SECURITY_LEVELS = ["privileged", "baseline", "restricted"];
const podSecurityRankOf = (level: unknown): number => Math.max(0, POD_SECURITY_LEVELS.indexOf(String(level)));

/**
 * Whether the value increases. A count and a percentage cannot be compared, so a switch counts as an increase.
 */
function increases(before: unknown, after: unknown): boolean {
  const oldValue = String(before);
  const newValue = String(after);
  return oldValue.endsWith("%") !== newValue.endsWith("%") || !(parseInt(newValue) <= parseInt(oldValue));
}

/** Whether a NodePool's budgets let more nodes be disrupted at once. Without any budget, Karpenter allows 10%. */
function allowsMoreDisruption(before: unknown, after: unknown, edit: ObjectEdit): boolean {
  const budgetsOf = (budgets: unknown): { nodes: string }[] => (budgets ? asList(budgets) : [{ nodes: "10%" }]);
  const scopeOf = (budget: object): string =>
    JSON.stringify(["schedule", "duration", "reasons"].map((key) => valueAt(budget, [key])));
  const isKept = (oldBudget: { nodes: string }): boolean =>
    budgetsOf(after).some(
      (each) =>
        scopeOf(each) === scopeOf(oldBudget) && (parseInt(each.nodes) === 0 || !increases(oldBudget.nodes, each.nodes)),
    );
  return edit.before !== undefined && !budgetsOf(before).every(isKept);
}

const wasRetained = (before: unknown): boolean => before === "Retain";

export const PROTECTION_RULES: ObjectRiskRule[] = [
  riskRule(
    "Namespace",
    "metadata labels pod-security.kubernetes.io/enforce",
    (before, after) => podSecurityRankOf(after) < podSecurityRankOf(before),
  ),
  riskRule(
    "PodDisruptionBudget",
    "spec maxUnavailable",
    (...edit) => isExistingObject(...edit) && increases(edit[0], edit[1]),
  ),
  riskRule(
    "PodDisruptionBudget",
    "spec minAvailable",
    (...edit) => isExistingObject(...edit) && increases(edit[1], edit[0]),
  ),
  riskRule("PodDisruptionBudget", "spec selector", isExistingObject),
  riskRule("NodePool", "spec disruption budgets", allowsMoreDisruption),
  riskRule("StorageClass", "reclaimPolicy", wasRetained),
  riskRule("StorageClass", "parameters encrypted", (before) => before === "true"),
  riskRule("StorageClass", "parameters kmsKeyId", wasSet),
  riskRule("NodeClass", "spec ephemeralStorage kmsKeyID", wasSet),
  riskRule("PersistentVolume", "spec persistentVolumeReclaimPolicy", wasRetained),
  riskRule("StatefulSet", "spec persistentVolumeClaimRetentionPolicy *", (_, after) => after === "Delete"),
  ...["securityContext", "containers * securityContext"].flatMap((context) => [
    ...podSpecRiskRules(`${context} runAsNonRoot`, wasSet),
    ...podSpecRiskRules(`${context} readOnlyRootFilesystem`, wasSet),
    ...podSpecRiskRules(`${context} allowPrivilegeEscalation`, (before) => before === false),
  ]),
];
