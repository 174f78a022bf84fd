import { isDeepStrictEqual } from "node:util";
import type { PlannedChange } from "../../clients/terraform/plan-json";
import { isRecord, type KeyPath, valueAt } from "../../data/values";
import type { Requirement } from "../../eks/kubernetes/requirements";
import { cidrContains } from "../../eks/cidr";
import { NODE_GROUP_UPDATE_LABELS } from "./node-group-effects";
import { EFFECTS, type EffectLabel } from "./label";

export function changedKeys({ before, after }: PlannedChange, path: KeyPath): string[] {
  const [oldValues, newValues] = [valueAt(before, path), valueAt(after, path)].map((value) =>
    isRecord(value) ? value : {},
  );
  return Object.keys({ ...oldValues, ...newValues }).filter(
    (key) => !isDeepStrictEqual(oldValues?.[key], newValues?.[key]),
  );
}

/** Merges several labels into one that has the most severe effect and all the reasons. */
export function mergeLabels(labels: readonly EffectLabel[]): EffectLabel | undefined {
  const [mostSevere] = labels.toSorted(([a], [b]) => EFFECTS.indexOf(b) - EFFECTS.indexOf(a));
  return mostSevere && [mostSevere[0], labels.map(([, why]) => why).join("; ")];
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
    const [wasAutoMode, isAutoMode] = beforeAndAfterAt(change, "compute_config", 0, "enabled");
    const [oldPools, pools] = beforeAndAfterAt(change, "compute_config", 0, "node_pools") as (
      string[] | null | undefined
    )[];
    const removedPools = (oldPools ?? []).filter((pool) => !pools?.includes(pool));
    if (wasAutoMode && !isAutoMode) {
      labels.push([
        "destroys",
        "Auto Mode is turned off: its nodes are terminated and its load balancers deleted; volumes stay",
      ]);
    } else if (removedPools.length) {
      labels.push(["destroys", `the nodes of built-in pool ${removedPools.join(" and ")} are drained and terminated`]);
    }
    const [from, to] = beforeAndAfterAt(change, "version");
    if (from !== to) {
      const upgrade = `Kubernetes goes from ${String(from)} to ${String(to)}`;
      labels.push(
        isAutoMode ? ["rolls-nodes", `${upgrade}, and then every Auto Mode node is replaced`] : ["harmless", upgrade],
      );
    }
    const [oldAuthMode, newAuthMode] = beforeAndAfterAt(change, "access_config", 0, "authentication_mode");
    if (oldAuthMode !== newAuthMode && newAuthMode === "API") {
      labels.push(["destroys", "everyone who is only in the aws-auth ConfigMap loses access, and EKS has no way back"]);
    }
    const [oldRemoteCidrs = [], newRemoteCidrs = []] = beforeAndAfterAt(
      change,
      "remote_network_config",
      0,
      "remote_node_networks",
      0,
      "cidrs",
    ) as (string[] | undefined)[];
    const removedCidrs = oldRemoteCidrs.filter((range) => !newRemoteCidrs.some((each) => cidrContains(each, range)));
    if (removedCidrs.length) labels.push(["destroys", `hybrid nodes in ${removedCidrs.join(" and ")} are cut off`]);
    const changedVpcKeys = changedKeys(change, ["vpc_config", 0]);
    if (changedVpcKeys.includes("endpoint_public_access") || changedVpcKeys.includes("public_access_cidrs")) {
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
    const templatePath = ["manifest", "spec", "template"];
    const fields = [
      ...changedKeys(change, [...templatePath, "metadata"]),
      ...changedKeys(change, [...templatePath, "spec"]),
    ].filter(
      (field) =>
        field !== "requirements" ||
        !onlyWidensRequirements(...beforeAndAfterAt(change, ...templatePath, "spec", "requirements")),
    );
    const labels: EffectLabel[] = [];
    if (fields.length) {
      const affectedNodes = isDeepStrictEqual(fields, ["requirements"])
        ? "nodes that no longer match"
        : "the pool's nodes";
      labels.push([
        "rolls-nodes",
        `${fields.join(", ")} changed: ${affectedNodes} drift and are replaced, within its budgets`,
      ]);
    }
    const [from, to] = beforeAndAfterAt(change, "manifest", "spec", "replicas");
    if (Number(to) < Number(from)) labels.push(["rolls-nodes", "fewer replicas: the surplus nodes are drained"]);
    return labels;
  },
};

const NODE_CLASS_DRIFT_TEXT = "every node of the class drifts and is replaced, within its pool's budgets";

/** Whether every node that met the old requirements is sure to meet the new ones. */
export function onlyWidensRequirements(before: unknown, after: unknown): boolean {
  const [oldRequirements = [], newRequirements = []] = [before, after] as (Requirement[] | undefined)[];
  const isSubset = (inner: readonly string[] = [], outer: readonly string[] = []): boolean =>
    inner.every((value) => outer.includes(value));
  return newRequirements.every(({ key, operator, values }) =>
    oldRequirements.some(
      (oldRequirement) =>
        oldRequirement.key === key &&
        oldRequirement.operator === operator &&
        (operator === "NotIn" ? isSubset(values, oldRequirement.values) : isSubset(oldRequirement.values, values)),
    ),
  );
}
