import type { Pod } from "../control/objects";

export const NO_CNI_MESSAGE = "cni plugin not initialized: no aws-node pod runs on it";

/** A CNI's files outlast its pod, so a node stays Ready while an update replaces that pod. */
export const CNI_GRACE_MS = 20_000;

export const CNI_DAEMON_SETS = /^(aws-node|cilium|calico-node)$/;

/** For each device resource, a pattern for the name of its device plugin's DaemonSet. */
export const DEVICE_PLUGINS: Record<string, RegExp> = {
  "nvidia.com/gpu": /nvidia.*plugin/,
  "aws.amazon.com/neuron": /neuron.*plugin/,
  "aws.amazon.com/neuroncore": /neuron.*plugin/,
  "vpc.amazonaws.com/efa": /efa.*plugin/,
};

/** Returns the nodes that run a pod of a DaemonSet whose name matches the pattern. */
export function nodesRunningDaemonSet(namePattern: RegExp, pods: Pod[]): Set<string | undefined> {
  const isRunningDaemonPod = ({ metadata, status }: Pod): boolean =>
    status?.phase === "Running" &&
    !!metadata.ownerReferences?.some(({ kind, name }) => kind === "DaemonSet" && namePattern.test(name));
  return new Set(pods.filter(isRunningDaemonPod).map(({ spec }) => spec.nodeName));
}
