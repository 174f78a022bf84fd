// Finds the unknowns that keep a scheduling attempt from being certain. Each unknown is worded as a clause.
import { DEVICE_PLUGINS } from "../eks/device-plugins";
import { nameParts } from "../eks/instance-types";
import { instanceLabel, LABEL } from "../eks/kubernetes/labels";
import { admits, untolerated } from "../eks/kubernetes/requirements";
import type { Resources } from "../eks/node-resources";
import type { LoadedPlace } from "./daemons";
import type { Needs, NodeRequirement } from "./needs";
import { isMeasured } from "./place";
import { beyondCatalog } from "./pool-types";
import type { Selection } from "./selection";
import { type TypeSet, typesIn } from "./type-set";
import { taintText } from "./wording";

/** The labels whose values name an instance type or family. */
const NAMING_KEYS = [LABEL.instanceType, instanceLabel("family")];

/**
 * Explains why the node source may have a suitable instance type that is not in the catalog. Returns undefined if the
 * pod names other types.
 */
export function mayHaveNewer(place: LoadedPlace, { wanted, ofType }: Selection): string | undefined {
  const namesOthers = ofType.some(({ key, operator }) => operator === "In" && NAMING_KEYS.includes(key));
  return (wanted && !namesOthers) || ofType.some(beyondCatalog) ? place.beyondCatalog : undefined;
}

/** Explains why an instance type that the pod names, and that is not in the catalog, may be allowed by the pool. */
export function askedBeyondCatalog(
  { requirements }: LoadedPlace,
  asked: readonly NodeRequirement[],
): string | undefined {
  const ask = asked.find(beyondCatalog);
  if (!ask) return undefined;
  const isAllowed = (name: string): boolean => {
    const { size, ...parts } = nameParts(name);
    const labels = new Map(Object.entries(parts).map(([trait, value]) => [instanceLabel(trait as never), `${value}`]));
    if (size) labels.set(instanceLabel("size"), size).set(LABEL.instanceType, name);
    return requirements.every((each) => !labels.has(each.key) || admits(each, labels.get(each.key)));
  };
  return !NAMING_KEYS.includes(ask.key) || ask.values?.some(isAllowed) ? beyondCatalog(ask) : undefined;
}

/** Auto Mode puts ephemeral storage on an instance's local disks if they are larger than the NodeClass's disk. */
export function localDiskDoubt(
  place: LoadedPlace,
  selected: TypeSet,
  short: [string, TypeSet][],
  { "ephemeral-storage": bytes }: Resources,
): string | undefined {
  if (!bytes || place.kind !== "NodePool") return undefined;
  const others = short.reduce(
    (set, [resource, roomy]) => (resource === "ephemeral-storage" ? set : set & roomy),
    selected,
  );
  const type = typesIn(others).find(({ localNvmeGB = 0 }) => localNvmeGB * 1e9 > bytes);
  return type && `its ephemeral storage exceeds the class's disk, and would need a local one such as ${type.name}'s`;
}

export function startupDoubts({ startupTaints, daemons }: LoadedPlace, { tolerations }: Needs): string[] {
  return untolerated(startupTaints, tolerations)
    .filter((taint) => ![...daemons].some(({ needs }) => !untolerated([taint], needs.tolerations).length))
    .map((taint) => `no DaemonSet in the manifests could remove its startup taint ${taintText(taint)}`);
}

export function* deviceDoubts(place: LoadedPlace, requests: Resources): Generator<string> {
  for (const resource of Object.keys(requests)) {
    const plugin = DEVICE_PLUGINS[resource];
    if (!isMeasured(resource, place)) yield `it is not known whether its nodes offer ${resource}`;
    else if (
      plugin &&
      !place.devices.includes(resource) &&
      ![...place.daemons].some(({ name }) => plugin.name.test(name))
    ) {
      yield `its nodes offer ${resource} only with ${plugin.title}, and none in the manifests runs there`;
    }
  }
}
