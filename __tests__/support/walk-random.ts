import { createHash } from "node:crypto";

/** Choices that depend only on the seed and on how many were made before. */
export class Random {
  private count = 0;

  constructor(private readonly seed: string) {}

  /** A number from 0 up to, but not including, 1. */
  private next() {
    this.count += 1;
    return createHash("sha256").update(`${this.seed}/${this.count}`).digest().readUInt32BE() / 2 ** 32;
  }

  chance(probability: number) {
    return this.next() < probability;
  }

  /** One of the items, or undefined if there is none. A weight is a whole number. */
  pick<T>(items: T[], weightOf: (item: T) => number = () => 1): T | undefined {
    const tickets = items.flatMap((item) => Array<T>(weightOf(item)).fill(item));
    return tickets[Math.floor(this.next() * tickets.length)];
  }
}
