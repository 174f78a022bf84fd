import { FILE_LIMITS } from "../../src/yaml/limits";

export const HEAD = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a}\n";

export const nested = (depth: number) => `${HEAD}spec: ${"[".repeat(depth - 1)}1${"]".repeat(depth - 1)}\n`;

/** A list of lists that holds `item` this many thousand times. */
export const thousands = (count: number, item: string) => `[${`[${`${item},`.repeat(1000)}],`.repeat(count)}]`;

const chain = (length: number, link: (earlier: string) => string) =>
  `${HEAD}a0: &a0 {k: v}\n${Array.from({ length }, (_, i) => `a${i + 1}: &a${i + 1} ${link(`*a${i}`)}\n`).join("")}`;

const ninefold = (alias: string) => `[${Array(9).fill(alias).join()}]`;

/** A file past each limit, and how `check` refuses it. */
export const PAST_LIMITS: [limit: string, text: () => string, exitCode: number, words: RegExp][] = [
  ["size", () => "#".repeat(FILE_LIMITS.bytes + 1), 2, /is larger than 16 MB/],
  ["keys and values", () => thousands(5000, "{}"), 1, /:1 .*\n.*more than 1 million keys and values/],
  ["one list", () => `[${"{},".repeat(5_000_000)}]`, 1, /:1 .*\n.*One mapping or list holds more than 100000/],
  ["lines", () => `a: [${"\n".repeat(15_000_000)}`, 1, /more than 500000 lines/],
  ["documents", () => "---\n".repeat(400_000), 1, /more than 50000 documents/],
  ["nesting", () => nested(100_000), 1, /:4 .*\n.*more than 200 levels/],
  ["nesting through aliases", () => chain(1000, (alias) => `[${alias}]`), 1, /more than 200 levels/],
  ["aliases", () => chain(30, ninefold), 1, /aliases add more than 4 MB/],
  ["aliases of long text", () => `a: &a ${"x".repeat(2 ** 20)}\nb: [${"*a,".repeat(9999)}]`, 1, /aliases add more/],
  ["aliases over documents", () => `${chain(5, ninefold)}---\n`.repeat(999), 1, /aliases add more/],
  [
    "findings",
    () =>
      `---\napiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {name: a}\nspec:\n${Array.from({ length: 100 }, (_, i) => `  key${i}: 1\n`).join("")}`.repeat(
        3000,
      ),
    1,
    /the list is cut short/,
  ],
  ["merge keys", () => chain(5000, (alias) => `{<<: ${alias}, k${alias.slice(1)}: v}`), 1, /aliases add more/],
];
