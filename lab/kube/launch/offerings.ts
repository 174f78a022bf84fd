// Lists the subnets, capacity types and instance types in which an Auto Mode NodePool could launch a node.
import {
  autoModeLabels,
  isListedForAutoMode,
  autoModeUnsupportedReason,
} from "../../../src/eks/auto-mode-instance-types";
import { INSTANCE_TYPES, type InstanceType } from "../../../src/eks/instance-types";
import {
  AUTO_MODE_LABELS,
  KARPENTER_TO_AUTO_MODE_LABELS,
  NODE_LABEL,
  LABEL_ALIASES,
} from "../../../src/eks/kubernetes/labels";
import { quantityValue } from "../../../src/eks/kubernetes/quantity";
import {
  requirementAllows,
  type Labels,
  type Requirement,
  satisfiesRequirements,
} from "../../../src/eks/kubernetes/requirements";
import { estimateNodeResources, type ResourceAmounts } from "../../../src/eks/node-resources";
import { compareByPrice, PRICE_TABLE } from "../../../src/eks/prices";
import type { NodeClass, NodePool } from "../auto-mode/objects";

/** A NodePool that may launch nodes, with its NodeClass. */
export interface PoolWithNodeClass {
  pool: NodePool;
  nodeClass: NodeClass;
}

/** Everything about a new node except its instance type: its pool, class, subnet and labels. */
export interface LaunchSite extends PoolWithNodeClass {
  subnetId: string;
  labels: Labels;
  /** For reserved capacity, how many nodes the reservation has room for. Its instance type is among the labels. */
  maxNodes?: number;
}

/** One instance type at one launch site. */
export interface Offering {
  type: InstanceType;
  labels: Labels;
  capacity: ResourceAmounts;
  allocatable: ResourceAmounts;
}

/** Karpenter takes the cheapest type. One that AWS does not list for Auto Mode is the last resort. */
const TYPES_CHEAPEST_FIRST = INSTANCE_TYPES.filter((type) => !autoModeUnsupportedReason(type))
  .sort(compareByPrice(PRICE_TABLE))
  .sort((a, b) => Number(isListedForAutoMode(b)) - Number(isListedForAutoMode(a)))
  .map((type) => ({ type, labels: withLabelAliases(autoModeLabels(type)) }));

/** The label keys whose values come from the machine. A pool cannot create such a label by requiring it. */
const WELL_KNOWN_LABELS = new Set([
  ...Object.values(NODE_LABEL),
  ...AUTO_MODE_LABELS,
  ...Object.keys({ ...LABEL_ALIASES, ...KARPENTER_TO_AUTO_MODE_LABELS }),
]);

function withLabelAliases(labels: Record<string, string>): Labels {
  const aliases = Object.entries(LABEL_ALIASES).flatMap(([alias, key]) =>
    key in labels ? [[alias, labels[key]]] : [],
  );
  return { ...labels, ...Object.fromEntries(aliases) };
}

/** A pool's requirement on a custom key becomes a node label, with a value that the pod accepts too. */
function chooseCustomLabels(poolRequirements: Requirement[], podRequirements: Requirement[]): Labels {
  const labels: Record<string, string> = {};
  for (const { key } of poolRequirements.filter((each) => !WELL_KNOWN_LABELS.has(each.key))) {
    const requirementsForKey = [...poolRequirements, ...podRequirements].filter((each) => each.key === key);
    const candidates = requirementsForKey.flatMap(({ operator, values = [] }) => {
      if (operator === "Gt" || operator === "Lt") return [String(Number(values[0]) + (operator === "Gt" ? 1 : -1))];
      return operator === "Exists" ? ["any"] : values;
    });
    const value = candidates.find((candidate) =>
      requirementsForKey.every((each) => requirementAllows(each, candidate)),
    );
    if (value !== undefined) labels[key] = value;
  }
  return labels;
}

/**
 * Returns where the pool could launch a node for a pod with these requirements. The order is reserved, spot, then
 * on-demand capacity, and within each the zone with the fewest nodes comes first.
 */
export function launchSitesOf(
  poolWithClass: PoolWithNodeClass,
  region: string,
  podRequirements: Requirement[],
  countNodesInZone: (zone: string) => number,
): LaunchSite[] {
  const { pool, nodeClass } = poolWithClass;
  const { metadata, spec } = pool.spec.template;
  const subnets = (nodeClass.status?.subnets ?? []).toSorted(
    (a, b) => countNodesInZone(a.zone) - countNodesInZone(b.zone),
  );
  const reservedOptions = (nodeClass.status?.capacityReservations ?? []).map((each) => ({
    capacityType: "reserved",
    type: each.instanceType,
    maxNodes: each.availableInstanceCount,
    within: subnets.filter(({ zone }) => zone === each.availabilityZone),
  }));
  const unreservedOptions = ["spot", "on-demand"].map((capacityType) => ({
    capacityType,
    type: "",
    maxNodes: undefined,
    within: subnets,
  }));
  return [...reservedOptions, ...unreservedOptions].flatMap(({ capacityType, type, maxNodes, within }) =>
    within.map(({ id, zone, zoneID = "" }) => ({
      ...poolWithClass,
      maxNodes,
      subnetId: id,
      labels: withLabelAliases({
        ...chooseCustomLabels(spec.requirements, podRequirements),
        ...metadata?.labels,
        [NODE_LABEL.nodePool]: pool.metadata.name,
        [NODE_LABEL.nodeClass]: nodeClass.metadata.name,
        [NODE_LABEL.capacityType]: capacityType,
        ...(type && { [NODE_LABEL.instanceType]: type }),
        [NODE_LABEL.tenancy]: "default",
        [NODE_LABEL.region]: region,
        [NODE_LABEL.zone]: zone,
        [NODE_LABEL.zoneId]: zoneID,
      }),
    })),
  );
}

/** Returns the instance types at the site that meet the requirements of both the pool and the pod, cheapest first. */
export function offeringsAt(site: LaunchSite, podRequirements: Requirement[]): Offering[] {
  const { metadata, spec } = site.pool.spec.template;
  const requirements = [...spec.requirements, ...podRequirements];
  const typeRequirements = requirements.filter(({ key }) => !(key in site.labels));
  const siteRequirements = requirements.filter(({ key }) => key in site.labels);
  if (!satisfiesRequirements(site.labels, siteRequirements)) return [];

  // A template's labels act as requirements: `kubernetes.io/arch: arm64` there gives arm64 nodes.
  const wellKnownTemplateLabels = Object.entries(metadata?.labels ?? {}).filter(([key]) => WELL_KNOWN_LABELS.has(key));
  const { ephemeralStorage, advancedCompute, podSubnetSelectorTerms } = site.nodeClass.spec;
  const nodeSettings = {
    diskBytes: quantityValue(ephemeralStorage.size),
    maxPods: advancedCompute?.kubelet?.maxPods,
    hasPodSubnets: Boolean(podSubnetSelectorTerms),
  };
  return TYPES_CHEAPEST_FIRST.filter(({ type }) => type.spot || site.labels[NODE_LABEL.capacityType] !== "spot")
    .filter(({ type }) => site.maxNodes === undefined || type.name === site.labels[NODE_LABEL.instanceType])
    .filter(({ labels }) => satisfiesRequirements(labels, typeRequirements))
    .filter(({ labels }) =>
      wellKnownTemplateLabels.every(([key, value]) => (labels[key] ?? site.labels[key]) === value),
    )
    .map(({ type, labels }) => ({
      type,
      labels: { ...labels, ...site.labels },
      ...estimateNodeResources(type, nodeSettings),
    }));
}
