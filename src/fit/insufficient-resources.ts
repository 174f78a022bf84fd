import { formatCount, formatList } from "../diagnostics/wording";
import type { ResourceAmounts } from "../eks/node-resources";
import type { NodeSourceWithDaemonSets } from "./daemon-sets";
import type { NodeSource, UnschedulableReason } from "./node-source";
import { HOST_PORT_PREFIX } from "./requests";
import { allowInstanceTypeFix } from "./unschedulable-reasons";
import { compareBySize, type InstanceTypeSet } from "./instance-type-set";
import { amountText } from "./format";

export interface InsufficientResource {
  requests: ResourceAmounts;
  /** The types of the whole catalog that the pod's selectors allow. */
  wanted: InstanceTypeSet;
  /** Each resource that some of the selected types have too little of, with the types that have enough. */
  short: [resource: string, roomy: InstanceTypeSet][];
  /** The types of the whole catalog with enough of everything. */
  roomy: InstanceTypeSet;
  /** The pod belongs to a DaemonSet whose requests are already subtracted from each node. */
  isInDaemonSetOverhead: boolean;
}

/** Explains why none of the node source's instance types has room for the pod. */
export function insufficientResourceReason(
  nodeSource: NodeSourceWithDaemonSets,
  shortage: InsufficientResource,
): UnschedulableReason {
  const { wanted, roomy, short, requests } = shortage;
  const selected = nodeSource.types & wanted;
  const wider = allowInstanceTypeFix(nodeSource, wanted & roomy);
  const lacking = short.filter(([, enough]) => !(selected & enough)).map(([resource]) => resource);
  if (!lacking.length) {
    const all = short.filter(([resource]) => resource !== "pods").map(([resource]) => requestText(resource, requests));
    return {
      why: `none of its instance types has ${formatList(all, "and")} together`,
      fix: `${wider ?? "request less"}.`,
    };
  }
  const port = lacking.find((resource) => resource.startsWith(HOST_PORT_PREFIX));
  if (port) return { why: `${port} is taken by a DaemonSet on its nodes`, fix: "give one of them another port." };

  const gaps = lacking.map((resource) => ({ resource, ...shortfallOf(nodeSource, resource, shortage) }));
  const most = gaps.map(({ resource, free }) => `${amountText(resource, free)} ${resource}`);
  const less = gaps.every(({ free }) => free > 0) && `request at most ${formatList(most, "and")}`;
  const fixes = [less, wider ?? lacking.map((resource) => settingFixFor(resource, nodeSource)).find(Boolean)].filter(
    Boolean,
  );
  const last = gaps.some(({ others }) => others > 0) ? "run fewer DaemonSets there" : "request less: no type has that";
  const needed = lacking.map((resource) => requestText(resource, requests));
  const summary = `no type has room for ${formatList(needed, "and")}`;
  return { summary, why: gaps.map(({ why }) => why).join("; "), fix: `${fixes.join(", or ") || last}.` };
}

function requestText(resource: string, requests: ResourceAmounts): string {
  return `${amountText(resource, requests[resource] ?? 0, Math.ceil)} ${resource}`;
}

/** Returns how much of the resource is free on the type with the most, and how much other DaemonSets use there. */
function shortfallOf(
  { loads, room, types }: NodeSourceWithDaemonSets,
  resource: string,
  { wanted, requests, isInDaemonSetOverhead }: InsufficientResource,
): { why: string; free: number; others: number } {
  const own = isInDaemonSetOverhead ? (requests[resource] ?? 0) : 0;
  const { type, others, free } = loads
    .flatMap((load) => {
      const type = room.typeWithMost(resource, load.types & types & wanted);
      const others = (load.taken[resource] ?? 0) - own;
      return type ? [{ type, others, free: room.allocatable(type, resource) - others }] : [];
    })
    .reduce((best, each) => ((best.free - each.free || compareBySize(each.type, best.type)) < 0 ? each : best));
  const needs = `the pod needs ${requestText(resource, requests)}`;
  const after = others > 0 ? ` after ${amountText(resource, others, Math.ceil)} for DaemonSets` : "";

  let why = `${needs}, and its roomiest type, ${type.name}, has ${amountText(resource, Math.max(0, free))} free${after}`;
  if (resource === "pods")
    why = `${formatCount(others, "DaemonSet pod")} leave no room for another, even on ${type.name}`;
  else if (!requests[resource]) why = `its DaemonSets alone need more ${resource} than its nodes have`;
  else if (free <= 0 && !after) why = `${needs}, and its nodes have none`;
  return { why, free, others };
}

function settingFixFor(resource: string, { kind, isBuiltIn }: NodeSource): string | undefined {
  const ofClass = (field: string): string =>
    `${isBuiltIn ? "add a pool whose NodeClass has" : "give its NodeClass"} ${field}`;
  if (resource.startsWith("hugepages-")) return ofClass("advancedCompute.hugepages");
  if (resource !== "ephemeral-storage") return undefined;
  return kind === "node group" ? "raise its disk.sizeGiB" : ofClass("a larger ephemeralStorage.size");
}
