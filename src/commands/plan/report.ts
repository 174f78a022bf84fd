// Formats a plan as text for the terminal.
import { partition } from "es-toolkit/array/partition";
import { formatKeyPath } from "../../data/values";
import { formatCount } from "../../diagnostics/wording";
import { maskSecrets } from "../../diagnostics/mask";
import { describeRefusedLosses } from "../../eks/refusal-messages";
import { mergeAccessChanges } from "./access-changes";
import { isHarmless, type LabelledChange, REASON_NEW } from "./label";
import { type Plan, refusedDeletions } from "./combined-plan";
import {
  describeConsequences,
  costLines,
  selectFieldsToShow,
  sortForDisplay,
  displayLabelsOf,
  planNotices,
  formatPlanSummary,
  formatBeforeAndAfter,
} from "./wording";

/** In a brief plan, harmless new resources are only counted if there are more than this many. */
const MAX_NEW_LISTED = 10;
/** How many fields are shown for a resource that is created or deleted. */
const MAX_FIELDS = 8;
const VALUE_WIDTH = 300;

interface PlanTextOptions {
  isBrief?: boolean;
  /** Whether the changes are drift: edits that were made outside the config and manifests. */
  isDrift?: boolean;
}

export function planText(plan: Plan, { isBrief = false, isDrift = false }: PlanTextOptions = {}): string {
  const changes = mergeAccessChanges(plan.changes);
  const hasManyClusters = new Set(changes.map(({ stack }) => stack)).size > 2;
  const formatChange = (change: LabelledChange): string => {
    const { stack, name, place, why, drift } = change;
    const notes = [why === REASON_NEW && !drift && REASON_NEW, place, hasManyClusters && `stack ${stack}`].filter(
      Boolean,
    );
    const [fields, omittedCount] = selectFieldsToShow(change, isBrief ? 0 : MAX_FIELDS);
    const lines = fields.map((field) => {
      const [before, after] = formatBeforeAndAfter(field, VALUE_WIDTH);
      const risks =
        (change.risks.length > 1 || fields.some(({ risks }) => !risks.length)) && field.risks.length
          ? `  (${field.risks.join(", ")})`
          : "";
      return `${formatKeyPath(field.path)}: ${why === REASON_NEW ? after : `${before} → ${after}`}${risks}`;
    });
    const labels = isDrift ? [...change.risks, "drift"] : displayLabelsOf(change);
    return [
      `${labels.join(", ").padEnd(11)}  ${name}${notes.length ? `  (${notes.join(", ")})` : ""}`,
      ...lines,
      ...(omittedCount && !isBrief ? [`and ${formatCount(omittedCount, "more value")}, which --json has`] : []),
      ...describeConsequences(change, isDrift),
    ].join("\n    ");
  };

  const [harmlessCreations, otherChanges] = partition(
    changes,
    (change) => isHarmless(change) && change.why === REASON_NEW,
  );
  const isCollapsed = isBrief && harmlessCreations.length > MAX_NEW_LISTED;
  const blocks = sortForDisplay(isCollapsed ? otherChanges : changes).map(formatChange);
  if (isCollapsed)
    blocks.push(`${"harmless".padEnd(11)}  ${harmlessCreations.length} new resources, which \`ekstack plan\` lists`);
  // A brief plan leaves the refusal out, because the deploy that shows it ends with that same refusal.
  const refusedLosses = isBrief ? [] : refusedDeletions(plan);
  return [
    ...planNotices(plan).map(([headline, items]) => [headline, ...items].join("\n  ")),
    blocks.join("\n"),
    plan.cost && (isBrief ? costLines(plan.cost)[0] : costLines(plan.cost).flat().join("\n  ")),
    ...plan.warnings.map((warning) => `Warning: ${maskSecrets(warning)}`),
    refusedLosses.length > 0 && describeRefusedLosses(refusedLosses),
    formatPlanSummary({ ...plan, changes }, isDrift),
  ]
    .filter(Boolean)
    .join("\n\n");
}
