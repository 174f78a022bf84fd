import type { VerdictReason } from "./fit";
import { nodeSourcesText } from "./report";

/** Formats one reason of a verdict as a list item for a finding. */
export function reasonLine({ nodeSource, why }: VerdictReason): string {
  return `- ${nodeSource ? `${nodeSourcesText([nodeSource])}: ` : ""}${why}`;
}

/** Returns the fix for the NodePool or node group that comes closest to running the pod. */
export function closestNodeSourceFix(reasons: readonly VerdictReason[]): string | undefined {
  const closestReason = reasons.find(({ fix }) => fix);
  return closestReason?.nodeSource
    ? `for ${nodeSourcesText([closestReason.nodeSource])}, ${closestReason.fix}`
    : closestReason?.fix;
}
