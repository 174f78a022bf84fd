// Finds the unknowns that keep a scheduling attempt from being certain. Each unknown is worded as a clause.
import { DEVICE_PLUGINS } from "../eks/device-plugins";
import { parseInstanceTypeName } from "../eks/instance-types";
import { instanceLabel, NODE_LABEL } from "../eks/kubernetes/labels";
import { requirementAllows, untoleratedTaints } from "../eks/kubernetes/requirements";
import type { ResourceAmounts } from "../eks/node-resources";
import type { NodeSourceWithDaemonSets } from "./daemon-sets";
import type { PodNeeds, NodeRequirement } from "./pod-needs";
import { isResourceAmountKnown } from "./node-source";
import { whyBeyondCatalog } from "./pool-types";
import type { LabelMatch } from "./label-match";
import { type InstanceTypeSet, typesIn } from "./instance-type-set";
import { taintText } from "./format";

/** The labels whose values name an instance type or family. */
const TYPE_NAME_LABELS = [NODE_LABEL.instanceType, instanceLabel("family")];

/**
 * Explains why the node source may have a suitable instance type that is not in the catalog. Returns undefined if the
 * pod names other types.
 */
export function newerTypeUnknown(
  nodeSource: NodeSourceWithDaemonSets,
  { allowedTypes, typeRequirements }: LabelMatch,
): string | undefined {
  const namesSpecificTypes = typeRequirements.some(
    ({ key, operator }) => operator === "In" && TYPE_NAME_LABELS.includes(key),
  );
  return (allowedTypes && !namesSpecificTypes) || typeRequirements.some(whyBeyondCatalog)
    ? nodeSource.beyondCatalog
    : undefined;
}

/** Explains why an instance type that the pod names, and that is not in the catalog, may be allowed by the pool. */
export function requestedTypeUnknown(
  { requirements }: NodeSourceWithDaemonSets,
  podRequirements: readonly NodeRequirement[],
): string | undefined {
  const requirement = podRequirements.find(whyBeyondCatalog);
  if (!requirement) return undefined;
  const isAllowed = (name: string): boolean => {
    const { size, ...parts } = parseInstanceTypeName(name);
    const labels = new Map(Object.entries(parts).map(([trait, value]) => [instanceLabel(trait as never), `${value}`]));
    if (size) labels.set(instanceLabel("size"), size).set(NODE_LABEL.instanceType, name);
    return requirements.every((each) => !labels.has(each.key) || requirementAllows(each, labels.get(each.key)));
  };
  return !TYPE_NAME_LABELS.includes(requirement.key) || requirement.values?.some(isAllowed)
    ? whyBeyondCatalog(requirement)
    : undefined;
}

/** Auto Mode puts ephemeral storage on an instance's local disks if they are larger than the NodeClass's disk. */
export function localDiskUnknown(
  nodeSource: NodeSourceWithDaemonSets,
  selectedTypes: InstanceTypeSet,
  shortages: [string, InstanceTypeSet][],
  { "ephemeral-storage": bytes }: ResourceAmounts,
): string | undefined {
  if (!bytes || nodeSource.kind !== "NodePool") return undefined;
  const otherwiseFittingTypes = shortages.reduce(
    (set, [resource, sufficientTypes]) => (resource === "ephemeral-storage" ? set : set & sufficientTypes),
    selectedTypes,
  );
  const type = typesIn(otherwiseFittingTypes).find(({ localNvmeGB = 0 }) => localNvmeGB * 1e9 > bytes);
  return type && `its ephemeral storage exceeds the class's disk, and would need a local one such as ${type.name}'s`;
}

export function startupTaintUnknowns(
  { startupTaints, daemons }: NodeSourceWithDaemonSets,
  { tolerations }: PodNeeds,
): string[] {
  return untoleratedTaints(startupTaints, tolerations)
    .filter((taint) => ![...daemons].some(({ needs }) => !untoleratedTaints([taint], needs.tolerations).length))
    .map((taint) => `no DaemonSet in the manifests could remove its startup taint ${taintText(taint)}`);
}

export function* deviceUnknowns(nodeSource: NodeSourceWithDaemonSets, requests: ResourceAmounts): Generator<string> {
  for (const resource of Object.keys(requests)) {
    const plugin = DEVICE_PLUGINS[resource];
    if (!isResourceAmountKnown(resource, nodeSource)) yield `it is not known whether its nodes offer ${resource}`;
    else if (
      plugin &&
      !nodeSource.devices.includes(resource) &&
      ![...nodeSource.daemons].some(({ name }) => plugin.name.test(name))
    ) {
      yield `its nodes offer ${resource} only with ${plugin.title}, and none in the manifests runs there`;
    }
  }
}
