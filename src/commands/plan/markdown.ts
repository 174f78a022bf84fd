import { partition } from "es-toolkit/array/partition";
import { formatKeyPath } from "../../data/values";
import { formatCount } from "../../diagnostics/wording";
import { markdownCode, markdownTable, escapeMarkdown } from "../../diagnostics/markdown";
import { maskSecrets } from "../../diagnostics/mask";
import { mergeAccessChanges } from "./access-changes";
import { isHarmless, type LabelledChange, REASON_NEW } from "./label";
import type { Plan } from "./combined-plan";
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

/** GitHub refuses a comment of more than 65,536 characters. The rest is room for headings and counts. */
const MAX_COMMENT_BYTES = 62_000;
const MAX_NOTICE_BYTES = 12_000;
const MAX_FIELDS = 5;
const MAX_ROWS = 40;
const VALUE_WIDTH = 200;

/**
 * Formats the plan as a pull request comment. Changes that need attention are visible, harmless ones are collapsed, and
 * those that do not fit are only counted.
 */
export function planMarkdown(plan: Plan, { isDrift = false } = {}): string {
  const paragraphs = [
    ...planNotices(plan).map(([headline, items]) =>
      [`**${escapeMarkdown(headline)}**`, ...items.map((item) => `- ${escapeMarkdown(item)}`)].join("\n"),
    ),
    ...(plan.cost ? [costMarkdown(costLines(plan.cost))] : []),
    ...plan.warnings.map(
      (warning) => `> **Warning:** ${maskSecrets(warning).split("\n").map(escapeMarkdown).join("<br>")}`,
    ),
  ];
  const notices = takeWithinBytes(paragraphs, MAX_NOTICE_BYTES);
  let remainingBytes = MAX_COMMENT_BYTES - Buffer.byteLength(notices.join("\n\n"));
  const formatTable = (changes: LabelledChange[]): string[] => {
    const sortedChanges = sortForDisplay(changes);
    const rows = takeWithinBytes(
      sortedChanges.map((change) => formatTableRows(change, isDrift)),
      remainingBytes,
    );
    remainingBytes -= Buffer.byteLength(rows.join("\n"));
    const header = markdownTable(["", "What", "Setting", ...(isDrift ? ["Deployed", "Now"] : ["Before", "After"])], []);
    const omittedChanges = sortedChanges.slice(rows.length);
    const labels = [...new Set(omittedChanges.flatMap(displayLabelsOf))].join(", ");
    return [
      ...(rows.length ? [[header, ...rows].join("\n")] : []),
      ...(omittedChanges.length
        ? [
            `**${formatCount(omittedChanges.length, "more change")} (${labels}) did not fit in a comment.** \`ekstack plan\` lists all.`,
          ]
        : []),
    ];
  };

  const changes = mergeAccessChanges(plan.changes);
  const [harmlessChanges, notableChanges] = partition(changes, isHarmless);
  return [
    `### ekstack plan${isDrift ? " --drift" : ""}`,
    formatPlanSummary({ ...plan, changes }, isDrift),
    ...notices,
    ...(notices.length < paragraphs.length
      ? [`${formatCount(paragraphs.length - notices.length, "more notice")} did not fit in a comment.`]
      : []),
    ...formatTable(notableChanges),
    ...(harmlessChanges.length
      ? [
          `<details><summary>${harmlessChanges.length} harmless</summary>`,
          ...formatTable(harmlessChanges),
          "</details>",
        ]
      : []),
  ].join("\n\n");
}

function costMarkdown([headline, items, origin]: ReturnType<typeof costLines>): string {
  return [
    `**${escapeMarkdown(headline)}**`,
    ...items.map((item) => `- ${escapeMarkdown(item)}`),
    "",
    `<sub>${escapeMarkdown(origin)}</sub>`,
  ].join("\n");
}

/** Returns as many of the first texts as fit in `bytes`. */
function takeWithinBytes(texts: string[], bytes: number): string[] {
  let remainingBytes = bytes;
  return texts.filter((text) => (remainingBytes -= Buffer.byteLength(text) + 2) >= 0);
}

/** Returns a table row for each changed value. The first row also names the change. */
function formatTableRows(change: LabelledChange, isDrift: boolean): string {
  const { name, place, why, effect } = change;
  const [selectedFields, unselectedCount] = selectFieldsToShow(change, MAX_FIELDS);
  const fields = selectedFields.slice(0, MAX_ROWS);
  const omittedCount = unselectedCount + selectedFields.length - fields.length;
  const notes = [
    place,
    ...describeConsequences(change, isDrift),
    omittedCount && `and ${formatCount(omittedCount, "more value")}`,
  ].flatMap((note) => note || []);
  const descriptionCell = [
    `${escapeMarkdown(name)}${why === REASON_NEW ? " (new)" : ""}`,
    ...notes.map((note) => `<sub>${escapeMarkdown(note)}</sub>`),
  ].join("<br>");
  // A risk is shown in the row of the value that causes it.
  const changeLabels = (isDrift ? change.risks : displayLabelsOf(change)).filter(
    (label) => !fields.some(({ risks }) => risks.some((risk) => risk === label)),
  );
  return (fields.length ? fields : [undefined])
    .map((field, index) => {
      const labels = [...(index ? [] : changeLabels), ...(field?.risks ?? [])];
      const values = field
        ? [formatKeyPath(field.path), ...formatBeforeAndAfter(field, VALUE_WIDTH)].map(markdownCode)
        : ["", "", ""];
      const label = labels.map((each) => (isHarmless(change) && each === effect ? each : `**${each}**`)).join(", ");
      return `| ${[label, index ? "" : descriptionCell, ...values].join(" | ")} |`;
    })
    .join("\n");
}
