import type { ConfigSource } from "../config/read";
import { isWaived } from "../config/waivers";
import { hasToken } from "../data/tokens";
import { valueAt } from "../data/values";
import { errorAt, type Finding, MAX_FINDINGS } from "../diagnostics/finding";
import { suggestSpelling } from "../diagnostics/suggest";
import type { Manifest } from "../manifests/manifest";
import { hasPlaceholdersDisabled } from "../manifests/placeholders";
import { CHART_RULES } from "./chart-rules";
import { MIGRATION_RULES } from "./migration-rules";
import { PLAN_RULES } from "./plan-rules";
import type { ChartValues, Violation, Rule, RuleInput } from "./rule";
import { RULES } from "./rules";

/** The ids of removed rules, which a config of format 1 may still waive. */
const REMOVED_RULE_IDS = ["crd-beside-objects", "drain-undecided"];

/** Runs every rule, and drops what the config waives. */
export function runRules(
  source: ConfigSource | undefined,
  manifests: readonly Manifest[],
  today: string,
  chartValues: readonly ChartValues[] = [],
): Finding[] {
  const locationOf = source?.locationOf ?? (() => ({ file: "", line: 0 }));
  const input: RuleInput = { manifests, config: source?.config, chartValues, locationOf, today };
  const waivers = source?.config.waivers ?? [];

  const findings = RULES.filter((rule) => !rule.reads?.some((key) => source?.invalid.has(key))).flatMap((rule) =>
    unwaivedViolations(rule, input)
      .flatMap((violation) => relaxForPlaceholders(violation, rule))
      .map(({ manifest, path, location, message, fix, severity = rule.severity }): Finding => {
        return { severity, rule: rule.id, ...(location ?? (manifest ?? input).locationOf(path)), message, fix };
      }),
  );

  const ruleIds = [
    ...RULES.map(({ id }) => id),
    ...[...MIGRATION_RULES, ...PLAN_RULES, ...CHART_RULES].map(([id]) => id),
  ];
  for (const [index, { rule }] of waivers.entries()) {
    if (ruleIds.includes(rule) || REMOVED_RULE_IDS.includes(rule)) continue;
    const suggestion = suggestSpelling(rule, ruleIds);
    const fix = suggestion
      ? `write "${suggestion}".`
      : "copy the id from the finding. Errors in reading a file cannot be waived.";
    findings.push(
      errorAt(locationOf(["waivers", index, "rule"]), "config-invalid", `No rule "${rule}" can be waived.`, fix),
    );
  }
  return findings;
}

/** Returns the rule's violations that are not waived. It stops at one more than can be shown. */
function unwaivedViolations(rule: Rule, input: RuleInput): Violation[] {
  const violations: Violation[] = [];
  for (const violation of rule.check(input)) {
    if (
      !isWaived(input.config?.waivers ?? [], rule.id, violation.manifest) &&
      violations.push(violation) > MAX_FINDINGS
    )
      break;
  }
  return violations;
}

/** Drops a violation, or lowers it to a warning, if it concerns a value that is still a placeholder or a token. */
function relaxForPlaceholders(violation: Violation, rule: Rule): Violation[] {
  const { manifest, path, severity = rule.severity } = violation;
  if (manifest && hasToken(valueAt(manifest.object, path)) && !hasToken(valueAt(manifest.objectAsWritten, path)))
    return [];
  if (!manifest || severity !== "error" || path.length < 2 || hasPlaceholdersDisabled(manifest.objectAsWritten))
    return [violation];
  const text = JSON.stringify([path.at(-1), valueAt(manifest.object, path)]);
  // An unknown lower-case placeholder was already reported when the manifest was read.
  if (/(?<!\$)\$\{[a-z][a-z\d_]*\}/.test(text)) return [];
  const [variable] = (manifest.isLoose && /\$\{[A-Za-z]\w*\}|\$[A-Z]\w*/.exec(text)) || [];
  if (!variable) return [violation];
  return [
    { ...violation, severity: "warning", fix: `fill in ${variable} before you check. Otherwise, ${violation.fix}` },
  ];
}
