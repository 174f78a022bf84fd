import { isDeepStrictEqual } from "node:util";
import type { Cluster, EncryptionConfig, UpdateClusterConfigRequest, VpcConfigResponse } from "@aws-sdk/client-eks";
import type { NetworkFacts } from "../../aws/facts";
import { invalidParameter } from "../errors";
import { type AutoModeRoles, judgeAutoModeUpdate } from "./auto-mode";
import { judgeEndpointAccess, judgeVpcUpdate } from "./network";
import { judgeRemoteNetworks } from "./remote-network";
import { AUTHENTICATION_MODES, judgeEncryption, judgeLogging, judgeTier, judgeUpgradePolicy } from "./settings";

export type ConfigRequest = Omit<UpdateClusterConfigRequest, "name">;

export interface UpdateFacts extends AutoModeRoles {
  network: NetworkFacts;
  /** The Availability Zones that the cluster was created in. */
  zones: string[];
}

/** An accepted update: its type, and the fields of the cluster that it replaces. */
export interface Change {
  type: string;
  fields: Partial<Cluster>;
  /** Called when the update completes, for any other effect that it has. */
  done?: () => unknown;
}

interface Kind {
  /** The parts of a request that ask for this kind of update. */
  parts(request: ConfigRequest): unknown[];
  judge(cluster: Cluster, request: ConfigRequest, facts: UpdateFacts): Partial<Cluster>;
}

function judgeAuthenticationMode(cluster: Cluster, request: ConfigRequest): Partial<Cluster> {
  const from = cluster.accessConfig?.authenticationMode ?? "CONFIG_MAP";
  const to = request.accessConfig?.authenticationMode;
  if (!to || to !== AUTHENTICATION_MODES[AUTHENTICATION_MODES.indexOf(from) + 1]) {
    throw invalidParameter(`Unsupported authentication mode update from ${from} to ${to}`);
  }
  return { accessConfig: { authenticationMode: to } };
}

function judgeEndpointUpdate(cluster: Cluster, request: ConfigRequest): Partial<Cluster> {
  const current = cluster.resourcesVpcConfig ?? {};
  const next = { ...current, ...judgeEndpointAccess(current, request.resourcesVpcConfig ?? {}) };
  const summary = (config: VpcConfigResponse): string =>
    `endpointPrivateAccess: ${config.endpointPrivateAccess}, endpointPublicAccess: ${config.endpointPublicAccess}, ` +
    `publicAccessCidrs: [${config.publicAccessCidrs?.toSorted().join(", ")}]`;
  if (summary(next) === summary(current)) {
    throw invalidParameter(`Cluster is already at the desired configuration with ${summary(current)}`);
  }
  return { resourcesVpcConfig: next };
}

function judgeLoggingUpdate(cluster: Cluster, request: ConfigRequest): Partial<Cluster> {
  const logging = judgeLogging(cluster.logging, request.logging);
  if (isDeepStrictEqual(logging, cluster.logging)) {
    throw invalidParameter("No changes needed for the logging config provided");
  }
  return { logging };
}

const storedAsGiven = (field: keyof ConfigRequest & keyof Cluster): Kind => ({
  parts: (request) => [request[field]],
  judge: (_, request) => ({ [field]: request[field] }),
});

const KINDS: Record<string, Kind> = {
  AccessConfigUpdate: { parts: (request) => [request.accessConfig], judge: judgeAuthenticationMode },
  AutoModeUpdate: {
    parts: (request) => [request.computeConfig, request.kubernetesNetworkConfig, request.storageConfig],
    judge: judgeAutoModeUpdate,
  },
  EndpointAccessUpdate: {
    parts: ({ resourcesVpcConfig: vpc }) => [
      vpc?.endpointPublicAccess,
      vpc?.endpointPrivateAccess,
      vpc?.publicAccessCidrs,
    ],
    judge: judgeEndpointUpdate,
  },
  VpcConfigUpdate: {
    parts: ({ resourcesVpcConfig: vpc }) => [vpc?.subnetIds, vpc?.securityGroupIds],
    judge: (cluster, { resourcesVpcConfig = {} }, { network, zones }) => ({
      resourcesVpcConfig: judgeVpcUpdate(cluster, resourcesVpcConfig, network, zones),
    }),
  },
  LoggingUpdate: { parts: (request) => [request.logging], judge: judgeLoggingUpdate },
  UpgradePolicyUpdate: {
    parts: (request) => [request.upgradePolicy],
    judge: (_, request) => ({ upgradePolicy: judgeUpgradePolicy(request.upgradePolicy) }),
  },
  ControlPlaneScalingConfigUpdate: {
    parts: (request) => [request.controlPlaneScalingConfig],
    judge: (_, request) => ({ controlPlaneScalingConfig: judgeTier(request.controlPlaneScalingConfig) }),
  },
  DeletionProtectionUpdate: storedAsGiven("deletionProtection"),
  RemoteNetworkConfigUpdate: {
    parts: (request) => [request.remoteNetworkConfig],
    judge: (cluster, request, { network }) => ({
      remoteNetworkConfig: judgeRemoteNetworks(cluster, request.remoteNetworkConfig ?? {}, network),
    }),
  },
  ZonalShiftConfigUpdate: storedAsGiven("zonalShiftConfig"),
};

/** Validates UpdateClusterConfig, and returns what it changes. Throws the error that EKS would. */
export function judgeConfigUpdate(cluster: Cluster, request: ConfigRequest, facts: UpdateFacts): Change {
  const [asked, another] = Object.entries(KINDS).filter(([, kind]) =>
    kind.parts(request).some((part) => part !== undefined),
  );
  if (!asked) throw invalidParameter("The request names nothing to update.");
  if (another) throw invalidParameter("Only one type of update can be allowed.");
  const [type, kind] = asked;
  return { type, fields: kind.judge(cluster, request, facts) };
}

export function judgeEncryptionUpdate(cluster: Cluster, configs: EncryptionConfig[]): Change {
  if (cluster.encryptionConfig) throw invalidParameter("Encryption is already enabled for this cluster.");
  return { type: "AssociateEncryptionConfig", fields: { encryptionConfig: judgeEncryption(configs) } };
}
