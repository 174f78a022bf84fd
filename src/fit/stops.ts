import assert from "node:assert";
import { listText } from "../diagnostics/english";
import { nearMiss } from "../diagnostics/suggest";
import { TYPE_LABELS } from "../eks/auto-mode-types";
import { KARPENTER_LABELS, LABEL } from "../eks/kubernetes/labels";
import type { Taint } from "../eks/kubernetes/requirements";
import { GROUP_LABELS } from "../eks/node-groups";
import type { NodeRequirement } from "./needs";
import type { Place, Stop } from "./place";
import { LAUNCHABLE, LISTED, type PoolRequirement, refusedText } from "./pool-types";
import type { Selection } from "./selection";
import { labelValues, smallestIn, type TypeSet, typesMeeting } from "./type-set";
import { ADDON_EBS, AUTO_MODE_EBS, type Volume } from "./volumes";
import { amountText, requirementText, taintText } from "./wording";

function askedText(asked: readonly NodeRequirement[]): string {
  const sources = [...new Set(asked.map(({ from }) => from.replace(/^its /, "the pod's ")))];
  const verb = sources.length > 1 ? "need" : "needs";
  return `${listText(sources, "and")} ${verb} ${listText(asked.map(requirementText), "and")}`;
}

/** Explains that no node has a label that the pod needs. `asked` holds all the pod's requirements on that label. */
export function labelStop(place: Place, asked: readonly NodeRequirement[]): Stop {
  const [first] = asked;
  assert(first);
  const offered = (place.labels.get(first.key)?.([]).values ?? []).filter((value) => value !== undefined);
  const has = offered.length ? `its nodes have ${listText(offered, "or")}` : "its nodes do not have that label";
  return {
    why: `${askedText(asked)}, and ${has}`,
    gist: askedText(asked),
    fix: labelFix(place, first, offered),
  };
}

function labelFix(place: Place, { key, operator, values = [], from }: NodeRequirement, offered: string[]): string {
  const renamed = offered.length ? undefined : counterpart(place, key, values[0]);
  if (renamed) return `write ${renamed} in place of ${key}.`;
  if (key === GROUP_LABELS.name) return `select ${GROUP_LABELS.key}=${place.name}, which never changes.`;

  const near = values.map((value) => nearMiss(value, offered)).find(Boolean);
  const drop = from.startsWith("its ") ? `take ${key} out of ${from.replace("its", "the pod's")}` : undefined;
  const wanted = operator === "In" ? `${key}=${values[0]}` : key;
  const isOwnKey = !/(kubernetes\.io|k8s\.aws|karpenter\.sh|eks\.amazonaws\.com)\//.test(key);
  const fixes = offered.length
    ? [
        operator === "In" && drop && `ask for ${key}=${near ?? offered[0]}`,
        key === LABEL.capacityType && allowIn(place, wanted),
      ]
    : [isOwnKey && !place.isBuiltIn && `add the label ${wanted} to ${place.kind} "${place.name}"`, drop];
  return `${fixes.filter(Boolean).join(", or ") || drop || `add a pool whose nodes have ${wanted}`}.`;
}

function allowIn({ isBuiltIn, name }: Place, what: string): string {
  return isBuiltIn ? `add a NodePool that allows ${what}` : `allow ${what} in NodePool "${name}"`;
}

