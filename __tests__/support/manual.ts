import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./files";
import type { Terminal, Typing } from "./terminal";

const blocksOf = (text: string, language: string) =>
  [...text.matchAll(new RegExp(`^( *)\`\`\`${language}\n([^]*?)^ *\`\`\``, "gm"))].map(([, indent, block]) =>
    block.replaceAll(new RegExp(`^${indent}`, "gm"), ""),
  );

/** The commands of a page, in order: each line or loop of its `sh` blocks, and each `$` line of a transcript. */
export function commandsIn(text: string) {
  const typed = blocksOf(text, "sh").flatMap((block) => block.match(/^for [^]*?^done$|^[^#\n].*/gm) ?? []);
  return [...typed, ...(text.match(/(?<=^\$ ).*/gm) ?? [])];
}

const opened: Page[] = [];
afterAll(() => expect(opened.flatMap(({ left }) => left)).toEqual([]));

/** A page of the manual, typed into a terminal as it is written. The test file fails if a command is left over. */
export class Page {
  readonly left: string[];
  private readonly text: string;

  constructor(
    private readonly terminal: Terminal,
    path: string,
  ) {
    this.text = readFileSync(join(ROOT, path), "utf8");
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
