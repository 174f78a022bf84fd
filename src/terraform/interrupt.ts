import { Failure } from "../source/failure";

/** Thrown once a program that was interrupted has ended. */
export class Interrupted extends Failure {
  constructor(fix = "run the same command again: it goes on from where things stand.") {
    super("Interrupted.", fix, 130);
  }
}

/**
 * Starts a program, and waits for it even after Ctrl-C, which reaches it too. If this process ended first, the
 * program would get a second signal, and on that Terraform quits without saving its state or releasing its lock.
 */
export async function outlasting<T>(start: () => PromiseLike<T>): Promise<T> {
  let isInterrupted = false;
  const note = (): void => void (isInterrupted = true);
  process.on("SIGINT", note);
  try {
    const result = await start();
    if (isInterrupted) throw new Interrupted();
    return result;
  } finally {
    process.off("SIGINT", note);
  }
}