/** Returns this node source's equivalent of the label `key`, or the label that `key` is a misspelling of. */
function counterpart({ kind, name, labels }: Place, key: string, value = ""): string | undefined {
  if (kind === "NodePool") {
    if (Object.hasOwn(KARPENTER_LABELS, key)) return KARPENTER_LABELS[key];
    if (key === GROUP_LABELS.name || key === GROUP_LABELS.key) return `${LABEL.nodePool}=${name}`;
    if (key === GROUP_LABELS.capacityType) return `${LABEL.capacityType}=${value === "SPOT" ? "spot" : "on-demand"}`;
  }
  const tail = (text: string): string => text.replace(/^.*kubernetes\.io\//, "/");
  const known = [...labels.keys(), ...(kind === "NodePool" ? TYPE_LABELS.keys() : [LABEL.arch, LABEL.instanceType])];
  return nearMiss(key, known) ?? known.find((each) => tail(each) === tail(key));
}

export function taintStop(taints: readonly Taint[]): Stop {
  const tolerations = taints.map(({ key, value, effect }) => {
    return `{key: ${key}, ${value ? `value: "${value}"` : "operator: Exists"}, effect: ${effect}}`;
  });
  const s = taints.length > 1 ? "s" : "";
  return {
    why: `the pod does not tolerate its taint${s} ${listText(taints.map(taintText), "and")}`,
    gist: "the pod does not tolerate the taints",
    fix: isForAddons(taints)
      ? "leave these nodes to the cluster's add-ons, and add a pool for the pod."
      : `add the toleration${s} ${tolerations.join(" and ")}.`,
  };
}

export function isForAddons(taints: readonly Taint[]): boolean {
  return taints.some(({ key }) => key === "CriticalAddonsOnly");
}

export const HOSTNAME_STOP: Stop = {
  why: "the pod selects on a node's name, and Auto Mode launches no node for such a pod: it runs only if one exists",
  fix: "select on a label of the pool. To keep pods apart, use anti-affinity or a topology spread.",
};

export const WINDOWS_STOP: Stop = {
  why: `its nodes run Windows, where a pod gets an address only if it selects ${LABEL.os}`,
  fix: `if the pod is for Windows, give it the nodeSelector ${LABEL.os}: windows.`,
};

export function efaStop({ name }: Place): Stop {
  return { why: "its nodes have no EFA attached", fix: `set efa: true for node group "${name}".` };
}

export function driverStop({ title, driver }: Volume): Stop {
  const [where, other] = driver === AUTO_MODE_EBS ? ["only", ADDON_EBS] : ["never", AUTO_MODE_EBS];
  return {
    why: `${title} is on driver ${driver}, whose volumes ${where} attach to Auto Mode nodes`,
    fix: `use a StorageClass whose provisioner is ${other}. A volume that exists does not change its driver.`,
  };
}

export function typeStop(place: Place, { wanted, ofType }: Selection): Stop {
  const isPool = place.kind === "NodePool";
  const alone = ofType.find((ask) => !(typesMeeting(ask) & place.types));
  const asked = alone ? [alone] : ofType;
  if (!asked.length) return { why: "none of its instance types is sold as spot", fix: "ask for on-demand." };
  if (alone?.key === LABEL.os) {
    return {
      why: `${askedText(asked)}, and Auto Mode runs only Linux`,
      fix: "add a node group with `os: windows`.",
    };
  }
  const offered = alone ? labelValues(alone.key, place.types) : [];
  const refused = isPool && !(wanted & LAUNCHABLE) && refusedText(wanted);
  const isFew = offered.length > 0 && offered.length <= 6;
  const has = isFew ? `its nodes have ${listText(offered, "or")}` : "none of its instance types has that";
  const near = alone?.values?.map((value) => nearMiss(value, offered)).find(Boolean);
  const instead = `ask for ${offered.length ? `${alone?.key}=${near ?? offered[0]}` : "less"}`;
  return {
    why: refused ? `${askedText(asked)}, which leaves ${refused}` : `${askedText(asked)}, and ${has}`,
    gist: askedText(asked),
    fix: `${wideningFix(place, wanted) ?? instead}.`,
  };
}

/** Suggests the smallest change that lets the node source launch one of these instance types. */
export function wideningFix(place: Place, types: TypeSet): string | undefined {
  let left = types & LISTED || (place.kind === "NodePool" ? 0n : types);
  if (!left) return undefined;
  if (place.kind === "node group") {
    const [arch = ""] = labelValues(LABEL.arch, place.types);
    const same = left & typesMeeting({ key: LABEL.arch, operator: "In", values: [arch] });
    return `give node group "${place.name}" a type such as ${smallestIn(same || left)?.name}`;
  }
  // Another architecture needs another image, so that is the last requirement to give up.
  const inOrder = place.requirements.toSorted((a, b) => Number(b.key === LABEL.arch) - Number(a.key === LABEL.arch));
  const broken = new Set<string>();
  for (const requirement of inOrder) {
    if (left & typesMeeting(requirement)) left &= typesMeeting(requirement);
    else broken.add(requirement.key);
  }
  const type = smallestIn(left);
  assert(type);
  if (place.isBuiltIn || !broken.size) return `add a NodePool that allows ${type.name}`;
  const labels = [...broken].map((key) => `${key}=${TYPE_LABELS.get(key)?.(type) ?? ""}`);
  return `${allowIn(place, listText(labels, "and"))}${broken.has(LABEL.instanceType) ? "" : `, for ${type.name}`}`;
}

export function limitStop({ limits, room, name }: Place, fitting: TypeSet): Stop {
  const type = smallestIn(fitting);
  const exceeded = type && Object.entries(limits).find(([resource, limit]) => room.capacity(type, resource) > limit);
  assert(exceeded);
  const [resource, left] = exceeded;
  const needed = room.capacity(type, resource);
  return {
    why: `its limits leave ${amountText(resource, Math.max(0, left))} ${resource}, and the smallest node for the pod, ${type.name}, counts as ${amountText(resource, needed, Math.ceil)}`,
    fix: `raise limits.${resource} of NodePool "${name}" by ${amountText(resource, needed - left, Math.ceil)}.`,
  };
}

export function varietyStop({ key, minValues }: PoolRequirement, types: TypeSet): Stop {
  const left = labelValues(key, types).length;
  return {
    why: `its minValues asks for ${minValues} values of ${key}, and the types that suit the pod have ${left}`,
    fix: `lower minValues to ${left}.`,
  };
}
