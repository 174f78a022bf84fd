import * as z from "zod";
import { valueAt } from "../data/values";
import { formatList } from "../diagnostics/wording";
import { notReadyTaintOf } from "../eks/addon-pods";
import { INSTANCE_TYPE_LABELS } from "../eks/auto-mode-instance-types";
import { AUTO_MODE_DEVICE_RESOURCES } from "../eks/device-plugins";
import { KARPENTER_TO_AUTO_MODE_LABELS, NODE_LABEL, UNCATALOGUED_LABELS } from "../eks/kubernetes/labels";
import { quantityValue } from "../eks/kubernetes/quantity";
import { requirementAllows, satisfiesRequirements, selectorRequirements } from "../eks/kubernetes/requirements";
import type { ResourceAmounts } from "../eks/node-resources";
import { MANAGED_BY_EKS } from "../manifests/kinds/built-in-pools";
import { DUMMY_VALUES } from "../manifests/placeholders";
import type { Capacity, Zones } from "./capacity";
import {
  unknownValueLabel,
  userDefinedLabel,
  locationLabels,
  restrictLabel,
  type NodeLabel,
  oneOfLabel,
} from "./node-labels";
import { type KubeObject, arrayField, nameOf, type ObjectIndex, recordField, stringField } from "./objects";
import type { NodeSource, UnschedulableReason } from "./node-source";
import { parseOrExplain } from "./pod-spec";
import { whyBeyondCatalog, type PoolRequirement, matchPoolTypes, withCurrentLabelKey } from "./pool-types";
import { parseQuantities } from "./requests";
import { resourceTableOf, type NodeShapeWithHugePages } from "./allocatable";
import { ADDON_EBS_DRIVER } from "./volumes";
import { requirementText } from "./format";

const taints = z.array(z.object({ key: z.string(), value: z.string().optional(), effect: z.string() })).default([]);
const values = z.array(z.string()).optional();

/** Only the fields that scheduling needs, so that a field newer than the full schema does not hide a pool. */
const poolSpec = z.object({
  template: z.object({
    metadata: z.object({ labels: z.record(z.string(), z.string()).optional() }).optional(),
    spec: z.object({
      nodeClassRef: z.object({ kind: z.string(), name: z.string() }),
      requirements: z.array(z.object({ key: z.string(), operator: z.string(), values, minValues: z.int().optional() })),
      taints,
      startupTaints: taints,
    }),
  }),
  limits: z.record(z.string(), z.unknown()).optional(),
  weight: z.number().default(0),
  replicas: z.int().optional(),
});

