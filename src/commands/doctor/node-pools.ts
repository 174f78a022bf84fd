import { conditionOf, type NodePool } from "../../clients/kubernetes/objects";
import { formatList } from "../../diagnostics/wording";
import { NODE_LABEL } from "../../eks/kubernetes/labels";
import { matchPoolTypes } from "../../fit/pool-types";
import { DEFAULT_NODE_CLASS } from "../../manifests/kinds/built-in-pools";
import { type Diagnosis, toDiagnosis, isOverdue, type RootCause, nodeSourceKey } from "./diagnosis";
import { checkNodeClass, checkStatusConditions } from "./node-class";
import type { DoctorSnapshot } from "./snapshot";

export const nodeClassNameOf = ({ spec }: NodePool): string => spec.template.spec.nodeClassRef.name;

const nodePoolKey = ({ metadata }: NodePool): string => nodeSourceKey({ kind: "NodePool", name: metadata.name });

function poolsText(pools: NodePool[]): string {
  const names = pools.map(({ metadata }) => `"${metadata.name}"`);
  return `NodePool${names.length > 1 ? "s" : ""} ${formatList(names, "and")}`;
}

/**
 * Diagnoses Auto Mode NodePools that launch no nodes. A broken NodeClass is reported once, not for each of its pools.
 */
export async function diagnoseNodePools(snapshot: DoctorSnapshot): Promise<Diagnosis[]> {
  const { cluster, pools, classes } = snapshot;
  if (!cluster.computeConfig?.enabled) {
    if (pools.length === 0) return [];
    const message = `Auto Mode is off, so nothing launches nodes for ${poolsText(pools)}.`;
    return [
      {
        rule: "auto-mode-off",
        message,
        fix: "turn on autoMode, or delete the pools.",
        blockedNodeSources: pools.map(nodePoolKey),
      },
    ];
  }

  const diagnoses: Diagnosis[] = [];
  for (const nodeClass of classes) {
    const { name, deletionTimestamp } = nodeClass.metadata;
    const poolsUsingClass = pools.filter((pool) => nodeClassNameOf(pool) === name);
    const cause =
      deletionTimestamp && poolsUsingClass.length === 0 ? undefined : await checkNodeClass(snapshot, nodeClass);
    if (!cause) continue;
    const messagePrefix = poolsUsingClass.length
      ? `${poolsText(poolsUsingClass)} can get no working node from NodeClass "${name}"`
      : `NodeClass "${name}", which no pool uses, would give no working node`;
    const severity = poolsUsingClass.length ? "error" : "warning";
    diagnoses.push(
      toDiagnosis(cause, messagePrefix, {
        severity,
        about: { kind: "NodeClass", name },
        blockedNodeSources: poolsUsingClass.map(nodePoolKey),
      }),
    );
  }
  const blockedPoolKeys = diagnoses.flatMap(({ blockedNodeSources = [] }) => blockedNodeSources);
  for (const pool of pools.filter((each) => !blockedPoolKeys.includes(nodePoolKey(each)))) {
    const cause = checkNodePool(snapshot, pool);
    const poolRef = { kind: "NodePool", name: pool.metadata.name };
    if (cause)
      diagnoses.push(
        toDiagnosis(cause, `${poolsText([pool])} launches no node`, {
          about: poolRef,
          blockedNodeSources: [nodePoolKey(pool)],
        }),
      );
  }
  return [...diagnoses, ...(await diagnoseClusterRole(snapshot))];
}

function checkNodePool(snapshot: DoctorSnapshot, pool: NodePool): RootCause | undefined {
  const names = snapshot.classes.map(({ metadata }) => metadata.name);
  const nodeClassName = nodeClassNameOf(pool);
  if (!names.includes(nodeClassName)) {
    const isDefault = nodeClassName === DEFAULT_NODE_CLASS;
    const quotedNames = names.map((each) => `"${each}"`);
    const alternativeFix = names.length
      ? `use ${formatList(quotedNames, "or")}`
      : "add a NodeClass of your own to the manifests";
    return {
      rule: "nodeclass-missing",
      why: `its NodeClass "${nodeClassName}" does not exist${isDefault ? ". EKS creates it only when a built-in pool is on" : ""}`,
      fix: `${alternativeFix}, or ${isDefault ? "add a pool to autoMode.builtInPools" : "create that class"}.`,
    };
  }
  const types = matchPoolTypes(pool.spec.template.spec.requirements);
  if (types.matches === "none") {
    return { rule: "nodepool-no-instance-type", why: `it matches no instance type: ${types.why}`, fix: types.fix };
  }
  // The NodeClass is checked separately, and Karpenter keeps launching nodes while registration is unhealthy.
  const ignoredConditionTypes = ["NodeClassReady", "NodeRegistrationHealthy"];
  return (
    checkStatusConditions("nodepool-not-ready", "nodepool", pool, ignoredConditionTypes) ??
    checkNodeClaims(snapshot, pool)
  );
}

/** Checks the pool's NodeClaims. Quotas, capacity and service control policies cause errors only at a launch. */
function checkNodeClaims({ claims, now }: DoctorSnapshot, pool: NodePool): RootCause | undefined {
  for (const claim of claims.filter(({ metadata }) => metadata.labels?.[NODE_LABEL.nodePool] === pool.metadata.name)) {
    const { name, creationTimestamp } = claim.metadata;
    const unmetCondition = ["Launched", "Registered"]
      .map((type) => conditionOf(claim, type))
      .find((each) => each?.status !== "True");
    const isStillInProgress =
      !unmetCondition?.reason || /^(AwaitingReconciliation|NodeNotFound)$/.test(unmetCondition.reason);
    if (!unmetCondition || (isStillInProgress && !isOverdue(creationTimestamp, now))) continue;
    return {
      rule: "nodeclaim-failed",
      why: `its NodeClaim ${name} is not ${unmetCondition.type} (${unmetCondition.reason}): ${unmetCondition.message}`,
      fix:
        unmetCondition.type === "Launched"
          ? "allow more instance types and zones, and check EC2's quotas and any service control policy."
          : "check the subnets' network ACLs and the VPC's DNS, and read the instance's console output.",
    };
  }
  return undefined;
}

async function diagnoseClusterRole({ cluster, roles, pools }: DoctorSnapshot): Promise<Diagnosis[]> {
  const role = await roles.find(cluster.roleArn ?? "");
  const cause = role
    ? await roles.checkRole(role, "eks.amazonaws.com", ["sts:AssumeRole", "sts:TagSession"], ["AmazonEKSComputePolicy"])
    : { why: `${cluster.roleArn} does not exist`, fix: "create it again under the same name." };
  const messagePrefix = "Auto Mode cannot launch nodes as the cluster's role";
  return cause
    ? [toDiagnosis({ ...cause, rule: "cluster-role" }, messagePrefix, { blockedNodeSources: pools.map(nodePoolKey) })]
    : [];
}
