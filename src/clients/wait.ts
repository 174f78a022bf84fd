import pWaitFor from "p-wait-for";
import { Failure } from "../diagnostics/failure";

const POLL_MS = 2000;

/** How long a command waits, and where it logs what it is waiting for. */
export interface WaitOptions {
  timeoutSeconds: number;
  log(line: string): void;
}

/** Polls `isDone`, and resolves to whether it returned true before the timeout. */
export async function pollUntil(seconds: number, isDone: () => Promise<boolean>): Promise<boolean> {
  const deadline = Date.now() + seconds * 1000;
  let done = false;
  // p-wait-for's own timeout would abandon a call that is still running, and discard its result.
  await pWaitFor(async () => (done = await isDone()) || Date.now() > deadline, { interval: POLL_MS });
  return done;
}

/**
 * Polls `listUnmet` until it returns no unmet conditions, and logs each condition once. Resolves to the conditions that
 * are still unmet at the timeout.
 */
export async function pollConditions(options: WaitOptions, listUnmet: () => Promise<string[]>): Promise<string[]> {
  const said = new Set<string>();
  let last: string[] = [];
  await pollUntil(options.timeoutSeconds, async () => {
    last = await listUnmet();
    for (const line of last) {
      if (!said.has(line)) options.log(`Waiting: ${line}`);
      said.add(line);
    }
    return last.length === 0;
  });
  return last;
}

/** Like `pollConditions`, but throws a `Failure` with `fix` at the timeout. */
export async function waitForConditions(
  options: WaitOptions,
  listUnmet: () => Promise<string[]>,
  fix: string,
): Promise<void> {
  const left = await pollConditions(options, listUnmet);
  if (left.length)
    throw new Failure([`Stopped after ${options.timeoutSeconds} seconds.`, ...left].join("\n  "), fix, 1);
}
