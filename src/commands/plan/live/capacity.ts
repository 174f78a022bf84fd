// Computes the capacity that a running cluster will have once a plan is applied, as input for the checks in `src/fit`.
import { omit } from "es-toolkit/object/omit";
import { isAutoModeNode, type LiveObject, type Node, FIT_OBJECT_PATHS } from "../../../clients/kubernetes/objects";
import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { builtInPools, type Config } from "../../../config/resolve";
import { valueAt } from "../../../data/values";
import { TERRAFORM_ADDRESS } from "../../../eks/terraform-addresses";
import { NODE_LABEL, LABEL_ALIASES } from "../../../eks/kubernetes/labels";
import { NODE_GROUP_LABELS } from "../../../eks/node-groups";
import type { NodeGroupCapacity } from "../../../fit/capacity";
import { builtInPoolObjects, configuredCapacity } from "../../../fit/configured-capacity";
import type { BuiltInPool } from "../../../manifests/kinds/built-in-pools";
import { asList, pathStartsWith } from "../fields";
import { isNodeGroupChange } from "../node-group-effects";
import type { LabelledChange } from "../label";
import { nodesWithLabel } from "./node-rolls";
import { objectsAfterPlan, type RunningCluster } from "./running-cluster";

export interface LivePlanInput {
  running: RunningCluster;
  resources: readonly ResourceChange[];
  changes: readonly LabelledChange[];
  config: Config;
}

export interface PlannedCapacity {
  objects: LiveObject[];
  /** The future nodes of the new and edited node groups, each as a group of one node. */
  planned: NodeGroupCapacity[];
  /** The current nodes that the planned ones replace, and the nodes of groups that are removed. */
  leaving: Node[];
}

/** The config keys of a node group that decide which pods it can run. */
const SCHEDULING_CONFIG_KEYS =
  /^(type|instanceTypes|capacityType|size|os|subnets|disk|labels|taints|maxPods|kubelet|efa|localNvme)$/;
/** The labels whose values differ from node to node. */
const PER_NODE_LABELS: string[] = [
  NODE_LABEL.hostname,
  NODE_LABEL.instanceType,
  NODE_LABEL.arch,
  NODE_LABEL.zone,
  NODE_LABEL.zoneId,
  ...Object.keys(LABEL_ALIASES),
];

export function capacityAfterPlan(planned: LivePlanInput): PlannedCapacity {
  const { running, resources, changes, config } = planned;
  const fields = changes.flatMap((change) => change.fields).filter(({ path }) => path[0] === "nodeGroups");
  const replaced = resources
    .filter((each) => isNodeGroupChange(each) && each.change.actions.includes("delete"))
    .map(({ index }) => index);
  const edited = fields.filter(({ path }) => SCHEDULING_CONFIG_KEYS.test(String(path[2]))).map(({ path }) => path[1]);
  const keys = [...replaced, ...edited];

  const groups = (configuredCapacity(config, []).groups ?? []).filter(({ name }) => keys.includes(name));
  const nodesOf = (group: NodeGroupCapacity): NodeGroupCapacity[] => {
    const now = nodesWithLabel(running.allNodes, NODE_GROUP_LABELS.key, group.name);
    const changed = (...path: string[]): typeof fields =>
      fields.filter((field) => pathStartsWith(field.path, ["nodeGroups", group.name, ...path]));
    const [first] = now;
    // Agents on the nodes add labels and devices, and will add them to the new nodes too, so most are carried over.
    const dropped = [
      ...PER_NODE_LABELS,
      NODE_GROUP_LABELS.capacityType,
      ...changed("labels").map(({ path }) => String(path[3])),
    ];
    const kept = omit(
      first?.metadata.labels ?? {},
      replaced.includes(group.name) ? [...dropped, NODE_GROUP_LABELS.name] : dropped,
    );
    const devices = changed("instanceTypes").length ? [] : Object.keys(first?.status?.allocatable ?? {});
    const size = changed("size", "desired")[0]?.after;
    const desired = typeof size === "number" ? size : first ? now.length : group.size.now;
    const count = running.hasAutoscaler ? group.size.max : Math.min(desired, group.size.max);
    const node: NodeGroupCapacity = {
      ...group,
      size: { now: 1, max: 1 },
      labels: { ...kept, ...group.labels },
      // A new group gets a new generated name, which no existing pod can select.
      labelPrefixes: undefined,
      devices: [...(group.devices ?? []), ...devices],
    };
    return Array<NodeGroupCapacity>(count).fill(node);
  };
  return {
    objects: schedulingObjectsAfterPlan(planned),
    planned: groups.flatMap(nodesOf),
    leaving: nodesWithLabel(running.allNodes, NODE_GROUP_LABELS.key, ...keys).filter((node) => !isAutoModeNode(node)),
  };
}

function schedulingObjectsAfterPlan({ running, resources, config }: LivePlanInput): LiveObject[] {
  const applied = objectsAfterPlan(running.objects, resources, [
    ...Object.keys(FIT_OBJECT_PATHS),
    "NodePool",
    "NodeClass",
  ]);
  const cluster = resources.find(({ address }) => address === TERRAFORM_ADDRESS.cluster)?.change;
  if (!cluster) return applied;
  if (!config.autoMode) return applied.filter(({ kind }) => kind !== "NodePool");
  const old = asList(valueAt(cluster.before, ["compute_config", 0, "node_pools"]));
  const next = builtInPools(config);
  const isDropped = ({ kind, metadata: { name } }: LiveObject): boolean =>
    kind === "NodePool" && old.includes(name) && !next.includes(name);
  const added = builtInPoolObjects(next.filter((name) => !old.includes(name)) as BuiltInPool[]) as LiveObject[];
  return [...added, ...applied.filter((object) => !isDropped(object))];
}
