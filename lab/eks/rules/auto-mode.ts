import type { Cluster, ComputeConfigResponse, UpdateClusterConfigRequest } from "@aws-sdk/client-eks";
import { minorVersionOf, OLDEST_AUTO_MODE_MINOR } from "../../../src/eks/versions";
import { BUILT_IN_POOLS } from "../../../src/manifests/kinds/built-in-pools";
import type { RoleFacts } from "../../aws/facts";
import { invalidParameter, invalidRequest } from "../errors";
import { checkClusterRole, checkNodeRole } from "./roles";

export type AutoModeRequest = Pick<
  UpdateClusterConfigRequest,
  "computeConfig" | "kubernetesNetworkConfig" | "storageConfig"
>;

export interface AutoModeRoles {
  clusterRole?: RoleFacts;
  /** The role that the request names in `computeConfig`. */
  nodeRole?: RoleFacts;
}

const BUILT_IN_POOL_NAMES = Object.keys(BUILT_IN_POOLS);

const enabledFlagsOf = (request: AutoModeRequest): (boolean | undefined)[] => [
  request.computeConfig?.enabled,
  request.kubernetesNetworkConfig?.elasticLoadBalancing?.enabled,
  request.storageConfig?.blockStorage?.enabled,
];

function validateEnabledFlags(enabledFlags: (boolean | undefined)[]): boolean {
  const [first] = enabledFlags;
  if (first !== undefined && enabledFlags.every((value) => value === first)) return first;
  throw invalidParameter(
    "For EKS Auto Mode, please ensure that all required configs, including computeConfig, kubernetesNetworkConfig, and blockStorage are all either fully enabled or fully disabled.",
  );
}

function checkBuiltInPools({ enabled, nodePools = [], nodeRoleArn }: ComputeConfigResponse = {}): void {
  if (nodeRoleArn && nodePools.length === 0) {
    throw invalidParameter("When Compute Config nodeRoleArn is not null or empty, nodePool value(s) must be provided.");
  }
  if (!nodeRoleArn && nodePools.length > 0) {
    throw invalidParameter("When Compute Config nodeRoleArn is null or empty, nodePool list cannot be populated.");
  }
  if (!enabled && nodePools.length > 0)
    throw invalidParameter("nodePools must be empty when Compute Config is disabled.");
  const unknownPool = nodePools.find((pool) => !BUILT_IN_POOL_NAMES.includes(pool));
  if (unknownPool !== undefined) {
    throw invalidParameter(`Invalid nodePool ${unknownPool}. Valid values are: ${BUILT_IN_POOL_NAMES.join(", ")}.`);
  }
}

function checkAutoModePrerequisites(cluster: Cluster, request: AutoModeRequest, roles: AutoModeRoles): void {
  if (minorVersionOf(cluster.version ?? "") < OLDEST_AUTO_MODE_MINOR) {
    throw invalidParameter(`EKS Auto Mode is only supported for cluster version 1.${OLDEST_AUTO_MODE_MINOR} or above.`);
  }
  if (cluster.accessConfig?.authenticationMode === "CONFIG_MAP") {
    throw invalidParameter("EKS Auto Mode requires authentication mode API or API_AND_CONFIG_MAP.");
  }
  checkClusterRole(cluster.roleArn, roles.clusterRole, true);
  const nodeRoleArn = request.computeConfig?.nodeRoleArn;
  if (nodeRoleArn) checkNodeRole(nodeRoleArn, roles.nodeRole);
}

function withAutoMode(cluster: Cluster, enabled: boolean, request: AutoModeRequest): Partial<Cluster> {
  // AWS does not document whether EKS drops the role when the pools are emptied. Keeping it is the harder case for a
  // Terraform plan.
  const nodeRoleArn = request.computeConfig?.nodeRoleArn || cluster.computeConfig?.nodeRoleArn;
  return {
    computeConfig: { enabled, nodePools: request.computeConfig?.nodePools ?? [], ...(enabled && { nodeRoleArn }) },
    kubernetesNetworkConfig: { ...cluster.kubernetesNetworkConfig, elasticLoadBalancing: { enabled } },
    storageConfig: { blockStorage: { enabled } },
  };
}

/** Validates and returns the Auto Mode settings of a new cluster. An omitted `enabled` flag counts as false. */
export function validateAutoModeCreate(
  cluster: Cluster,
  request: AutoModeRequest & { bootstrapSelfManagedAddons?: boolean },
  roles: AutoModeRoles,
): Partial<Cluster> {
  const enabled = validateEnabledFlags(enabledFlagsOf(request).map(Boolean));
  checkBuiltInPools(request.computeConfig);
  if (enabled && request.bootstrapSelfManagedAddons) {
    throw invalidParameter("When EKS Auto Mode is enabled, bootstrapSelfManagedAddons must be set to false.");
  }
  if (enabled) checkAutoModePrerequisites(cluster, request, roles);
  return withAutoMode(cluster, enabled, request);
}

/**
 * Validates an update, and returns the Auto Mode settings after it. The request must have all three `enabled` flags,
 * even to change only the pools.
 */
export function validateAutoModeUpdate(
  cluster: Cluster,
  request: AutoModeRequest,
  roles: AutoModeRoles,
): Partial<Cluster> {
  const enabled = validateEnabledFlags(enabledFlagsOf(request));
  checkBuiltInPools(request.computeConfig);
  const current = cluster.computeConfig ?? {};
  const { nodePools = [], nodeRoleArn } = request.computeConfig ?? {};
  if (!enabled && !current.enabled) {
    throw invalidRequest("Cannot modify EKS Auto Mode configuration. Auto Mode is not enabled on this cluster.");
  }
  if (nodeRoleArn && current.nodeRoleArn && nodeRoleArn !== current.nodeRoleArn) {
    throw invalidParameter("The nodeRoleArn cannot be changed while Compute Config is enabled.");
  }
  if (enabled && current.enabled && nodePools.toSorted().join() === current.nodePools?.toSorted().join()) {
    throw invalidRequest("No changes needed for EKS Auto Mode configuration provided");
  }
  for (const field of ["ipFamily", "serviceIpv4Cidr"] as const) {
    const value = request.kubernetesNetworkConfig?.[field];
    if (value && value !== cluster.kubernetesNetworkConfig?.[field]) {
      throw invalidParameter(`${field} cannot be changed after the cluster is created.`);
    }
  }
  if (enabled) checkAutoModePrerequisites(cluster, request, roles);
  return withAutoMode(cluster, enabled, request);
}
