// The careless edits of the random walk. They work on paths and lines, and know nothing of what a file means.
import { basename, dirname, extname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Snapshot } from "./walk-project";
import type { Random } from "./walk-random";

export interface Edit {
  description: string;
  files: Snapshot;
}

/** Returns undefined if the files offer nothing to edit in this way. */
type Editor = (files: Snapshot, random: Random, commits: Snapshot[]) => Edit | undefined;

/** Another name or region is another cluster, and a chart without its short timeout would hold up the walk. */
const RESERVED_SETTING = /^(name|region):|^\s+timeoutSeconds:/;
/** The lines of main.ts that make the app and its stacks. */
const APP_LINE = /^(import|const|app\.)/;
const KEY_AND_VALUE = /^(\s*(?:- )?[\w./-]+: "?|new \w+\(\w+, ")([^\s"{[][^"#]*?)("?,?(?: \{| +#.*)?)$/;
const KEY = /^\s*(- |[\w./-]+:|new )/;

const OPPOSITES = [
  ["true", "false"],
  ["Delete", "Retain"],
  ["LoadBalancer", "ClusterIP"],
  ["internal", "internet-facing"],
  ["shop", "default"],
];

const without = (files: Snapshot, isRemoved: (path: string) => boolean) =>
  Object.fromEntries(Object.entries(files).filter(([path]) => !isRemoved(path)));

const isWithin = (path: string, fileOrFolder: string) => path === fileOrFolder || path.startsWith(`${fileOrFolder}/`);

const foldersOf = (files: Snapshot) => [...new Set(Object.keys(files).map((path) => dirname(path)))].sort();

/** A file, or now and then a whole folder. */
function pickPath(files: Snapshot, random: Random) {
  const folders = foldersOf(files).filter((folder) => folder !== ".");
  const paths = random.chance(0.1) ? folders : Object.keys(files).sort();
  return random.pick(paths, (path) => (path.startsWith("charts/") ? 1 : 2));
}

function moved(files: Snapshot, from: string, to: string): Edit | undefined {
  if (Object.keys(files).some((path) => isWithin(path, to))) return undefined;
  const entries = Object.entries(files).map(([path, text]) => [
    isWithin(path, from) ? to + path.slice(from.length) : path,
    text,
  ]);
  return { description: `move ${from} to ${to}`, files: Object.fromEntries(entries) };
}

const deleteFile: Editor = (files, random) => {
  const target = pickPath(files, random);
  if (!target) return undefined;
  return { description: `delete ${target}`, files: without(files, (path) => isWithin(path, target)) };
};

const renameFile: Editor = (files, random) => {
  const from = pickPath(files, random);
  if (!from) return undefined;
  const extension = extname(from);
  const stem = from.slice(0, from.length - extension.length);
  const to = random.chance(0.6) ? `${from}.bak` : `${stem}-old${extension}`;
  return moved(files, from, to);
};

const moveFile: Editor = (files, random) => {
  const from = pickPath(files, random);
  const folder = random.pick([...foldersOf(files), "manifests/old", "attic"]);
  if (!from || !folder) return undefined;
  return moved(files, from, join(folder, basename(from)));
};

/** A file's lines, and the indexes of those that match and may be edited. Settings are edited more than the rest. */
function pickLines(files: Snapshot, random: Random, pattern: RegExp) {
  const weightOf = (path: string) => {
    if (path === "eks.yaml") return 12;
    if (path === "main.ts" || path.includes("values")) return 4;
    return path.startsWith("charts/") ? 1 : 2;
  };
  const path = random.pick(Object.keys(files).sort(), weightOf) ?? "";
  const lines = (files[path] ?? "").split("\n");
  const isReserved = (line: string) =>
    APP_LINE.test(line) || (basename(path).startsWith("eks") && RESERVED_SETTING.test(line));
  const indexes = [...lines.keys()].filter((index) => pattern.test(lines[index]) && !isReserved(lines[index]));
  return { path, lines, indexes };
}

const oppositeOf = (value: string) => OPPOSITES.find((pair) => pair.includes(value))?.find((each) => each !== value);

/** The opposite of a switch, a neighbour of a number, or else a typo. */
function flipped(value: string, random: Random) {
  const opposite = oppositeOf(value);
  if (opposite) return opposite;
  const [, digits, unit] = /^(\d+)([A-Za-z]*)$/.exec(value) ?? [];
  if (!digits) return `${value}2`;
  const number = Number(digits);
  return `${random.pick([0, Math.max(number - 1, 0), number + 1, number * 2])}${unit}`;
}

const flipValue: Editor = (files, random) => {
  const { path, lines, indexes } = pickLines(files, random, KEY_AND_VALUE);
  const partsOf = (index: number) => KEY_AND_VALUE.exec(lines[index]) ?? [];
  // Most typos are caught by a schema, so switches and numbers come up more often.
  const isSwitchOrNumber = (value: string) => oppositeOf(value) !== undefined || /^\d+[A-Za-z]*$/.test(value);
  const index = random.pick(indexes, (each) => (isSwitchOrNumber(partsOf(each)[2]) ? 5 : 1));
  if (index === undefined) return undefined;
  const [, before, value, after] = partsOf(index);
  const newValue = flipped(value, random);
  const description = `flip ${path}:${index + 1} (${lines[index].trim()}) to ${newValue}`;
  lines[index] = before + newValue + after;
  return { description, files: { ...files, [path]: lines.join("\n") } };
};

/** The number of lines that a key takes with all that is nested in it, and with its closing bracket. */
function blockLength(lines: string[], start: number) {
  const indentOf = (line: string) => line.search(/\S/);
  let end = start + 1;
  while (end < lines.length && indentOf(lines[end]) > indentOf(lines[start])) end += 1;
  return end - start + (lines[start].endsWith("{") ? 1 : 0);
}

const dropKey: Editor = (files, random) => {
  const { path, lines, indexes } = pickLines(files, random, KEY);
  const index = random.pick(indexes);
  if (index === undefined) return undefined;
  const description = `drop ${path}:${index + 1} (${lines[index].trim()})`;
  lines.splice(index, blockLength(lines, index));
  return { description, files: { ...files, [path]: lines.join("\n") } };
};

const dropDocument: Editor = (files, random) => {
  const path = random.pick(Object.keys(files).sort(), (each) => (files[each].includes("\n---\n") ? 1 : 0));
  if (!path) return undefined;
  const documents = files[path].split(/^---\n/m);
  const index = random.pick([...documents.keys()]) ?? 0;
  documents.splice(index, 1);
  return { description: `drop document ${index + 1} of ${path}`, files: { ...files, [path]: documents.join("---\n") } };
};

const goBack: Editor = (_files, random, commits) => {
  const indexes = [...commits.keys()];
  const index = random.pick(random.chance(0.5) ? indexes : indexes.slice(-4)) ?? 0;
  return { description: `go back to commit ${index + 1}`, files: commits[index] };
};

/** This also brings back what earlier steps deleted, so that a long walk does not run out of files. */
const restoreFile: Editor = (files, random, commits) => {
  const index = random.pick([...commits.keys()]) ?? 0;
  const commit = commits[index];
  const path = random.pick(Object.keys(commit).sort(), (each) => (commit[each] === files[each] ? 0 : 1));
  if (!path) return undefined;
  return { description: `restore ${path} from commit ${index + 1}`, files: { ...files, [path]: commit[path] } };
};

const EDITORS: [Editor, weight: number][] = [
  [deleteFile, 2],
  [renameFile, 2],
  [moveFile, 2],
  [flipValue, 7],
  [dropKey, 4],
  [dropDocument, 1],
  [goBack, 2],
  [restoreFile, 2],
];

function drawOne(files: Snapshot, random: Random, commits: Snapshot[]): Edit {
  for (;;) {
    const editor = random.pick(EDITORS, ([, weight]) => weight)?.[0];
    const edit = editor?.(files, random, commits);
    if (edit && !isDeepStrictEqual(edit.files, files)) return edit;
  }
}

/** One edit, or two at once. The result always differs from `files`. */
export function drawEdit(files: Snapshot, random: Random, commits: Snapshot[]): Edit {
  const first = drawOne(files, random, commits);
  if (!random.chance(0.2)) return first;
  const second = drawOne(first.files, random, commits);
  if (isDeepStrictEqual(second.files, files)) return drawEdit(files, random, commits);
  return { description: `${first.description}, and ${second.description}`, files: second.files };
}
