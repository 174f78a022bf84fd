import type { YAMLException } from "js-yaml";
import { FILE_LIMITS, formatMegabytes } from "./limits";

/** Why a document cannot be read. Lines count from 0, at the document's start. */
export class YamlError extends Error {
  constructor(
    readonly line: number,
    message: string,
    readonly fix: string,
    readonly rule: "yaml-syntax" | "file-too-complex" = "yaml-syntax",
  ) {
    super(message);
  }
}

const LIMIT_MESSAGES = {
  depth: [`This is nested more than ${FILE_LIMITS.depth} levels deep.`, "flatten it."],
  nodes: [`The file holds more than ${FILE_LIMITS.nodes / 1e6} million keys and values.`, "split it."],
  breadth: [`One mapping or list holds more than ${FILE_LIMITS.breadth} keys and values.`, "split it."],
  lines: [`The file has more than ${FILE_LIMITS.lines} lines.`, "split it."],
  documents: [`The file holds more than ${FILE_LIMITS.documents} documents.`, "split it."],
  aliases: [
    `The file's aliases add more than ${formatMegabytes(FILE_LIMITS.aliasBytes)} to it.`,
    "use fewer, or split it.",
  ],
} as const;

export function limitExceededError(limit: keyof typeof LIMIT_MESSAGES, line: number): YamlError {
  const [message, fix] = LIMIT_MESSAGES[limit];
  return new YamlError(line, message, fix, "file-too-complex");
}

const INDENT_FIX = "line it up with the keys beside it. Indentation is often lost in a paste.";
export const ALIAS_FIX = "define each &anchor before, and apart from, its *aliases. Quote a value that starts with *.";

/**
 * Matches indentation with a no-break space (from web pages) or a full-width space (from Japanese input). YAML treats
 * both as letters.
 */
export const NON_ASCII_INDENT = /^ *[\u00a0\u3000]/;

export function nonAsciiIndentError(line: number): YamlError {
  const message = "This line is indented with a no-break or full-width space, which YAML takes for a letter.";
  return new YamlError(line, message, "indent with ordinary spaces.");
}

/**
 * Rewords the parser's error for the user, and points at the line that caused it, which may be before the line where
 * the parser stopped.
 */
export function explainParserError({ reason, mark }: YAMLException, text: string): YamlError {
  if (reason.includes("maxDepth")) return limitExceededError("depth", mark.line);
  if (reason.includes("maxTotalMergeKeys")) return limitExceededError("aliases", mark.line);
  if (reason.includes("null byte")) {
    return new YamlError(0, "This is not UTF-8 text: it holds a null byte.", "save the file as UTF-8.");
  }

  const lines = text.split("\n", mark.line + 1);
  const hasContent = (line: string): boolean => /^\s*[^\s#]/.test(line);
  const errorLine = Math.max(0, lines.findLastIndex(hasContent));
  const previousLine = Math.max(0, lines.slice(0, errorLine).findLastIndex(hasContent));
  const textAt = (line: number): string => lines[line] ?? "";

  const tabLine = [previousLine, errorLine].find((line) => /^ *\t/.test(textAt(line)));
  if (tabLine !== undefined || reason.startsWith("tab")) {
    const message = "This line is indented with a tab, which YAML does not allow.";
    return new YamlError(tabLine ?? errorLine, message, "indent with spaces.");
  }
  const nonAsciiIndentLine = [previousLine, errorLine].find((line) => NON_ASCII_INDENT.test(textAt(line)));
  if (nonAsciiIndentLine !== undefined) return nonAsciiIndentError(nonAsciiIndentLine);

  const nonAsciiColonLine = [previousLine, errorLine].find((line) => /^[^:#]*:[\u00a0\u3000]/.test(textAt(line)));
  if (nonAsciiColonLine !== undefined) {
    const message = "A no-break or full-width space follows the colon, and YAML takes it for a letter.";
    return new YamlError(nonAsciiColonLine, message, "write an ordinary space.");
  }
  const codeFenceLine = [previousLine, errorLine].find((line) => textAt(line).startsWith("```"));
  if (codeFenceLine !== undefined)
    return new YamlError(codeFenceLine, "This is a Markdown code fence.", "remove the ``` lines.");

  if (reason.startsWith("duplicated")) {
    const fix = "keep one. If the two belong to different objects, indent them, or put --- between the objects.";
    return new YamlError(errorLine, "This key appears twice in the same mapping.", fix);
  }
  if (/alias|merge/.test(reason)) return new YamlError(errorLine, `An alias cannot be followed: ${reason}.`, ALIAS_FIX);

  const lacksKeyOrDash = (line: number): boolean => !/:(\s|$)|^\s*-(\s|$)|^---/.test(textAt(line));
  if (
    /multiline key|colon is missed|document separator/.test(reason) &&
    [previousLine, errorLine].some(lacksKeyOrDash)
  ) {
    const fix = `put ": " after the key, and ${INDENT_FIX}`;
    return new YamlError(
      lacksKeyOrDash(previousLine) ? previousLine : errorLine,
      "This line is not a `key: value` pair.",
      fix,
    );
  }
  if (/bad indentation|multiline key|document separator/.test(reason)) {
    return /^[^"'#]*: [^"'#{[]*:(\s|$)/.test(textAt(errorLine))
      ? new YamlError(errorLine, 'This value holds ": ", so it reads as a second key.', "put the value in quotes.")
      : new YamlError(errorLine, "The indentation of this line does not fit the lines above it.", INDENT_FIX);
  }
  return new YamlError(
    errorLine,
    `This is not valid YAML: ${reason}.`,
    "look for an unclosed quote or bracket up to here.",
  );
}
