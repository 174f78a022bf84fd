import { formatList } from "../diagnostics/wording";
import { NODE_LABEL } from "../eks/kubernetes/labels";
import { requirementAllows, type Requirement } from "../eks/kubernetes/requirements";
import type { Zones } from "./capacity";
import { requirementText } from "./format";

/**
 * The values of one label that a node can have and that meet the requirements. Undefined means that the label is
 * absent.
 */
export interface LabelValues {
  values: readonly (string | undefined)[];
  /** How many different values the nodes are certain to have, and may have. Both default to `values.length`. */
  least?: number;
  most?: number;
  /** Why not even one of the values is certain. */
  unknownReason?: string;
}

/**
 * Models one node label of a NodePool or node group: it returns the label's values that meet the given requirements.
 * Labels that follow from the instance type are not modelled this way.
 */
export type NodeLabel = (requirements: readonly Requirement[]) => LabelValues;

function valuesMeeting<V extends string | undefined>(values: readonly V[], requirements: readonly Requirement[]): V[] {
  return values.filter((value) => requirements.every((each) => requirementAllows(each, value)));
}

export function oneOfLabel(...values: (string | undefined)[]): NodeLabel {
  return (requirements) => ({ values: valuesMeeting(values, requirements) });
}

export const ABSENT_LABEL = oneOfLabel(undefined);

/** Restricts a label to the values that the pool's own requirements allow. */
export function restrictLabel(label: NodeLabel, poolRequirements: readonly Requirement[]): NodeLabel {
  return poolRequirements.length ? (requirements) => label([...poolRequirements, ...requirements]) : label;
}

const ANY_VALUE = "any value";

/** A user-defined key in a pool's requirements. Karpenter gives it any value that suits both the pool and the pod. */
export const userDefinedLabel: NodeLabel = (requirements) => {
  const candidateValues = requirements.flatMap(({ operator, values = [] }) => {
    const step = { Gt: 1, Lt: -1 }[operator];
    return step ? [String(Number(values[0]) + step)] : values;
  });
  const values = valuesMeeting([...new Set(candidateValues), ANY_VALUE, undefined], requirements);
  return { values, ...(values.includes(ANY_VALUE) && { least: 1, most: Infinity }) };
};

/** A label that every node has, and whose value is unknown except for its prefix. */
export function unknownValueLabel(why: string, prefix = ""): NodeLabel {
  return (requirements) => {
    const isPossibleValue = (value: string): boolean => value.startsWith(prefix) && value !== prefix;
    const isUnsatisfiable = ({ operator, values = [] }: Requirement): boolean =>
      operator === "DoesNotExist" || (operator === "In" && !values.some(isPossibleValue));
    if (requirements.some(isUnsatisfiable)) return { values: [] };
    const uncertainRequirement = requirements.find(
      ({ operator, values = [] }) => operator !== "Exists" && values.some(isPossibleValue),
    );
    const unknownReason = uncertainRequirement && `${requirementText(uncertainRequirement)} cannot be checked: ${why}`;
    return { values: [`${prefix}…`], least: 1, most: Infinity, unknownReason };
  };
}

const nodeNameLabel = unknownValueLabel("the names of nodes are not known");

/** A new node gets a new name, so it always meets a NotIn requirement on the hostname. */
const hostnameLabel: NodeLabel = (requirements) =>
  nodeNameLabel(requirements.filter(({ operator }) => operator !== "NotIn"));

function zoneLabel({ names, least = names.length, most = least }: Zones, region: string): NodeLabel {
  return (requirements) => {
    const knownZones = valuesMeeting(names, requirements);
    const requestedZones = most === Infinity ? requirements.flatMap(({ values = [] }) => values) : [];
    const requestedZonesInRegion = requestedZones.filter((name) => name.startsWith(region));
    const values = [...new Set([...knownZones, ...valuesMeeting(requestedZonesInRegion, requirements)])];
    const certainCount = Math.max(0, knownZones.length - (names.length - least));
    const hint = most === Infinity ? "the subnets' zones are not known offline" : "list the zones under network.zones";
    const unknownReason = certainCount ? undefined : `it may have no subnet in ${formatList(values, "or")}: ${hint}`;
    return { values, least: certainCount, most: Math.min(most, values.length), unknownReason };
  };
}

/** Returns the labels for a node's location, which are the same for NodePools and node groups. */
export function locationLabels(zones: Zones, region: string): [string, NodeLabel][] {
  return [
    [NODE_LABEL.region, oneOfLabel(region)],
    [NODE_LABEL.zone, zoneLabel(zones, region)],
    [NODE_LABEL.zoneId, unknownValueLabel("zone ids differ between accounts")],
    [NODE_LABEL.hostname, hostnameLabel],
  ];
}
