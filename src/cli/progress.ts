import ora from "ora";
import { maskSecrets } from "../diagnostics/mask";
import type { Progress } from "../diagnostics/progress";

/** Without a terminal, the first status line is printed after this long, and later ones at growing intervals. */
const FIRST_STATUS_MS = 15_000;
const MAX_STATUS_INTERVAL_MS = 120_000;

/** Shows `title` on stderr while `work` runs: a spinner on a terminal, plain lines elsewhere. */
export async function step<T>(title: string, work: (progress: Progress) => Promise<T>): Promise<T> {
  const spinner = ora({ text: title, discardStdin: false }).start();
  const startedAt = Date.now();
  let nextStatusAt = startedAt + FIRST_STATUS_MS;
  let outcome = "";
  const progress: Progress = {
    status([summary = "", ...details]) {
      if (spinner.isSpinning) spinner.text = [`${title}: ${summary}`, ...details].join("\n    ");
      else if (Date.now() >= nextStatusAt) {
        console.error(`  ${[summary, ...details.slice(0, 1)].join("; ")}`);
        nextStatusAt = Date.now() + Math.min(Date.now() - startedAt, MAX_STATUS_INTERVAL_MS);
      }
    },
    log(line) {
      if (spinner.isSpinning) spinner.clear();
      console.error(`  ${maskSecrets(line)}`);
    },
    outcome: (text) => void (outcome = text),
  };
  try {
    const result = await work(progress);
    if (spinner.isSpinning) spinner.succeed(outcome || title);
    else if (outcome) console.error(`  ${outcome}`);
    return result;
  } catch (error) {
    if (spinner.isSpinning) spinner.fail(title);
    throw error;
  }
}
