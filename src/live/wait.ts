import { setTimeout as sleep } from "node:timers/promises";
import { Failure } from "../source/failure";

const POLL_MS = 2000;

/** How long a command waits, and where it says what for. */
export interface Patience {
  timeoutSeconds: number;
  log(line: string): void;
}

/** Resolves to whether `isDone` came true within the time. */
export async function within(seconds: number, isDone: () => Promise<boolean>): Promise<boolean> {
  const deadline = Date.now() + seconds * 1000;
  while (!(await isDone())) {
    if (Date.now() > deadline) return false;
    await sleep(POLL_MS);
  }
  return true;
}

/** Waits until `lacking` names nothing, and logs each thing once. Resolves to what still lacks when the time is up. */
export async function stillLacking(patience: Patience, lacking: () => Promise<string[]>): Promise<string[]> {
  const said = new Set<string>();
  let last: string[] = [];
  await within(patience.timeoutSeconds, async () => {
    last = await lacking();
    for (const line of last) {
      if (!said.has(line)) patience.log(`Waiting: ${line}`);
      said.add(line);
    }
    return last.length === 0;
  });
  return last;
}

/** The same wait, which fails with `fix` when the time is up. */
export async function waitFor(patience: Patience, lacking: () => Promise<string[]>, fix: string): Promise<void> {
  const left = await stillLacking(patience, lacking);
  if (left.length)
    throw new Failure([`Stopped after ${patience.timeoutSeconds} seconds.`, ...left].join("\n  "), fix, 1);
}
