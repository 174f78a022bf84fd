import { isMap, isNode, isScalar, type Pair, parseDocument, type Range, type YAMLMap } from "yaml";

// These functions edit YAML text. Each changes only the characters that it must, so comments, quotes, layout and line
// endings are kept. None checks its result, although an alias or a merge key can make an edit affect other values.
// Their callers do that check.

interface MapEntry {
  map: YAMLMap;
  index: number;
  /** The offsets at which the key starts and the value ends. */
  start: number;
  end: number;
  value?: Range;
}

function mapAt(text: string, path: readonly string[]): YAMLMap | undefined {
  const node = path.reduce<unknown>(
    (parent, key) => (isMap(parent) ? parent.items.find((pair) => keyOf(pair) === key)?.value : undefined),
    parseDocument(text).contents,
  );
  return isMap(node) ? node : undefined;
}

const keyOf = ({ key }: Pair): string | undefined => (isScalar(key) ? key.source : undefined);
const rangeOf = (node: unknown): Range | undefined => (isNode(node) && node.range) || undefined;

function entryOf(text: string, map: YAMLMap, index: number): MapEntry {
  const pair = map.items[index];
  const [start = 0, keyEnd = 0] = rangeOf(pair?.key) ?? [];
  const value = rangeOf(pair?.value);
  return { map, index, start, value, end: text.slice(0, value?.[1] ?? keyEnd).trimEnd().length };
}

function findEntry(text: string, path: readonly string[]): MapEntry | undefined {
  const map = mapAt(text, path.slice(0, -1));
  const index = map?.items.findIndex((pair) => keyOf(pair) === path.at(-1)) ?? -1;
  return map && index >= 0 ? entryOf(text, map, index) : undefined;
}

const splice = (text: string, from: number, to: number, insert = ""): string =>
  text.slice(0, from) + insert + text.slice(to);
const lineStart = (text: string, offset: number): number =>
  text.lastIndexOf("\n", offset) + 1 || Number(text.startsWith("\uFEFF"));
const nextLine = (text: string, offset: number): number => text.indexOf("\n", offset) + 1 || text.length;

/** Replaces the value of a key. If the key is not in the text, nothing changes. */
export function withValue(text: string, path: readonly string[], value: string): string {
  const entry = findEntry(text, path);
  return entry?.value ? splice(text, entry.value[0], entry.end, value) : text;
}

