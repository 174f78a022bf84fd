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

  const labelMatch = matchNodeLabels(nodeSource, term);
  const taints = untoleratedTaints(nodeSource.taints, needs.tolerations);
  const wrongEbsDriver = nodeSource.kind === "NodePool" ? ADDON_EBS_DRIVER : AUTO_MODE_EBS_DRIVER;
  const volume = needs.volumes.find(({ driver }) => driver === wrongEbsDriver);
  // A volume of the wrong EBS driver also fails its topology requirement. Report only the driver, not both.
  const unmetRequirements = labelMatch.unmet.filter(([requirement]) => requirement?.from !== volume?.title);
  const isWindows =
    nodeSource.kind === "node group" && nodeSource.labels.get(NODE_LABEL.os)?.([]).values[0] === "windows";
  const result: SchedulingAttempt = {
    nodeSource,
    term,
    types: nodeSource.types & labelMatch.allowedTypes,
    unschedulableReasons: [
      ...unmetRequirements.map((requirements) => () => missingLabelReason(nodeSource, requirements)),
      ...(taints.length ? [() => untoleratedTaintReason(taints)] : []),
      ...(!size && !needs.isDaemon && term.get(NODE_LABEL.hostname)?.some(isFromSelectorOrAffinity)
        ? [() => HOSTNAME_REASON]
        : []),
      ...(volume ? [() => wrongEbsDriverReason(volume)] : []),
      ...(nodeSource.lacksEfa && needs.requests[EFA_RESOURCE] ? [() => missingEfaReason(nodeSource)] : []),
      ...(isWindows && !term.has(NODE_LABEL.os) ? [() => WINDOWS_REASON] : []),
    ],
    unknowns: [...nodeSource.unknowns, ...labelMatch.unknowns],
    isSelected:
      !labelMatch.unmet.length &&
      !!(nodeSource.types & labelMatch.allowedTypes) &&
      (!isWindows || term.has(NODE_LABEL.os)),
    isTolerated: !taints.length,
  };
  // If the pod's selectors do not match this node source, the size of its nodes is not worth reporting.
  if (unmetRequirements.length) return result;

  narrowInstanceTypes(result, labelMatch, needs, isInDaemonSetOverhead);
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
  labelMatch: LabelMatch,
  needs: PodNeeds,
  isInDaemonSetOverhead: boolean,
): void {
  const { nodeSource, types: selectedTypes } = result;
  const rejectAllTypes = (unschedulableReason: () => UnschedulableReason, unknownReason: string | undefined): void => {
    result.types = 0n;
    if (unknownReason) result.unknowns.push(unknownReason);
    else result.unschedulableReasons.push(unschedulableReason);
  };
  const unknownTypeReason =
    nodeSource.kind === "NodePool" ? requestedTypeUnknown(nodeSource, labelMatch.typeRequirements) : undefined;
  if (!selectedTypes)
    return rejectAllTypes(
      () => noMatchingTypeReason(nodeSource, labelMatch),
      unknownTypeReason ?? newerTypeUnknown(nodeSource, labelMatch),
    );

  const shortages: [resource: string, roomy: InstanceTypeSet][] = [];
  let typesWithEnoughResources = ALL_TYPES;
  for (const resource of new Set([...Object.keys(needs.requests), ...daemonSetResourceNames(nodeSource)])) {
    if (!isResourceAmountKnown(resource, nodeSource)) continue;
    const sufficientTypes = typesWithRoom(
      nodeSource.resourceTable,
      nodeSource.loads,
      resource,
      isInDaemonSetOverhead ? 0 : (needs.requests[resource] ?? 0),
    );
    typesWithEnoughResources &= sufficientTypes;
    if (selectedTypes & ~sufficientTypes) shortages.push([resource, sufficientTypes]);
  }
  const fittingTypes = selectedTypes & typesWithEnoughResources;
  if (!fittingTypes) {
    const unschedulableReason = (): UnschedulableReason =>
      insufficientResourceReason(nodeSource, {
        allowedTypes: labelMatch.allowedTypes,
        requests: needs.requests,
        shortages,
        typesWithEnoughResources,
        isInDaemonSetOverhead,
      });
    return rejectAllTypes(
      unschedulableReason,
      unknownTypeReason ??
        nodeSource.beyondCatalog ??
        localDiskUnknown(nodeSource, selectedTypes, shortages, needs.requests),
    );
  }
  const launchableTypes = needs.isDaemon ? fittingTypes : fittingTypes & typesWithinLimits(nodeSource);
  if (!launchableTypes)
    return rejectAllTypes(() => poolLimitReason(nodeSource, fittingTypes), nodeSource.beyondCatalog);
  const minValuesRequirement = needs.isDaemon
    ? undefined
    : nodeSource.requirements.find((each) => violatesMinValues(each, launchableTypes));
  if (minValuesRequirement)
    return rejectAllTypes(() => minValuesReason(minValuesRequirement, launchableTypes), nodeSource.beyondCatalog);

  const supportedTypes = nodeSource.kind === "NodePool" ? launchableTypes & SUPPORTED_TYPES : launchableTypes;
  result.types = supportedTypes || launchableTypes;
  if (!supportedTypes)
    result.unknowns.push(
      `AWS does not list ${instanceTypeNamesText(launchableTypes)} among Auto Mode's instance types`,
    );
  const unfitTypes = (needs.isDaemon ? selectedTypes : nodeSource.types) & ~fittingTypes;
  if (nodeSource.size && unfitTypes)
    result.unknowns.push(`it may launch ${instanceTypeNamesText(unfitTypes)}, on which the pod cannot run`);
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
  ...new Set(nodeSource.loads.flatMap(({ overhead }) => Object.keys(overhead))),
]);

const typesWithinLimits = memoize(({ limits, resourceTable }: NodeSourceWithDaemonSets): InstanceTypeSet => {
  const entries = Object.entries(limits);
  const isWithin = (type: InstanceType): boolean =>
    entries.every(([resource, limit]) => resourceTable.capacity(type, resource) <= limit + ROUNDING_TOLERANCE);
  return entries.length ? typesWhere(isWithin) : ALL_TYPES;
});
