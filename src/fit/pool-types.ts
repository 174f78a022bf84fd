import assert from "node:assert";
import { listText } from "../diagnostics/english";
import { nearMiss } from "../diagnostics/suggest";
import { autoModeLists, autoModeRefusal, TYPE_LABELS } from "../eks/auto-mode-types";
import { CATALOG } from "../eks/instance-types";
import { instanceLabel, LABEL, LABEL_ALIASES } from "../eks/kubernetes/labels";
import { admits, type Requirement } from "../eks/kubernetes/requirements";
import { ALL_TYPES, labelValues, typesByLabel, type TypeSet, typesIn, typesMeeting, typesWhere } from "./type-set";
import { requirementText } from "./wording";

export interface PoolRequirement extends Requirement {
  minValues?: number;
}

/**
 * The instance types that a pool matches. `why` is a clause and `fix` is a sentence, both in lower case. `index` is the
 * position of the requirement that is responsible.
 */
export type PoolTypes =
  | { matches: "some"; types: TypeSet }
  | { matches: "none"; index: number; why: string; fix: string }
  | { matches: "unknown"; index: number; why: string };

/** The instance types that Auto Mode does not refuse, and the subset whose family AWS lists as supported. */
export const LAUNCHABLE = typesWhere((type) => !autoModeRefusal(type));
export const LISTED = LAUNCHABLE & typesWhere(autoModeLists);
export const SPOT = typesWhere((type) => type.spot);
const CAPACITY_TYPES = ["on-demand", "spot", "reserved"];

/** Returns the requirement with a deprecated label key replaced by the current one. */
export function withCurrentKey<R extends Requirement>(requirement: R): R {
  const { key } = requirement;
  return Object.hasOwn(LABEL_ALIASES, key) ? { ...requirement, key: LABEL_ALIASES[key] } : requirement;
}

/**
 * The instance types that an Auto Mode pool with these requirements can launch; `typesIn` lists them.
 * Requirements that are not about the type, such as zones and the user's own keys, rule nothing out.
 */
export function poolTypes(written: readonly PoolRequirement[]): PoolTypes {
  const requirements = written.map(withCurrentKey);
  const all = requirements.map((requirement, index) => ({ index, requirement, types: typesFor(requirement) }));
  const types = meetingAll(all);
  const [newer] = all.flatMap(({ index, requirement }) => {
    const why = beyondCatalog(requirement);
    return why ? [{ index, why }] : [];
  });

  if (types) {
    const narrow = all.find(({ requirement }) => lacksVariety(requirement, types));
    if (!narrow) return { matches: "some", types };
    if (!newer) return { matches: "none", index: narrow.index, ...whyTooNarrow(narrow.requirement, types) };
  }
  // A type that is not in the catalog might meet all the other requirements, unless those contradict each other.
  const known = all.filter(({ requirement }) => !beyondCatalog(requirement));
  return newer && meetingAll(known) ? { matches: "unknown", ...newer } : { matches: "none", ...blame(known) };
}

/** One requirement of a pool, and the types that meet it. */
interface Sieve {
  index: number;
  requirement: PoolRequirement;
  types: TypeSet;
}

function meetingAll(sieves: readonly Sieve[], among = LAUNCHABLE): TypeSet {
  return sieves.reduce((set, { types }) => set & types, among);
}

function typesFor(requirement: Requirement): TypeSet {
  if (TYPE_LABELS.has(requirement.key)) return typesMeeting(requirement);
  if (requirement.key !== LABEL.capacityType) return ALL_TYPES;
  const allowed = CAPACITY_TYPES.filter((each) => admits(requirement, each));
  return allowed.reduce((set, each) => set | (each === "spot" ? SPOT : ALL_TYPES), 0n);
}

/** Whether fewer values are left than the requirement's `minValues`, so that Karpenter launches nothing. */
export function lacksVariety({ key, minValues }: PoolRequirement, types: TypeSet): boolean {
  return minValues !== undefined && TYPE_LABELS.has(key) && labelValues(key, types).length < minValues;
}

function whyTooNarrow({ key, minValues }: PoolRequirement, types: TypeSet): { why: string; fix: string } {
  const values = labelValues(key, types);
  return {
    why: `minValues asks for ${minValues} values of ${key}, and the requirements leave only ${listText(values, "and")}`,
    fix: `lower minValues to ${values.length}, or allow more.`,
  };
}

