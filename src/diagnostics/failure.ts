import { masked } from "./mask";

/** A reason to stop that is the user's to mend. It is shown without a stack trace, and with passwords masked. */
export class Failure extends Error {
  constructor(
    message: string,
    readonly fix?: string,
    /** 2: the command could not run. 1: it ran, and the answer is no. 130: Ctrl-C. */
    readonly exitCode: 1 | 2 | 130 = 2,
  ) {
    super(masked(message));
  }

  /** The message and the fix, as the user sees them. */
  get text(): string {
    return this.fix ? `${this.message}\nFix: ${this.fix}` : this.message;
  }
}
