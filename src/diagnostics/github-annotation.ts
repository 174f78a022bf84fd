import type { Finding } from "./finding";

const COMMANDS = { error: "error", warning: "warning", note: "notice" };

const escape = (text: string, special: RegExp): string => text.replace(special, encodeURIComponent);
const property = (text: string): string => escape(text, /[%\r\n:,]/g);

/** Formats a finding as a GitHub Actions workflow command, which shows it on its line in a pull request. */
export function githubAnnotation({ severity, rule, file, line, message, fix }: Finding): string {
  const body = escape(`${message}\nFix: ${fix}`, /[%\r\n]/g);
  return `::${COMMANDS[severity]} file=${property(file)},line=${line},title=${property(rule)}::${body}`;
}
