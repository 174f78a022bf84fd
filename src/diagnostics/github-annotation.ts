import type { Finding } from "./finding";

const WORKFLOW_COMMANDS = { error: "error", warning: "warning", note: "notice" };

const percentEncode = (text: string, specialCharacters: RegExp): string =>
  text.replace(specialCharacters, encodeURIComponent);
const escapeProperty = (text: string): string => percentEncode(text, /[%\r\n:,]/g);

/** Formats a finding as a GitHub Actions workflow command, which shows it on its line in a pull request. */
export function formatGithubAnnotation({ severity, rule, file, line, message, fix }: Finding): string {
  const body = percentEncode(`${message}\nFix: ${fix}`, /[%\r\n]/g);
  return `::${WORKFLOW_COMMANDS[severity]} file=${escapeProperty(file)},line=${line},title=${escapeProperty(rule)}::${body}`;
}