export function poolNodeSource(pool: KubeObject, { nodeClasses }: ObjectIndex, capacity: Capacity): NodeSource {
  const name = nameOf(pool);
  const emptySource: NodeSource = {
    kind: "NodePool",
    name,
    weight: 0,
    types: 0n,
    requirements: [],
    typeKeys: INSTANCE_TYPE_LABELS,
    labels: new Map(),
    taints: [],
    startupTaints: [],
    resourceTable: resourceTableOf({}),
    overhead: {},
    limits: {},
    unknowns: [],
    devices: AUTO_MODE_DEVICE_RESOURCES,
  };
  const spec = parseOrExplain(poolSpec, valueAt(pool, ["spec"]));
  if (typeof spec === "string") return { ...emptySource, broken: { why: `its ${spec}`, fix: "correct the pool." } };

  const { metadata, spec: nodeSpec } = spec.template;
  const nodeClass = nodeClasses.get(nodeSpec.nodeClassRef.name);
  // A template's labels act as requirements: the label `kubernetes.io/arch: arm64` gives arm64 nodes.
  const poolRequirements = [...nodeSpec.requirements, ...selectorRequirements(metadata?.labels)].map(
    withCurrentLabelKey,
  );
  const requirements = poolRequirements.filter(({ key }) => INSTANCE_TYPE_LABELS.has(key));
  const labels = poolLabelsOf(name, nodeSpec.nodeClassRef.name, poolRequirements, nodeClass ?? {}, capacity);
  const match = matchPoolTypes(poolRequirements);
  const karpenterRequirement = poolRequirements.find(({ key }) => Object.hasOwn(KARPENTER_TO_AUTO_MODE_LABELS, key));
  const usage = parseQuantities(recordField(pool, "status", "resources"));
  const limits = Object.entries(parseQuantities(spec.limits)).map(([key, limit]) => [key, limit - (usage[key] ?? 0)]);
  // A CSI driver removes its own startup taint, except the EBS add-on, which does not run on Auto Mode nodes.
  const removedTaintKeys = (capacity.drivers ?? [])
    .filter((driver) => driver !== ADDON_EBS_DRIVER)
    .map(notReadyTaintOf);

  return {
    ...emptySource,
    isBuiltIn: satisfiesRequirements(
      recordField(pool, "metadata", "labels") as never,
      selectorRequirements(MANAGED_BY_EKS),
    ),
    weight: spec.weight,
    size: spec.replicas === undefined ? undefined : { now: spec.replicas, max: spec.replicas },
    types: match.matches === "some" ? match.types : 0n,
    requirements,
    beyondCatalog: requirements.map(whyBeyondCatalog).find(Boolean),
    labels,
    taints: nodeSpec.taints,
    startupTaints: nodeSpec.startupTaints.filter(({ key }) => !removedTaintKeys.includes(key)),
    resourceTable: resourceTableOf(nodeShapeOf(nodeClass)),
    limits: spec.replicas === undefined ? (Object.fromEntries(limits) as ResourceAmounts) : {},
    broken:
      nodeClassReason(nodeSpec.nodeClassRef, nodeClass, capacity) ??
      (match.matches === "none" ? { why: `it matches no instance type: ${match.why}`, fix: match.fix } : undefined) ??
      impossibleLabelReason(poolRequirements, labels, capacity) ??
      invalidObjectReason("it", capacity.faults?.get(pool)),
    unknowns: [
      ...[...labels.values()].flatMap((label) => label([]).unknownReason ?? []),
      ...(karpenterRequirement
        ? [
            `it may never be Ready: Auto Mode calls ${karpenterRequirement.key} ${KARPENTER_TO_AUTO_MODE_LABELS[karpenterRequirement.key]}`,
          ]
        : []),
      ...(nodeClass ? [] : [`its NodeClass "${nodeSpec.nodeClassRef.name}" is not in the manifests`]),
    ],
  };
}

function invalidObjectReason(objectText: string, problem: string | undefined): UnschedulableReason | undefined {
  return problem ? { why: `${objectText} ${problem}`, fix: "correct it; `ekstack check` says how." } : undefined;
}

function nodeClassReason(
  { kind, name }: { kind: string; name: string },
  nodeClass: KubeObject | undefined,
  { faults, hasOtherNodes, isAutoModeOff }: Capacity,
): UnschedulableReason | undefined {
  if (kind !== "NodeClass") {
    const why = `it refers to ${kind} "${name}", so it is not Auto Mode capacity`;
    return { why, fix: "convert it with `ekstack import karpenter`." };
  }
  if (isAutoModeOff) return { why: "Auto Mode is off", fix: "turn on autoMode in the config." };
  if (nodeClass) return invalidObjectReason(`its NodeClass "${name}"`, faults?.get(nodeClass));
  if (hasOtherNodes) return undefined;
  const fix = name === "default" ? "use a class of your own, or turn on a built-in pool." : "add that class.";
  return { why: `its NodeClass "${name}" does not exist`, fix };
}

/** Returns a reason if the pool's own requirements leave some label with no possible value. */
function impossibleLabelReason(
  poolRequirements: PoolRequirement[],
  labels: NodeSource["labels"],
  { zones }: Capacity,
): UnschedulableReason | undefined {
  const [key] = [...labels].find(([, label]) => label([]).values.length === 0) ?? [];
  if (!key) return undefined;
  const requirementTexts = poolRequirements.filter((each) => each.key === key).map(requirementText);
  const fix = key === NODE_LABEL.zone ? `allow ${formatList(zones.names, "or")}.` : "correct that requirement.";
  return { why: `none of its nodes can have ${formatList(requirementTexts, "and")}`, fix };
}