/** Removes a key with the lines of its value. If that empties the parent mapping, the mapping is removed too. */
export function withoutKey(text: string, path: readonly string[]): string {
  const entry = findEntry(text, path);
  if (!entry) return text;
  const { map, index, start, end } = entry;
  const isOnlyKey = map.items.length === 1 && path.length > 1;
  if (map.flow) {
    if (isOnlyKey) return withoutKey(text, path.slice(0, -1));
    const comma = /^\s*,[ \t]*/.exec(text.slice(end))?.[0];
    if (comma === undefined) return splice(text, index ? entryOf(text, map, index - 1).end : start, end);
    const from = lineStart(text, start);
    const to = nextLine(text, end);
    const isAloneOnLine = /^\s*(#.*\s*)?$/.test(text.slice(from, start) + text.slice(end + comma.length, to));
    return isAloneOnLine ? splice(text, from, to) : splice(text, start, end + comma.length);
  }

  const from = lineStart(text, start);
  const nestedCommentsPattern = new RegExp(`^( {${start - from + 1},}#.*(\\r?\\n|$))*`);
  let to = nextLine(text, end);
  to += nestedCommentsPattern.exec(text.slice(to))?.[0].length ?? 0;
  const remainingText = withoutLines(text, from, to);
  return isOnlyKey ? withoutBareKey(remainingText, path.slice(0, -1)) : remainingText;
}

/** Removes a key whose entries have all been removed. A key with comments stays, and then means "none". */
function withoutBareKey(text: string, path: readonly string[]): string {
  const entry = findEntry(text, path);
  if (!entry) return text;
  const from = lineStart(text, entry.start);
  const to = nextLine(text, entry.start);
  const hasComment = text.slice(from, to).includes("#") || /^\s*[ \t]#/.test(text.slice(to));
  return hasComment ? text : withoutLines(text, from, to);
}

/** Removes lines, without leaving two blank lines in their place or a blank line at the end of the file. */
function withoutLines(text: string, from: number, to: number): string {
  const blankBefore = /\n(\r?\n)$/.exec(text.slice(0, from))?.[1] ?? "";
  return splice(text, /^(\r?\n|$)/.test(text.slice(to)) ? from - blankBefore.length : from, to);
}

function withLine(text: string, offset: number, line: string): string {
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const lines = line.replaceAll("\n", newline);
  return splice(text, offset, offset, text[offset - 1] === "\n" ? lines + newline : newline + lines);
}

/** Appends `item`, which is a key and its value, to the mapping. */
function withLastItem(text: string, map: YAMLMap, item: string): string {
  const { start, end } = entryOf(text, map, map.items.length - 1);
  if (!map.flow)
    return withLine(text, nextLine(text, end), text.slice(lineStart(text, start), start).replace("\uFEFF", "") + item);
  const offset = map.items.length ? end : (map.range?.[0] ?? 0) + 1;
  return splice(text, offset, offset, map.items.length ? `, ${item}` : item);
}

/** A config whose top level is in braces may have to remain valid JSON, so its keys are quoted. */
const formatKey = (root: YAMLMap, key: string): string => (root.flow ? `"${key}"` : key);

/** Adds `name: {}` to the mapping under a top-level key, and creates that key if it is missing. */
export function withEmptyEntry(text: string, section: string, name: string): string {
  const root = mapAt(text, []);
  const map = mapAt(text, [section]);
  const sectionEntry = findEntry(text, [section]);
  if (!root) return text;
  const item = `${formatKey(root, name)}: {}`;

  if (map) return withLastItem(text, map, item);
  if (sectionEntry?.value && sectionEntry.value[0] < sectionEntry.value[1])
    return withValue(text, [section], `{${item}}`);
  const indent = /^( +)[^\s#-]/m.exec(text)?.[1] ?? "  ";
  if (sectionEntry) return withLine(text, nextLine(text, sectionEntry.start), indent + item);
  return withLastItem(text, root, root.flow ? `"${section}": {${item}}` : `${section}:\n${indent}${item}`);
}

/** Sets a key to a string, and creates the key and its parents if they are missing. */
export function withString(text: string, path: readonly string[], value: string): string {
  const root = mapAt(text, []);
  if (!root) return text;
  const depth = path.findLastIndex((_, index) => mapAt(text, path.slice(0, index)));
  const [key = "", ...nestedKeys] = path.slice(depth);
  const entry = findEntry(text, path.slice(0, depth + 1));
  const [valueStart = 0, valueEnd = 0] = entry?.value ?? [];
  const needsQuotes = root.flow || /^["']/.test(text.slice(valueStart, valueEnd)) || !Number.isNaN(Number(value));
  const scalar = needsQuotes ? JSON.stringify(value) : value;
  const newValue = nestedKeys.reduceRight((inner, each) => `{${formatKey(root, each)}: ${inner}}`, scalar);
  if (!entry)
    return withLastItem(text, mapAt(text, path.slice(0, depth)) ?? root, `${formatKey(root, key)}: ${newValue}`);
  if (valueStart < valueEnd) return splice(text, valueStart, entry.end, newValue);
  const afterColon = text.indexOf(":", entry.start) + 1;
  return splice(text, afterColon, afterColon, ` ${newValue}`);
}

/** Prepends items to the list under a top-level key, and creates that key if it is missing. */
export function withItems(text: string, key: string, items: readonly string[]): string {
  const root = mapAt(text, []);
  if (!root || items.length === 0) return text;
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const inlineItems = items.map((item) => (root.flow ? `"${item}"` : item)).join(", ");
  const [offset = 0, end = 0] = findEntry(text, [key])?.value ?? [];
  if (text[offset] === "[")
    return splice(text, offset + 1, offset + 1, /^\[\s*\]/.test(text.slice(offset)) ? inlineItems : `${inlineItems}, `);
  if (offset < end && text[offset] === "-") {
    const indent = text.slice(lineStart(text, offset), offset);
    return splice(text, offset, offset, items.map((item) => `- ${item}${newline}${indent}`).join(""));
  }
  const remainingText = withoutKey(text, [key]);
  const lastEntryEnd = entryOf(
    remainingText,
    mapAt(remainingText, []) as YAMLMap,
    (mapAt(remainingText, [])?.items.length ?? 0) - 1,
  ).end;
  if (root.flow) return splice(remainingText, lastEntryEnd, lastEntryEnd, `, "${key}": [${inlineItems}]`);
  const insertOffset = nextLine(remainingText, lastEntryEnd);
  return splice(
    remainingText,
    insertOffset,
    insertOffset,
    `${remainingText[insertOffset - 1] === "\n" ? "" : newline}${key}: [${inlineItems}]${newline}`,
  );
}
