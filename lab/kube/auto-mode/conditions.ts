import { type Metadata, timestamp } from "../control/objects";
import type { Condition } from "../crds/types";

/** The reason why a status condition is not True. */
export interface Fault {
  reason: string;
  message: string;
  status?: "False" | "Unknown";
}

/** Returns a condition for each key, which is True if the key has no failure, and a Ready condition for them all. */
export function conditionsFor(
  object: { metadata: Metadata; status?: { conditions?: Condition[] } },
  faults: Record<string, Fault | undefined>,
): Condition[] {
  const condition = (type: string, fault: Fault | undefined): Condition => {
    const status = fault ? (fault.status ?? "False") : "True";
    const before = object.status?.conditions?.find((each) => each.type === type && each.status === status);
    return {
      type,
      status,
      reason: fault?.reason ?? type,
      message: fault?.message ?? "",
      lastTransitionTime: before?.lastTransitionTime ?? timestamp(),
      observedGeneration: object.metadata.generation,
    };
  };
  const parts = Object.entries(faults).map(([type, fault]) => condition(type, fault));
  const unmet = parts.filter(({ status }) => status !== "True");
  const message = unmet.map(({ type, status }) => `${type}=${status}`).join(", ");
  const summary: Fault = unmet.some(({ status }) => status === "False")
    ? { reason: "UnhealthyDependents", message }
    : { reason: "ReconcilingDependents", message, status: "Unknown" };
  return [...parts, condition("Ready", unmet.length > 0 ? summary : undefined)];
}

/** Returns the Ready condition, unless it was computed for an earlier generation of the spec. */
export function currentReady(object: {
  metadata: Metadata;
  status?: { conditions?: Condition[] };
}): Condition | undefined {
  return object.status?.conditions?.find(
    ({ type, observedGeneration }) => type === "Ready" && observedGeneration === object.metadata.generation,
  );
}
