import assert from "node:assert";
import { formatList } from "../diagnostics/wording";
import { suggestSpelling } from "../diagnostics/suggest";
import { isListedForAutoMode, autoModeUnsupportedReason, INSTANCE_TYPE_LABELS } from "../eks/auto-mode-instance-types";
import { INSTANCE_CATALOG_INFO } from "../eks/instance-types";
import { instanceLabel, NODE_LABEL, LABEL_ALIASES } from "../eks/kubernetes/labels";
import { requirementAllows, type Requirement } from "../eks/kubernetes/requirements";
import {
  ALL_TYPES,
  labelValues,
  typesByLabel,
  type InstanceTypeSet,
  typesIn,
  typesMeeting,
  typesWhere,
} from "./instance-type-set";
import { requirementText } from "./format";

export interface PoolRequirement extends Requirement {
  minValues?: number;
}

/**
 * The instance types that a pool matches. `why` is a clause and `fix` is a sentence, both in lower case. `index` is the
 * position of the requirement that is responsible.
 */
export type PoolTypeMatch =
  | { matches: "some"; types: InstanceTypeSet }
  | { matches: "none"; index: number; why: string; fix: string }
  | { matches: "unknown"; index: number; why: string };

/** The instance types that Auto Mode does not refuse, and the subset whose family AWS lists as supported. */
export const LAUNCHABLE_TYPES = typesWhere((type) => !autoModeUnsupportedReason(type));
export const SUPPORTED_TYPES = LAUNCHABLE_TYPES & typesWhere(isListedForAutoMode);
export const SPOT_TYPES = typesWhere((type) => type.spot);
const CAPACITY_TYPES = ["on-demand", "spot", "reserved"];

/** Returns the requirement with a deprecated label key replaced by the current one. */
export function withCurrentLabelKey<R extends Requirement>(requirement: R): R {
  const { key } = requirement;
  return Object.hasOwn(LABEL_ALIASES, key) ? { ...requirement, key: LABEL_ALIASES[key] } : requirement;
}

/**
 * The instance types that an Auto Mode pool with these requirements can launch; `typesIn` lists them.
 * Requirements that are not about the type, such as zones and the user's own keys, rule nothing out.
 */
export function matchPoolTypes(rawRequirements: readonly PoolRequirement[]): PoolTypeMatch {
  const requirements = rawRequirements.map(withCurrentLabelKey);
  const requirementMatches = requirements.map((requirement, index) => ({
    index,
    requirement,
    types: typesAllowedBy(requirement),
  }));
  const types = typesMeetingAll(requirementMatches);
  const [beyondCatalog] = requirementMatches.flatMap(({ index, requirement }) => {
    const why = whyBeyondCatalog(requirement);
    return why ? [{ index, why }] : [];
  });

  if (types) {
    const minValuesViolation = requirementMatches.find(({ requirement }) => violatesMinValues(requirement, types));
    if (!minValuesViolation) return { matches: "some", types };
    if (!beyondCatalog)
      return {
        matches: "none",
        index: minValuesViolation.index,
        ...explainMinValues(minValuesViolation.requirement, types),
      };
  }
  // A type that is not in the catalog might meet all the other requirements, unless those contradict each other.
  const matchesInCatalog = requirementMatches.filter(({ requirement }) => !whyBeyondCatalog(requirement));
  return beyondCatalog && typesMeetingAll(matchesInCatalog)
    ? { matches: "unknown", ...beyondCatalog }
    : { matches: "none", ...explainNoMatch(matchesInCatalog) };
}

/** One requirement of a pool, and the types that meet it. */
interface RequirementMatch {
  index: number;
  requirement: PoolRequirement;
  types: InstanceTypeSet;
}

function typesMeetingAll(
  requirementMatches: readonly RequirementMatch[],
  candidateTypes = LAUNCHABLE_TYPES,
): InstanceTypeSet {
  return requirementMatches.reduce((set, { types }) => set & types, candidateTypes);
}

function typesAllowedBy(requirement: Requirement): InstanceTypeSet {
  if (INSTANCE_TYPE_LABELS.has(requirement.key)) return typesMeeting(requirement);
  if (requirement.key !== NODE_LABEL.capacityType) return ALL_TYPES;
  const capacityTypes = CAPACITY_TYPES.filter((each) => requirementAllows(requirement, each));
  return capacityTypes.reduce((set, each) => set | (each === "spot" ? SPOT_TYPES : ALL_TYPES), 0n);
}

/** Whether fewer values are left than the requirement's `minValues`, so that Karpenter launches nothing. */
export function violatesMinValues({ key, minValues }: PoolRequirement, types: InstanceTypeSet): boolean {
  return minValues !== undefined && INSTANCE_TYPE_LABELS.has(key) && labelValues(key, types).length < minValues;
}

function explainMinValues({ key, minValues }: PoolRequirement, types: InstanceTypeSet): { why: string; fix: string } {
  const values = labelValues(key, types);
  return {
    why: `minValues asks for ${minValues} values of ${key}, and the requirements leave only ${formatList(values, "and")}`,
    fix: `lower minValues to ${values.length}, or allow more.`,
  };
}

