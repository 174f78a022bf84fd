import type { Command, Figures } from "./measure";

/** A measured value, and the limit that it must not exceed. */
export interface Target {
  what: string;
  value: number;
  atMost: number;
}

export interface Bench {
  /** An empty folder, removed afterwards. */
  dir: string;
  /** Runs the commands in turn, prints their measurements, and returns those under the same keys. */
  measure<Key extends string>(
    commands: Record<Key, Command>,
    /** `runsOnce` is for commands that cannot be repeated: each runs once, with no warm-up round. */
    options?: { isOnce: boolean },
  ): Promise<Record<Key, Figures>>;
}

/** The default export of each file in comparisons/. */
export type Comparison = (bench: Bench) => Promise<Target[]>;
