import { isDeepStrictEqual } from "node:util";
import { satisfiesRequirements, selectorRequirements } from "../../../src/eks/kubernetes/requirements";
import { BUILT_IN_POOLS, DEFAULT_NODE_CLASS, MANAGED_BY_EKS } from "../../../src/manifests/kinds/built-in-pools";
import { ignoreStatuses } from "../control/api";
import { type AutoModeContext, isAutoModeOn } from "./context";
import { NODE_CLASSES_PATH, NODE_POOLS_PATH, type NodeClass, type NodePool } from "./objects";

function isBuiltIn({ metadata }: NodePool | NodeClass): boolean {
  return satisfiesRequirements(metadata.labels ?? {}, selectorRequirements(MANAGED_BY_EKS));
}

/**
 * Creates or deletes the built-in NodePools and the default NodeClass to match the cluster's compute config, and
 * reverts edits to the pools. A user's own object of the same name is left unchanged.
 */
export async function reconcileBuiltIns(
  context: AutoModeContext,
  pools: NodePool[],
  classes: NodeClass[],
): Promise<void> {
  const { api, clusterView } = context;
  const enabledPoolNames = isAutoModeOn(clusterView) ? (clusterView.describe().computeConfig?.nodePools ?? []) : [];

  const nodeClass = classes.find(({ metadata }) => metadata.name === DEFAULT_NODE_CLASS);
  if (enabledPoolNames.length > 0 && !nodeClass)
    await api.create(NODE_CLASSES_PATH, buildDefaultNodeClass(context)).catch(ignoreStatuses(409));
  if (enabledPoolNames.length === 0 && nodeClass && isBuiltIn(nodeClass) && !nodeClass.metadata.deletionTimestamp) {
    await api.delete(`${NODE_CLASSES_PATH}/${DEFAULT_NODE_CLASS}`);
  }

  for (const [name, spec] of Object.entries(BUILT_IN_POOLS)) {
    const pool = pools.find(({ metadata }) => metadata.name === name);
    if (pool && !isBuiltIn(pool)) continue;
    const object = {
      apiVersion: "karpenter.sh/v1",
      kind: "NodePool",
      metadata: { name, labels: MANAGED_BY_EKS },
      spec,
    };
    if (!enabledPoolNames.includes(name)) {
      if (pool) await api.delete(`${NODE_POOLS_PATH}/${name}`);
    } else if (!pool) {
      await api.create(NODE_POOLS_PATH, object).catch(ignoreStatuses(409));
    } else if (!isDeepStrictEqual(pool.spec, spec)) {
      await api.replace(`${NODE_POOLS_PATH}/${name}`, { ...object, metadata: pool.metadata });
    }
  }
}

/**
 * Builds the default NodeClass. It is written only once, so it keeps these subnets when the cluster's subnets change.
 */
function buildDefaultNodeClass({ clusterView }: AutoModeContext): object {
  const { computeConfig, resourcesVpcConfig: vpc } = clusterView.describe();
  return {
    apiVersion: "eks.amazonaws.com/v1",
    kind: "NodeClass",
    metadata: { name: DEFAULT_NODE_CLASS, labels: MANAGED_BY_EKS },
    spec: {
      role: computeConfig?.nodeRoleArn?.split("/").at(-1),
      subnetSelectorTerms: vpc?.subnetIds?.map((id) => ({ id })),
      securityGroupSelectorTerms: [{ id: vpc?.clusterSecurityGroupId }],
    },
  };
}
