import assert from "node:assert";
import { formatList } from "../diagnostics/wording";
import { suggestSpelling } from "../diagnostics/suggest";
import { INSTANCE_TYPE_LABELS } from "../eks/auto-mode-instance-types";
import { KARPENTER_TO_AUTO_MODE_LABELS, NODE_LABEL } from "../eks/kubernetes/labels";
import type { Taint } from "../eks/kubernetes/requirements";
import { NODE_GROUP_LABELS } from "../eks/node-groups";
import type { NodeRequirement } from "./pod-needs";
import type { NodeSource, UnschedulableReason } from "./node-source";
import { LAUNCHABLE_TYPES, SUPPORTED_TYPES, type PoolRequirement, refusedTypesText } from "./pool-types";
import type { LabelMatch } from "./label-match";
import { labelValues, smallestTypeIn, type InstanceTypeSet, typesMeeting } from "./instance-type-set";
import { ADDON_EBS_DRIVER, AUTO_MODE_EBS_DRIVER, type PodVolume } from "./volumes";
import { amountText, requirementText, taintText } from "./format";

function podRequirementsText(requirements: readonly NodeRequirement[]): string {
  const sources = [...new Set(requirements.map(({ from }) => from.replace(/^its /, "the pod's ")))];
  const verb = sources.length > 1 ? "need" : "needs";
  return `${formatList(sources, "and")} ${verb} ${formatList(requirements.map(requirementText), "and")}`;
}

/** Explains that no node has a label that the pod needs. All `requirements` are on that one label. */
export function missingLabelReason(
  nodeSource: NodeSource,
  requirements: readonly NodeRequirement[],
): UnschedulableReason {
  const [firstRequirement] = requirements;
  assert(firstRequirement);
  const availableValues = (nodeSource.labels.get(firstRequirement.key)?.([]).values ?? []).filter(
    (value) => value !== undefined,
  );
  const availableText = availableValues.length
    ? `its nodes have ${formatList(availableValues, "or")}`
    : "its nodes do not have that label";
  return {
    why: `${podRequirementsText(requirements)}, and ${availableText}`,
    summary: podRequirementsText(requirements),
    fix: labelFix(nodeSource, firstRequirement, availableValues),
  };
}

function labelFix(
  nodeSource: NodeSource,
  { key, operator, values = [], from }: NodeRequirement,
  availableValues: string[],
): string {
  const equivalentKey = availableValues.length ? undefined : equivalentLabel(nodeSource, key, values[0]);
  if (equivalentKey) return `write ${equivalentKey} in place of ${key}.`;
  if (key === NODE_GROUP_LABELS.name) return `select ${NODE_GROUP_LABELS.key}=${nodeSource.name}, which never changes.`;

  const suggestion = values.map((value) => suggestSpelling(value, availableValues)).find(Boolean);
  const removeSelectorFix = from.startsWith("its ")
    ? `take ${key} out of ${from.replace("its", "the pod's")}`
    : undefined;
  const requiredLabel = operator === "In" ? `${key}=${values[0]}` : key;
  const isUserDefinedKey = !/(kubernetes\.io|k8s\.aws|karpenter\.sh|eks\.amazonaws\.com)\//.test(key);
  const fixes = availableValues.length
    ? [
        operator === "In" && removeSelectorFix && `ask for ${key}=${suggestion ?? availableValues[0]}`,
        key === NODE_LABEL.capacityType && allowInPoolFix(nodeSource, requiredLabel),
      ]
    : [
        isUserDefinedKey &&
          !nodeSource.isBuiltIn &&
          `add the label ${requiredLabel} to ${nodeSource.kind} "${nodeSource.name}"`,
        removeSelectorFix,
      ];
  return `${fixes.filter(Boolean).join(", or ") || removeSelectorFix || `add a pool whose nodes have ${requiredLabel}`}.`;
}

function allowInPoolFix({ isBuiltIn, name }: NodeSource, what: string): string {
  return isBuiltIn ? `add a NodePool that allows ${what}` : `allow ${what} in NodePool "${name}"`;
}

