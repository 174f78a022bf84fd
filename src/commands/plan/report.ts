// Formats a plan as text for the terminal.
import { partition } from "es-toolkit/array/partition";
import { pathText } from "../../data/values";
import { counted } from "../../diagnostics/english";
import { masked } from "../../diagnostics/mask";
import { lossRefusal } from "../../eks/refusals";
import { isHarmless, type LabelledChange, NEW } from "./label";
import { type Plan, refusedDeletions } from "./outcome";
import { consequences, costLines, fieldsShown, inReadingOrder, labelsOf, notices, summary, valuesOf } from "./wording";

/** In a brief plan, harmless new resources are only counted if there are more than this many. */
const MOST_NEW_LISTED = 10;
/** How many fields are shown for a resource that is created or deleted. */
const MOST_FIELDS = 8;
const VALUE_WIDTH = 300;

interface Options {
  isBrief?: boolean;
  /** Whether the changes are drift: edits that were made outside the config and manifests. */
  isDrift?: boolean;
}

export function planText(plan: Plan, { isBrief = false, isDrift = false }: Options = {}): string {
  const hasManyClusters = new Set(plan.changes.map(({ stack }) => stack)).size > 2;
  const block = (change: LabelledChange): string => {
    const { stack, name, place, why, drift } = change;
    const notes = [why === NEW && !drift && NEW, place, hasManyClusters && `stack ${stack}`].filter(Boolean);
    const [fields, more] = fieldsShown(change, isBrief ? 0 : MOST_FIELDS);
    const lines = fields.map((field) => {
      const [before, after] = valuesOf(field, VALUE_WIDTH);
      const risks =
        (change.risks.length > 1 || fields.some(({ risks }) => !risks.length)) && field.risks.length
          ? `  (${field.risks.join(", ")})`
          : "";
      return `${pathText(field.path)}: ${why === NEW ? after : `${before} → ${after}`}${risks}`;
    });
    const labels = isDrift ? [...change.risks, "drift"] : labelsOf(change);
    return [
      `${labels.join(", ").padEnd(11)}  ${name}${notes.length ? `  (${notes.join(", ")})` : ""}`,
      ...lines,
      ...(more && !isBrief ? [`and ${counted(more, "more value")}, which --json has`] : []),
      ...consequences(change, isDrift),
    ].join("\n    ");
  };

  const [added, others] = partition(plan.changes, (change) => isHarmless(change) && change.why === NEW);
  const isFolded = isBrief && added.length > MOST_NEW_LISTED;
  const blocks = inReadingOrder(isFolded ? others : plan.changes).map(block);
  if (isFolded) blocks.push(`${"harmless".padEnd(11)}  ${added.length} new resources, which \`ekstack plan\` lists`);
  // A brief plan leaves the refusal out, because the deploy that shows it ends with that same refusal.
  const refused = isBrief ? [] : refusedDeletions(plan);
  return [
    ...notices(plan).map(([headline, items]) => [headline, ...items].join("\n  ")),
    blocks.join("\n"),
    plan.cost && (isBrief ? costLines(plan.cost)[0] : costLines(plan.cost).flat().join("\n  ")),
    ...plan.warnings.map((warning) => `Warning: ${masked(warning)}`),
    refused.length > 0 && lossRefusal(refused),
    summary(plan, isDrift),
  ]
    .filter(Boolean)
    .join("\n\n");
}
