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

function podRequirementsText(asked: readonly NodeRequirement[]): string {
  const sources = [...new Set(asked.map(({ from }) => from.replace(/^its /, "the pod's ")))];
  const verb = sources.length > 1 ? "need" : "needs";
  return `${formatList(sources, "and")} ${verb} ${formatList(asked.map(requirementText), "and")}`;
}

/** Explains that no node has a label that the pod needs. `asked` holds all the pod's requirements on that label. */
export function missingLabelReason(nodeSource: NodeSource, asked: readonly NodeRequirement[]): UnschedulableReason {
  const [first] = asked;
  assert(first);
  const offered = (nodeSource.labels.get(first.key)?.([]).values ?? []).filter((value) => value !== undefined);
  const has = offered.length ? `its nodes have ${formatList(offered, "or")}` : "its nodes do not have that label";
  return {
    why: `${podRequirementsText(asked)}, and ${has}`,
    summary: podRequirementsText(asked),
    fix: labelFix(nodeSource, first, offered),
  };
}

function labelFix(
  nodeSource: NodeSource,
  { key, operator, values = [], from }: NodeRequirement,
  offered: string[],
): string {
  const renamed = offered.length ? undefined : equivalentLabel(nodeSource, key, values[0]);
  if (renamed) return `write ${renamed} in place of ${key}.`;
  if (key === NODE_GROUP_LABELS.name) return `select ${NODE_GROUP_LABELS.key}=${nodeSource.name}, which never changes.`;

  const near = values.map((value) => suggestSpelling(value, offered)).find(Boolean);
  const drop = from.startsWith("its ") ? `take ${key} out of ${from.replace("its", "the pod's")}` : undefined;
  const wanted = operator === "In" ? `${key}=${values[0]}` : key;
  const isOwnKey = !/(kubernetes\.io|k8s\.aws|karpenter\.sh|eks\.amazonaws\.com)\//.test(key);
  const fixes = offered.length
    ? [
        operator === "In" && drop && `ask for ${key}=${near ?? offered[0]}`,
        key === NODE_LABEL.capacityType && allowInPoolFix(nodeSource, wanted),
      ]
    : [isOwnKey && !nodeSource.isBuiltIn && `add the label ${wanted} to ${nodeSource.kind} "${nodeSource.name}"`, drop];
  return `${fixes.filter(Boolean).join(", or ") || drop || `add a pool whose nodes have ${wanted}`}.`;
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
  const tail = (text: string): string => text.replace(/^.*kubernetes\.io\//, "/");
  const known = [
    ...labels.keys(),
    ...(kind === "NodePool" ? INSTANCE_TYPE_LABELS.keys() : [NODE_LABEL.arch, NODE_LABEL.instanceType]),
  ];
  return suggestSpelling(key, known) ?? known.find((each) => tail(each) === tail(key));
}

export function untoleratedTaintReason(taints: readonly Taint[]): UnschedulableReason {
  const tolerations = taints.map(({ key, value, effect }) => {
    return `{key: ${key}, ${value ? `value: "${value}"` : "operator: Exists"}, effect: ${effect}}`;
  });
  const s = taints.length > 1 ? "s" : "";
  return {
    why: `the pod does not tolerate its taint${s} ${formatList(taints.map(taintText), "and")}`,
    summary: "the pod does not tolerate the taints",
    fix: hasCriticalAddonsTaint(taints)
      ? "leave these nodes to the cluster's add-ons, and add a pool for the pod."
      : `add the toleration${s} ${tolerations.join(" and ")}.`,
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
  const [where, other] = driver === AUTO_MODE_EBS_DRIVER ? ["only", ADDON_EBS_DRIVER] : ["never", AUTO_MODE_EBS_DRIVER];
  return {
    why: `${title} is on driver ${driver}, whose volumes ${where} attach to Auto Mode nodes`,
    fix: `use a StorageClass whose provisioner is ${other}. A volume that exists does not change its driver.`,
  };
}

export function noMatchingTypeReason(
  nodeSource: NodeSource,
  { wanted, typeRequirements }: LabelMatch,
): UnschedulableReason {
  const isPool = nodeSource.kind === "NodePool";
  const alone = typeRequirements.find((ask) => !(typesMeeting(ask) & nodeSource.types));
  const asked = alone ? [alone] : typeRequirements;
  if (!asked.length) return { why: "none of its instance types is sold as spot", fix: "ask for on-demand." };
  if (alone?.key === NODE_LABEL.os) {
    return {
      why: `${podRequirementsText(asked)}, and Auto Mode runs only Linux`,
      fix: "add a node group with `os: windows`.",
    };
  }
  const offered = alone ? labelValues(alone.key, nodeSource.types) : [];
  const refused = isPool && !(wanted & LAUNCHABLE_TYPES) && refusedTypesText(wanted);
  const isFew = offered.length > 0 && offered.length <= 6;
  const has = isFew ? `its nodes have ${formatList(offered, "or")}` : "none of its instance types has that";
  const near = alone?.values?.map((value) => suggestSpelling(value, offered)).find(Boolean);
  const instead = `ask for ${offered.length ? `${alone?.key}=${near ?? offered[0]}` : "less"}`;
  return {
    why: refused
      ? `${podRequirementsText(asked)}, which leaves ${refused}`
      : `${podRequirementsText(asked)}, and ${has}`,
    summary: podRequirementsText(asked),
    fix: `${allowInstanceTypeFix(nodeSource, wanted) ?? instead}.`,
  };
}

/** Suggests the smallest change that lets the node source launch one of these instance types. */
export function allowInstanceTypeFix(nodeSource: NodeSource, types: InstanceTypeSet): string | undefined {
  let left = types & SUPPORTED_TYPES || (nodeSource.kind === "NodePool" ? 0n : types);
  if (!left) return undefined;
  if (nodeSource.kind === "node group") {
    const [arch = ""] = labelValues(NODE_LABEL.arch, nodeSource.types);
    const same = left & typesMeeting({ key: NODE_LABEL.arch, operator: "In", values: [arch] });
    return `give node group "${nodeSource.name}" a type such as ${smallestTypeIn(same || left)?.name}`;
  }
  // Another architecture needs another image, so that is the last requirement to give up.
  const inOrder = nodeSource.requirements.toSorted(
    (a, b) => Number(b.key === NODE_LABEL.arch) - Number(a.key === NODE_LABEL.arch),
  );
  const broken = new Set<string>();
  for (const requirement of inOrder) {
    if (left & typesMeeting(requirement)) left &= typesMeeting(requirement);
    else broken.add(requirement.key);
  }
  const type = smallestTypeIn(left);
  assert(type);
  if (nodeSource.isBuiltIn || !broken.size) return `add a NodePool that allows ${type.name}`;
  const labels = [...broken].map((key) => `${key}=${INSTANCE_TYPE_LABELS.get(key)?.(type) ?? ""}`);
  return `${allowInPoolFix(nodeSource, formatList(labels, "and"))}${broken.has(NODE_LABEL.instanceType) ? "" : `, for ${type.name}`}`;
}

export function poolLimitReason({ limits, room, name }: NodeSource, fitting: InstanceTypeSet): UnschedulableReason {
  const type = smallestTypeIn(fitting);
  const exceeded = type && Object.entries(limits).find(([resource, limit]) => room.capacity(type, resource) > limit);
  assert(exceeded);
  const [resource, left] = exceeded;
  const needed = room.capacity(type, resource);
  return {
    why: `its limits leave ${amountText(resource, Math.max(0, left))} ${resource}, and the smallest node for the pod, ${type.name}, counts as ${amountText(resource, needed, Math.ceil)}`,
    fix: `raise limits.${resource} of NodePool "${name}" by ${amountText(resource, needed - left, Math.ceil)}.`,
  };
}

export function minValuesReason({ key, minValues }: PoolRequirement, types: InstanceTypeSet): UnschedulableReason {
  const left = labelValues(key, types).length;
  return {
    why: `its minValues asks for ${minValues} values of ${key}, and the types that suit the pod have ${left}`,
    fix: `lower minValues to ${left}.`,
  };
}
