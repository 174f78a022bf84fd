import { formatList } from "../diagnostics/wording";
import { NODE_LABEL } from "../eks/kubernetes/labels";
import type { NodeRequirement, NodeSelectorTerm } from "./pod-needs";
import { type LabelValues, ABSENT_LABEL } from "./node-labels";
import type { NodeSource } from "./node-source";
import { SPOT_TYPES } from "./pool-types";
import { ALL_TYPES, type InstanceTypeSet, typesMeeting } from "./instance-type-set";
import { requirementText } from "./format";

/** How the labels of a node source's nodes match one node selector term of a pod. */
export interface LabelMatch {
  /** The types of the whole catalog that the term allows. */
  wanted: InstanceTypeSet;
  /** The term's requirements on the instance type. */
  typeRequirements: readonly NodeRequirement[];
  /** The requirements that no node of the source can meet, as one list for each label key. */
  unmet: readonly (readonly NodeRequirement[])[];
  unknowns: readonly string[];
}

/**
 * Node Feature Discovery and the GPU operator set these labels once a node is running. Karpenter launches no node for a
 * pod that selects them.
 */
const RUNTIME_LABELS = /^(feature\.node\.kubernetes\.io|nvidia\.com)\//;

export function matchNodeLabels(nodeSource: NodeSource, term: NodeSelectorTerm): LabelMatch {
  let wanted = ALL_TYPES;
  const ofType = [] as NodeRequirement[];
  const unmet = [] as (readonly NodeRequirement[])[];
  const unknowns = [] as string[];
  for (const [key, asked] of term) {
    const label = nodeSource.labels.get(key);
    if (!label && nodeSource.typeKeys.has(key)) {
      for (const ask of asked) wanted &= typesMeeting(ask);
      ofType.push(...asked);
      continue;
    }
    const choice = (label ?? ABSENT_LABEL)(asked);
    if (choice.values.length === 0) {
      if (!label && nodeSource.size && RUNTIME_LABELS.test(key))
        unknowns.push(`only software on its nodes could set ${key}`);
      else unmet.push(asked);
      continue;
    }
    const unknownReason =
      choice.unknownReason ??
      (label && nodeSource.size && existingNodeLabelUnknown(key, asked, choice, label([]), nodeSource.size.now));
    if (unknownReason) unknowns.push(unknownReason);
    if (key === NODE_LABEL.capacityType && choice.values.every((value) => value === "spot")) wanted &= SPOT_TYPES;
  }
  return { wanted, typeRequirements: ofType, unmet, unknowns };
}

/** Nodes that were not launched for the pod may all have a label value that the pod rejects. */
function existingNodeLabelUnknown(
  key: string,
  asked: readonly NodeRequirement[],
  met: LabelValues,
  all: LabelValues,
  nodes: number,
): string | undefined {
  const refused = all.values.filter((value) => !met.values.includes(value)).length;
  // Nodes are spread evenly over the zones.
  const isCovered = key === NODE_LABEL.zone && nodes > Math.min(refused, (all.most ?? Infinity) - 1);
  if (isCovered || (!refused && met.values.every((value) => all.values.includes(value)))) return undefined;
  return `it may have no node with ${formatList(asked.map(requirementText), "and")}`;
}
