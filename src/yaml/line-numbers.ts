import { loadAll, type LoadOptions, type State } from "js-yaml";
import { isRecord, type KeyPath, valueAt } from "../data/values";

/** One YAML node as the parser reported it. Lines count from 0. */
interface ParsedNode {
  line: number;
  value: unknown;
  /** Whether a colon follows it. */
  isKey: boolean;
}

type LineNumbers = Map<PropertyKey, number>;

const COLON = /\s*:/y;

/**
 * Parses the text again while recording line numbers, and returns a function that looks them up. Few documents need
 * line numbers, and recording them for all would take longer than the rest of a check.
 */
export function createLineFinder(text: string, options: LoadOptions): (document: number, path: KeyPath) => number {
  const linesOf = new Map<unknown, LineNumbers>();
  const open = [{ line: 0, children: [] as ParsedNode[] }];
  const starts: number[] = [];

  const listener = (event: string, { line, position, result, kind }: State): void => {
    if (event === "open") return void open.push({ line, children: [] });
    const { children, line: start } = open.pop() as (typeof open)[number];
    // The parser closes a collection again for each alias to it. The first time is where it was written. A list on one
    // line is not recorded and uses its key's line, which saves memory in a file with many small lists.
    const isWorthNoting = kind === "mapping" || (kind === "sequence" && line > start);
    if (isWorthNoting && children.length > 0 && !linesOf.has(result)) {
      linesOf.set(result, Array.isArray(result) ? itemLines(result, children) : keyLines(children, linesOf));
    }
    COLON.lastIndex = position;
    open.at(-1)?.children.push({ line: start, value: result, isKey: COLON.test(text) });
    if (open.length === 1) starts.push(start);
  };
  const documents = loadAll(text, null, { ...options, listener });

  return (document, path) => {
    let value = documents[document];
    let line = starts[document] ?? 0;
    for (const key of path) {
      const found = linesOf.get(value)?.get(isRecord(value) ? String(key) : key);
      if (found === undefined) break;
      value = valueAt(value, [key]);
      line = found;
    }
    return line;
  };
}

function itemLines(items: unknown[], nodes: ParsedNode[]): LineNumbers {
  const lines: LineNumbers = new Map();
  let next = 0;
  for (const [index, item] of items.entries()) {
    const node = nodes[next];
    // An empty item has no node.
    if (!node || (item === null && node.value !== null)) continue;
    lines.set(index, node.line);
    next += node.isKey ? 2 : 1;
  }
  return lines;
}

function keyLines(nodes: ParsedNode[], linesOf: Map<unknown, LineNumbers>): LineNumbers {
  const lines: LineNumbers = new Map();
  for (const [index, { isKey, value, line }] of nodes.entries()) {
    if (!isKey || (typeof value === "object" && value !== null)) continue;
    if (value !== "<<") lines.set(String(value), line);
    else {
      const merged = [nodes[index + 1]?.value].flat().flatMap((source) => [...(linesOf.get(source) ?? [])]);
      for (const [key, at] of merged) if (!lines.has(key)) lines.set(key, at);
    }
  }
  return lines;
}
