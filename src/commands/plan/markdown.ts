import { partition } from "es-toolkit/array/partition";
import { pathText } from "../../data/values";
import { counted } from "../../diagnostics/english";
import { markdownCode, markdownTable, markdownText } from "../../diagnostics/markdown";
import { masked } from "../../diagnostics/mask";
import { isHarmless, type LabelledChange, NEW } from "./label";
import type { Plan } from "./outcome";
import { consequences, costLines, fieldsShown, inReadingOrder, labelsOf, notices, summary, valuesOf } from "./wording";

/** GitHub refuses a comment of more than 65,536 characters. The rest is room for headings and counts. */
const MOST_BYTES = 62_000;
const MOST_NOTICE_BYTES = 12_000;
const MOST_FIELDS = 5;
const MOST_ROWS = 40;
const VALUE_WIDTH = 200;

/**
 * Formats the plan as a pull request comment. Changes that need attention are visible, harmless ones are collapsed, and
 * those that do not fit are only counted.
 */
export function planMarkdown(plan: Plan, { isDrift = false } = {}): string {
  const paragraphs = [
    ...notices(plan).map(([headline, items]) =>
      [`**${markdownText(headline)}**`, ...items.map((item) => `- ${markdownText(item)}`)].join("\n"),
    ),
    ...(plan.cost ? [costMarkdown(costLines(plan.cost))] : []),
    ...plan.warnings.map((warning) => `> **Warning:** ${masked(warning).split("\n").map(markdownText).join("<br>")}`),
  ];
  const head = firstOf(paragraphs, MOST_NOTICE_BYTES);
  let room = MOST_BYTES - Buffer.byteLength(head.join("\n\n"));
  const table = (changes: LabelledChange[]): string[] => {
    const all = inReadingOrder(changes);
    const rows = firstOf(
      all.map((change) => rowsOf(change, isDrift)),
      room,
    );
    room -= Buffer.byteLength(rows.join("\n"));
    const header = markdownTable(["", "What", "Setting", ...(isDrift ? ["Deployed", "Now"] : ["Before", "After"])], []);
    const left = all.slice(rows.length);
    const labels = [...new Set(left.flatMap(labelsOf))].join(", ");
    return [
      ...(rows.length ? [[header, ...rows].join("\n")] : []),
      ...(left.length
        ? [
            `**${counted(left.length, "more change")} (${labels}) did not fit in a comment.** \`ekstack plan\` lists all.`,
          ]
        : []),
    ];
  };

  const [harmless, others] = partition(plan.changes, isHarmless);
  return [
    `### ekstack plan${isDrift ? " --drift" : ""}`,
    summary(plan, isDrift),
    ...head,
    ...(head.length < paragraphs.length
      ? [`${counted(paragraphs.length - head.length, "more notice")} did not fit in a comment.`]
      : []),
    ...table(others),
    ...(harmless.length
      ? [`<details><summary>${harmless.length} harmless</summary>`, ...table(harmless), "</details>"]
      : []),
  ].join("\n\n");
}

function costMarkdown([headline, items, origin]: ReturnType<typeof costLines>): string {
  return [
    `**${markdownText(headline)}**`,
    ...items.map((item) => `- ${markdownText(item)}`),
    "",
    `<sub>${markdownText(origin)}</sub>`,
  ].join("\n");
}

/** Returns as many of the first texts as fit in `bytes`. */
function firstOf(texts: string[], bytes: number): string[] {
  let left = bytes;
  return texts.filter((text) => (left -= Buffer.byteLength(text) + 2) >= 0);
}

/** Returns a table row for each changed value. The first row also names the change. */
function rowsOf(change: LabelledChange, isDrift: boolean): string {
  const { name, place, why, effect } = change;
  const [all, omitted] = fieldsShown(change, MOST_FIELDS);
  const fields = all.slice(0, MOST_ROWS);
  const more = omitted + all.length - fields.length;
  const notes = [place, ...consequences(change, isDrift), more && `and ${counted(more, "more value")}`].flatMap(
    (note) => note || [],
  );
  const what = [
    `${markdownText(name)}${why === NEW ? " (new)" : ""}`,
    ...notes.map((note) => `<sub>${markdownText(note)}</sub>`),
  ].join("<br>");
  // A risk is shown in the row of the value that causes it.
  const ofChange = (isDrift ? change.risks : labelsOf(change)).filter(
    (label) => !fields.some(({ risks }) => risks.some((risk) => risk === label)),
  );
  return (fields.length ? fields : [undefined])
    .map((field, index) => {
      const labels = [...(index ? [] : ofChange), ...(field?.risks ?? [])];
      const values = field ? [pathText(field.path), ...valuesOf(field, VALUE_WIDTH)].map(markdownCode) : ["", "", ""];
      const label = labels.map((each) => (isHarmless(change) && each === effect ? each : `**${each}**`)).join(", ");
      return `| ${[label, index ? "" : what, ...values].join(" | ")} |`;
    })
    .join("\n");
}
