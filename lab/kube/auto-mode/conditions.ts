import { type Metadata, currentTimestamp } from "../control/objects";
import type { StatusCondition } from "../crds/types";

/** The reason why a status condition is not True. */
export interface ConditionFailure {
  reason: string;
  message: string;
  status?: "False" | "Unknown";
}

/** Returns a condition for each key, which is True if the key has no failure, and a Ready condition for them all. */
export function buildStatusConditions(
  object: { metadata: Metadata; status?: { conditions?: StatusCondition[] } },
  faults: Record<string, ConditionFailure | undefined>,
): StatusCondition[] {
  const condition = (type: string, fault: ConditionFailure | undefined): StatusCondition => {
    const status = fault ? (fault.status ?? "False") : "True";
    const before = object.status?.conditions?.find((each) => each.type === type && each.status === status);
    return {
      type,
      status,
      reason: fault?.reason ?? type,
      message: fault?.message ?? "",
      lastTransitionTime: before?.lastTransitionTime ?? currentTimestamp(),
      observedGeneration: object.metadata.generation,
    };
  };
  const parts = Object.entries(faults).map(([type, fault]) => condition(type, fault));
  const unmet = parts.filter(({ status }) => status !== "True");
  const message = unmet.map(({ type, status }) => `${type}=${status}`).join(", ");
  const summary: ConditionFailure = unmet.some(({ status }) => status === "False")
    ? { reason: "UnhealthyDependents", message }
    : { reason: "ReconcilingDependents", message, status: "Unknown" };
  return [...parts, condition("Ready", unmet.length > 0 ? summary : undefined)];
}

/** Returns the Ready condition, unless it was computed for an earlier generation of the spec. */
export function currentReadyCondition(object: {
  metadata: Metadata;
  status?: { conditions?: StatusCondition[] };
}): StatusCondition | undefined {
  return object.status?.conditions?.find(
    ({ type, observedGeneration }) => type === "Ready" && observedGeneration === object.metadata.generation,
  );
}
