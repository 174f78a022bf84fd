import type { Reason } from "./fit";
import { placesText } from "./report";

/** Formats one reason of a verdict as a list item for a finding. */
export function reasonLine({ place, why }: Reason): string {
  return `- ${place ? `${placesText([place])}: ` : ""}${why}`;
}

/** Returns the fix for the NodePool or node group that comes closest to running the pod. */
export function nearestFix(reasons: readonly Reason[]): string | undefined {
  const nearest = reasons.find(({ fix }) => fix);
  return nearest?.place ? `for ${placesText([nearest.place])}, ${nearest.fix}` : nearest?.fix;
}
