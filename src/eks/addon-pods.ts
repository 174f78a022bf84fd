// Describes the pods that add-ons run, from their charts' defaults and the configuration values that override those.
import { isRecord, valueAt } from "../data/values";
import type { ResolvedAddon } from "./addon-options";
import { KNOWN_ADDONS } from "./addons";
import type { ResourceAmounts } from "./node-resources";

const MiB = 2 ** 20;

interface AddonPods {
  /** The name of the CSI driver, if the add-on is one. */
  driver?: string;
  /** The resources that the add-on's DaemonSet requests on each node of a node group. */
  daemon?: ResourceAmounts;
  /** The DaemonSet's pods use the host network, so they need no IP address of their own. */
  isOnHostNetwork?: true;
  /** The replicas and requests of the add-on's Deployment. @default one pod with no requests */
  deployment?: { replicas: number; requests?: Record<string, string> };
}

export const ADDON_PODS: Readonly<Record<string, AddonPods>> = {
  "vpc-cni": { daemon: { cpu: 0.05 }, isOnHostNetwork: true },
  "kube-proxy": { daemon: { cpu: 0.1 }, isOnHostNetwork: true },
  "eks-pod-identity-agent": { daemon: {}, isOnHostNetwork: true },
  "eks-node-monitoring-agent": { daemon: { cpu: 0.01, memory: 30 * MiB }, isOnHostNetwork: true },
  coredns: { deployment: { replicas: 2, requests: { cpu: "100m", memory: "70Mi" } } },
  "metrics-server": { deployment: { replicas: 2, requests: { cpu: "100m", memory: "200Mi" } } },
  "aws-ebs-csi-driver": {
    driver: "ebs.csi.aws.com",
    daemon: { cpu: 0.03, memory: 120 * MiB },
    deployment: { replicas: 2, requests: { cpu: "60m", memory: "240Mi" } },
  },
  "aws-efs-csi-driver": { driver: "efs.csi.aws.com", daemon: {}, deployment: { replicas: 2 } },
  "aws-fsx-csi-driver": { driver: "fsx.csi.aws.com", daemon: { cpu: 0.03, memory: 96 * MiB } },
  "aws-mountpoint-s3-csi-driver": { driver: "s3.csi.aws.com", daemon: { cpu: 0.03, memory: 120 * MiB } },
};

/** Returns the key of the taint that a CSI driver removes from a node once it runs there. */
export const notReadyTaintOf = (driver: string): string => `${driver}/agent-not-ready`;

/** Returns the path, within an add-on's configuration values, of the settings of its Deployment. */
export function deploymentValuesPathOf(name: string): string[] {
  return ADDON_PODS[name]?.driver ? ["controller"] : [];
}

export interface AddonDeployment {
  replicas: number;
  /** The pod spec. */
  spec: { tolerations: unknown; nodeSelector?: unknown; affinity?: unknown; containers: object[] };
}

/** Returns an add-on's Deployment, or undefined if the add-on has only a DaemonSet or is scaled to zero. */
export function addonDeploymentOf({ name, configuration }: ResolvedAddon): AddonDeployment | undefined {
  const rawValues = valueAt(configuration, deploymentValuesPathOf(name));
  const values = isRecord(rawValues) ? rawValues : {};
  const defaults = ADDON_PODS[name]?.deployment;
  const replicas = Number(values.replicaCount ?? values.replicas ?? defaults?.replicas ?? 1);
  if (KNOWN_ADDONS[name]?.daemonSetOnly || replicas === 0) return undefined;
  // A list in the configuration values replaces the chart's default list.
  const { tolerations = [{ key: "CriticalAddonsOnly", operator: "Exists" }], nodeSelector, affinity } = values;
  const requests = { ...defaults?.requests, ...(valueAt(values, ["resources", "requests"]) as object | undefined) };
  const containers = [{ name: "main", image: name, resources: { requests } }];
  return { replicas, spec: { tolerations, nodeSelector, affinity, containers } };
}
