// The wording that the text and Markdown formats of a plan share.
import { diffLines } from "diff";
import { groupBy } from "es-toolkit/array/groupBy";
import { formatCount, formatList } from "../../diagnostics/wording";
import { objectTitleOf } from "../../eks/kubernetes/object";
import { reachabilityFix } from "../../eks/reachability";
import { formatDollars, formatSubstituteRegion } from "../cost/report";
import type { CostChange } from "./cost-change";
import { SENSITIVE, UNKNOWN_VALUE, UNREAD_VALUE } from "./fields";
import {
  EFFECTS,
  type FieldChange,
  REASON_IN_PLACE,
  isHarmless,
  type LabelledChange,
  REASON_NEW,
  RISKS,
} from "./label";
import type { Plan, PlannedUpgrade } from "./combined-plan";

/**
 * Returns the labels to show: the effect and the risks. `harmless` is left out if the change has a risk or is drift.
 */
export function displayLabelsOf(change: LabelledChange): string[] {
  const { effect, risks, drift } = change;
  return isHarmless(change)
    ? [effect]
    : [...(effect === "harmless" ? [] : [effect]), ...risks, ...(drift ? ["drift"] : [])];
}

/**
 * Sorts the changes: risky ones first, then by severity. Harmless updates that differ only in their names, as when a
 * tag is edited, are merged into one.
 */
export function sortForDisplay(changes: readonly LabelledChange[]): LabelledChange[] {
  const changeGroups = groupBy([...changes.entries()], ([index, change]) =>
    isHarmless(change) && change.why === REASON_IN_PLACE ? JSON.stringify([change.stack, change.fields]) : `#${index}`,
  );
  const rank = ({ risks, effect, drift, why }: LabelledChange): number =>
    100 * Math.sign(risks.length) + 10 * EFFECTS.indexOf(effect) + (drift ? 2 : 0) + (why === REASON_NEW ? 0 : 1);
  return Object.values(changeGroups)
    .map((group) => ({
      ...(group[0]?.[1] as LabelledChange),
      name: formatList([...new Set(group.map(([, { name }]) => name))], "and", 2),
    }))
    .sort((a, b) => rank(b) - rank(a));
}

export function formatPlanSummary({ changes, stranded, hasChanges }: Plan, isDrift: boolean): string {
  if (changes.length === 0) {
    if (isDrift) return "Nothing was changed outside the config and manifests.";
    return hasChanges ? "No changes, apart from ekstack's own records in the state." : "No changes.";
  }
  const labels = changes.flatMap(isDrift ? ({ risks }) => risks : displayLabelsOf);
  const counts = [...RISKS, ...EFFECTS.toReversed(), "drift"].flatMap((label) => {
    const count = labels.filter((each) => each === label).length;
    return count ? [`${count} ${label}`] : [];
  });
  const changeCountText = `${formatCount(changes.length, "change")}${isDrift ? " outside the config and manifests" : ""}`;
  const strandedText = stranded.length ? ` ${formatCount(stranded.length, "workload")} would have nowhere to run.` : "";
  return `${changeCountText}${counts.length ? `: ${counts.join(", ")}` : ""}.${strandedText}`;
}

const MAX_COST_ITEMS = 10;

/** Returns the change in monthly cost, its largest items, and the source of the prices. */
export function costLines({
  monthly,
  items,
  origin,
  substituteRegion,
}: CostChange): [headline: string, items: string[], origin: string] {
  const formatSignedDollars = (amount: number | null): string =>
    amount === null ? "unknown" : `${amount < 0 ? "-" : "+"}${formatDollars(Math.abs(amount))}`;
  const sortedItems = items.toSorted(
    (a, b) => Math.abs(b.monthly ?? Number.MAX_VALUE) - Math.abs(a.monthly ?? Number.MAX_VALUE),
  );
  const lines = sortedItems
    .slice(0, MAX_COST_ITEMS)
    .map((item) => `${formatSignedDollars(item.monthly)} ${item.name}: ${item.basis}`);
  const omittedCount = items.length - lines.length;
  const unknownCostNote = items.some((item) => item.monthly === null) ? ", plus costs that are not known" : "";
  return [
    `Monthly cost: ${formatSignedDollars(monthly)}${formatSubstituteRegion(substituteRegion)}${unknownCostNote}.`,
    omittedCount ? [...lines, `and ${formatCount(omittedCount, "more item")}`] : lines,
    origin,
  ];
}

const MAX_USERS_LISTED = 10;

