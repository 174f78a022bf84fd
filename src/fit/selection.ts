import { listText } from "../diagnostics/english";
import { LABEL } from "../eks/kubernetes/labels";
import type { NodeRequirement, Term } from "./needs";
import { type Choice, NO_LABEL } from "./node-labels";
import type { Place } from "./place";
import { SPOT } from "./pool-types";
import { ALL_TYPES, type TypeSet, typesMeeting } from "./type-set";
import { requirementText } from "./wording";

/** How the labels of a node source's nodes match one node selector term of a pod. */
export interface Selection {
  /** The types of the whole catalog that the term allows. */
  wanted: TypeSet;
  /** The term's requirements on the instance type. */
  ofType: readonly NodeRequirement[];
  /** The requirements that no node of the source can meet, as one list for each label key. */
  unmet: readonly (readonly NodeRequirement[])[];
  doubts: readonly string[];
}

/**
 * Node Feature Discovery and the GPU operator set these labels once a node is running. Karpenter launches no node for a
 * pod that selects them.
 */
const ADDED_LATER = /^(feature\.node\.kubernetes\.io|nvidia\.com)\//;

export function selectionOf(place: Place, term: Term): Selection {
  let wanted = ALL_TYPES;
  const [ofType, unmet, doubts] = [[] as NodeRequirement[], [] as (readonly NodeRequirement[])[], [] as string[]];
  for (const [key, asked] of term) {
    const label = place.labels.get(key);
    if (!label && place.typeKeys.has(key)) {
      for (const ask of asked) wanted &= typesMeeting(ask);
      ofType.push(...asked);
      continue;
    }
    const choice = (label ?? NO_LABEL)(asked);
    if (choice.values.length === 0) {
      if (!label && place.size && ADDED_LATER.test(key)) doubts.push(`only software on its nodes could set ${key}`);
      else unmet.push(asked);
      continue;
    }
    const doubt = choice.doubt ?? (label && place.size && chanceDoubt(key, asked, choice, label([]), place.size.now));
    if (doubt) doubts.push(doubt);
    if (key === LABEL.capacityType && choice.values.every((value) => value === "spot")) wanted &= SPOT;
  }
  return { wanted, ofType, unmet, doubts };
}

/** Nodes that were not launched for the pod may all have a label value that the pod rejects. */
function chanceDoubt(
  key: string,
  asked: readonly NodeRequirement[],
  met: Choice,
  all: Choice,
  nodes: number,
): string | undefined {
  const refused = all.values.filter((value) => !met.values.includes(value)).length;
  // Nodes are spread evenly over the zones.
  const isCovered = key === LABEL.zone && nodes > Math.min(refused, (all.most ?? Infinity) - 1);
  if (isCovered || (!refused && met.values.every((value) => all.values.includes(value)))) return undefined;
  return `it may have no node with ${listText(asked.map(requirementText), "and")}`;
}
