import { instanceLabel, NODE_LABEL } from "../../eks/kubernetes/labels";
import type { NodePoolSpec } from "./node-pool";

/** The NodeClass that EKS creates while a built-in pool is enabled. */
export const DEFAULT_NODE_CLASS = "default";

/** The label on the NodePools and the NodeClass that EKS creates. */
export const MANAGED_BY_EKS = { "app.kubernetes.io/managed-by": "eks" } as const;

function builtInPoolSpec(architectures: string[], extra: Partial<NodePoolSpec["template"]["spec"]> = {}): NodePoolSpec {
  return {
    template: {
      spec: {
        nodeClassRef: { group: "eks.amazonaws.com", kind: "NodeClass", name: DEFAULT_NODE_CLASS },
        requirements: [
          { key: NODE_LABEL.capacityType, operator: "In", values: ["on-demand"] },
          { key: instanceLabel("category"), operator: "In", values: ["c", "m", "r"] },
          { key: instanceLabel("generation"), operator: "Gt", values: ["4"] },
          { key: NODE_LABEL.arch, operator: "In", values: architectures },
          { key: NODE_LABEL.os, operator: "In", values: ["linux"] },
        ],
        expireAfter: "336h",
        terminationGracePeriod: "24h0m0s",
        ...extra,
      },
    },
    disruption: {
      consolidationPolicy: "WhenEmptyOrUnderutilized",
      consolidateAfter: "30s",
      budgets: [{ nodes: "10%" }],
    },
  };
}

/** The `spec` of each pool that `computeConfig.nodePools` can name. */
export const BUILT_IN_POOLS = {
  "general-purpose": builtInPoolSpec(["amd64"]),
  system: builtInPoolSpec(["amd64", "arm64"], { taints: [{ key: "CriticalAddonsOnly", effect: "NoSchedule" }] }),
} as const;
export type BuiltInPool = keyof typeof BUILT_IN_POOLS;
