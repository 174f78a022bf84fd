import { maskSecrets } from "./mask";

/** An error that the user must fix. It is shown without a stack trace, and with passwords masked. */
export class Failure extends Error {
  constructor(
    message: string,
    readonly fix?: string,
    /** 2 if the command could not run, 1 if it ran and found errors or refused, and 130 after Ctrl-C. */
    readonly exitCode: 1 | 2 | 130 = 2,
  ) {
    super(maskSecrets(message));
  }

  /** The message and the fix, as the user sees them. */
  get text(): string {
    return this.fix ? `${this.message}\nFix: ${this.fix}` : this.message;
  }
}
