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
  failures: Record<string, ConditionFailure | undefined>,
): StatusCondition[] {
  const buildCondition = (type: string, failure: ConditionFailure | undefined): StatusCondition => {
    const status = failure ? (failure.status ?? "False") : "True";
    const previousCondition = object.status?.conditions?.find((each) => each.type === type && each.status === status);
    return {
      type,
      status,
      reason: failure?.reason ?? type,
      message: failure?.message ?? "",
      lastTransitionTime: previousCondition?.lastTransitionTime ?? currentTimestamp(),
      observedGeneration: object.metadata.generation,
    };
  };
  const conditions = Object.entries(failures).map(([type, failure]) => buildCondition(type, failure));
  const unmetConditions = conditions.filter(({ status }) => status !== "True");
  const message = unmetConditions.map(({ type, status }) => `${type}=${status}`).join(", ");
  const summary: ConditionFailure = unmetConditions.some(({ status }) => status === "False")
    ? { reason: "UnhealthyDependents", message }
    : { reason: "ReconcilingDependents", message, status: "Unknown" };
  return [...conditions, buildCondition("Ready", unmetConditions.length > 0 ? summary : undefined)];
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
