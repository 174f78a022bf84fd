// Computes the capacity that a running cluster will have once a plan is applied, as input for the checks in `src/fit`.
import { omit } from "es-toolkit/object/omit";
import { isAutoNode, type LiveObject, type Node, PLACEMENT_KINDS } from "../../../clients/kubernetes/objects";
import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { builtInPools, type Config } from "../../../config/resolve";
import { valueAt } from "../../../data/values";
import { ADDRESS } from "../../../eks/addresses";
import { LABEL, LABEL_ALIASES } from "../../../eks/kubernetes/labels";
import { GROUP_LABELS } from "../../../eks/node-groups";
import type { Group } from "../../../fit/capacity";
import { builtInObjects, configuredCapacity } from "../../../fit/configured";
import type { BuiltInPool } from "../../../manifests/kinds/built-in-pools";
import { itemsOf, startsWith } from "../fields";
import { isGroup } from "../group-effects";
import type { LabelledChange } from "../label";
import { labelled } from "./rolls";
import { objectsAfter, type Running } from "./running";

export interface Planned {
  running: Running;
  resources: readonly ResourceChange[];
  changes: readonly LabelledChange[];
  config: Config;
}

export interface CapacityAfter {
  objects: LiveObject[];
  /** The future nodes of the new and edited node groups, each as a group of one node. */
  planned: Group[];
  /** The current nodes that the planned ones replace, and the nodes of groups that are removed. */
  leaving: Node[];
}

/** The config keys of a node group that decide which pods it can run. */
const PLACING = /^(type|instanceTypes|capacityType|size|os|subnets|disk|labels|taints|maxPods|kubelet|efa|localNvme)$/;
/** The labels whose values differ from node to node. */
const OWN_LABELS: string[] = [
  LABEL.hostname,
  LABEL.instanceType,
  LABEL.arch,
  LABEL.zone,
  LABEL.zoneId,
  ...Object.keys(LABEL_ALIASES),
];

export function capacityAfter(planned: Planned): CapacityAfter {
  const { running, resources, changes, config } = planned;
  const fields = changes.flatMap((change) => change.fields).filter(({ path }) => path[0] === "nodeGroups");
  const replaced = resources
    .filter((each) => isGroup(each) && each.change.actions.includes("delete"))
    .map(({ index }) => index);
  const edited = fields.filter(({ path }) => PLACING.test(String(path[2]))).map(({ path }) => path[1]);
  const keys = [...replaced, ...edited];

  const groups = (configuredCapacity(config, []).groups ?? []).filter(({ name }) => keys.includes(name));
  const nodesOf = (group: Group): Group[] => {
    const now = labelled(running.allNodes, GROUP_LABELS.key, group.name);
    const changed = (...path: string[]): typeof fields =>
      fields.filter((field) => startsWith(field.path, ["nodeGroups", group.name, ...path]));
    const [first] = now;
    // Agents on the nodes add labels and devices, and will add them to the new nodes too, so most are carried over.
    const dropped = [...OWN_LABELS, GROUP_LABELS.capacityType, ...changed("labels").map(({ path }) => String(path[3]))];
    const kept = omit(
      first?.metadata.labels ?? {},
      replaced.includes(group.name) ? [...dropped, GROUP_LABELS.name] : dropped,
    );
    const devices = changed("instanceTypes").length ? [] : Object.keys(first?.status?.allocatable ?? {});
    const size = changed("size", "desired")[0]?.after;
    const desired = typeof size === "number" ? size : first ? now.length : group.size.now;
    const count = running.hasAutoscaler ? group.size.max : Math.min(desired, group.size.max);
    const node: Group = {
      ...group,
      size: { now: 1, max: 1 },
      labels: { ...kept, ...group.labels },
      // A new group gets a new generated name, which no existing pod can select.
      labelPrefixes: undefined,
      devices: [...(group.devices ?? []), ...devices],
    };
    return Array<Group>(count).fill(node);
  };
  return {
    objects: objectsOf(planned),
    planned: groups.flatMap(nodesOf),
    leaving: labelled(running.allNodes, GROUP_LABELS.key, ...keys).filter((node) => !isAutoNode(node)),
  };
}

function objectsOf({ running, resources, config }: Planned): LiveObject[] {
  const applied = objectsAfter(running.objects, resources, [...Object.keys(PLACEMENT_KINDS), "NodePool", "NodeClass"]);
  const cluster = resources.find(({ address }) => address === ADDRESS.cluster)?.change;
  if (!cluster) return applied;
  if (!config.autoMode) return applied.filter(({ kind }) => kind !== "NodePool");
  const [old, next] = [itemsOf(valueAt(cluster.before, ["compute_config", 0, "node_pools"])), builtInPools(config)];
  const isDropped = ({ kind, metadata: { name } }: LiveObject): boolean =>
    kind === "NodePool" && old.includes(name) && !next.includes(name);
  const added = builtInObjects(next.filter((name) => !old.includes(name)) as BuiltInPool[]) as LiveObject[];
  return [...added, ...applied.filter((object) => !isDropped(object))];
}
