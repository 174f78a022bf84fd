import { loadAll, type LoadOptions, type State, YAMLException } from "js-yaml";
import { type KeyPath, valueAt } from "../data/values";
import { errorAt, type Finding, type SourceLocation, type WithFindings } from "../diagnostics/finding";
import { AS_WRITTEN, type Dialect, DIALECTS, NULL_AS_TEXT } from "./dialects";
import { measureWithAliasesExpanded, FILE_LIMITS } from "./limits";
import { createLineFinder } from "./line-numbers";
import {
  ALIAS_FIX,
  limitExceededError,
  explainParserError,
  NON_ASCII_INDENT,
  nonAsciiIndentError,
  YamlError,
} from "./errors";

/** Parsed data, with the source location of each of its parts. */
export interface ParsedDocument {
  value: unknown;
  /** The line of the value at `path`, or of the nearest parent that was written. */
  locationOf(path: KeyPath): SourceLocation;
  /** Returns a scalar's source text, such as "1.30" where the parsed value is 1.3. */
  sourceTextAt(path: KeyPath): string | undefined;
  /** Whether a key has nothing after it, not even `null`. */
  isBlankAt(path: KeyPath): boolean;
}

/** How much of each file limit remains. */
interface RemainingLimits {
  nodes: number;
  documents: number;
  aliasBytes: number;
}

/** A file with this many broken documents is not YAML, and the rest of it is left unread. */
const MAX_SYNTAX_ERRORS = 100;

// The parser counts a scalar, and its attempt to read one as a key, as two further levels.
const PARSER_LIMITS = { maxDepth: FILE_LIMITS.depth + 2, maxTotalMergeKeys: FILE_LIMITS.aliasBytes / 8 } as LoadOptions;

/** Every non-empty document of a YAML or JSON text. A document with a syntax error becomes one finding. */
export function parseYaml(text: string, file: string, dialect: Dialect): WithFindings<ParsedDocument[]> {
  const options = { ...PARSER_LIMITS, schema: DIALECTS[dialect] };
  const remainingLimits: RemainingLimits = { ...FILE_LIMITS };
  const value: ParsedDocument[] = [];
  const findings: Finding[] = [];

  const findingOf = ({ line, rule, message, fix }: YamlError, firstLine: number): Finding =>
    errorAt({ file, line: firstLine + line }, rule, message, fix);
  if (countLineBreaks(text) > FILE_LIMITS.lines)
    return { value, findings: [findingOf(limitExceededError("lines", FILE_LIMITS.lines), 1)] };

  for (const { part, firstLine } of splitDocuments(text)) {
    try {
      let lineOf: ReturnType<typeof createLineFinder> | undefined;
      let sourceTextDocuments: unknown[] | undefined;
      let nullAsTextDocuments: unknown[] | undefined;
      for (const [index, data] of loadWithinLimits(part, options, remainingLimits).entries()) {
        if (data === null) continue;
        value.push({
          value: data,
          locationOf: (path) => ({ file, line: firstLine + (lineOf ??= createLineFinder(part, options))(index, path) }),
          sourceTextAt(path) {
            sourceTextDocuments ??= loadAll(part, null, { ...PARSER_LIMITS, schema: AS_WRITTEN, json: true });
            const scalar = valueAt(sourceTextDocuments[index], path);
            return typeof scalar === "string" ? scalar : undefined;
          },
          isBlankAt: (path) =>
            valueAt(
              (nullAsTextDocuments ??= loadAll(part, null, { ...PARSER_LIMITS, schema: NULL_AS_TEXT, json: true }))[
                index
              ],
              path,
            ) === null,
        });
      }
    } catch (error) {
      const yamlError = error instanceof YAMLException ? explainParserError(error, part) : error;
      if (!(yamlError instanceof YamlError)) throw error;
      const finding = findingOf(yamlError, firstLine);
      if (yamlError.rule === "file-too-complex") return { value: [], findings: [finding] };
      if (findings.push(finding) === MAX_SYNTAX_ERRORS) break;
    }
  }
  return { value, findings };
}

/** Wraps data that a program passed in. It has a file name, but no line numbers. */
export function documentFromValue(value: unknown, file: string): ParsedDocument {
  return { value, locationOf: () => ({ file, line: 1 }), sourceTextAt: () => undefined, isBlankAt: () => false };
}

/** Splits the text at each `---`, as kubectl does, so that one broken document does not hide the rest. */
function* splitDocuments(text: string): Generator<{ part: string; firstLine: number }> {
  let start = 0;
  let firstLine = 1;
  for (const { index } of text.matchAll(/(?<!^%(?:YAML|TAG) .{0,200}\r?)\n(?=---(?:\s|$))/gm)) {
    const part = text.slice(start, index + 1);
    yield { part, firstLine };
    firstLine += countLineBreaks(part);
    start = index + 1;
  }
  yield { part: text.slice(start), firstLine };
}

function countLineBreaks(text: string): number {
  let count = 0;
  for (let position = text.indexOf("\n"); position !== -1; position = text.indexOf("\n", position + 1)) count++;
  return count;
}

function loadWithinLimits(text: string, options: LoadOptions, remainingLimits: RemainingLimits): unknown[] {
  const mayHaveOddKeys = /\{\{|[\u00a0\u3000]/.test(text);
  /** How many children each open node has so far. */
  const childCounts = [0];
  const listener = (event: string, state: State): void => {
    if (event === "open") return void childCounts.push(0);
    childCounts.pop();
    if (++(childCounts[childCounts.length - 1] as number) > FILE_LIMITS.breadth)
      throw limitExceededError("breadth", state.line);
    if (--remainingLimits.nodes < 0) throw limitExceededError("nodes", state.line);
    if (mayHaveOddKeys && state.kind === "mapping") rejectAccidentalKeys(state, text);
  };
  const documents = loadAll(text, null, { ...options, listener });
  remainingLimits.documents -= Math.max(1, documents.length);
  if (remainingLimits.documents < 0) throw limitExceededError("documents", 0);
  if (!text.includes("&") || !text.includes("*")) return documents;

  const { bytes, depth } = measureWithAliasesExpanded(documents);
  const line = firstLineMatching(text, /(^|[\s[,])\*[\w-]/);
  if (depth === Infinity) throw new YamlError(line, "An alias stands inside its own anchor.", ALIAS_FIX);
  if (depth > FILE_LIMITS.depth + 1) throw limitExceededError("depth", line);
  remainingLimits.aliasBytes -= Math.max(0, bytes - text.length);
  if (remainingLimits.aliasBytes < 0) throw limitExceededError("aliases", line);
  return documents;
}

/**
 * Refuses two mistakes that are valid YAML but never intended: indentation with a non-ASCII space, and an unquoted `{{
 * … }}`.
 */
function rejectAccidentalKeys({ result }: State, text: string): void {
  for (const key of Object.keys(result as object)) {
    if (NON_ASCII_INDENT.test(key)) throw nonAsciiIndentError(firstLineMatching(text, NON_ASCII_INDENT));
    if (key !== String({})) continue;
    const line = firstLineMatching(text, /^[^#"']*\{\{/);
    throw new YamlError(line, "Without quotes, {{ … }} is a mapping with a mapping as its key.", "put it in quotes.");
  }
}

function firstLineMatching(text: string, pattern: RegExp): number {
  const line = text.split("\n").findIndex((each) => pattern.test(each));
  return Math.max(0, line);
}
