import { isDeepStrictEqual } from "node:util";
import type { Cluster, EncryptionConfig, UpdateClusterConfigRequest, VpcConfigResponse } from "@aws-sdk/client-eks";
import type { NetworkFacts } from "../../aws/facts";
import { invalidParameter } from "../errors";
import { type AutoModeRoles, validateAutoModeUpdate } from "./auto-mode";
import { validateEndpointAccess, validateVpcConfigUpdate } from "./network";
import { validateRemoteNetworks } from "./remote-network";
import {
  AUTHENTICATION_MODES,
  validateEncryptionConfig,
  validateLogging,
  validateControlPlaneTier,
  validateUpgradePolicy,
} from "./cluster-settings";

export type ClusterConfigRequest = Omit<UpdateClusterConfigRequest, "name">;

export interface ClusterUpdateFacts extends AutoModeRoles {
  network: NetworkFacts;
  /** The Availability Zones that the cluster was created in. */
  zones: string[];
}

/** An accepted update: its type, and the fields of the cluster that it replaces. */
export interface ClusterChange {
  type: string;
  fields: Partial<Cluster>;
  /** Called when the update completes, for any other effect that it has. */
  done?: () => unknown;
}

interface UpdateKind {
  /** The parts of a request that ask for this kind of update. */
  requestFields(request: ClusterConfigRequest): unknown[];
  validate(cluster: Cluster, request: ClusterConfigRequest, facts: ClusterUpdateFacts): Partial<Cluster>;
}

function validateAuthenticationMode(cluster: Cluster, request: ClusterConfigRequest): Partial<Cluster> {
  const from = cluster.accessConfig?.authenticationMode ?? "CONFIG_MAP";
  const to = request.accessConfig?.authenticationMode;
  if (!to || to !== AUTHENTICATION_MODES[AUTHENTICATION_MODES.indexOf(from) + 1]) {
    throw invalidParameter(`Unsupported authentication mode update from ${from} to ${to}`);
  }
  return { accessConfig: { authenticationMode: to } };
}

function validateEndpointUpdate(cluster: Cluster, request: ClusterConfigRequest): Partial<Cluster> {
  const current = cluster.resourcesVpcConfig ?? {};
  const next = { ...current, ...validateEndpointAccess(current, request.resourcesVpcConfig ?? {}) };
  const describeEndpointAccess = (config: VpcConfigResponse): string =>
    `endpointPrivateAccess: ${config.endpointPrivateAccess}, endpointPublicAccess: ${config.endpointPublicAccess}, ` +
    `publicAccessCidrs: [${config.publicAccessCidrs?.toSorted().join(", ")}]`;
  if (describeEndpointAccess(next) === describeEndpointAccess(current)) {
    throw invalidParameter(`Cluster is already at the desired configuration with ${describeEndpointAccess(current)}`);
  }
  return { resourcesVpcConfig: next };
}

function validateLoggingUpdate(cluster: Cluster, request: ClusterConfigRequest): Partial<Cluster> {
  const logging = validateLogging(cluster.logging, request.logging);
  if (isDeepStrictEqual(logging, cluster.logging)) {
    throw invalidParameter("No changes needed for the logging config provided");
  }
  return { logging };
}

const unvalidatedUpdateKind = (field: keyof ClusterConfigRequest & keyof Cluster): UpdateKind => ({
  requestFields: (request) => [request[field]],
  validate: (_, request) => ({ [field]: request[field] }),
});

const UPDATE_KINDS: Record<string, UpdateKind> = {
  AccessConfigUpdate: { requestFields: (request) => [request.accessConfig], validate: validateAuthenticationMode },
  AutoModeUpdate: {
    requestFields: (request) => [request.computeConfig, request.kubernetesNetworkConfig, request.storageConfig],
    validate: validateAutoModeUpdate,
  },
  EndpointAccessUpdate: {
    requestFields: ({ resourcesVpcConfig: vpc }) => [
      vpc?.endpointPublicAccess,
      vpc?.endpointPrivateAccess,
      vpc?.publicAccessCidrs,
    ],
    validate: validateEndpointUpdate,
  },
  VpcConfigUpdate: {
    requestFields: ({ resourcesVpcConfig: vpc }) => [vpc?.subnetIds, vpc?.securityGroupIds],
    validate: (cluster, { resourcesVpcConfig = {} }, { network, zones }) => ({
      resourcesVpcConfig: validateVpcConfigUpdate(cluster, resourcesVpcConfig, network, zones),
    }),
  },
  LoggingUpdate: { requestFields: (request) => [request.logging], validate: validateLoggingUpdate },
  UpgradePolicyUpdate: {
    requestFields: (request) => [request.upgradePolicy],
    validate: (_, request) => ({ upgradePolicy: validateUpgradePolicy(request.upgradePolicy) }),
  },
  ControlPlaneScalingConfigUpdate: {
    requestFields: (request) => [request.controlPlaneScalingConfig],
    validate: (_, request) => ({
      controlPlaneScalingConfig: validateControlPlaneTier(request.controlPlaneScalingConfig),
    }),
  },
  DeletionProtectionUpdate: unvalidatedUpdateKind("deletionProtection"),
  RemoteNetworkConfigUpdate: {
    requestFields: (request) => [request.remoteNetworkConfig],
    validate: (cluster, request, { network }) => ({
      remoteNetworkConfig: validateRemoteNetworks(cluster, request.remoteNetworkConfig ?? {}, network),
    }),
  },
  ZonalShiftConfigUpdate: unvalidatedUpdateKind("zonalShiftConfig"),
};

/** Validates UpdateClusterConfig, and returns what it changes. Throws the error that EKS would. */
export function validateClusterConfigUpdate(
  cluster: Cluster,
  request: ClusterConfigRequest,
  facts: ClusterUpdateFacts,
): ClusterChange {
  const [requestedKind, secondKind] = Object.entries(UPDATE_KINDS).filter(([, kind]) =>
    kind.requestFields(request).some((part) => part !== undefined),
  );
  if (!requestedKind) throw invalidParameter("The request names nothing to update.");
  if (secondKind) throw invalidParameter("Only one type of update can be allowed.");
  const [type, kind] = requestedKind;
  return { type, fields: kind.validate(cluster, request, facts) };
}

export function validateEncryptionUpdate(cluster: Cluster, configs: EncryptionConfig[]): ClusterChange {
  if (cluster.encryptionConfig) throw invalidParameter("Encryption is already enabled for this cluster.");
  return { type: "AssociateEncryptionConfig", fields: { encryptionConfig: validateEncryptionConfig(configs) } };
}
