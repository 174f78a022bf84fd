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

export function capacityAfterPlan(input: LivePlanInput): PlannedCapacity {
  const { running, resources, changes, config } = input;
  const fields = changes.flatMap((change) => change.fields).filter(({ path }) => path[0] === "nodeGroups");
  const replacedGroupKeys = resources
    .filter((each) => isNodeGroupChange(each) && each.change.actions.includes("delete"))
    .map(({ index }) => index);
  const editedGroupKeys = fields
    .filter(({ path }) => SCHEDULING_CONFIG_KEYS.test(String(path[2])))
    .map(({ path }) => path[1]);
  const changedGroupKeys = [...replacedGroupKeys, ...editedGroupKeys];

  const groups = (configuredCapacity(config, []).groups ?? []).filter(({ name }) => changedGroupKeys.includes(name));
  const plannedNodesOf = (group: NodeGroupCapacity): NodeGroupCapacity[] => {
    const currentNodes = nodesWithLabel(running.allNodes, NODE_GROUP_LABELS.key, group.name);
    const fieldsChangedUnder = (...path: string[]): typeof fields =>
      fields.filter((field) => pathStartsWith(field.path, ["nodeGroups", group.name, ...path]));
    const [sampleNode] = currentNodes;
    // Agents on the nodes add labels and devices, and will add them to the new nodes too, so most are carried over.
    const droppedLabels = [
      ...PER_NODE_LABELS,
      NODE_GROUP_LABELS.capacityType,
      ...fieldsChangedUnder("labels").map(({ path }) => String(path[3])),
    ];
    const inheritedLabels = omit(
      sampleNode?.metadata.labels ?? {},
      replacedGroupKeys.includes(group.name) ? [...droppedLabels, NODE_GROUP_LABELS.name] : droppedLabels,
    );
    const devices = fieldsChangedUnder("instanceTypes").length
      ? []
      : Object.keys(sampleNode?.status?.allocatable ?? {});
    const plannedSize = fieldsChangedUnder("size", "desired")[0]?.after;
    const desiredSize =
      typeof plannedSize === "number" ? plannedSize : sampleNode ? currentNodes.length : group.size.now;
    const count = running.hasAutoscaler ? group.size.max : Math.min(desiredSize, group.size.max);
    const node: NodeGroupCapacity = {
      ...group,
      size: { now: 1, max: 1 },
      labels: { ...inheritedLabels, ...group.labels },
      // A new group gets a new generated name, which no existing pod can select.
      labelPrefixes: undefined,
      devices: [...(group.devices ?? []), ...devices],
    };
    return Array<NodeGroupCapacity>(count).fill(node);
  };
  return {
    objects: schedulingObjectsAfterPlan(input),
    planned: groups.flatMap(plannedNodesOf),
    leaving: nodesWithLabel(running.allNodes, NODE_GROUP_LABELS.key, ...changedGroupKeys).filter(
      (node) => !isAutoModeNode(node),
    ),
  };
}

function schedulingObjectsAfterPlan({ running, resources, config }: LivePlanInput): LiveObject[] {
  const objects = objectsAfterPlan(running.objects, resources, [
    ...Object.keys(FIT_OBJECT_PATHS),
    "NodePool",
    "NodeClass",
  ]);
  const cluster = resources.find(({ address }) => address === TERRAFORM_ADDRESS.cluster)?.change;
  if (!cluster) return objects;
  if (!config.autoMode) return objects.filter(({ kind }) => kind !== "NodePool");
  const oldPools = asList(valueAt(cluster.before, ["compute_config", 0, "node_pools"]));
  const newPools = builtInPools(config);
  const isRemovedPool = ({ kind, metadata: { name } }: LiveObject): boolean =>
    kind === "NodePool" && oldPools.includes(name) && !newPools.includes(name);
  const addedPoolObjects = builtInPoolObjects(
    newPools.filter((name) => !oldPools.includes(name)) as BuiltInPool[],
  ) as LiveObject[];
  return [...addedPoolObjects, ...objects.filter((object) => !isRemovedPool(object))];
}
