import { isAutoModeNode, type Node, podsOnNodes } from "../../../clients/kubernetes/objects";
import { isObjectChange, kubeObjectIn } from "../../../clients/terraform/objects";
import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { valueAt } from "../../../data/values";
import { TERRAFORM_ADDRESS, FARGATE_PROFILE_RESOURCE_TYPE } from "../../../eks/terraform-addresses";
import { FARGATE_PROFILE_LABEL } from "../../../eks/fargate";
import { NODE_LABEL } from "../../../eks/kubernetes/labels";
import { type Requirement, satisfiesRequirements } from "../../../eks/kubernetes/requirements";
import { NODE_GROUP_LABELS } from "../../../eks/node-groups";
import { findEvictionBlockers } from "../../drain/eviction-blockers";
import { needsEviction } from "../../drain/evictions";
import { asList, pathStartsWith } from "../fields";
import { isNodeGroupChange, scaleDownOf } from "../node-group-effects";
import type { LabelledChange, NodeRoll } from "../label";
import { objectsAfterPlan, type RunningCluster } from "./running-cluster";

const REQUIREMENTS_PATH = ["spec", "template", "spec", "requirements"];

export const nodesWithLabel = (nodes: readonly Node[], key: string, ...values: unknown[]): Node[] =>
  nodes.filter(({ metadata }) => values.includes(metadata.labels?.[key]));

/** Counts the nodes and pods that a change replaces or removes. Returns undefined for a change that affects no node. */
export function nodeRollOf(
  change: LabelledChange,
  resources: readonly ResourceChange[],
  running: RunningCluster,
): NodeRoll | undefined {
  const resource = resources.find(({ address }) => address === change.address);
  const nodes = resource && change.effect !== "harmless" ? affectedNodesOf(resource, change, running) : undefined;
  if (!resource || !nodes) return undefined;
  // The `cluster` stack is deployed first, so its changes meet the current disruption budgets, not the planned ones.
  const precedingChanges = isObjectChange(resource) ? resources : [];
  const evictionBlockers = findEvictionBlockers(nodes, {
    pods: running.pods,
    budgets: objectsAfterPlan(running.budgets, precedingChanges, ["PodDisruptionBudget"]),
    pools: resource.change.after ? objectsAfterPlan(running.objects, precedingChanges, ["NodePool"]) : [],
  });
  const pods = podsOnNodes(running.pods, nodes).filter(needsEviction).length;
  return {
    nodes: nodes.length,
    pods,
    blockedBy: resource.type === FARGATE_PROFILE_RESOURCE_TYPE ? [] : evictionBlockers.map(({ reason }) => reason),
  };
}

function affectedNodesOf(
  resource: ResourceChange,
  { fields, effect }: LabelledChange,
  running: RunningCluster,
): Node[] | undefined {
  const { address, index, change } = resource;
  const { allNodes: nodes } = running;
  if (isNodeGroupChange(resource)) {
    const members = nodesWithLabel(nodes, NODE_GROUP_LABELS.key, index);
    const targetSize = scaleDownOf(change)?.to;
    if (targetSize === undefined)
      return effect === "destroys" && change.actions.join() === "update" ? undefined : members;
    return fields.every(({ path }) => path[2] === "size")
      ? emptiestFirst(members, running).slice(0, Math.max(0, members.length - targetSize))
      : members;
  }
  if (resource.type === FARGATE_PROFILE_RESOURCE_TYPE) {
    const members = running.pods.filter(({ metadata }) => metadata.labels?.[FARGATE_PROFILE_LABEL] === index);
    return nodes.filter((node) => podsOnNodes(members, [node]).length);
  }
  if (address === TERRAFORM_ADDRESS.cluster) {
    const [before, after] = [change.before, change.after].map((attributes) =>
      valueAt(attributes, ["compute_config", 0]),
    );
    if (!valueAt(before, ["enabled"])) return undefined;
    if (!valueAt(after, ["enabled"]) || fields.some(({ path }) => path[0] === "version"))
      return nodes.filter(isAutoModeNode);
    const [oldPools = [], newPools = []] = [before, after].map((config) => asList(valueAt(config, ["node_pools"])));
    const removedPools = oldPools.filter((pool) => !newPools.includes(pool));
    return removedPools.length ? nodesWithLabel(nodes, NODE_LABEL.nodePool, ...removedPools) : undefined;
  }

  const object = kubeObjectIn(change.after) ?? kubeObjectIn(change.before);
  const name = valueAt(object, ["metadata", "name"]);
  if (object?.kind === "NodeClass") return change.after ? nodesWithLabel(nodes, NODE_LABEL.nodeClass, name) : undefined;
  if (object?.kind !== "NodePool") return undefined;
  const members = nodesWithLabel(nodes, NODE_LABEL.nodePool, name);
  const templateFields = fields.filter(({ path }) => pathStartsWith(path, ["spec", "template"]));
  if (!change.after || templateFields.some(({ path }) => !pathStartsWith(path, REQUIREMENTS_PATH))) return members;
  const requirements = asList<Requirement>(valueAt(object, REQUIREMENTS_PATH));
  const driftedNodes = members.filter(({ metadata }) => !satisfiesRequirements(metadata.labels ?? {}, requirements));
  const surplus = members.length - Number(valueAt(object, ["spec", "replicas"]) ?? members.length);
  return surplus > driftedNodes.length ? emptiestFirst(members, running).slice(0, surplus) : driftedNodes;
}

function emptiestFirst(nodes: readonly Node[], { pods }: RunningCluster): Node[] {
  const evictablePodCount = (node: Node): number => podsOnNodes(pods, [node]).filter(needsEviction).length;
  return nodes.toSorted((a, b) => evictablePodCount(a) - evictablePodCount(b));
}