/** Returns the notices that are shown before the changes, each as a headline and its items. */
export function planNotices({
  upgrades = [],
  stranded,
  blockedConnections = [],
  inUse,
  losses = [],
}: Plan): [headline: string, items: string[]][] {
  const notices = stranded.map((workload): [string, string[]] => [
    `${objectTitleOf(workload)} would have nowhere to run.`,
    [...workload.reasons, `Fix: ${workload.fix}`],
  ]);
  if (blockedConnections.length) {
    const fixLines = `Fix: ${reachabilityFix(blockedConnections)}`.split("\n");
    notices.push(["Pods would be cut off.", [...blockedConnections.map(({ message }) => message), ...fixLines]]);
  }
  for (const { name, users } of inUse) {
    const omittedCount = users.length - MAX_USERS_LISTED;
    const lines = omittedCount > 1 ? [...users.slice(0, MAX_USERS_LISTED), `and ${omittedCount} more`] : users;
    notices.push([`${name} would be removed, and is in use by:`, lines]);
  }
  if (losses.length) notices.push(["A deploy is refused, because it would lose:", losses.map(({ name }) => name)]);
  return [...upgrades.flatMap((upgrade) => upgradeNotices(upgrade, upgrades.length > 1)), ...notices];
}

function upgradeNotices(
  { stack, version, moves, obstacles }: PlannedUpgrade,
  isOneOfSeveral: boolean,
): [headline: string, items: string[]][] {
  const prefix = isOneOfSeveral ? `Stack ${stack}: ` : "";
  const lines = moves.map(({ name, before, after }) => `${name}: ${before} → ${after}`);
  return [
    obstacles.length
      ? [`${prefix}Before the upgrade to ${version}:`, obstacles]
      : [`${prefix}No insight, add-on, budget or removed API stands in the way of ${version}.`, []],
    [`${prefix}The upgrade moves the control plane${lines.length ? ", and then:" : " alone."}`, lines],
  ];
}

/** Returns the lines that explain what the change does. */
export function describeConsequences({ why, roll, drift }: LabelledChange, isDrift: boolean): string[] {
  const rollText =
    roll &&
    (roll.nodes
      ? `${formatCount(roll.nodes, "node")} and ${formatCount(roll.pods, "pod")} move`
      : "it has no node now");
  return [
    ...(why === REASON_IN_PLACE || (why === REASON_NEW && !drift) ? [] : [why]),
    ...(drift && !isDrift ? ["this undoes a change that was made outside the config and manifests"] : []),
    ...(rollText ? [rollText] : []),
    ...(roll?.blockedBy.map((reason) => `blocked: ${reason}`) ?? []),
  ];
}

/**
 * Formats the old and the new value, each on one line of at most `width` characters. For long values, it shows the part
 * that differs.
 */
export function formatBeforeAndAfter({ before, after }: FieldChange, width: number): [string, string] {
  const isMultiline = typeof before === "string" && typeof after === "string" && /\n./.test(before + after);
  const changedLines = (changeType: "added" | "removed"): string =>
    diffLines(String(before), String(after))
      .flatMap((part) => (part[changeType] ? part.value : []))
      .join("…\n");
  const [oldText = "", newText = ""] = (
    isMultiline ? [changedLines("removed"), changedLines("added")] : [before, after]
  ).map(formatValue);
  const commonPrefixLength =
    [...Array(oldText.length).keys()].find((index) => oldText[index] !== newText[index]) ?? oldText.length;
  const start =
    Math.max(oldText.length, newText.length) > width && commonPrefixLength > width / 2
      ? commonPrefixLength - Math.floor(width / 4)
      : 0;
  const truncate = (text: string): string =>
    `${start ? "…" : ""}${text.slice(start, start + width)}${text.length > start + width ? "…" : ""}`;
  return [truncate(oldText), truncate(newText)];
}

function formatValue(value: unknown): string {
  if (value === null) return "(none)";
  const isPlain = typeof value === "string" && /^[\w./:@*+=,-]+$/.test(value);
  return isPlain || value === UNKNOWN_VALUE || value === UNREAD_VALUE || value === SENSITIVE
    ? String(value)
    : JSON.stringify(value);
}

/** How many fields of an edit are shown. A new version of a CRD changes thousands. */
const MAX_EDITED_FIELDS = 60;

/**
 * Returns the fields to show, and how many are left out. Risky fields are always shown. `maxFields` is the limit for a
 * resource that is created or deleted.
 */
export function selectFieldsToShow({ fields }: LabelledChange, maxFields: number): [FieldChange[], more: number] {
  const isEdit = fields.some(({ before }) => before !== null) && fields.some(({ after }) => after !== null);
  // If every field has the risk `unknown`, none of them stands out.
  const areAllRisksUnknown = fields.every(({ risks }) => risks.includes("unknown"));
  const isRisky = ({ risks }: FieldChange): boolean => risks.length > 0 && !areAllRisksUnknown;
  const riskyFields = fields.filter(isRisky);
  const otherFields = fields.filter((field) => !isRisky(field));
  const shownFields = [
    ...riskyFields,
    ...otherFields.slice(0, isEdit ? MAX_EDITED_FIELDS : Math.max(0, maxFields - riskyFields.length)),
  ];
  return [shownFields, fields.length - shownFields.length];
}
