import type { Request } from "express";

/** Switches that make the lab less forgiving than it is by default. Each can be changed while the lab runs. */
export interface LabConditions {
  /** Clusters, nodes and drains take as long as they do on AWS, measured on the lab's clock. */
  slow: boolean;
  /** Some calls are refused with a rate limit error. */
  throttle: boolean;
  /** Every list call returns one item per page. */
  page: boolean;
}

/** Returns the conditions of the Express app that serves the request. */
export function conditionsOf({ app }: Request): Partial<LabConditions> {
  return (app.get("conditions") ?? {}) as Partial<LabConditions>;
}
