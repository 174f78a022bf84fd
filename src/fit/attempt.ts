import { memoize } from "es-toolkit/function/memoize";
import { listText } from "../diagnostics/english";
import { EFA_RESOURCE } from "../eks/device-plugins";
import type { InstanceType } from "../eks/instance-types";
import { LABEL } from "../eks/kubernetes/labels";
import { untolerated } from "../eks/kubernetes/requirements";
import type { LoadedPlace } from "./daemons";
import { askedBeyondCatalog, deviceDoubts, localDiskDoubt, mayHaveNewer, startupDoubts } from "./doubts";
import { isOfSelector, type Needs, type Term } from "./needs";
import { isMeasured, type Stop } from "./place";
import { lacksVariety, LISTED } from "./pool-types";
import { ROUNDING, typesWithRoom } from "./room";
import { type Selection, selectionOf } from "./selection";
import { roomStop } from "./shortage";
import {
  driverStop,
  efaStop,
  HOSTNAME_STOP,
  labelStop,
  limitStop,
  taintStop,
  typeStop,
  varietyStop,
  WINDOWS_STOP,
} from "./stops";
import { ALL_TYPES, type TypeSet, typesIn, typesWhere } from "./type-set";
import { ADDON_EBS, AUTO_MODE_EBS } from "./volumes";

/** The result of trying to schedule one pod on one NodePool or node group, under one term of its node affinity. */
export interface Attempt {
  place: LoadedPlace;
  term: Term;
  /** The instance types that can run the pod. */
  types: TypeSet;
  /**
   * Why the pod cannot run here. The messages are built lazily, because most failed attempts are followed by one that
   * succeeds.
   */
  stops: (() => Stop)[];
  doubts: string[];
  /** Whether the pod's selectors match the node source, and whether the pod tolerates the source's taints. */
  isSelected: boolean;
  isTolerated: boolean;
}

/** Whether nothing is known to prevent the pod from running. The attempt may still have unknowns. */
export const isOpen = ({ stops }: Attempt): boolean => !stops.length;

/** Whether the pod fits and nothing about that is unknown. */
export const isCertain = (attempt: Attempt): boolean => isOpen(attempt) && !attempt.doubts.length;

/**
 * Returns one attempt for each of the pod's node selector terms. `isInDaemonSetOverhead` means that the pod belongs to
 * a DaemonSet whose requests are already subtracted from each node.
 */
export function attemptsAt(place: LoadedPlace, needs: Needs, isCounted: boolean): Attempt[] {
  return needs.terms.map((term) => attempt(place, term, needs, isCounted));
}

/** Returns the attempt with the fewest unschedulable reasons, and then the fewest unknowns. The first wins a tie. */
export function bestOf(attempts: readonly Attempt[]): Attempt {
  return attempts.reduce((best, each) =>
    (each.stops.length - best.stops.length || each.doubts.length - best.doubts.length) < 0 ? each : best,
  );
}

function attempt(place: LoadedPlace, term: Term, needs: Needs, isCounted: boolean): Attempt {
  const { broken, size } = place;
  if (broken)
    return { place, term, types: 0n, stops: [() => broken], doubts: [], isSelected: false, isTolerated: false };

  const selection = selectionOf(place, term);
  const taints = untolerated(place.taints, needs.tolerations);
  const foreignDriver = place.kind === "NodePool" ? ADDON_EBS : AUTO_MODE_EBS;
  const volume = needs.volumes.find(({ driver }) => driver === foreignDriver);
  // A volume of the wrong EBS driver also fails its topology requirement. Report only the driver, not both.
  const unmet = selection.unmet.filter(([ask]) => ask?.from !== volume?.title);
  const isWindows = place.kind === "node group" && place.labels.get(LABEL.os)?.([]).values[0] === "windows";
  const result: Attempt = {
    place,
    term,
    types: place.types & selection.wanted,
    stops: [
      ...unmet.map((asked) => () => labelStop(place, asked)),
      ...(taints.length ? [() => taintStop(taints)] : []),
      ...(!size && !needs.isDaemon && term.get(LABEL.hostname)?.some(isOfSelector) ? [() => HOSTNAME_STOP] : []),
      ...(volume ? [() => driverStop(volume)] : []),
      ...(place.lacksEfa && needs.requests[EFA_RESOURCE] ? [() => efaStop(place)] : []),
      ...(isWindows && !term.has(LABEL.os) ? [() => WINDOWS_STOP] : []),
    ],
    doubts: [...place.doubts, ...selection.doubts],
    isSelected: !selection.unmet.length && !!(place.types & selection.wanted) && (!isWindows || term.has(LABEL.os)),
    isTolerated: !taints.length,
  };
  // If the pod's selectors do not match this node source, the size of its nodes is not worth reporting.
  if (unmet.length) return result;

  chooseTypes(result, selection, needs, isCounted);
  if (result.stops.length) return result;
  if (size?.now === 0 && !needs.isDaemon) result.doubts.push("it has no nodes until something scales it up");
  if (size && needs.apart.shunsOthers) result.doubts.push("its nodes may all hold a pod that this one must avoid");
  result.doubts.push(...startupDoubts(place, needs), ...deviceDoubts(place, needs.requests));
  return result;
}

