import { formatList } from "../diagnostics/wording";
import { INSTANCE_CATALOG_INFO, findInstanceType } from "../eks/instance-types";
import { NODE_LABEL } from "../eks/kubernetes/labels";
import type { Capacity, NodeGroupCapacity } from "./capacity";
import { unknownValueLabel, locationLabels, type NodeLabel, oneOfLabel } from "./node-labels";
import type { NodeSource } from "./node-source";
import { resourceTableOf } from "./allocatable";
import { typesMeeting } from "./instance-type-set";

/** The kubelet sets these labels. Only Auto Mode nodes have the `eks.amazonaws.com/instance-…` labels. */
const GROUP_TYPE_LABELS = new Set<string>([NODE_LABEL.instanceType, NODE_LABEL.arch]);

export function groupNodeSource(group: NodeGroupCapacity, { region, zones, isLive }: Capacity): NodeSource {
  const unknownTypes = group.instanceTypes.filter((name) => !findInstanceType(name));
  const beyondCatalogReason = unknownTypes.length
    ? `the instance catalog of ${INSTANCE_CATALOG_INFO.generated} has no ${formatList(unknownTypes, "or")}`
    : undefined;
  const labels = new Map<string, NodeLabel>([
    [NODE_LABEL.os, oneOfLabel("linux")],
    ...locationLabels(group.zones ?? zones, region),
  ]);
  for (const [key, prefix] of Object.entries(group.labelPrefixes ?? {})) {
    labels.set(key, unknownValueLabel("its value is only known once the group is deployed", prefix));
  }
  for (const [key, value] of Object.entries(group.labels)) labels.set(key, oneOfLabel(value));
  return {
    kind: "node group",
    name: group.name,
    weight: 0,
    size: group.size,
    types: typesMeeting({ key: NODE_LABEL.instanceType, operator: "In", values: group.instanceTypes }),
    requirements: [],
    beyondCatalog: beyondCatalogReason,
    typeKeys: GROUP_TYPE_LABELS,
    labels,
    taints: group.taints,
    startupTaints: [],
    resourceTable: resourceTableOf({
      pods: group.maxPods,
      maxPods: Infinity,
      addressing: group.addressing,
      diskBytes: group.diskBytes,
    }),
    // In a live cluster, the add-ons' pods are among the workloads being checked, so they are not counted here.
    addonPods: isLive ? undefined : group.addonPods,
    overhead: group.overhead ?? {},
    devices: group.devices ?? [],
    lacksEfa: group.hasEfa === false,
    limits: {},
    unknowns: [beyondCatalogReason, group.unknownReason].filter((unknownReason) => unknownReason !== undefined),
  };
}
