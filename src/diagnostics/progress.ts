/** The interface through which a long-running task reports its progress. */
export interface Progress {
  /** Shows the current activity in a few lines, which replace the previous status. */
  status(lines: string[]): void;
  /** Prints a line that later output does not replace. */
  log(line: string): void;
  /** Sets the text that replaces the title when the work is done. */
  outcome(text: string): void;
}

/** Shows a title while some work runs. */
export type ProgressStep = <T>(title: string, work: (progress: Progress) => Promise<T>) => Promise<T>;

/** A `ProgressStep` for work that reports no progress. */
export type PlainStep = <T>(title: string, work: () => Promise<T>) => Promise<T>;

/** How a command talks to its user. */
export interface UserInteraction {
  step: ProgressStep;
  /** Prints text that the user must read. */
  show(text: string): void;
  /** Returns only if the user agrees. */
  confirm(question: string): Promise<void>;
}