/**
 * Narrows `result.types` to the instance types that have room for the pod and are within the node source's limits. If
 * none is left, adds an unschedulable reason or an unknown to `result`.
 */
function chooseTypes(result: Attempt, selection: Selection, needs: Needs, isCounted: boolean): void {
  const { place, types: selected } = result;
  const refuse = (stop: () => Stop, doubt: string | undefined): void => {
    result.types = 0n;
    if (doubt) result.doubts.push(doubt);
    else result.stops.push(stop);
  };
  const unseen = place.kind === "NodePool" ? askedBeyondCatalog(place, selection.ofType) : undefined;
  if (!selected) return refuse(() => typeStop(place, selection), unseen ?? mayHaveNewer(place, selection));

  const short: [resource: string, roomy: TypeSet][] = [];
  let roomy = ALL_TYPES;
  for (const resource of new Set([...Object.keys(needs.requests), ...resourcesOfDaemons(place)])) {
    if (!isMeasured(resource, place)) continue;
    const enough = typesWithRoom(place.room, place.loads, resource, isCounted ? 0 : (needs.requests[resource] ?? 0));
    roomy &= enough;
    if (selected & ~enough) short.push([resource, enough]);
  }
  const fitting = selected & roomy;
  if (!fitting) {
    const stop = (): Stop =>
      roomStop(place, { wanted: selection.wanted, requests: needs.requests, short, roomy, isCounted });
    return refuse(stop, unseen ?? place.beyondCatalog ?? localDiskDoubt(place, selected, short, needs.requests));
  }
  const affordable = needs.isDaemon ? fitting : fitting & typesWithinLimits(place);
  if (!affordable) return refuse(() => limitStop(place, fitting), place.beyondCatalog);
  const narrow = needs.isDaemon ? undefined : place.requirements.find((each) => lacksVariety(each, affordable));
  if (narrow) return refuse(() => varietyStop(narrow, affordable), place.beyondCatalog);

  const listed = place.kind === "NodePool" ? affordable & LISTED : affordable;
  result.types = listed || affordable;
  if (!listed) result.doubts.push(`AWS does not list ${namesOf(affordable)} among Auto Mode's instance types`);
  const unfit = (needs.isDaemon ? selected : place.types) & ~fitting;
  if (place.size && unfit) result.doubts.push(`it may launch ${namesOf(unfit)}, on which the pod cannot run`);
}

function namesOf(types: TypeSet): string {
  const names = typesIn(types).map(({ name }) => name);
  return listText(names, "or", 3);
}

/**
 * Returns the resources that the DaemonSets request. An instance type has no room for any pod if its DaemonSets alone
 * need too much of one of them.
 */
const resourcesOfDaemons = memoize((place: LoadedPlace) => [
  ...new Set(place.loads.flatMap(({ taken }) => Object.keys(taken))),
]);

const typesWithinLimits = memoize(({ limits, room }: LoadedPlace): TypeSet => {
  const entries = Object.entries(limits);
  const isWithin = (type: InstanceType): boolean =>
    entries.every(([resource, limit]) => room.capacity(type, resource) <= limit + ROUNDING);
  return entries.length ? typesWhere(isWithin) : ALL_TYPES;
});
