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
  const linesByCollection = new Map<unknown, LineNumbers>();
  const openNodes = [{ line: 0, children: [] as ParsedNode[] }];
  const documentStartLines: number[] = [];

  const listener = (event: string, { line, position, result, kind }: State): void => {
    if (event === "open") return void openNodes.push({ line, children: [] });
    const { children, line: startLine } = openNodes.pop() as (typeof openNodes)[number];
    // The parser closes a collection again for each alias to it. The first time is where it was written. A list on one
    // line is not recorded and uses its key's line, which saves memory in a file with many small lists.
    const shouldRecordLines = kind === "mapping" || (kind === "sequence" && line > startLine);
    if (shouldRecordLines && children.length > 0 && !linesByCollection.has(result)) {
      linesByCollection.set(
        result,
        Array.isArray(result) ? itemLines(result, children) : keyLines(children, linesByCollection),
      );
    }
    COLON.lastIndex = position;
    openNodes.at(-1)?.children.push({ line: startLine, value: result, isKey: COLON.test(text) });
    if (openNodes.length === 1) documentStartLines.push(startLine);
  };
  const documents = loadAll(text, null, { ...options, listener });

  return (document, path) => {
    let value = documents[document];
    let line = documentStartLines[document] ?? 0;
    for (const key of path) {
      const keyLine = linesByCollection.get(value)?.get(isRecord(value) ? String(key) : key);
      if (keyLine === undefined) break;
      value = valueAt(value, [key]);
      line = keyLine;
    }
    return line;
  };
}

function itemLines(items: unknown[], nodes: ParsedNode[]): LineNumbers {
  const lines: LineNumbers = new Map();
  let nodeIndex = 0;
  for (const [index, item] of items.entries()) {
    const node = nodes[nodeIndex];
    // An empty item has no node.
    if (!node || (item === null && node.value !== null)) continue;
    lines.set(index, node.line);
    nodeIndex += node.isKey ? 2 : 1;
  }
  return lines;
}

function keyLines(nodes: ParsedNode[], linesByCollection: Map<unknown, LineNumbers>): LineNumbers {
  const lines: LineNumbers = new Map();
  for (const [index, { isKey, value, line }] of nodes.entries()) {
    if (!isKey || (typeof value === "object" && value !== null)) continue;
    if (value !== "<<") lines.set(String(value), line);
    else {
      const mergedKeyLines = [nodes[index + 1]?.value]
        .flat()
        .flatMap((source) => [...(linesByCollection.get(source) ?? [])]);
      for (const [key, mergedLine] of mergedKeyLines) if (!lines.has(key)) lines.set(key, mergedLine);
    }
  }
  return lines;
}
