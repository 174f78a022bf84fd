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
  const loggedConditions = new Set<string>();
  let unmetConditions: string[] = [];
  await pollUntil(options.timeoutSeconds, async () => {
    unmetConditions = await listUnmet();
    for (const line of unmetConditions) {
      if (!loggedConditions.has(line)) options.log(`Waiting: ${line}`);
      loggedConditions.add(line);
    }
    return unmetConditions.length === 0;
  });
  return unmetConditions;
}

/** Like `pollConditions`, but throws a `Failure` with `fix` at the timeout. */
export async function waitForConditions(
  options: WaitOptions,
  listUnmet: () => Promise<string[]>,
  fix: string,
): Promise<void> {
  const unmetConditions = await pollConditions(options, listUnmet);
  if (unmetConditions.length)
    throw new Failure([`Stopped after ${options.timeoutSeconds} seconds.`, ...unmetConditions].join("\n  "), fix, 1);
}
