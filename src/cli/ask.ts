import { createInterface } from "node:readline/promises";
import { Failure } from "../diagnostics/failure";

/** Asks a question at the terminal. The answer is empty after Ctrl-C or Ctrl-D, which close the prompt. */
export async function ask(question: string): Promise<string> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => terminal.once("close", () => resolve("")));
  const answer = await Promise.race([terminal.question(question).catch(() => ""), closed]);
  terminal.close();
  return answer.trim();
}

/** Returns only if the user agrees, at the terminal or in advance with `--yes`. */
export async function confirm(question: string, yes: boolean | undefined): Promise<void> {
  if (yes) return;
  if (!process.stdin.isTTY) {
    throw new Failure("Nothing was changed: there is no terminal on which to ask.", "add --yes to go ahead.");
  }
  if (!/^y(es)?$/i.test(await ask(`${question} [y/N] `))) throw new Failure("Nothing was changed.", undefined, 1);
}
