import { STACKS } from "../config/names";
import { counted } from "../source/english";
import { markdownTable, markdownText } from "../source/markdown";
import { EFFECTS, type LabelledChange, NEW } from "./label";
import type { Plan } from "./plan";

function gravestFirst(changes: LabelledChange[]): LabelledChange[] {
  return changes.toSorted((a, b) => EFFECTS.indexOf(b.effect) - EFFECTS.indexOf(a.effect));
}

function summary({ changes }: Plan): string {
  if (changes.length === 0) return "No changes.";
  const counts = EFFECTS.toReversed().flatMap((effect) => {
    const count = changes.filter((change) => change.effect === effect).length;
    return count ? [`${count} ${effect}`] : [];
  });
  return `${counted(changes.length, "change")}: ${counts.join(", ")}.`;
}

/** A headline, and a line for each obstacle. */
function upgradeLines({ upgrade }: Plan): string[] {
  if (!upgrade) return [];
  const { version, obstacles } = upgrade;
  return obstacles.length
    ? [`Before the upgrade to ${version}:`, ...obstacles]
    : [`Upgrade to ${version}: no insight of EKS and no pinned add-on stands in its way.`];
}

export function planText(plan: Plan): string {
  const stacks = STACKS.flatMap((stack) => {
    const lines = gravestFirst(plan.changes.filter((change) => change.stack === stack)).map(
      ({ effect, address, why }) =>
        `  ${effect.padEnd(11)}  ${address}${why === NEW ? "  (new)" : `\n${" ".repeat(17)}${why}`}`,
    );
    return lines.length ? [[stack, ...lines].join("\n")] : [];
  });
  const warnings = plan.warnings.map((warning) => `Warning: ${warning}`);
  return [upgradeLines(plan).join("\n  "), ...stacks, ...warnings, summary(plan)].filter(Boolean).join("\n\n");
}

/** For a pull request: what needs a reader's attention in the open, the rest folded away. */
export function planMarkdown(plan: Plan): string {
  const table = (changes: LabelledChange[]): string =>
    markdownTable(
      ["Effect", "Stack", "Resource", "Why"],
      changes.map(({ effect, stack, address, why }) => [
        effect === "harmless" ? effect : `**${effect}**`,
        stack,
        `<code>${markdownText(address)}</code>`,
        markdownText(why),
      ]),
    );
  const harmless = plan.changes.filter(({ effect }) => effect === "harmless");
  const others = gravestFirst(plan.changes.filter(({ effect }) => effect !== "harmless"));
  return [
    "### ekstack plan",
    ...(plan.upgrade ? [upgradeLines(plan).map(markdownText).join("\n- ")] : []),
    summary(plan),
    ...(others.length ? [table(others)] : []),
    ...plan.warnings.map((warning) => `> **Warning:** ${warning.split("\n").map(markdownText).join("<br>")}`),
    ...(harmless.length
      ? [`<details><summary>${harmless.length} harmless</summary>`, table(harmless), "</details>"]
      : []),
  ].join("\n\n");
}
