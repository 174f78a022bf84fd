import { loadAll, type LoadOptions, type State, YAMLException } from "js-yaml";
import { type Path, valueAt } from "../data/values";
import { errorAt, type Finding, type Place, type Read } from "../diagnostics/finding";
import { AS_TYPED, type Dialect, DIALECTS, NULL_AS_TEXT } from "./dialects";
import { expandedExtent, LIMITS } from "./limits";
import { lineFinder } from "./lines";
import { ALIAS_FIX, excess, explain, FALSE_SPACE, falseSpace, Mistake } from "./mistakes";

/** Parsed data, with the source location of each of its parts. */
export interface Sourced {
  value: unknown;
  /** The line of the value at `path`, or of the nearest parent that was written. */
  placeOf(path: Path): Place;
  /** Returns a scalar's source text, such as "1.30" where the parsed value is 1.3. */
  typedAt(path: Path): string | undefined;
  /** Whether a key has nothing after it, not even `null`. */
  isBlankAt(path: Path): boolean;
}

/** How much of each file limit remains. */
interface Allowance {
  nodes: number;
  documents: number;
  aliasBytes: number;
}

/** A file with this many broken documents is not YAML, and the rest of it is left unread. */
const MOST_MISTAKES = 100;

// The parser counts a scalar, and its attempt to read one as a key, as two further levels.
const BOUNDS = { maxDepth: LIMITS.depth + 2, maxTotalMergeKeys: LIMITS.aliasBytes / 8 } as LoadOptions;

/** Every non-empty document of a YAML or JSON text. A document with a syntax error becomes one finding. */
export function parseYaml(text: string, file: string, dialect: Dialect): Read<Sourced[]> {
  const options = { ...BOUNDS, schema: DIALECTS[dialect] };
  const allowance: Allowance = { ...LIMITS };
  const value: Sourced[] = [];
  const findings: Finding[] = [];

  const findingOf = ({ line, rule, message, fix }: Mistake, firstLine: number): Finding =>
    errorAt({ file, line: firstLine + line }, rule, message, fix);
  if (lineBreaks(text) > LIMITS.lines) return { value, findings: [findingOf(excess("lines", LIMITS.lines), 1)] };

  for (const { part, firstLine } of parts(text)) {
    try {
      let lineOf: ReturnType<typeof lineFinder> | undefined;
      let typed: unknown[] | undefined;
      let bare: unknown[] | undefined;
      for (const [index, data] of load(part, options, allowance).entries()) {
        if (data === null) continue;
        value.push({
          value: data,
          placeOf: (path) => ({ file, line: firstLine + (lineOf ??= lineFinder(part, options))(index, path) }),
          typedAt(path) {
            typed ??= loadAll(part, null, { ...BOUNDS, schema: AS_TYPED, json: true });
            const scalar = valueAt(typed[index], path);
            return typeof scalar === "string" ? scalar : undefined;
          },
          isBlankAt: (path) =>
            valueAt((bare ??= loadAll(part, null, { ...BOUNDS, schema: NULL_AS_TEXT, json: true }))[index], path) ===
            null,
        });
      }
    } catch (error) {
      const mistake = error instanceof YAMLException ? explain(error, part) : error;
      if (!(mistake instanceof Mistake)) throw error;
      const finding = findingOf(mistake, firstLine);
      if (mistake.rule === "file-too-complex") return { value: [], findings: [finding] };
      if (findings.push(finding) === MOST_MISTAKES) break;
    }
  }
  return { value, findings };
}

/** Wraps data that a program passed in. It has a file name, but no line numbers. */
export function unsourced(value: unknown, file: string): Sourced {
  return { value, placeOf: () => ({ file, line: 1 }), typedAt: () => undefined, isBlankAt: () => false };
}

/** Splits the text at each `---`, as kubectl does, so that one broken document does not hide the rest. */
function* parts(text: string): Generator<{ part: string; firstLine: number }> {
  let [start, firstLine] = [0, 1];
  for (const { index } of text.matchAll(/(?<!^%(?:YAML|TAG) .{0,200}\r?)\n(?=---(?:\s|$))/gm)) {
    const part = text.slice(start, index + 1);
    yield { part, firstLine };
    firstLine += lineBreaks(part);
    start = index + 1;
  }
  yield { part: text.slice(start), firstLine };
}

function lineBreaks(text: string): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at !== -1; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

function load(text: string, options: LoadOptions, allowance: Allowance): unknown[] {
  const mayHaveOddKeys = /\{\{|[\u00a0\u3000]/.test(text);
  /** How many children each open node has so far. */
  const breadths = [0];
  const listener = (event: string, state: State): void => {
    if (event === "open") return void breadths.push(0);
    breadths.pop();
    if (++(breadths[breadths.length - 1] as number) > LIMITS.breadth) throw excess("breadth", state.line);
    if (--allowance.nodes < 0) throw excess("nodes", state.line);
    if (mayHaveOddKeys && state.kind === "mapping") refuseOddKeys(state, text);
  };
  const documents = loadAll(text, null, { ...options, listener });
  allowance.documents -= Math.max(1, documents.length);
  if (allowance.documents < 0) throw excess("documents", 0);
  if (!text.includes("&") || !text.includes("*")) return documents;

  const { bytes, depth } = expandedExtent(documents);
  const line = lineWith(text, /(^|[\s[,])\*[\w-]/);
  if (depth === Infinity) throw new Mistake(line, "An alias stands inside its own anchor.", ALIAS_FIX);
  if (depth > LIMITS.depth + 1) throw excess("depth", line);
  allowance.aliasBytes -= Math.max(0, bytes - text.length);
  if (allowance.aliasBytes < 0) throw excess("aliases", line);
  return documents;
}

/**
 * Refuses two mistakes that are valid YAML but never intended: indentation with a non-ASCII space, and an unquoted `{{
 * … }}`.
 */
function refuseOddKeys({ result }: State, text: string): void {
  for (const key of Object.keys(result as object)) {
    if (FALSE_SPACE.test(key)) throw falseSpace(lineWith(text, FALSE_SPACE));
    if (key !== String({})) continue;
    const line = lineWith(text, /^[^#"']*\{\{/);
    throw new Mistake(line, "Without quotes, {{ … }} is a mapping with a mapping as its key.", "put it in quotes.");
  }
}

function lineWith(text: string, pattern: RegExp): number {
  const line = text.split("\n").findIndex((each) => pattern.test(each));
  return Math.max(0, line);
}
