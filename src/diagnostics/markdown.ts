/** Text that Markdown shows as it is, on one line or in a table cell. It can form no tag, link or mention. */
export function markdownText(text: string): string {
  return text.replace(/[\\`*_[\]<>|~&@#$!\r\n]|:(?=\S)|(?<=www)\./gi, (character) => `&#${character.charCodeAt(0)};`);
}

/** The same as code. A code span reads better as source, and serves for text that can end neither it nor its cell. */
export function markdownCode(text: string): string {
  return /^[!-~]([ -~]*[!-~])?$/.test(text) && !/[`|<\\]/.test(text)
    ? `\`${text}\``
    : `<code>${markdownText(text)}</code>`;
}

/** Cells are Markdown already. */
export function markdownTable(header: string[], rows: string[][]): string {
  return [header, header.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}
