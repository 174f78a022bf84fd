import type { IncomingMessage } from "node:http";
import type { LabConditions } from "./conditions";

const THROTTLE_EVERY_NTH_CALL = 7;

/** Picks the calls that are refused with a rate limit error. */
export class Throttle {
  private calls = 0;

  constructor(private readonly conditions: Pick<LabConditions, "throttle">) {}

  /** Only first attempts are throttled. An SDK's retry always passes, so that no run fails by bad luck. */
  shouldThrottle({ headers }: IncomingMessage): boolean {
    const attempt = Number(/attempt=(\d+)/.exec(String(headers["amz-sdk-request"]))?.[1] ?? 1);
    return this.conditions.throttle && attempt === 1 && ++this.calls % THROTTLE_EVERY_NTH_CALL === 0;
  }
}
