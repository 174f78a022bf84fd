import { Failure } from "../../diagnostics/failure";

/** Thrown once a program that was interrupted has ended. */
export class Interrupted extends Failure {
  constructor(fix = "run the same command again: it continues where it stopped.") {
    super("Interrupted.", fix, 130);
  }
}

/**
 * Starts a program, and waits for it to exit even after Ctrl-C, because Terraform needs that time to save its state and
 * release its lock. Without `onSignal`, the program is assumed to receive Ctrl-C from the terminal itself. With it,
 * SIGHUP (a closed terminal) and SIGTERM (a cancelled CI job) count as Ctrl-C too.
 */
export async function runDeferringInterrupts<T>(
  start: () => PromiseLike<T>,
  onSignal?: (isFirst: boolean) => void,
): Promise<T> {
  const signals = onSignal ? ["SIGINT", "SIGTERM", "SIGHUP"] : ["SIGINT"];
  let isInterrupted = false;
  const handleSignal = (): void => {
    onSignal?.(!isInterrupted);
    isInterrupted = true;
  };
  for (const signal of signals) process.on(signal, handleSignal);
  try {
    const result = await start();
    if (isInterrupted) throw new Interrupted();
    return result;
  } finally {
    for (const signal of signals) process.off(signal, handleSignal);
  }
}
