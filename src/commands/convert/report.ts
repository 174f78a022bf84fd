import { countBy } from "es-toolkit/array/countBy";
import { type Finding, formatFinding, hasErrors } from "../../diagnostics/finding";
import type { OutputFiles } from "./output";

/** `changed`: the intent is met in another way, which the note names. `unsupported`: it is not in the result. */
export type FieldStatus = "mapped" | "changed" | "unsupported";

/** What became of one value of the input. */
export interface FieldReport {
  path: string;
  status: FieldStatus;
  note: string;
  /** A path at or above `path`, if the note is about a whole section. The text report lists that section once. */
  subject?: string;
}

export interface ConversionReport {
  fields: FieldReport[];
  /** Warnings that concern no single field, such as a default that differs. */
  warnings: string[];
  /** The findings of `check` on the result. */
  findings: Finding[];
  /** The fate of each address of the Terraform root that a cluster is imported from. */
  resources?: { address: string; fate: string }[];
  /** The references that break in that root. */
  references?: object[];
}

/**
 * The result of an import, before it is written and checked. The paths in `files` are relative to the output folder.
 */
export interface ImportResult extends Omit<ConversionReport, "findings"> {
  files: OutputFiles;
}

/** Returns one report line for each distinct subject and note among the fields that have this status. */
export function notesWithStatus(fields: readonly FieldReport[], status: FieldStatus): { path: string; note: string }[] {
  const lines = fields
    .filter((field) => field.status === status)
    .map(({ path, subject = path, note }) => [`${subject}\n${note}`, { path: subject, note }] as const);
  return [...new Map(lines).values()];
}

/** Formats the report, beginning with what needs a decision. Mapped fields are only counted: the JSON lists them. */
export function reportText({ fields, warnings, findings, resources = [] }: ConversionReport): string {
  const listWithStatus = (status: FieldStatus): string =>
    notesWithStatus(fields, status)
      .map(({ path, note }) => `${status.padEnd(12)} ${path}${note && `\n    ${note}`}`)
      .join("\n");
  const statuses = ["mapped", "changed", "unsupported"] as const;
  const counts = statuses.map((status) => `${fields.filter((field) => field.status === status).length} ${status}`);
  const fateCounts = Object.entries(countBy(resources, ({ fate }) => fate)).map(([fate, count]) => `${count} ${fate}`);
  return [
    listWithStatus("unsupported"),
    ...findings.map(formatFinding),
    warnings.map((warning) => `warning: ${warning}`).join("\n"),
    listWithStatus("changed"),
    fateCounts.length > 0 && `Addresses of the old root, by fate: ${fateCounts.join(", ")}.`,
    `Fields: ${counts.join(", ")}.`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

export function reportJson(report: ConversionReport, extraProperties: object): string {
  const { fields, warnings, findings, resources, references } = report;
  const jsonFields = fields.map(({ path, status, note }) => ({ path, status, note }));
  return JSON.stringify({ fields: jsonFields, warnings, findings, resources, references, ...extraProperties }, null, 2);
}

export function reportExitCode({ fields, findings }: ConversionReport): 0 | 1 {
  return hasErrors(findings) || fields.some(({ status }) => status === "unsupported") ? 1 : 0;
}
