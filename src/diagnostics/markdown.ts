/**
 * Escapes text so that Markdown shows it literally, on one line or in a table cell. The result cannot form an HTML tag,
 * a link or a mention.
 */
export function escapeMarkdown(text: string): string {
  return text.replace(/[\\`*_[\]<>|~&@#$!\r\n]|:(?=\S)|(?<=www)\./gi, (character) => `&#${character.charCodeAt(0)};`);
}

/**
 * Like `escapeMarkdown`, but formats the text as code. Backticks are easier to read in the source, so they are used if
 * the text can end neither the code span nor its table cell.
 */
export function markdownCode(text: string): string {
  return /^[!-~]([ -~]*[!-~])?$/.test(text) && !/[`|<\\]/.test(text)
    ? `\`${text}\``
    : `<code>${escapeMarkdown(text)}</code>`;
}

/** Formats a table. The cells are not escaped: they must already be Markdown. */
export function markdownTable(header: string[], rows: string[][]): string {
  return [header, header.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}
