import type { Toleration } from "./kubernetes/requirements";

export const EFA_RESOURCE = "vpc.amazonaws.com/efa";

/** A Kubernetes device plugin, which makes a node's devices available to pods. */
export interface DevicePlugin {
  title: string;
  /** What its DaemonSet or its chart is usually called. */
  name: RegExp;
  /** The plugin's chart, in the form of an entry under `charts` in the config. */
  chart: string;
  /** The chart's default tolerations, which apply if its values set no `tolerations`. */
  tolerations?: Toleration[];
}

const NEURON_PLUGIN: DevicePlugin = {
  title: "the Neuron device plugin",
  name: /neuron.*(plugin|chart)/,
  chart: "chart: oci://public.ecr.aws/neuron/neuron-helm-chart",
};

/** The device plugins, by the name of the resource that pods request. */
export const DEVICE_PLUGINS: Readonly<Record<string, DevicePlugin | undefined>> = {
  "nvidia.com/gpu": {
    title: "the NVIDIA device plugin",
    name: /nvidia.*plugin|^gpu-operator$/,
    chart: "chart: nvidia-device-plugin, repository: https://nvidia.github.io/k8s-device-plugin",
    tolerations: [{ key: "nvidia.com/gpu", operator: "Exists", effect: "NoSchedule" }],
  },
  "amd.com/gpu": {
    title: "the AMD GPU device plugin",
    name: /amd.*(plugin|gpu)/,
    chart: "chart: amd-gpu, repository: https://rocm.github.io/k8s-device-plugin",
  },
  "aws.amazon.com/neuron": NEURON_PLUGIN,
  "aws.amazon.com/neuroncore": NEURON_PLUGIN,
  [EFA_RESOURCE]: {
    title: "the EFA device plugin",
    name: /efa.*plugin/,
    chart: "chart: aws-efa-k8s-device-plugin, repository: https://aws.github.io/eks-charts",
    tolerations: [],
  },
};

/** Auto Mode's AMI includes the plugins for these resources, so AWS's EFA plugin chart does not run on its nodes. */
export const AUTO_MODE_DEVICE_RESOURCES = [
  "nvidia.com/gpu",
  "aws.amazon.com/neuron",
  "aws.amazon.com/neuroncore",
  EFA_RESOURCE,
];