/** Returns this node source's equivalent of the label `key`, or the label that `key` is a misspelling of. */
function equivalentLabel({ kind, name, labels }: NodeSource, key: string, value = ""): string | undefined {
  if (kind === "NodePool") {
    if (Object.hasOwn(KARPENTER_TO_AUTO_MODE_LABELS, key)) return KARPENTER_TO_AUTO_MODE_LABELS[key];
    if (key === NODE_GROUP_LABELS.name || key === NODE_GROUP_LABELS.key) return `${NODE_LABEL.nodePool}=${name}`;
    if (key === NODE_GROUP_LABELS.capacityType)
      return `${NODE_LABEL.capacityType}=${value === "SPOT" ? "spot" : "on-demand"}`;
  }
  const withoutDomain = (text: string): string => text.replace(/^.*kubernetes\.io\//, "/");
  const knownKeys = [
    ...labels.keys(),
    ...(kind === "NodePool" ? INSTANCE_TYPE_LABELS.keys() : [NODE_LABEL.arch, NODE_LABEL.instanceType]),
  ];
  return suggestSpelling(key, knownKeys) ?? knownKeys.find((each) => withoutDomain(each) === withoutDomain(key));
}

export function untoleratedTaintReason(taints: readonly Taint[]): UnschedulableReason {
  const tolerations = taints.map(({ key, value, effect }) => {
    return `{key: ${key}, ${value ? `value: "${value}"` : "operator: Exists"}, effect: ${effect}}`;
  });
  const pluralSuffix = taints.length > 1 ? "s" : "";
  return {
    why: `the pod does not tolerate its taint${pluralSuffix} ${formatList(taints.map(taintText), "and")}`,
    summary: "the pod does not tolerate the taints",
    fix: hasCriticalAddonsTaint(taints)
      ? "leave these nodes to the cluster's add-ons, and add a pool for the pod."
      : `add the toleration${pluralSuffix} ${tolerations.join(" and ")}.`,
  };
}

export function hasCriticalAddonsTaint(taints: readonly Taint[]): boolean {
  return taints.some(({ key }) => key === "CriticalAddonsOnly");
}

export const HOSTNAME_REASON: UnschedulableReason = {
  why: "the pod selects on a node's name, and Auto Mode launches no node for such a pod: it runs only if one exists",
  fix: "select on a label of the pool. To keep pods apart, use anti-affinity or a topology spread.",
};

export const WINDOWS_REASON: UnschedulableReason = {
  why: `its nodes run Windows, where a pod gets an address only if it selects ${NODE_LABEL.os}`,
  fix: `if the pod is for Windows, give it the nodeSelector ${NODE_LABEL.os}: windows.`,
};

export function missingEfaReason({ name }: NodeSource): UnschedulableReason {
  return { why: "its nodes have no EFA attached", fix: `set efa: true for node group "${name}".` };
}

export function wrongEbsDriverReason({ title, driver }: PodVolume): UnschedulableReason {
  const [onlyOrNever, otherDriver] =
    driver === AUTO_MODE_EBS_DRIVER ? ["only", ADDON_EBS_DRIVER] : ["never", AUTO_MODE_EBS_DRIVER];
  return {
    why: `${title} is on driver ${driver}, whose volumes ${onlyOrNever} attach to Auto Mode nodes`,
    fix: `use a StorageClass whose provisioner is ${otherDriver}. A volume that exists does not change its driver.`,
  };
}

export function noMatchingTypeReason(
  nodeSource: NodeSource,
  { allowedTypes, typeRequirements }: LabelMatch,
): UnschedulableReason {
  const isPool = nodeSource.kind === "NodePool";
  const unmetRequirement = typeRequirements.find((requirement) => !(typesMeeting(requirement) & nodeSource.types));
  const requirements = unmetRequirement ? [unmetRequirement] : typeRequirements;
  if (!requirements.length) return { why: "none of its instance types is sold as spot", fix: "ask for on-demand." };
  if (unmetRequirement?.key === NODE_LABEL.os) {
    return {
      why: `${podRequirementsText(requirements)}, and Auto Mode runs only Linux`,
      fix: "add a node group with `os: windows`.",
    };
  }
  const availableValues = unmetRequirement ? labelValues(unmetRequirement.key, nodeSource.types) : [];
  const refusedText = isPool && !(allowedTypes & LAUNCHABLE_TYPES) && refusedTypesText(allowedTypes);
  const canListValues = availableValues.length > 0 && availableValues.length <= 6;
  const availableText = canListValues
    ? `its nodes have ${formatList(availableValues, "or")}`
    : "none of its instance types has that";
  const suggestion = unmetRequirement?.values?.map((value) => suggestSpelling(value, availableValues)).find(Boolean);
  const fallbackFix = `ask for ${availableValues.length ? `${unmetRequirement?.key}=${suggestion ?? availableValues[0]}` : "less"}`;
  return {
    why: refusedText
      ? `${podRequirementsText(requirements)}, which leaves ${refusedText}`
      : `${podRequirementsText(requirements)}, and ${availableText}`,
    summary: podRequirementsText(requirements),
    fix: `${allowInstanceTypeFix(nodeSource, allowedTypes) ?? fallbackFix}.`,
  };
}

/** Suggests the smallest change that lets the node source launch one of these instance types. */
export function allowInstanceTypeFix(nodeSource: NodeSource, types: InstanceTypeSet): string | undefined {
  let candidateTypes = types & SUPPORTED_TYPES || (nodeSource.kind === "NodePool" ? 0n : types);
  if (!candidateTypes) return undefined;
  if (nodeSource.kind === "node group") {
    const [arch = ""] = labelValues(NODE_LABEL.arch, nodeSource.types);
    const sameArchTypes = candidateTypes & typesMeeting({ key: NODE_LABEL.arch, operator: "In", values: [arch] });
    return `give node group "${nodeSource.name}" a type such as ${smallestTypeIn(sameArchTypes || candidateTypes)?.name}`;
  }
  // Another architecture needs another image, so that is the last requirement to give up.
  const sortedRequirements = nodeSource.requirements.toSorted(
    (a, b) => Number(b.key === NODE_LABEL.arch) - Number(a.key === NODE_LABEL.arch),
  );
  const keysToRelax = new Set<string>();
  for (const requirement of sortedRequirements) {
    if (candidateTypes & typesMeeting(requirement)) candidateTypes &= typesMeeting(requirement);
    else keysToRelax.add(requirement.key);
  }
  const type = smallestTypeIn(candidateTypes);
  assert(type);
  if (nodeSource.isBuiltIn || !keysToRelax.size) return `add a NodePool that allows ${type.name}`;
  const labels = [...keysToRelax].map((key) => `${key}=${INSTANCE_TYPE_LABELS.get(key)?.(type) ?? ""}`);
  return `${allowInPoolFix(nodeSource, formatList(labels, "and"))}${keysToRelax.has(NODE_LABEL.instanceType) ? "" : `, for ${type.name}`}`;
}

export function poolLimitReason(
  { limits, resourceTable, name }: NodeSource,
  fittingTypes: InstanceTypeSet,
): UnschedulableReason {
  const type = smallestTypeIn(fittingTypes);
  const exceededLimit =
    type && Object.entries(limits).find(([resource, limit]) => resourceTable.capacity(type, resource) > limit);
  assert(exceededLimit);
  const [resource, remainingLimit] = exceededLimit;
  const nodeCapacity = resourceTable.capacity(type, resource);
  return {
    why: `its limits leave ${amountText(resource, Math.max(0, remainingLimit))} ${resource}, and the smallest node for the pod, ${type.name}, counts as ${amountText(resource, nodeCapacity, Math.ceil)}`,
    fix: `raise limits.${resource} of NodePool "${name}" by ${amountText(resource, nodeCapacity - remainingLimit, Math.ceil)}.`,
  };
}

export function minValuesReason({ key, minValues }: PoolRequirement, types: InstanceTypeSet): UnschedulableReason {
  const valueCount = labelValues(key, types).length;
  return {
    why: `its minValues asks for ${minValues} values of ${key}, and the types that suit the pod have ${valueCount}`,
    fix: `lower minValues to ${valueCount}.`,
  };
}
