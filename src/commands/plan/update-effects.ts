import { isDeepStrictEqual } from "node:util";
import type { PlannedChange } from "../../clients/terraform/plan-json";
import { isRecord, type KeyPath, valueAt } from "../../data/values";
import type { Requirement } from "../../eks/kubernetes/requirements";
import { cidrContains } from "../../eks/cidr";
import { NODE_GROUP_UPDATE_LABELS } from "./node-group-effects";
import { EFFECTS, type EffectLabel } from "./label";

export function changedKeys({ before, after }: PlannedChange, path: KeyPath): string[] {
  const [old, next] = [valueAt(before, path), valueAt(after, path)].map((value) => (isRecord(value) ? value : {}));
  return Object.keys({ ...old, ...next }).filter((key) => !isDeepStrictEqual(old?.[key], next?.[key]));
}

/** Merges several labels into one that has the most severe effect and all the reasons. */
export function mergeLabels(labels: readonly EffectLabel[]): EffectLabel | undefined {
  const [first] = labels.toSorted(([a], [b]) => EFFECTS.indexOf(b) - EFFECTS.indexOf(a));
  return first && [first[0], labels.map(([, why]) => why).join("; ")];
}

function beforeAndAfterAt({ before, after }: PlannedChange, ...path: KeyPath): [unknown, unknown] {
  return [valueAt(before, path), valueAt(after, path)];
}

/**
 * Labels the updates that Terraform shows as in place, although they have wider effects. The keys are resource types
 * and Kubernetes kinds.
 */
export const UPDATE_LABELS: Record<string, (change: PlannedChange) => EffectLabel[]> = {
  ...NODE_GROUP_UPDATE_LABELS,

  aws_eks_cluster(change) {
    const labels: EffectLabel[] = [];
    const [wasAuto, isAuto] = beforeAndAfterAt(change, "compute_config", 0, "enabled");
    const [oldPools, pools] = beforeAndAfterAt(change, "compute_config", 0, "node_pools") as (
      string[] | null | undefined
    )[];
    const dropped = (oldPools ?? []).filter((pool) => !pools?.includes(pool));
    if (wasAuto && !isAuto) {
      labels.push([
        "destroys",
        "Auto Mode is turned off: its nodes are terminated and its load balancers deleted; volumes stay",
      ]);
    } else if (dropped.length) {
      labels.push(["destroys", `the nodes of built-in pool ${dropped.join(" and ")} are drained and terminated`]);
    }
    const [from, to] = beforeAndAfterAt(change, "version");
    if (from !== to) {
      const upgrade = `Kubernetes goes from ${String(from)} to ${String(to)}`;
      labels.push(
        isAuto ? ["rolls-nodes", `${upgrade}, and then every Auto Mode node is replaced`] : ["harmless", upgrade],
      );
    }
    const [wasMode, mode] = beforeAndAfterAt(change, "access_config", 0, "authentication_mode");
    if (wasMode !== mode && mode === "API") {
      labels.push(["destroys", "everyone who is only in the aws-auth ConfigMap loses access, and EKS has no way back"]);
    }
    const [remote = [], stillRemote = []] = beforeAndAfterAt(
      change,
      "remote_network_config",
      0,
      "remote_node_networks",
      0,
      "cidrs",
    ) as (string[] | undefined)[];
    const cut = remote.filter((range) => !stillRemote.some((each) => cidrContains(each, range)));
    if (cut.length) labels.push(["destroys", `hybrid nodes in ${cut.join(" and ")} are cut off`]);
    const vpc = changedKeys(change, ["vpc_config", 0]);
    if (vpc.includes("endpoint_public_access") || vpc.includes("public_access_cidrs")) {
      labels.push(["harmless", "who can reach the API changes: make sure that whoever deploys kube still can"]);
    }
    return labels;
  },

  aws_cloudwatch_log_group(change) {
    const [from, to] = beforeAndAfterAt(change, "retention_in_days").map((days) => Number(days) || Infinity) as [
      number,
      number,
    ];
    return to < from ? [["destroys", `logs older than ${to} days are deleted`]] : [];
  },

  NodeClass(change) {
    const fields = changedKeys(change, ["manifest", "spec"]);
    return fields.length ? [["rolls-nodes", `${fields.join(", ")} changed: ${NODE_CLASS_DRIFT_TEXT}`]] : [];
  },

  NodePool(change) {
    const template = ["manifest", "spec", "template"];
    const fields = [
      ...changedKeys(change, [...template, "metadata"]),
      ...changedKeys(change, [...template, "spec"]),
    ].filter(
      (field) =>
        field !== "requirements" ||
        !onlyWidensRequirements(...beforeAndAfterAt(change, ...template, "spec", "requirements")),
    );
    const labels: EffectLabel[] = [];
    if (fields.length) {
      const which = isDeepStrictEqual(fields, ["requirements"]) ? "nodes that no longer match" : "the pool's nodes";
      labels.push(["rolls-nodes", `${fields.join(", ")} changed: ${which} drift and are replaced, within its budgets`]);
    }
    const [from, to] = beforeAndAfterAt(change, "manifest", "spec", "replicas");
    if (Number(to) < Number(from)) labels.push(["rolls-nodes", "fewer replicas: the surplus nodes are drained"]);
    return labels;
  },
};

const NODE_CLASS_DRIFT_TEXT = "every node of the class drifts and is replaced, within its pool's budgets";

/** Whether every node that met the old requirements is sure to meet the new ones. */
export function onlyWidensRequirements(before: unknown, after: unknown): boolean {
  const [old = [], next = []] = [before, after] as (Requirement[] | undefined)[];
  const within = (inner: readonly string[] = [], outer: readonly string[] = []): boolean =>
    inner.every((value) => outer.includes(value));
  return next.every(({ key, operator, values }) =>
    old.some(
      (was) =>
        was.key === key &&
        was.operator === operator &&
        (operator === "NotIn" ? within(values, was.values) : within(was.values, values)),
    ),
  );
}
