import { memoize } from "es-toolkit/function/memoize";
import { formatList } from "../diagnostics/wording";
import { EFA_RESOURCE } from "../eks/device-plugins";
import type { InstanceType } from "../eks/instance-types";
import { NODE_LABEL } from "../eks/kubernetes/labels";
import { untoleratedTaints } from "../eks/kubernetes/requirements";
import type { NodeSourceWithDaemonSets } from "./daemon-sets";
import {
  requestedTypeUnknown,
  deviceUnknowns,
  localDiskUnknown,
  newerTypeUnknown,
  startupTaintUnknowns,
} from "./unknowns";
import { isFromSelectorOrAffinity, type PodNeeds, type NodeSelectorTerm } from "./pod-needs";
import { isResourceAmountKnown, type UnschedulableReason } from "./node-source";
import { violatesMinValues, SUPPORTED_TYPES } from "./pool-types";
import { ROUNDING_TOLERANCE, typesWithRoom } from "./allocatable";
import { type LabelMatch, matchNodeLabels } from "./label-match";
import { insufficientResourceReason } from "./insufficient-resources";
import {
  wrongEbsDriverReason,
  missingEfaReason,
  HOSTNAME_REASON,
  missingLabelReason,
  poolLimitReason,
  untoleratedTaintReason,
  noMatchingTypeReason,
  minValuesReason,
  WINDOWS_REASON,
} from "./unschedulable-reasons";
import { ALL_TYPES, type InstanceTypeSet, typesIn, typesWhere } from "./instance-type-set";
import { ADDON_EBS_DRIVER, AUTO_MODE_EBS_DRIVER } from "./volumes";

/** The result of trying to schedule one pod on one NodePool or node group, under one term of its node affinity. */
export interface SchedulingAttempt {
  nodeSource: NodeSourceWithDaemonSets;
  term: NodeSelectorTerm;
  /** The instance types that can run the pod. */
  types: InstanceTypeSet;
  /**
   * Why the pod cannot run here. The messages are built lazily, because most failed attempts are followed by one that
   * succeeds.
   */
  unschedulableReasons: (() => UnschedulableReason)[];
  unknowns: string[];
  /** Whether the pod's selectors match the node source, and whether the pod tolerates the source's taints. */
  isSelected: boolean;
  isTolerated: boolean;
}

/** Whether nothing is known to prevent the pod from running. The attempt may still have unknowns. */
export const mayFit = ({ unschedulableReasons }: SchedulingAttempt): boolean => !unschedulableReasons.length;

/** Whether the pod fits and nothing about that is unknown. */
export const certainlyFits = (attempt: SchedulingAttempt): boolean => mayFit(attempt) && !attempt.unknowns.length;

/**
 * Returns one attempt for each of the pod's node selector terms. `isInDaemonSetOverhead` means that the pod belongs to
 * a DaemonSet whose requests are already subtracted from each node.
 */
export function schedulingAttemptsOn(
  nodeSource: NodeSourceWithDaemonSets,
  needs: PodNeeds,
  isInDaemonSetOverhead: boolean,
): SchedulingAttempt[] {
  return needs.terms.map((term) => attemptScheduling(nodeSource, term, needs, isInDaemonSetOverhead));
}

/** Returns the attempt with the fewest unschedulable reasons, and then the fewest unknowns. The first wins a tie. */
export function bestAttempt(attempts: readonly SchedulingAttempt[]): SchedulingAttempt {
  return attempts.reduce((best, each) =>
    (each.unschedulableReasons.length - best.unschedulableReasons.length ||
      each.unknowns.length - best.unknowns.length) < 0
      ? each
      : best,
  );
}

function attemptScheduling(
  nodeSource: NodeSourceWithDaemonSets,
  term: NodeSelectorTerm,
  needs: PodNeeds,
  isInDaemonSetOverhead: boolean,
): SchedulingAttempt {
  const { broken, size } = nodeSource;
  if (broken)
    return {
      nodeSource,
      term,
      types: 0n,
      unschedulableReasons: [() => broken],
      unknowns: [],
      isSelected: false,
      isTolerated: false,
    };

  const selection = matchNodeLabels(nodeSource, term);
  const taints = untoleratedTaints(nodeSource.taints, needs.tolerations);
  const foreignDriver = nodeSource.kind === "NodePool" ? ADDON_EBS_DRIVER : AUTO_MODE_EBS_DRIVER;
  const volume = needs.volumes.find(({ driver }) => driver === foreignDriver);
  // A volume of the wrong EBS driver also fails its topology requirement. Report only the driver, not both.
  const unmet = selection.unmet.filter(([ask]) => ask?.from !== volume?.title);
  const isWindows =
    nodeSource.kind === "node group" && nodeSource.labels.get(NODE_LABEL.os)?.([]).values[0] === "windows";
  const result: SchedulingAttempt = {
    nodeSource,
    term,
    types: nodeSource.types & selection.wanted,
    unschedulableReasons: [
      ...unmet.map((asked) => () => missingLabelReason(nodeSource, asked)),
      ...(taints.length ? [() => untoleratedTaintReason(taints)] : []),
      ...(!size && !needs.isDaemon && term.get(NODE_LABEL.hostname)?.some(isFromSelectorOrAffinity)
        ? [() => HOSTNAME_REASON]
        : []),
      ...(volume ? [() => wrongEbsDriverReason(volume)] : []),
      ...(nodeSource.lacksEfa && needs.requests[EFA_RESOURCE] ? [() => missingEfaReason(nodeSource)] : []),
      ...(isWindows && !term.has(NODE_LABEL.os) ? [() => WINDOWS_REASON] : []),
    ],
    unknowns: [...nodeSource.unknowns, ...selection.unknowns],
    isSelected:
      !selection.unmet.length && !!(nodeSource.types & selection.wanted) && (!isWindows || term.has(NODE_LABEL.os)),
    isTolerated: !taints.length,
  };
  // If the pod's selectors do not match this node source, the size of its nodes is not worth reporting.
  if (unmet.length) return result;

  narrowInstanceTypes(result, selection, needs, isInDaemonSetOverhead);
  if (result.unschedulableReasons.length) return result;
  if (size?.now === 0 && !needs.isDaemon) result.unknowns.push("it has no nodes until something scales it up");
  if (size && needs.spreadConstraints.avoidsOtherPods)
    result.unknowns.push("its nodes may all hold a pod that this one must avoid");
  result.unknowns.push(...startupTaintUnknowns(nodeSource, needs), ...deviceUnknowns(nodeSource, needs.requests));
  return result;
}