const FAMILY = "[a-z]+\\d[a-z\\d-]*";
const SIZE = "(medium|large|\\d*xlarge|metal(-\\d+xl)?)";

/** Patterns for names that AWS may add later. Any other name that is not in the catalog is a mistake. */
const FUTURE_NAMES = new Map([
  [LABEL.instanceType, new RegExp(`^${FAMILY}\\.${SIZE}$`)],
  [instanceLabel("family"), new RegExp(`^${FAMILY}$`)],
  [instanceLabel("size"), new RegExp(`^${SIZE}$`)],
  [instanceLabel("gpu-name"), /^[a-z]+-?[a-z\d-]*\d[a-z]*$/],
  [instanceLabel("accelerator-name"), /^[a-z]+\d$/],
]);

/** Explains why the requirement may refer to instance types newer than the catalog, or returns undefined. */
export function beyondCatalog(requirement: Requirement): string | undefined {
  const { key, operator, values = [] } = requirement;
  const lacks = (what: string): string => `the instance catalog of ${CATALOG.generated} has no ${what}`;
  if (key === instanceLabel("generation")) {
    const newest = Math.max(...labelValues(key, LAUNCHABLE).map(Number));
    const later = operator === "Gt" ? Number(values[0]) >= newest : values.some((each) => Number(each) > newest);
    return later && ["Gt", "In"].includes(operator) ? lacks(`generation after ${newest}`) : undefined;
  }
  const future = FUTURE_NAMES.get(key);
  if (!future || operator !== "In") return undefined;
  const unseen = values.filter((value) => !typesByLabel(key).has(value) && future.test(value));
  return unseen.length ? lacks(listText(unseen, "or")) : undefined;
}

/** Explains why no instance type meets all of these requirements, and picks the requirement to report. */
function blame(all: readonly Sieve[]): { index: number; why: string; fix: string } {
  const alone = all.find((each) => !meetingAll([each]));
  if (alone) return { index: alone.index, ...whyUnmet(alone.requirement, alone.types) };

  // Drop each requirement that the conflict does not depend on, so that only the conflicting ones are named.
  let guilty = all;
  for (const each of all) {
    const without = guilty.filter((other) => other !== each);
    if (!meetingAll(without)) guilty = without;
  }
  const last = guilty.at(-1);
  assert(last);
  const { index, requirement } = last;
  const { key } = requirement;
  const texts = guilty.map((each) => requirementText(each.requirement));
  const refused = refusedText(meetingAll(guilty, ALL_TYPES));
  const left = labelValues(key, meetingAll(guilty.slice(0, -1)));
  return {
    index,
    why: refused ? `${listText(texts, "and")} leave ${refused}` : `no type has ${listText(texts, "and")} together`,
    fix: left.length ? `allow ${listText(left, "or")} for ${key}, or drop one of them.` : "drop one of them.",
  };
}

function whyUnmet(requirement: Requirement, set: TypeSet): { why: string; fix: string } {
  const { key, values = [] } = requirement;
  const text = requirementText(requirement);
  const offered = key === LABEL.capacityType ? CAPACITY_TYPES : labelValues(key, LISTED);
  if (set) {
    const family = `${values[0]?.split(".")[0]}.`;
    const larger = offered.find((name) => name.startsWith(family)) ?? listText(offered, "or", 3);
    return { why: `${text} leaves ${refusedText(set)}`, fix: `allow ${larger}.` };
  }
  const near = values.map((value) => (/^\d+$/.test(value) ? undefined : nearMiss(value, offered))).find(Boolean);
  return { why: `no type has ${text}`, fix: near ? `write ${near}.` : `use ${listText(offered, "or")}.` };
}

/** Describes types that Auto Mode refuses, such as `only t3.small, and Auto Mode launches no small sizes`. */
export function refusedText(set: TypeSet): string | undefined {
  const types = typesIn(set);
  if (!types.length) return undefined;
  const names = types.map(({ name }) => name);
  const reasons = [...new Set(types.map(autoModeRefusal))];
  const shared = types.every(({ cpus }) => cpus < 2) && types.length > 1 && "Auto Mode needs more than 1 vCPU";
  return `only ${listText(names, "and", 3)}, and ${shared || reasons.slice(0, 2).join("; ")}`;
}
