import { randomUUID } from "node:crypto";
import type { Update, UpdateParam } from "@aws-sdk/client-eks";
import type { Clock } from "../clock";

/** Long enough that a client which does not wait for an update is refused its next one, as on EKS. */
export const SHORTEST_UPDATE_MS = 500;

/** What DescribeUpdate says of an update that has just begun. */
export function newUpdate(type: Update["type"], params: UpdateParam[], clock: Clock): Update {
  return { id: randomUUID(), type, status: "InProgress", params, createdAt: clock.now(), errors: [] };
}