const FAMILY_PATTERN = "[a-z]+\\d[a-z\\d-]*";
const SIZE_PATTERN = "(medium|large|\\d*xlarge|metal(-\\d+xl)?)";

/** Patterns for names that AWS may add later. Any other name that is not in the catalog is a mistake. */
const FUTURE_NAME_PATTERNS = new Map([
  [NODE_LABEL.instanceType, new RegExp(`^${FAMILY_PATTERN}\\.${SIZE_PATTERN}$`)],
  [instanceLabel("family"), new RegExp(`^${FAMILY_PATTERN}$`)],
  [instanceLabel("size"), new RegExp(`^${SIZE_PATTERN}$`)],
  [instanceLabel("gpu-name"), /^[a-z]+-?[a-z\d-]*\d[a-z]*$/],
  [instanceLabel("accelerator-name"), /^[a-z]+\d$/],
]);

/** Explains why the requirement may refer to instance types newer than the catalog, or returns undefined. */
export function whyBeyondCatalog(requirement: Requirement): string | undefined {
  const { key, operator, values = [] } = requirement;
  const notInCatalogText = (what: string): string =>
    `the instance catalog of ${INSTANCE_CATALOG_INFO.generated} has no ${what}`;
  if (key === instanceLabel("generation")) {
    const newestGeneration = Math.max(...labelValues(key, LAUNCHABLE_TYPES).map(Number));
    const asksForNewerGeneration =
      operator === "Gt"
        ? Number(values[0]) >= newestGeneration
        : values.some((each) => Number(each) > newestGeneration);
    return asksForNewerGeneration && ["Gt", "In"].includes(operator)
      ? notInCatalogText(`generation after ${newestGeneration}`)
      : undefined;
  }
  const futureNamePattern = FUTURE_NAME_PATTERNS.get(key);
  if (!futureNamePattern || operator !== "In") return undefined;
  const unknownNames = values.filter((value) => !typesByLabel(key).has(value) && futureNamePattern.test(value));
  return unknownNames.length ? notInCatalogText(formatList(unknownNames, "or")) : undefined;
}

/** Explains why no instance type meets all of these requirements, and picks the requirement to report. */
function explainNoMatch(requirementMatches: readonly RequirementMatch[]): { index: number; why: string; fix: string } {
  const unsatisfiableMatch = requirementMatches.find((each) => !typesMeetingAll([each]));
  if (unsatisfiableMatch)
    return {
      index: unsatisfiableMatch.index,
      ...explainUnmetRequirement(unsatisfiableMatch.requirement, unsatisfiableMatch.types),
    };

  // Drop each requirement that the conflict does not depend on, so that only the conflicting ones are named.
  let conflictingMatches = requirementMatches;
  for (const each of requirementMatches) {
    const otherMatches = conflictingMatches.filter((other) => other !== each);
    if (!typesMeetingAll(otherMatches)) conflictingMatches = otherMatches;
  }
  const lastConflict = conflictingMatches.at(-1);
  assert(lastConflict);
  const { index, requirement } = lastConflict;
  const { key } = requirement;
  const texts = conflictingMatches.map((each) => requirementText(each.requirement));
  const refusedText = refusedTypesText(typesMeetingAll(conflictingMatches, ALL_TYPES));
  const remainingValues = labelValues(key, typesMeetingAll(conflictingMatches.slice(0, -1)));
  return {
    index,
    why: refusedText
      ? `${formatList(texts, "and")} leave ${refusedText}`
      : `no type has ${formatList(texts, "and")} together`,
    fix: remainingValues.length
      ? `allow ${formatList(remainingValues, "or")} for ${key}, or drop one of them.`
      : "drop one of them.",
  };
}

function explainUnmetRequirement(requirement: Requirement, set: InstanceTypeSet): { why: string; fix: string } {
  const { key, values = [] } = requirement;
  const text = requirementText(requirement);
  const availableValues = key === NODE_LABEL.capacityType ? CAPACITY_TYPES : labelValues(key, SUPPORTED_TYPES);
  if (set) {
    const family = `${values[0]?.split(".")[0]}.`;
    const alternative = availableValues.find((name) => name.startsWith(family)) ?? formatList(availableValues, "or", 3);
    return { why: `${text} leaves ${refusedTypesText(set)}`, fix: `allow ${alternative}.` };
  }
  const suggestion = values
    .map((value) => (/^\d+$/.test(value) ? undefined : suggestSpelling(value, availableValues)))
    .find(Boolean);
  return {
    why: `no type has ${text}`,
    fix: suggestion ? `write ${suggestion}.` : `use ${formatList(availableValues, "or")}.`,
  };
}

/** Describes types that Auto Mode refuses, such as `only t3.small, and Auto Mode launches no small sizes`. */
export function refusedTypesText(set: InstanceTypeSet): string | undefined {
  const types = typesIn(set);
  if (!types.length) return undefined;
  const names = types.map(({ name }) => name);
  const reasons = [...new Set(types.map(autoModeUnsupportedReason))];
  const commonReason = types.every(({ cpus }) => cpus < 2) && types.length > 1 && "Auto Mode needs more than 1 vCPU";
  return `only ${formatList(names, "and", 3)}, and ${commonReason || reasons.slice(0, 2).join("; ")}`;
}
