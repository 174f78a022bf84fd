import { z } from "zod";
import { valueAt } from "../data/values";
import { listText } from "../diagnostics/english";
import { notReadyTaintOf } from "../eks/addon-pods";
import { TYPE_LABELS } from "../eks/auto-mode-types";
import { AUTO_MODE_DEVICES } from "../eks/device-plugins";
import { KARPENTER_LABELS, LABEL, UNCATALOGUED_LABELS } from "../eks/kubernetes/labels";
import { quantityValue } from "../eks/kubernetes/quantity";
import { admits, satisfies, selectorRequirements } from "../eks/kubernetes/requirements";
import type { Resources } from "../eks/node-resources";
import { MANAGED_BY_EKS } from "../manifests/kinds/built-in-pools";
import { STAND_INS } from "../manifests/placeholders";
import type { Capacity, Zones } from "./capacity";
import { hiddenLabel, inventedLabel, locationLabels, narrowed, type NodeLabel, oneOfLabel } from "./node-labels";
import { type KubeObject, listOf, nameOf, type Objects, recordOf, textOf } from "./objects";
import type { Place, Stop } from "./place";
import { parsedOrWhy } from "./pod-spec";
import { beyondCatalog, type PoolRequirement, poolTypes, withCurrentKey } from "./pool-types";
import { amountsOf } from "./requests";
import { roomOf, type Shape } from "./room";
import { ADDON_EBS } from "./volumes";
import { requirementText } from "./wording";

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

export function poolPlace(pool: KubeObject, { nodeClasses }: Objects, capacity: Capacity): Place {
  const name = nameOf(pool);
  const empty: Place = {
    ...{ kind: "NodePool", name, weight: 0, types: 0n, requirements: [], typeKeys: TYPE_LABELS, labels: new Map() },
    ...{ taints: [], startupTaints: [], room: roomOf({}), overhead: {}, limits: {}, doubts: [] },
    devices: AUTO_MODE_DEVICES,
  };
  const spec = parsedOrWhy(poolSpec, valueAt(pool, ["spec"]));
  if (typeof spec === "string") return { ...empty, broken: { why: `its ${spec}`, fix: "correct the pool." } };

  const { metadata, spec: node } = spec.template;
  const nodeClass = nodeClasses.get(node.nodeClassRef.name);
  // A template's labels act as requirements: the label `kubernetes.io/arch: arm64` gives arm64 nodes.
  const all = [...node.requirements, ...selectorRequirements(metadata?.labels)].map(withCurrentKey);
  const requirements = all.filter(({ key }) => TYPE_LABELS.has(key));
  const labels = labelsOf(name, node.nodeClassRef.name, all, nodeClass ?? {}, capacity);
  const match = poolTypes(all);
  const renamed = all.find(({ key }) => Object.hasOwn(KARPENTER_LABELS, key));
  const used = amountsOf(recordOf(pool, "status", "resources"));
  const limits = Object.entries(amountsOf(spec.limits)).map(([key, most]) => [key, most - (used[key] ?? 0)]);
  // A CSI driver removes its own startup taint, except the EBS add-on, which does not run on Auto Mode nodes.
  const lifted = (capacity.drivers ?? []).filter((driver) => driver !== ADDON_EBS).map(notReadyTaintOf);

  return {
    ...empty,
    isBuiltIn: satisfies(recordOf(pool, "metadata", "labels") as never, selectorRequirements(MANAGED_BY_EKS)),
    weight: spec.weight,
    size: spec.replicas === undefined ? undefined : { now: spec.replicas, max: spec.replicas },
    types: match.matches === "some" ? match.types : 0n,
    requirements,
    beyondCatalog: requirements.map(beyondCatalog).find(Boolean),
    labels,
    taints: node.taints,
    startupTaints: node.startupTaints.filter(({ key }) => !lifted.includes(key)),
    room: roomOf(shapeOf(nodeClass)),
    limits: spec.replicas === undefined ? (Object.fromEntries(limits) as Resources) : {},
    broken:
      classStop(node.nodeClassRef, nodeClass, capacity) ??
      (match.matches === "none" ? { why: `it matches no instance type: ${match.why}`, fix: match.fix } : undefined) ??
      ownLabelStop(all, labels, capacity) ??
      faultStop("it", capacity.faults?.get(pool)),
    doubts: [
      ...[...labels.values()].flatMap((label) => label([]).doubt ?? []),
      ...(renamed ? [`it may never be Ready: Auto Mode calls ${renamed.key} ${KARPENTER_LABELS[renamed.key]}`] : []),
      ...(nodeClass ? [] : [`its NodeClass "${node.nodeClassRef.name}" is not in the manifests`]),
    ],
  };
}

function faultStop(subject: string, fault: string | undefined): Stop | undefined {
  return fault ? { why: `${subject} ${fault}`, fix: "correct it; `ekstack check` says how." } : undefined;
}

