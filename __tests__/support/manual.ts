import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./files";
import type { Terminal, Typing } from "./terminal";

const blocksOf = (text: string, language: string) =>
  [...text.matchAll(new RegExp(`^( *)\`\`\`${language}\n([^]*?)^ *\`\`\``, "gm"))].map(([, indent, block]) =>
    block.replaceAll(new RegExp(`^${indent}`, "gm"), ""),
  );

/** The commands of a page, in order: each line or loop of its `sh` blocks, and each `$` line of a transcript. */
function commandsIn(text: string) {
  const typed = blocksOf(text, "sh").flatMap((block) => block.match(/^for [^]*?^done$|^[^#\n].*/gm) ?? []);
  return [...typed, ...(text.match(/(?<=^\$ ).*/gm) ?? [])];
}

/** The headings of a page, each with the anchor that GitHub gives it. A comment in a code block is not a heading. */
export function headingsIn(text: string) {
  return [...text.matchAll(/^ *```[^]*?^ *```|^(#+) (.*)/gm)]
    .filter(([, marks]) => marks)
    .map(({ 1: marks, 2: title, index }) => ({
      level: marks.length,
      anchor: title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
      index,
    }));
}

/** The text of `docs/page.md`, or of the section `docs/page.md#anchor` with its subsections. */
function readManual(link: string) {
  const [path, anchor] = link.split("#");
  const text = readFileSync(join(ROOT, path), "utf8");
  if (!anchor) return text;
  const headings = headingsIn(text);
  const start = headings.find((heading) => heading.anchor === anchor);
  if (!start) throw new Error(`${path} has no section ${anchor}`);
  const next = headings.find(({ index, level }) => index > start.index && level <= start.level);
  return text.slice(start.index, next?.index);
}

const opened: Page[] = [];
afterAll(() => expect(opened.flatMap(({ left }) => left)).toEqual([]));

/** A page or section of the manual, typed into a terminal. The test file fails if a command is left over. */
export class Page {
  readonly left: string[];
  private readonly text: string;

  constructor(
    private readonly terminal: Terminal,
    link: string,
  ) {
    this.text = readManual(link);
    this.left = commandsIn(this.text);
    opened.push(this);
  }

  /** The YAML block that holds these words. */
  yaml(words: string) {
    const block = blocksOf(this.text, "yaml").find((each) => each.includes(words));
    if (!block) throw new Error(`No YAML block holds ${words}`);
    return block;
  }

  private indexOf(words: string) {
    const index = this.left.findIndex((command) => command.includes(words));
    if (index < 0) throw new Error(`No command is left that holds ${words}`);
    return index;
  }

  private async run(command: string, typing?: Typing) {
    const output = await this.terminal.run(command, typing);
    if (process.env.EKSTACK_TRANSCRIPT) appendFileSync(process.env.EKSTACK_TRANSCRIPT, `$ ${command}\n${output}\n`);
    return output;
  }

  /** Runs the commands up to the first that holds these words, and returns what that one printed. */
  async through(words: string, typing?: Typing) {
    for (const command of this.left.splice(0, this.indexOf(words))) await this.run(command);
    return this.run(this.left.shift() as string, typing);
  }

  /** Passes over a command that no test may run. */
  skip(words: string) {
    this.left.splice(this.indexOf(words), 1);
  }

  /** Runs a command that stands in the page's prose. */
  inline(command: string, typing?: Typing) {
    expect(this.text).toContain(`\`${command}\``);
    return this.run(command, typing);
  }
}