/**
 * Narrows `result.types` to the instance types that have room for the pod and are within the node source's limits. If
 * none is left, adds an unschedulable reason or an unknown to `result`.
 */
function narrowInstanceTypes(
  result: SchedulingAttempt,
  selection: LabelMatch,
  needs: PodNeeds,
  isInDaemonSetOverhead: boolean,
): void {
  const { nodeSource, types: selected } = result;
  const refuse = (unschedulableReason: () => UnschedulableReason, unknownReason: string | undefined): void => {
    result.types = 0n;
    if (unknownReason) result.unknowns.push(unknownReason);
    else result.unschedulableReasons.push(unschedulableReason);
  };
  const unseen =
    nodeSource.kind === "NodePool" ? requestedTypeUnknown(nodeSource, selection.typeRequirements) : undefined;
  if (!selected)
    return refuse(() => noMatchingTypeReason(nodeSource, selection), unseen ?? newerTypeUnknown(nodeSource, selection));

  const short: [resource: string, roomy: InstanceTypeSet][] = [];
  let roomy = ALL_TYPES;
  for (const resource of new Set([...Object.keys(needs.requests), ...daemonSetResourceNames(nodeSource)])) {
    if (!isResourceAmountKnown(resource, nodeSource)) continue;
    const enough = typesWithRoom(
      nodeSource.room,
      nodeSource.loads,
      resource,
      isInDaemonSetOverhead ? 0 : (needs.requests[resource] ?? 0),
    );
    roomy &= enough;
    if (selected & ~enough) short.push([resource, enough]);
  }
  const fitting = selected & roomy;
  if (!fitting) {
    const unschedulableReason = (): UnschedulableReason =>
      insufficientResourceReason(nodeSource, {
        wanted: selection.wanted,
        requests: needs.requests,
        short,
        roomy,
        isInDaemonSetOverhead,
      });
    return refuse(
      unschedulableReason,
      unseen ?? nodeSource.beyondCatalog ?? localDiskUnknown(nodeSource, selected, short, needs.requests),
    );
  }
  const affordable = needs.isDaemon ? fitting : fitting & typesWithinLimits(nodeSource);
  if (!affordable) return refuse(() => poolLimitReason(nodeSource, fitting), nodeSource.beyondCatalog);
  const narrow = needs.isDaemon
    ? undefined
    : nodeSource.requirements.find((each) => violatesMinValues(each, affordable));
  if (narrow) return refuse(() => minValuesReason(narrow, affordable), nodeSource.beyondCatalog);

  const listed = nodeSource.kind === "NodePool" ? affordable & SUPPORTED_TYPES : affordable;
  result.types = listed || affordable;
  if (!listed)
    result.unknowns.push(`AWS does not list ${instanceTypeNamesText(affordable)} among Auto Mode's instance types`);
  const unfit = (needs.isDaemon ? selected : nodeSource.types) & ~fitting;
  if (nodeSource.size && unfit)
    result.unknowns.push(`it may launch ${instanceTypeNamesText(unfit)}, on which the pod cannot run`);
}

function instanceTypeNamesText(types: InstanceTypeSet): string {
  const names = typesIn(types).map(({ name }) => name);
  return formatList(names, "or", 3);
}

/**
 * Returns the resources that the DaemonSets request. An instance type has no room for any pod if its DaemonSets alone
 * need too much of one of them.
 */
const daemonSetResourceNames = memoize((nodeSource: NodeSourceWithDaemonSets) => [
  ...new Set(nodeSource.loads.flatMap(({ taken }) => Object.keys(taken))),
]);

const typesWithinLimits = memoize(({ limits, room }: NodeSourceWithDaemonSets): InstanceTypeSet => {
  const entries = Object.entries(limits);
  const isWithin = (type: InstanceType): boolean =>
    entries.every(([resource, limit]) => room.capacity(type, resource) <= limit + ROUNDING_TOLERANCE);
  return entries.length ? typesWhere(isWithin) : ALL_TYPES;
});
