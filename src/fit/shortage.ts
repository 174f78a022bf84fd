import { counted, listText } from "../diagnostics/english";
import type { Resources } from "../eks/node-resources";
import type { LoadedPlace } from "./daemons";
import type { Place, Stop } from "./place";
import { HOST_PORT } from "./requests";
import { wideningFix } from "./stops";
import { bySize, type TypeSet } from "./type-set";
import { amountText } from "./wording";

export interface InsufficientResource {
  requests: Resources;
  /** The types of the whole catalog that the pod's selectors allow. */
  wanted: TypeSet;
  /** Each resource that some of the selected types have too little of, with the types that have enough. */
  short: [resource: string, roomy: TypeSet][];
  /** The types of the whole catalog with enough of everything. */
  roomy: TypeSet;
  /** The pod belongs to a DaemonSet whose requests are already subtracted from each node. */
  isCounted: boolean;
}

/** Explains why none of the node source's instance types has room for the pod. */
export function roomStop(place: LoadedPlace, shortage: InsufficientResource): Stop {
  const { wanted, roomy, short, requests } = shortage;
  const selected = place.types & wanted;
  const wider = wideningFix(place, wanted & roomy);
  const lacking = short.filter(([, enough]) => !(selected & enough)).map(([resource]) => resource);
  if (!lacking.length) {
    const all = short.filter(([resource]) => resource !== "pods").map(([resource]) => neededText(resource, requests));
    return {
      why: `none of its instance types has ${listText(all, "and")} together`,
      fix: `${wider ?? "request less"}.`,
    };
  }
  const port = lacking.find((resource) => resource.startsWith(HOST_PORT));
  if (port) return { why: `${port} is taken by a DaemonSet on its nodes`, fix: "give one of them another port." };

  const gaps = lacking.map((resource) => ({ resource, ...gapOf(place, resource, shortage) }));
  const most = gaps.map(({ resource, free }) => `${amountText(resource, free)} ${resource}`);
  const less = gaps.every(({ free }) => free > 0) && `request at most ${listText(most, "and")}`;
  const fixes = [less, wider ?? lacking.map((resource) => settingFor(resource, place)).find(Boolean)].filter(Boolean);
  const last = gaps.some(({ others }) => others > 0) ? "run fewer DaemonSets there" : "request less: no type has that";
  const needed = lacking.map((resource) => neededText(resource, requests));
  const gist = `no type has room for ${listText(needed, "and")}`;
  return { gist, why: gaps.map(({ why }) => why).join("; "), fix: `${fixes.join(", or ") || last}.` };
}

function neededText(resource: string, requests: Resources): string {
  return `${amountText(resource, requests[resource] ?? 0, Math.ceil)} ${resource}`;
}

/** Returns how much of the resource is free on the type with the most, and how much other DaemonSets use there. */
function gapOf(
  { loads, room, types }: LoadedPlace,
  resource: string,
  { wanted, requests, isCounted }: InsufficientResource,
): { why: string; free: number; others: number } {
  const own = isCounted ? (requests[resource] ?? 0) : 0;
  const { type, others, free } = loads
    .flatMap((load) => {
      const type = room.roomiest(resource, load.types & types & wanted);
      const others = (load.taken[resource] ?? 0) - own;
      return type ? [{ type, others, free: room.allocatable(type, resource) - others }] : [];
    })
    .reduce((best, each) => ((best.free - each.free || bySize(each.type, best.type)) < 0 ? each : best));
  const needs = `the pod needs ${neededText(resource, requests)}`;
  const after = others > 0 ? ` after ${amountText(resource, others, Math.ceil)} for DaemonSets` : "";

  let why = `${needs}, and its roomiest type, ${type.name}, has ${amountText(resource, Math.max(0, free))} free${after}`;
  if (resource === "pods") why = `${counted(others, "DaemonSet pod")} leave no room for another, even on ${type.name}`;
  else if (!requests[resource]) why = `its DaemonSets alone need more ${resource} than its nodes have`;
  else if (free <= 0 && !after) why = `${needs}, and its nodes have none`;
  return { why, free, others };
}

function settingFor(resource: string, { kind, isBuiltIn }: Place): string | undefined {
  const ofClass = (field: string): string =>
    `${isBuiltIn ? "add a pool whose NodeClass has" : "give its NodeClass"} ${field}`;
  if (resource.startsWith("hugepages-")) return ofClass("advancedCompute.hugepages");
  if (resource !== "ephemeral-storage") return undefined;
  return kind === "node group" ? "raise its disk.sizeGiB" : ofClass("a larger ephemeralStorage.size");
}
