import type { BenchCommand, Measurement } from "./measure";

/** A measured value, and the limit that it must not exceed. */
export interface PerformanceTarget {
  what: string;
  value: number;
  atMost: number;
}

export interface BenchContext {
  /** An empty folder, removed afterwards. */
  dir: string;
  /** Runs the commands in turn, prints their measurements, and returns those under the same keys. */
  measure<Key extends string>(
    commands: Record<Key, BenchCommand>,
    /** `runsOnce` is for commands that cannot be repeated: each runs once, with no warm-up round. */
    options?: { runsOnce: boolean },
  ): Promise<Record<Key, Measurement>>;
}

/** The default export of each file in comparisons/. */
export type Comparison = (bench: BenchContext) => Promise<PerformanceTarget[]>;
