import { MIGRATION_RULES } from "../../src/check/migration-rules";
import { PLAN_RULES } from "../../src/check/plan-rules";
import { RULE_GROUPS } from "../../src/check/rules";
import { markdownTable } from "../../src/diagnostics/markdown";
import { CHART_RULES } from "../../src/check/chart-rules";

const INTRO = `# Rules

<!-- Generated from src/check/rules by \`npm run docs\`. -->

Synth and \`ekstack check\` run the same rules. An error stops a deploy; a warning or a note does not. An error becomes
a warning where [check](check.md) cannot see enough to be sure. To override a rule, waive it in the config, for every object or for one:

\`\`\`yaml
waivers:
  - rule: nodeclass-missing
    object: NodePool/batch
    reason: Argo CD makes this class
\`\`\`

Errors in reading a file cannot be waived: \`yaml-syntax\`, \`file-too-complex\`, \`template-unrendered\`,
\`config-invalid\`, \`manifest-invalid\`, \`kustomization-invalid\`, \`placeholder-unknown\`, \`placeholder-unfilled\` and \`placeholder-not-text\`.`;

export function rulesPage(): string {
  const groups = Object.entries(RULE_GROUPS).map(([heading, rules]) => {
    const rows = rules.map(({ id, severity, about }) => [`\`${id}\``, severity, about]);
    return `## ${heading}\n\n${markdownTable(["Rule", "Severity", "Why"], rows)}`;
  });
  const blockers = MIGRATION_RULES.map(([id, severity, about]) => [`\`${id}\``, severity, about]);
  const migration = [
    "## Migration",
    "Only [`ekstack migrate`](migrate.md) runs these, on the live cluster. An error stops it before anything changes.",
    markdownTable(["Rule", "Severity", "Why"], blockers),
  ];
  const charts = [
    "## Charts",
    "These need [the charts rendered](charts.md#preview-a-chart), so synth does not run them. A waiver may name `Chart/NAME`.",
    markdownTable(
      ["Rule", "Severity", "Why"],
      CHART_RULES.map(([id, severity, about]) => [`\`${id}\``, severity, about]),
    ),
  ];
  const running = [
    "## On a running cluster",
    "These stop [a plan](plan.md) or [an upgrade](deploy.md#upgrade-kubernetes).",
    markdownTable(
      ["Rule", "Object", "Why"],
      PLAN_RULES.map(([id, object, about]) => [`\`${id}\``, object, about]),
    ),
  ];
  return `${[INTRO, ...groups, ...charts, ...running, ...migration].join("\n\n")}\n`;
}
