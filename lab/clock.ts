import { setTimeout as sleep } from "node:timers/promises";
import type { LabConditions } from "./conditions";

/**
 * Kubernetes versions leave support by a calendar that starts on this date and not by the real date, so that a
 * rehearsal gives the same result every day.
 */
const CALENDAR_START = Date.parse("2026-12-01T00:00:00Z");

/** In slow mode, while something waits on the clock, one simulated minute passes each real second. */
const TICK_MS = 250;
const MAX_ADVANCE_PER_TICK_MS = 15_000;

/** The lab's simulated clock, which a test can advance. */
export class Clock {
  private readonly advances: { at: number; ms: number }[] = [];
  private offsetMs = 0;
  private readonly waits = new Set<{ end: number }>();
  private tick?: Promise<void>;

  constructor(private readonly conditions: Pick<LabConditions, "slow"> = { slow: false }) {}

  get isSlow(): boolean {
    return this.conditions.slow;
  }

  /**
   * Returns the simulated age, in milliseconds, of a timestamp that a client took from the real clock. Only the clock
   * advances that came after that timestamp are added to its age.
   */
  ageOf(machineTime: number): number {
    return this.advances.reduce((age, { at, ms }) => (at >= machineTime ? age + ms : age), Date.now() - machineTime);
  }

  now(): Date {
    return new Date(Date.now() + this.offsetMs);
  }

  /** Returns the ISO date that decides which Kubernetes versions are supported. */
  calendarDate(): string {
    return new Date(CALENDAR_START + this.offsetMs).toISOString().slice(0, 10);
  }

  /**
   * Advances the clock, and resolves in the next whole second. Tokens are dated in whole seconds, and a token created
   * after the advance must not appear to be older than it.
   */
  async advance(seconds: number): Promise<void> {
    this.addOffset(seconds * 1000);
    await sleep(1010 - (Date.now() % 1000));
  }

  /** In slow mode, runs the clock until this many simulated seconds have passed. Overlapping waits share the time. */
  async simulateDuration(seconds: number): Promise<void> {
    const wait = { end: Number(this.now()) + seconds * 1000 };
    this.waits.add(wait);
    while (this.isSlow && Number(this.now()) < wait.end) await (this.tick ??= this.nextTick());
    this.waits.delete(wait);
  }

  private async nextTick(): Promise<void> {
    await sleep(TICK_MS);
    const remainingMs = [...this.waits].map(({ end }) => end - Number(this.now()));
    this.addOffset(Math.max(0, Math.min(MAX_ADVANCE_PER_TICK_MS, ...remainingMs)));
    this.tick = undefined;
  }

  private addOffset(ms: number): void {
    this.advances.push({ at: Date.now(), ms });
    this.offsetMs += ms;
  }
}
