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
  allowedTypes: InstanceTypeSet;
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
  let allowedTypes = ALL_TYPES;
  const typeRequirements = [] as NodeRequirement[];
  const unmet = [] as (readonly NodeRequirement[])[];
  const unknowns = [] as string[];
  for (const [key, requirements] of term) {
    const label = nodeSource.labels.get(key);
    if (!label && nodeSource.typeKeys.has(key)) {
      for (const requirement of requirements) allowedTypes &= typesMeeting(requirement);
      typeRequirements.push(...requirements);
      continue;
    }
    const matchingValues = (label ?? ABSENT_LABEL)(requirements);
    if (matchingValues.values.length === 0) {
      if (!label && nodeSource.size && RUNTIME_LABELS.test(key))
        unknowns.push(`only software on its nodes could set ${key}`);
      else unmet.push(requirements);
      continue;
    }
    const unknownReason =
      matchingValues.unknownReason ??
      (label &&
        nodeSource.size &&
        existingNodeLabelUnknown(key, requirements, matchingValues, label([]), nodeSource.size.now));
    if (unknownReason) unknowns.push(unknownReason);
    if (key === NODE_LABEL.capacityType && matchingValues.values.every((value) => value === "spot"))
      allowedTypes &= SPOT_TYPES;
  }
  return { allowedTypes, typeRequirements, unmet, unknowns };
}

/** Nodes that were not launched for the pod may all have a label value that the pod rejects. */
function existingNodeLabelUnknown(
  key: string,
  requirements: readonly NodeRequirement[],
  acceptedValues: LabelValues,
  possibleValues: LabelValues,
  nodeCount: number,
): string | undefined {
  const rejectedCount = possibleValues.values.filter((value) => !acceptedValues.values.includes(value)).length;
  // Nodes are spread evenly over the zones.
  const hasNodeInAcceptedZone =
    key === NODE_LABEL.zone && nodeCount > Math.min(rejectedCount, (possibleValues.most ?? Infinity) - 1);
  if (
    hasNodeInAcceptedZone ||
    (!rejectedCount && acceptedValues.values.every((value) => possibleValues.values.includes(value)))
  )
    return undefined;
  return `it may have no node with ${formatList(requirements.map(requirementText), "and")}`;
}
