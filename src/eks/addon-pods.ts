// The pods that add-ons bring, by their charts' defaults and the configuration values that change those.
import { isRecord, valueAt } from "../data/values";
import type { ResolvedAddon } from "./addon-options";
import { ADDONS } from "./addons";
import type { Resources } from "./node-resources";

const MiB = 2 ** 20;

interface AddonPods {
  /** The CSI driver that it is. */
  driver?: string;
  /** What its DaemonSet takes of each node of a group. */
  daemon?: Resources;
  /** Its DaemonSet's pods take no address. */
  isOnHostNetwork?: true;
  /** Of its Deployment. @default one pod that asks for nothing */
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

/** A CSI driver takes this taint off a node once it runs there. */
export const notReadyTaintOf = (driver: string): string => `${driver}/agent-not-ready`;

/** Where an add-on's values say how its Deployment runs. */
export function deploymentKeyOf(name: string): string[] {
  return ADDON_PODS[name]?.driver ? ["controller"] : [];
}

export interface AddonDeployment {
  replicas: number;
  /** The pod's. */
  spec: { tolerations: unknown; nodeSelector?: unknown; affinity?: unknown; containers: object[] };
}

/** Nothing for an add-on that has only a DaemonSet, or is scaled to zero. */
export function deploymentOf({ name, configuration }: ResolvedAddon): AddonDeployment | undefined {
  const given = valueAt(configuration, deploymentKeyOf(name));
  const values = isRecord(given) ? given : {};
  const standard = ADDON_PODS[name]?.deployment;
  const replicas = Number(values.replicaCount ?? values.replicas ?? standard?.replicas ?? 1);
  if (ADDONS[name]?.daemonSetOnly || replicas === 0) return undefined;
  // A list in the values takes the place of the chart's.
  const { tolerations = [{ key: "CriticalAddonsOnly", operator: "Exists" }], nodeSelector, affinity } = values;
  const requests = { ...standard?.requests, ...(valueAt(values, ["resources", "requests"]) as object | undefined) };
  const containers = [{ name: "main", image: name, resources: { requests } }];
  return { replicas, spec: { tolerations, nodeSelector, affinity, containers } };
}
