import { isAutoNode, type Node, podsOn } from "../../../clients/kubernetes/objects";
import { isObjectChange, objectIn } from "../../../clients/terraform/objects";
import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { valueAt } from "../../../data/values";
import { ADDRESS, PROFILE_TYPE } from "../../../eks/addresses";
import { PROFILE_LABEL } from "../../../eks/fargate";
import { LABEL } from "../../../eks/kubernetes/labels";
import { type Requirement, satisfies } from "../../../eks/kubernetes/requirements";
import { GROUP_LABELS } from "../../../eks/node-groups";
import { blockersOf } from "../../drain/budgets";
import { mustMove } from "../../drain/evictions";
import { itemsOf, startsWith } from "../fields";
import { isGroup, shrinkingIn } from "../group-effects";
import type { LabelledChange, Roll } from "../label";
import { objectsAfter, type Running } from "./running";

const REQUIREMENTS = ["spec", "template", "spec", "requirements"];

export const labelled = (nodes: readonly Node[], key: string, ...values: unknown[]): Node[] =>
  nodes.filter(({ metadata }) => values.includes(metadata.labels?.[key]));

/** Counts the nodes and pods that a change replaces or removes. Returns undefined for a change that affects no node. */
export function rollOf(
  change: LabelledChange,
  resources: readonly ResourceChange[],
  running: Running,
): Roll | undefined {
  const resource = resources.find(({ address }) => address === change.address);
  const nodes = resource && change.effect !== "harmless" ? nodesOf(resource, change, running) : undefined;
  if (!resource || !nodes) return undefined;
  // The `cluster` stack is deployed first, so its changes meet the current disruption budgets, not the planned ones.
  const planned = isObjectChange(resource) ? resources : [];
  const holds = blockersOf(nodes, {
    pods: running.pods,
    budgets: objectsAfter(running.budgets, planned, ["PodDisruptionBudget"]),
    pools: resource.change.after ? objectsAfter(running.objects, planned, ["NodePool"]) : [],
  });
  const pods = podsOn(running.pods, nodes).filter(mustMove).length;
  return {
    nodes: nodes.length,
    pods,
    blockedBy: resource.type === PROFILE_TYPE ? [] : holds.map(({ reason }) => reason),
  };
}

function nodesOf(resource: ResourceChange, { fields, effect }: LabelledChange, running: Running): Node[] | undefined {
  const { address, index, change } = resource;
  const { allNodes: nodes } = running;
  if (isGroup(resource)) {
    const own = labelled(nodes, GROUP_LABELS.key, index);
    const kept = shrinkingIn(change)?.to;
    if (kept === undefined) return effect === "destroys" && change.actions.join() === "update" ? undefined : own;
    return fields.every(({ path }) => path[2] === "size")
      ? emptiestFirst(own, running).slice(0, Math.max(0, own.length - kept))
      : own;
  }
  if (resource.type === PROFILE_TYPE) {
    const own = running.pods.filter(({ metadata }) => metadata.labels?.[PROFILE_LABEL] === index);
    return nodes.filter((node) => podsOn(own, [node]).length);
  }
  if (address === ADDRESS.cluster) {
    const [before, after] = [change.before, change.after].map((side) => valueAt(side, ["compute_config", 0]));
    if (!valueAt(before, ["enabled"])) return undefined;
    if (!valueAt(after, ["enabled"]) || fields.some(({ path }) => path[0] === "version"))
      return nodes.filter(isAutoNode);
    const [old = [], next = []] = [before, after].map((config) => itemsOf(valueAt(config, ["node_pools"])));
    const dropped = old.filter((pool) => !next.includes(pool));
    return dropped.length ? labelled(nodes, LABEL.nodePool, ...dropped) : undefined;
  }

  const object = objectIn(change.after) ?? objectIn(change.before);
  const name = valueAt(object, ["metadata", "name"]);
  if (object?.kind === "NodeClass") return change.after ? labelled(nodes, LABEL.nodeClass, name) : undefined;
  if (object?.kind !== "NodePool") return undefined;
  const own = labelled(nodes, LABEL.nodePool, name);
  const template = fields.filter(({ path }) => startsWith(path, ["spec", "template"]));
  if (!change.after || template.some(({ path }) => !startsWith(path, REQUIREMENTS))) return own;
  const requirements = itemsOf<Requirement>(valueAt(object, REQUIREMENTS));
  const drifted = own.filter(({ metadata }) => !satisfies(metadata.labels ?? {}, requirements));
  const surplus = own.length - Number(valueAt(object, ["spec", "replicas"]) ?? own.length);
  return surplus > drifted.length ? emptiestFirst(own, running).slice(0, surplus) : drifted;
}

function emptiestFirst(nodes: readonly Node[], { pods }: Running): Node[] {
  const load = (node: Node): number => podsOn(pods, [node]).filter(mustMove).length;
  return nodes.toSorted((a, b) => load(a) - load(b));
}
