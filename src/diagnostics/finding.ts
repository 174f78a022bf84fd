import { counted } from "./english";
import { masked } from "./mask";

export type Severity = "error" | "warning" | "note";

/** A line of one of the user's files. */
export interface Place {
  file: string;
  line: number;
}

/** An error, warning or note about the user's files, with its source location and its fix. */
export interface Finding extends Place {
  severity: Severity;
  rule: string;
  message: string;
  fix: string;
}

/** A result, with the findings that were collected while producing it. */
export interface Read<T> {
  value: T;
  findings: Finding[];
}

/**
 * Findings beyond this number are not collected or not shown. So many usually share one cause, and would exhaust
 * memory.
 */
export const MOST_FINDINGS = 5000;

export function errorAt({ file, line }: Place, rule: string, message: string, fix: string): Finding {
  return { severity: "error", rule, file, line, message, fix };
}

export function hasErrors(findings: readonly Finding[]): boolean {
  return findings.some(({ severity }) => severity === "error");
}

export function placeText({ file, line }: Place): string {
  return `${file}:${line}`;
}

export function findingText(finding: Finding): string {
  const body = `${masked(finding.message)}\nFix: ${finding.fix}`.replace(/^/gm, "  ");
  return `${placeText(finding)}  ${finding.severity}  ${finding.rule}\n${body}`;
}

/** Summarizes findings as "2 errors, 1 warning", or "no findings". */
export function findingCounts(findings: readonly Finding[]): string {
  const counts = (["error", "warning", "note"] as const).flatMap((severity) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    return count ? [counted(count, severity)] : [];
  });
  return counts.join(", ") || "no findings";
}
