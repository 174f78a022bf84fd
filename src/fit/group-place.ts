import { listText } from "../diagnostics/english";
import { CATALOG, instanceType } from "../eks/instance-types";
import { LABEL } from "../eks/kubernetes/labels";
import type { Capacity, Group } from "./capacity";
import { hiddenLabel, locationLabels, type NodeLabel, oneOfLabel } from "./node-labels";
import type { Place } from "./place";
import { roomOf } from "./room";
import { typesMeeting } from "./type-set";

/** The kubelet sets these labels. Only Auto Mode nodes have the `eks.amazonaws.com/instance-…` labels. */
const TYPE_KEYS = new Set<string>([LABEL.instanceType, LABEL.arch]);

export function groupPlace(group: Group, { region, zones, isLive }: Capacity): Place {
  const unseen = group.instanceTypes.filter((name) => !instanceType(name));
  const lacking = unseen.length
    ? `the instance catalog of ${CATALOG.generated} has no ${listText(unseen, "or")}`
    : undefined;
  const labels = new Map<string, NodeLabel>([
    [LABEL.os, oneOfLabel("linux")],
    ...locationLabels(group.zones ?? zones, region),
  ]);
  for (const [key, prefix] of Object.entries(group.labelPrefixes ?? {})) {
    labels.set(key, hiddenLabel("its value is only known once the group is deployed", prefix));
  }
  for (const [key, value] of Object.entries(group.labels)) labels.set(key, oneOfLabel(value));
  return {
    kind: "node group",
    name: group.name,
    weight: 0,
    size: group.size,
    types: typesMeeting({ key: LABEL.instanceType, operator: "In", values: group.instanceTypes }),
    requirements: [],
    beyondCatalog: lacking,
    typeKeys: TYPE_KEYS,
    labels,
    taints: group.taints,
    startupTaints: [],
    room: roomOf({ pods: group.maxPods, maxPods: Infinity, addressing: group.addressing, diskBytes: group.diskBytes }),
    // In a live cluster, the add-ons' pods are among the workloads being checked, so they are not counted here.
    addonPods: isLive ? undefined : group.addonPods,
    overhead: group.overhead ?? {},
    devices: group.devices ?? [],
    lacksEfa: group.hasEfa === false,
    limits: {},
    doubts: [lacking, group.doubt].filter((doubt) => doubt !== undefined),
  };
}
