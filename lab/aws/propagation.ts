// IAM and EKS's access entries are eventually consistent.
import type { Clock } from "../clock";

export const PROPAGATION_SECONDS = 10;

/** Whether a change that was made at this time on the lab's clock has taken effect. */
export function hasPropagated(clock: Clock, madeAt: Date | undefined): boolean {
  return Number(clock.now()) - Number(madeAt) >= PROPAGATION_SECONDS * 1000;
}
