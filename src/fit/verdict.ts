import { PRICE_TABLE } from "../eks/prices";
import type { Attempt } from "./attempt";
import type { Place } from "./place";
import { isForAddons } from "./stops";
import { cheapestBy } from "./type-set";

export interface PlaceName {
  kind: Place["kind"] | "Fargate profile";
  name: string;
}

/** Something that blocks the workload or is unknown, on one node source or on all of them. `why` is a clause. */
export interface Reason {
  place?: PlaceName;
  why: string;
  /** Set only if the reason is certain to block the workload. */
  fix?: string;
  /** See `UnschedulableReason.summary`. */
  gist?: string;
  /** The node source has no node for any pod. */
  isBroken?: boolean;
}

export interface Verdict {
  verdict: "fits" | "pending" | "unknown";
  /**
   * The node sources that the workload fits on, the most likely first. There are several for a DaemonSet, or when one
   * source cannot hold all replicas.
   */
  on: PlaceName[];
  /** The cheapest instance type for one pod on the first of those node sources. */
  instanceType?: string;
  /** Replaces `instanceType` on Fargate, such as `0.25 vCPU and 0.5 GB`. */
  fargateSize?: string;
  /** The reasons of the node source that is closest to fitting come first. */
  reasons: Reason[];
}

export function fits(on: readonly Attempt[]): Verdict {
  return {
    verdict: "fits",
    on: on.map(placeNameOf),
    // This is a getter because the rules never read it, which saves each synth from ranking the catalog by price.
    get instanceType() {
      return cheapestBy(PRICE_TABLE)(on[0]?.types ?? 0n)?.name;
    },
    reasons: [],
  };
}

export function pending(reasons: Reason[]): Verdict {
  return { verdict: "pending", on: [], reasons };
}

export function unknown(reasons: Reason[]): Verdict {
  return { verdict: "unknown", on: [], reasons };
}

export function placeNameOf({ place: { kind, name } }: Attempt): PlaceName {
  return { kind, name };
}

/** Returns the reasons why these attempts failed, starting with the attempt that is closest to fitting. */
export function stopsOf(failed: readonly Attempt[]): Reason[] {
  // A node source that the pod's selectors match is the one that the pod's author intended, so it ranks closer.
  const distance = ({ stops, isSelected, isTolerated, place }: Attempt): number =>
    (!isTolerated && isForAddons(place.taints) ? 10 : 0) +
    stops.length +
    (isSelected ? 0 : 1.5) +
    (place.broken ? 1 : 0) +
    (place.isBuiltIn ? 0.1 : 0);
  return failed
    .toSorted((a, b) => distance(a) - distance(b))
    .flatMap((attempt) =>
      attempt.stops.map((stop) => ({
        place: placeNameOf(attempt),
        ...stop(),
        ...(attempt.place.broken && { isBroken: true }),
      })),
    );
}

export function doubtsOf(open: readonly Attempt[]): Reason[] {
  return open.flatMap((attempt) => [...new Set(attempt.doubts)].map((why) => ({ place: placeNameOf(attempt), why })));
}