function poolLabelsOf(
  name: string,
  className: string,
  poolRequirements: PoolRequirement[],
  nodeClass: KubeObject,
  capacity: Capacity,
): NodeSource["labels"] {
  const hasRequirementOn = (key: string): boolean => poolRequirements.some((each) => each.key === key);
  const labels = new Map<string, NodeLabel>([
    [NODE_LABEL.nodePool, oneOfLabel(name)],
    [NODE_LABEL.nodeClass, oneOfLabel(className)],
    ...locationLabels(nodeClassZones(nodeClass, capacity.zones), capacity.region),
    [
      NODE_LABEL.capacityType,
      capacityTypeLabel(arrayField(nodeClass, "spec", "capacityReservationSelectorTerms").length > 0),
    ],
    [
      NODE_LABEL.tenancy,
      hasRequirementOn(NODE_LABEL.tenancy) ? oneOfLabel("default", "dedicated") : oneOfLabel("default"),
    ],
    ...UNCATALOGUED_LABELS.map(
      (key) => [key, unknownValueLabel("the instance catalog does not have that label")] as const,
    ),
  ]);
  for (const key of new Set(poolRequirements.map((each) => each.key))) {
    const keyRequirements = poolRequirements.filter((each) => each.key === key);
    if (!INSTANCE_TYPE_LABELS.has(key))
      labels.set(key, restrictLabel(labels.get(key) ?? userDefinedLabel, keyRequirements));
  }
  return labels;
}

function capacityTypeLabel(hasReservations: boolean): NodeLabel {
  const onDemandOrSpot = oneOfLabel("on-demand", "spot");
  return (requirements) => {
    const matchingValues = onDemandOrSpot(requirements);
    if (
      matchingValues.values.length ||
      !hasReservations ||
      !requirements.every((each) => requirementAllows(each, "reserved"))
    )
      return matchingValues;
    return { values: ["reserved"], unknownReason: "what its capacity reservations hold is not known" };
  };
}

function nodeClassZones(nodeClass: KubeObject, zones: Zones): Zones {
  const subnetZones = arrayField(nodeClass, "status", "subnets").flatMap((subnet) => stringField(subnet, "zone") ?? []);
  if (subnetZones.length) return { names: [...new Set(subnetZones)].sort() };
  const terms = arrayField(nodeClass, "spec", "subnetSelectorTerms");
  const selectsOneSubnet = (term: unknown): boolean => {
    const id = stringField(term, "id");
    const name = stringField(term, "tags", "Name");
    return id ? id !== DUMMY_VALUES.private_subnet_terms[0]?.id : name !== undefined && !name.includes("*");
  };
  // Subnets that are selected by id or exact name may be in any of the zones.
  return terms.length && terms.every(selectsOneSubnet) ? { names: zones.names, least: 1, most: Infinity } : zones;
}

function nodeShapeOf(nodeClass: KubeObject | undefined): NodeShapeWithHugePages {
  const compute = valueAt(nodeClass, ["spec", "advancedCompute"]);
  const maxPods = valueAt(compute, ["kubelet", "maxPods"]);
  const pages = arrayField(compute, "hugepages", "pages").map((page) => {
    const size = stringField(page, "size");
    return [`hugepages-${size}`, (quantityValue(size) ?? 0) * (Number(valueAt(page, ["count"])) || 0)] as const;
  });
  const diskBytes = quantityValue(valueAt(nodeClass, ["spec", "ephemeralStorage", "size"]));
  return {
    maxPods: typeof maxPods === "number" ? maxPods : undefined,
    diskBytes,
    hasPodSubnets: arrayField(nodeClass, "spec", "podSubnetSelectorTerms").length > 0,
    hugepages: pages.length ? Object.fromEntries(pages) : undefined,
  };
}