function classStop(
  { kind, name }: { kind: string; name: string },
  nodeClass: KubeObject | undefined,
  { faults, hasOtherNodes, isAutoModeOff }: Capacity,
): Stop | undefined {
  if (kind !== "NodeClass") {
    const why = `it refers to ${kind} "${name}", so it is not Auto Mode capacity`;
    return { why, fix: "convert it with `ekstack import karpenter`." };
  }
  if (isAutoModeOff) return { why: "Auto Mode is off", fix: "turn on autoMode in the config." };
  if (nodeClass) return faultStop(`its NodeClass "${name}"`, faults?.get(nodeClass));
  if (hasOtherNodes) return undefined;
  const fix = name === "default" ? "use a class of your own, or turn on a built-in pool." : "add that class.";
  return { why: `its NodeClass "${name}" does not exist`, fix };
}

/** Returns a reason if the pool's own requirements leave some label with no possible value. */
function ownLabelStop(all: PoolRequirement[], labels: Place["labels"], { zones }: Capacity): Stop | undefined {
  const [key] = [...labels].find(([, label]) => label([]).values.length === 0) ?? [];
  if (!key) return undefined;
  const asked = all.filter((each) => each.key === key).map(requirementText);
  const fix = key === LABEL.zone ? `allow ${listText(zones.names, "or")}.` : "correct that requirement.";
  return { why: `none of its nodes can have ${listText(asked, "and")}`, fix };
}

function labelsOf(
  name: string,
  className: string,
  all: PoolRequirement[],
  nodeClass: KubeObject,
  capacity: Capacity,
): Place["labels"] {
  const mentions = (key: string): boolean => all.some((each) => each.key === key);
  const labels = new Map<string, NodeLabel>([
    [LABEL.nodePool, oneOfLabel(name)],
    [LABEL.nodeClass, oneOfLabel(className)],
    ...locationLabels(zonesOf(nodeClass, capacity.zones), capacity.region),
    [LABEL.capacityType, capacityTypeLabel(listOf(nodeClass, "spec", "capacityReservationSelectorTerms").length > 0)],
    [LABEL.tenancy, mentions(LABEL.tenancy) ? oneOfLabel("default", "dedicated") : oneOfLabel("default")],
    ...UNCATALOGUED_LABELS.map((key) => [key, hiddenLabel("the instance catalog does not have that label")] as const),
  ]);
  for (const key of new Set(all.map((each) => each.key))) {
    const own = all.filter((each) => each.key === key);
    if (!TYPE_LABELS.has(key)) labels.set(key, narrowed(labels.get(key) ?? inventedLabel, own));
  }
  return labels;
}

function capacityTypeLabel(hasReservations: boolean): NodeLabel {
  const bought = oneOfLabel("on-demand", "spot");
  return (asked) => {
    const choice = bought(asked);
    if (choice.values.length || !hasReservations || !asked.every((each) => admits(each, "reserved"))) return choice;
    return { values: ["reserved"], doubt: "what its capacity reservations hold is not known" };
  };
}

function zonesOf(nodeClass: KubeObject, zones: Zones): Zones {
  const resolved = listOf(nodeClass, "status", "subnets").flatMap((subnet) => textOf(subnet, "zone") ?? []);
  if (resolved.length) return { names: [...new Set(resolved)].sort() };
  const terms = listOf(nodeClass, "spec", "subnetSelectorTerms");
  const isPicked = (term: unknown): boolean => {
    const [id, name] = [textOf(term, "id"), textOf(term, "tags", "Name")];
    return id ? id !== STAND_INS.private_subnet_terms[0]?.id : name !== undefined && !name.includes("*");
  };
  // Subnets that are selected by id or exact name may be in any of the zones.
  return terms.length && terms.every(isPicked) ? { names: zones.names, least: 1, most: Infinity } : zones;
}

function shapeOf(nodeClass: KubeObject | undefined): Shape {
  const compute = valueAt(nodeClass, ["spec", "advancedCompute"]);
  const maxPods = valueAt(compute, ["kubelet", "maxPods"]);
  const pages = listOf(compute, "hugepages", "pages").map((page) => {
    const size = textOf(page, "size");
    return [`hugepages-${size}`, (quantityValue(size) ?? 0) * (Number(valueAt(page, ["count"])) || 0)] as const;
  });
  const diskBytes = quantityValue(valueAt(nodeClass, ["spec", "ephemeralStorage", "size"]));
  return {
    maxPods: typeof maxPods === "number" ? maxPods : undefined,
    diskBytes,
    hasPodSubnets: listOf(nodeClass, "spec", "podSubnetSelectorTerms").length > 0,
    hugepages: pages.length ? Object.fromEntries(pages) : undefined,
  };
}
