import type { Cluster, CreateClusterRequest } from "@aws-sdk/client-eks";
import { NEWEST_VERSION } from "../../../src/eks/versions";
import type { NetworkFacts } from "../../aws/facts";
import { invalidParameter } from "../errors";
import { type AutoModeRoles, validateAutoModeCreate } from "./auto-mode";
import { validateServiceCidr, validateVpcConfigCreate } from "./network";
import { validateRemoteNetworks } from "./remote-network";
import { checkClusterRole } from "./roles";
import {
  AUTHENTICATION_MODES,
  checkOneOf,
  validateEncryptionConfig,
  validateLogging,
  validateControlPlaneTier,
  validateUpgradePolicy,
} from "./cluster-settings";
import { checkTags } from "./tags";
import { checkVersionOffered } from "./version";

export interface ClusterCreateFacts extends AutoModeRoles {
  network: NetworkFacts;
  date: string;
}

/** Validates CreateCluster, and returns the cluster's settings with EKS's defaults. Throws the error that EKS would. */
export function validateClusterCreate(request: CreateClusterRequest, facts: ClusterCreateFacts): Cluster {
  const { name = "", version = NEWEST_VERSION, roleArn, tags = {}, kubernetesNetworkConfig = {} } = request;
  if (!/^[0-9A-Za-z][\w-]{0,99}$/.test(name)) {
    throw invalidParameter("The name must have 1 to 100 characters, and match ^[0-9A-Za-z][A-Za-z0-9\\-_]*");
  }
  checkTags(tags);
  checkVersionOffered(version, facts.date);

  const { authenticationMode = "CONFIG_MAP", bootstrapClusterCreatorAdminPermissions } = request.accessConfig ?? {};
  checkOneOf("authenticationMode", authenticationMode, AUTHENTICATION_MODES);
  if (authenticationMode === "CONFIG_MAP" && bootstrapClusterCreatorAdminPermissions === false) {
    throw invalidParameter(
      "bootstrapClusterCreatorAdminPermissions must be true if cluster authentication mode is set to CONFIG_MAP",
    );
  }
  checkClusterRole(roleArn, facts.clusterRole, false);

  const resourcesVpcConfig = validateVpcConfigCreate(
    { name, kubernetesNetworkConfig },
    request.resourcesVpcConfig ?? {},
    facts.network,
  );
  const cluster: Cluster = {
    name,
    version,
    roleArn,
    tags,
    resourcesVpcConfig,
    kubernetesNetworkConfig: validateServiceCidr(kubernetesNetworkConfig, resourcesVpcConfig.vpcId, facts.network),
    // DescribeCluster never returns either of the two bootstrap flags.
    accessConfig: { authenticationMode },
    logging: validateLogging(undefined, request.logging),
    encryptionConfig: request.encryptionConfig?.length ? validateEncryptionConfig(request.encryptionConfig) : undefined,
    upgradePolicy: validateUpgradePolicy(request.upgradePolicy),
    zonalShiftConfig: request.zonalShiftConfig,
    controlPlaneScalingConfig: validateControlPlaneTier(request.controlPlaneScalingConfig),
    deletionProtection: request.deletionProtection ?? false,
  };
  const remoteNetworkConfig = validateRemoteNetworks(cluster, request.remoteNetworkConfig ?? {}, facts.network);
  return { ...cluster, remoteNetworkConfig, ...validateAutoModeCreate(cluster, request, facts) };
}
