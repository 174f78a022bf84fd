// Judged by a Markdown parser with GitHub's extensions: the one that prettier ships.
import fc from "fast-check";
import { parsers } from "prettier/plugins/markdown";
import { planMarkdown } from "../../src/commands/plan/markdown";
import type { Plan } from "../../src/commands/plan/combined-plan";
import { markdownCode } from "../../src/diagnostics/markdown";
import { hostileText } from "../support/valid-projects";

interface Node {
  type: string;
  value?: string;
  children?: Node[];
}

const flat = (node: Node): Node[] => [node, ...(node.children ?? []).flatMap(flat)];

async function rendered(text: string) {
  const marked = `<${text}>`;
  const fields = [{ path: [marked], before: marked.slice(0, 20), after: [marked], risks: [] }];
  const change = {
    stack: "kube",
    address: "a",
    name: marked,
    place: marked,
    effect: "destroys",
    why: marked,
    risks: [],
    fields,
  };
  const stranded = [{ kind: marked, namespace: marked, name: marked, reasons: [marked], fix: marked }];
  const inUse = [{ name: marked, users: [marked] }];
  const plan = { changes: [change], warnings: [marked.replace(/\n/g, "")], stranded, inUse } as Plan;
  const nodes = flat(await parsers.markdown.parse(planMarkdown(plan), {} as never));
  const textOf = (cell: Node) =>
    flat(cell)
      .flatMap(({ type, value }) => (type === "text" ? [value] : []))
      .join("");
  return {
    structure: nodes.filter(({ type }) => type !== "text").map(({ type, value }) => [type, value]),
    cells: nodes
      .filter(({ type }) => type === "tableCell")
      .slice(-4, -2)
      .map(textOf),
  };
}

const decoded = (text: string) => text.replace(/&#(\d+);/g, (_entity, code) => String.fromCharCode(Number(code)));

test("any text in a plan's Markdown is shown as it is, and makes no tag, link, cell or emphasis", async () => {
  const { structure } = await rendered("plain");
  const texts = fc.oneof(hostileText, fc.string(), fc.webUrl(), fc.emailAddress());
  await fc.assert(
    fc.asyncProperty(texts, async (text) => {
      const result = await rendered(text);
      expect(result.structure).toEqual(structure);
      const wanted = [`<${text}>`.repeat(3), `<${text}>`];
      expect(result.cells.map((cell, index) => (cell === wanted[index] ? cell : decoded(cell)))).toEqual(wanted);
    }),
    { seed: 3, numRuns: 200 },
  );
});

test("a value in a code span stays in it, and in its cell", async () => {
  await fc.assert(
    fc.asyncProperty(fc.oneof(hostileText, fc.string({ minLength: 1 })), async (text) => {
      fc.pre(markdownCode(text).startsWith("`"));
      const nodes = flat(await parsers.markdown.parse(`| a |\n| - |\n| ${markdownCode(text)} |`, {} as never));
      expect(nodes.slice(-2)).toMatchObject([{ type: "tableCell" }, { type: "inlineCode", value: text }]);
    }),
    { seed: 3, numRuns: 200 },
  );
});
