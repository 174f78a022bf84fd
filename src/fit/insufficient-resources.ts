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
  allowedTypes: InstanceTypeSet;
  /** Each resource that some of the selected types have too little of, with the types that have enough. */
  shortages: [resource: string, roomy: InstanceTypeSet][];
  /** The types of the whole catalog with enough of everything. */
  typesWithEnoughResources: InstanceTypeSet;
  /** The pod belongs to a DaemonSet whose requests are already subtracted from each node. */
  isInDaemonSetOverhead: boolean;
}

/** Explains why none of the node source's instance types has room for the pod. */
export function insufficientResourceReason(
  nodeSource: NodeSourceWithDaemonSets,
  shortage: InsufficientResource,
): UnschedulableReason {
  const { allowedTypes, typesWithEnoughResources, shortages, requests } = shortage;
  const selectedTypes = nodeSource.types & allowedTypes;
  const allowTypeFix = allowInstanceTypeFix(nodeSource, allowedTypes & typesWithEnoughResources);
  const missingResources = shortages
    .filter(([, sufficientTypes]) => !(selectedTypes & sufficientTypes))
    .map(([resource]) => resource);
  if (!missingResources.length) {
    const requestTexts = shortages
      .filter(([resource]) => resource !== "pods")
      .map(([resource]) => requestText(resource, requests));
    return {
      why: `none of its instance types has ${formatList(requestTexts, "and")} together`,
      fix: `${allowTypeFix ?? "request less"}.`,
    };
  }
  const port = missingResources.find((resource) => resource.startsWith(HOST_PORT_PREFIX));
  if (port) return { why: `${port} is taken by a DaemonSet on its nodes`, fix: "give one of them another port." };

  const shortfalls = missingResources.map((resource) => ({ resource, ...shortfallOf(nodeSource, resource, shortage) }));
  const freeAmountTexts = shortfalls.map(({ resource, free }) => `${amountText(resource, free)} ${resource}`);
  const requestLessFix =
    shortfalls.every(({ free }) => free > 0) && `request at most ${formatList(freeAmountTexts, "and")}`;
  const fixes = [
    requestLessFix,
    allowTypeFix ?? missingResources.map((resource) => settingFixFor(resource, nodeSource)).find(Boolean),
  ].filter(Boolean);
  const fallbackFix = shortfalls.some(({ others }) => others > 0)
    ? "run fewer DaemonSets there"
    : "request less: no type has that";
  const missingRequestTexts = missingResources.map((resource) => requestText(resource, requests));
  const summary = `no type has room for ${formatList(missingRequestTexts, "and")}`;
  return { summary, why: shortfalls.map(({ why }) => why).join("; "), fix: `${fixes.join(", or ") || fallbackFix}.` };
}

function requestText(resource: string, requests: ResourceAmounts): string {
  return `${amountText(resource, requests[resource] ?? 0, Math.ceil)} ${resource}`;
}

/** Returns how much of the resource is free on the type with the most, and how much other DaemonSets use there. */
function shortfallOf(
  { loads, resourceTable, types }: NodeSourceWithDaemonSets,
  resource: string,
  { allowedTypes, requests, isInDaemonSetOverhead }: InsufficientResource,
): { why: string; free: number; others: number } {
  const ownRequest = isInDaemonSetOverhead ? (requests[resource] ?? 0) : 0;
  const { type, others, free } = loads
    .flatMap((load) => {
      const type = resourceTable.typeWithMost(resource, load.types & types & allowedTypes);
      const others = (load.overhead[resource] ?? 0) - ownRequest;
      return type ? [{ type, others, free: resourceTable.allocatable(type, resource) - others }] : [];
    })
    .reduce((best, each) => ((best.free - each.free || compareBySize(each.type, best.type)) < 0 ? each : best));
  const needsText = `the pod needs ${requestText(resource, requests)}`;
  const daemonSetText = others > 0 ? ` after ${amountText(resource, others, Math.ceil)} for DaemonSets` : "";

  let why = `${needsText}, and its roomiest type, ${type.name}, has ${amountText(resource, Math.max(0, free))} free${daemonSetText}`;
  if (resource === "pods")
    why = `${formatCount(others, "DaemonSet pod")} leave no room for another, even on ${type.name}`;
  else if (!requests[resource]) why = `its DaemonSets alone need more ${resource} than its nodes have`;
  else if (free <= 0 && !daemonSetText) why = `${needsText}, and its nodes have none`;
  return { why, free, others };
}

function settingFixFor(resource: string, { kind, isBuiltIn }: NodeSource): string | undefined {
  const nodeClassFix = (field: string): string =>
    `${isBuiltIn ? "add a pool whose NodeClass has" : "give its NodeClass"} ${field}`;
  if (resource.startsWith("hugepages-")) return nodeClassFix("advancedCompute.hugepages");
  if (resource !== "ephemeral-storage") return undefined;
  return kind === "node group" ? "raise its disk.sizeGiB" : nodeClassFix("a larger ephemeralStorage.size");
}
