import { KubeError } from "./api";

const DEBOUNCE_MS = 100;
const RETRY_MS = 1000;

/** Runs one reconcile function, never twice at once: soon after each `wake`, and again after a failure. */
export class ReconcileLoop {
  private timer?: NodeJS.Timeout;
  private nextPassAt = Infinity;
  private running?: Promise<void>;
  private stopped = false;

  constructor(
    private readonly name: string,
    private readonly reconcile: (loop: ReconcileLoop) => Promise<void>,
    private readonly log: (message: string) => void,
  ) {}

  /**
   * Requests a pass within this time. Only the earliest request is kept, so each pass must request again every later
   * wake-up that it still needs.
   */
  wake(withinMs = DEBOUNCE_MS): void {
    // Node fires a timer of more than 24 days at once.
    const dueAt = Date.now() + Math.min(withinMs, 3_600_000);
    if (this.stopped || dueAt >= this.nextPassAt) return;
    this.nextPassAt = dueAt;
    if (!this.running) this.schedule();
  }

  /** Whether this time has been reached. If not, it schedules a pass for that time. */
  hasReachedOrWakeAt(timeMs: number): boolean {
    const remainingMs = timeMs - Date.now();
    if (remainingMs > 0) this.wake(remainingMs);
    return remainingMs <= 0;
  }

  /** Works through the items in order. One that fails is retried later, and does not hold up the rest. */
  async processEach<T>(items: Iterable<T>, work: (item: T) => Promise<unknown>): Promise<void> {
    for (const item of items) {
      if (this.stopped) return;
      await work(item).catch((error) => this.retryAfterError(error));
    }
  }

  async stop(): Promise<void> {
    this.stopped = true;
    clearTimeout(this.timer);
    await this.running;
  }

  private schedule(): void {
    clearTimeout(this.timer);
    if (this.stopped || this.nextPassAt === Infinity) return;
    this.timer = setTimeout(
      () => {
        this.nextPassAt = Infinity;
        this.running = Promise.resolve(this)
          .then(this.reconcile)
          .catch((error) => this.retryAfterError(error))
          .finally(() => {
            this.running = undefined;
            this.schedule();
          });
      },
      Math.max(0, this.nextPassAt - Date.now()),
    );
  }

  private retryAfterError(error: unknown): void {
    // It is routine to act on a cached object that has since been changed or deleted, so that is not logged.
    const isStaleObject = error instanceof KubeError && [404, 409].includes(error.status);
    if (!isStaleObject && !this.stopped) this.log(`${this.name}: ${String(error)}`);
    this.wake(RETRY_MS);
  }
}
