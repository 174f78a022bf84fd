import { PRICE_TABLE } from "../eks/prices";
import type { SchedulingAttempt } from "./scheduling-attempt";
import type { NodeSource } from "./node-source";
import { hasCriticalAddonsTaint } from "./unschedulable-reasons";
import { cheapestTypePicker } from "./instance-type-set";

export interface NodeSourceName {
  kind: NodeSource["kind"] | "Fargate profile";
  name: string;
}

/** Something that blocks the workload or is unknown, on one node source or on all of them. `why` is a clause. */
export interface VerdictReason {
  nodeSource?: NodeSourceName;
  why: string;
  /** Set only if the reason is certain to block the workload. */
  fix?: string;
  /** See `UnschedulableReason.summary`. */
  summary?: string;
  /** The node source has no node for any pod. */
  isBroken?: boolean;
}

export interface Verdict {
  verdict: "fits" | "pending" | "unknown";
  /**
   * The node sources that the workload fits on, the most likely first. There are several for a DaemonSet, or when one
   * source cannot hold all replicas.
   */
  on: NodeSourceName[];
  /** The cheapest instance type for one pod on the first of those node sources. */
  instanceType?: string;
  /** Replaces `instanceType` on Fargate, such as `0.25 vCPU and 0.5 GB`. */
  fargateSize?: string;
  /** The reasons of the node source that is closest to fitting come first. */
  reasons: VerdictReason[];
}

export function fitsVerdict(attempts: readonly SchedulingAttempt[]): Verdict {
  return {
    verdict: "fits",
    on: attempts.map(nodeSourceNameOf),
    // This is a getter because the rules never read it, which saves each synth from ranking the catalog by price.
    get instanceType() {
      return cheapestTypePicker(PRICE_TABLE)(attempts[0]?.types ?? 0n)?.name;
    },
    reasons: [],
  };
}

export function pendingVerdict(reasons: VerdictReason[]): Verdict {
  return { verdict: "pending", on: [], reasons };
}

export function unknownVerdict(reasons: VerdictReason[]): Verdict {
  return { verdict: "unknown", on: [], reasons };
}

export function nodeSourceNameOf({ nodeSource: { kind, name } }: SchedulingAttempt): NodeSourceName {
  return { kind, name };
}

/** Returns the reasons why these attempts failed, starting with the attempt that is closest to fitting. */
export function unschedulableReasonsOf(failedAttempts: readonly SchedulingAttempt[]): VerdictReason[] {
  // A node source that the pod's selectors match is the one that the pod's author intended, so it ranks closer.
  const distance = ({ unschedulableReasons, isSelected, isTolerated, nodeSource }: SchedulingAttempt): number =>
    (!isTolerated && hasCriticalAddonsTaint(nodeSource.taints) ? 10 : 0) +
    unschedulableReasons.length +
    (isSelected ? 0 : 1.5) +
    (nodeSource.broken ? 1 : 0) +
    (nodeSource.isBuiltIn ? 0.1 : 0);
  return failedAttempts
    .toSorted((a, b) => distance(a) - distance(b))
    .flatMap((attempt) =>
      attempt.unschedulableReasons.map((unschedulableReason) => ({
        nodeSource: nodeSourceNameOf(attempt),
        ...unschedulableReason(),
        ...(attempt.nodeSource.broken && { isBroken: true }),
      })),
    );
}

export function unknownsOf(viableAttempts: readonly SchedulingAttempt[]): VerdictReason[] {
  return viableAttempts.flatMap((attempt) =>
    [...new Set(attempt.unknowns)].map((why) => ({ nodeSource: nodeSourceNameOf(attempt), why })),
  );
}
