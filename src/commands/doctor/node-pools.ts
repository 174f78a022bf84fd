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

  const faults: Diagnosis[] = [];
  for (const nodeClass of classes) {
    const { name, deletionTimestamp } = nodeClass.metadata;
    const users = pools.filter((pool) => nodeClassNameOf(pool) === name);
    const link = deletionTimestamp && users.length === 0 ? undefined : await checkNodeClass(snapshot, nodeClass);
    if (!link) continue;
    const lead = users.length
      ? `${poolsText(users)} can get no working node from NodeClass "${name}"`
      : `NodeClass "${name}", which no pool uses, would give no working node`;
    const severity = users.length ? "error" : "warning";
    faults.push(
      toDiagnosis(link, lead, {
        severity,
        about: { kind: "NodeClass", name },
        blockedNodeSources: users.map(nodePoolKey),
      }),
    );
  }
  const stopped = faults.flatMap(({ blockedNodeSources = [] }) => blockedNodeSources);
  for (const pool of pools.filter((each) => !stopped.includes(nodePoolKey(each)))) {
    const link = checkNodePool(snapshot, pool);
    const about = { kind: "NodePool", name: pool.metadata.name };
    if (link)
      faults.push(
        toDiagnosis(link, `${poolsText([pool])} launches no node`, { about, blockedNodeSources: [nodePoolKey(pool)] }),
      );
  }
  return [...faults, ...(await diagnoseClusterRole(snapshot))];
}

function checkNodePool(snapshot: DoctorSnapshot, pool: NodePool): RootCause | undefined {
  const names = snapshot.classes.map(({ metadata }) => metadata.name);
  const wanted = nodeClassNameOf(pool);
  if (!names.includes(wanted)) {
    const isDefault = wanted === DEFAULT_NODE_CLASS;
    const quoted = names.map((each) => `"${each}"`);
    const other = names.length ? `use ${formatList(quoted, "or")}` : "add a NodeClass of your own to the manifests";
    return {
      rule: "nodeclass-missing",
      why: `its NodeClass "${wanted}" does not exist${isDefault ? ". EKS creates it only when a built-in pool is on" : ""}`,
      fix: `${other}, or ${isDefault ? "add a pool to autoMode.builtInPools" : "create that class"}.`,
    };
  }
  const types = matchPoolTypes(pool.spec.template.spec.requirements);
  if (types.matches === "none") {
    return { rule: "nodepool-no-instance-type", why: `it matches no instance type: ${types.why}`, fix: types.fix };
  }
  // The NodeClass is checked separately, and Karpenter keeps launching nodes while registration is unhealthy.
  const ignored = ["NodeClassReady", "NodeRegistrationHealthy"];
  return checkStatusConditions("nodepool-not-ready", "nodepool", pool, ignored) ?? checkNodeClaims(snapshot, pool);
}

/** Checks the pool's NodeClaims. Quotas, capacity and service control policies cause errors only at a launch. */
function checkNodeClaims({ claims, now }: DoctorSnapshot, pool: NodePool): RootCause | undefined {
  for (const claim of claims.filter(({ metadata }) => metadata.labels?.[NODE_LABEL.nodePool] === pool.metadata.name)) {
    const { name, creationTimestamp } = claim.metadata;
    const unmet = ["Launched", "Registered"]
      .map((type) => conditionOf(claim, type))
      .find((each) => each?.status !== "True");
    const isAwaited = !unmet?.reason || /^(AwaitingReconciliation|NodeNotFound)$/.test(unmet.reason);
    if (!unmet || (isAwaited && !isOverdue(creationTimestamp, now))) continue;
    return {
      rule: "nodeclaim-failed",
      why: `its NodeClaim ${name} is not ${unmet.type} (${unmet.reason}): ${unmet.message}`,
      fix:
        unmet.type === "Launched"
          ? "allow more instance types and zones, and check EC2's quotas and any service control policy."
          : "check the subnets' network ACLs and the VPC's DNS, and read the instance's console output.",
    };
  }
  return undefined;
}

async function diagnoseClusterRole({ cluster, roles, pools }: DoctorSnapshot): Promise<Diagnosis[]> {
  const role = await roles.find(cluster.roleArn ?? "");
  const link = role
    ? await roles.checkRole(role, "eks.amazonaws.com", ["sts:AssumeRole", "sts:TagSession"], ["AmazonEKSComputePolicy"])
    : { why: `${cluster.roleArn} does not exist`, fix: "create it again under the same name." };
  const lead = "Auto Mode cannot launch nodes as the cluster's role";
  return link
    ? [toDiagnosis({ ...link, rule: "cluster-role" }, lead, { blockedNodeSources: pools.map(nodePoolKey) })]
    : [];
}
