import { formatCount } from "./wording";
import { maskSecrets } from "./mask";

export type Severity = "error" | "warning" | "note";

/** A line of one of the user's files. */
export interface SourceLocation {
  file: string;
  line: number;
}

/** An error, warning or note about the user's files, with its source location and its fix. */
export interface Finding extends SourceLocation {
  severity: Severity;
  rule: string;
  message: string;
  fix: string;
}

/** A result, with the findings that were collected while producing it. */
export interface WithFindings<T> {
  value: T;
  findings: Finding[];
}

/**
 * Findings beyond this number are not collected or not shown. So many usually share one cause, and would exhaust
 * memory.
 */
export const MAX_FINDINGS = 5000;

export function errorAt({ file, line }: SourceLocation, rule: string, message: string, fix: string): Finding {
  return { severity: "error", rule, file, line, message, fix };
}

export function hasErrors(findings: readonly Finding[]): boolean {
  return findings.some(({ severity }) => severity === "error");
}

export function formatLocation({ file, line }: SourceLocation): string {
  return `${file}:${line}`;
}

export function formatFinding(finding: Finding): string {
  const body = `${maskSecrets(finding.message)}\nFix: ${finding.fix}`.replace(/^/gm, "  ");
  return `${formatLocation(finding)}  ${finding.severity}  ${finding.rule}\n${body}`;
}

/** Summarizes findings as "2 errors, 1 warning", or "no findings". */
export function formatFindingCounts(findings: readonly Finding[]): string {
  const counts = (["error", "warning", "note"] as const).flatMap((severity) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    return count ? [formatCount(count, severity)] : [];
  });
  return counts.join(", ") || "no findings";
}
