// Which pods Fargate takes, and at what size, from the EKS user guide.
import { escapeRegExp } from "es-toolkit/string/escapeRegExp";

export interface FargateSelector {
  /** It may hold the wildcards `*` and `?`, and so may the labels. */
  readonly namespace: string;
  /** @default every pod of the namespace */
  readonly labels?: Readonly<Record<string, string>>;
}

export interface FargateProfileOptions {
  /** Up to five. A pod that matches any runs on Fargate. */
  readonly selectors: readonly FargateSelector[];
  /** The ids of private subnets. @default those that the network had when the profile was created */
  readonly subnets?: readonly string[];
  /** The pod execution role. @default one that all profiles share */
  readonly roleArn?: string;
  /** @default none */
  readonly tags?: Readonly<Record<string, string>>;
}

export type FargateProfiles = Readonly<Record<string, FargateProfileOptions>>;

/** A pod label. It names the profile that the pod runs under, or selects one of several profiles that match it. */
export const FARGATE_PROFILE_LABEL = "eks.amazonaws.com/fargate-profile";
/** A pod's annotation, which keeps it off Fargate. */
export const FARGATE_OPT_OUT_ANNOTATION = { key: "eks.amazonaws.com/compute-type", value: "ec2" } as const;
export const FARGATE_SCHEDULER = "fargate-scheduler";
export const COREDNS_SELECTOR = { namespace: "kube-system", labels: { "k8s-app": "kube-dns" } } as const;

export interface PodMetadata {
  namespace: string;
  labels?: Readonly<Record<string, string>>;
  annotations?: Readonly<Record<string, unknown>>;
}

function matchesWildcard(pattern: string, text: string): boolean {
  return new RegExp(`^${escapeRegExp(pattern).replaceAll("\\*", ".*").replaceAll("\\?", ".")}$`).test(text);
}

function selectsPod({ namespace, labels = {} }: FargateSelector, pod: PodMetadata): boolean {
  const podLabels = Object.entries(pod.labels ?? {});
  return (
    matchesWildcard(namespace, pod.namespace) &&
    Object.entries(labels).every(([key, value]) =>
      podLabels.some((each) => matchesWildcard(key, each[0]) && matchesWildcard(value, each[1])),
    )
  );
}

/**
 * Returns the profile that the pod runs under: of those that match, the one that it names, or else the first by name.
 */
export function fargateProfileFor(pod: PodMetadata, profiles: FargateProfiles = {}): string | undefined {
  if (pod.annotations?.[FARGATE_OPT_OUT_ANNOTATION.key] === FARGATE_OPT_OUT_ANNOTATION.value) return undefined;
  const matchingProfiles = Object.keys(profiles).filter((name) =>
    profiles[name]?.selectors.some((each) => selectsPod(each, pod)),
  );
  return matchingProfiles.find((name) => name === pod.labels?.[FARGATE_PROFILE_LABEL]) ?? matchingProfiles.sort()[0];
}

export interface FargateSize {
  cpus: number;
  memoryGiB: number;
}

const FARGATE_SIZES: [cpus: number, leastGiB: number, mostGiB: number, step: number][] = [
  [0.25, 0.5, 0.5, 1],
  [0.25, 1, 2, 1],
  [0.5, 1, 4, 1],
  [1, 2, 8, 1],
  [2, 4, 16, 1],
  [4, 8, 30, 1],
  [8, 16, 60, 4],
  [16, 32, 120, 8],
];
/** The memory that Fargate adds to a pod's request for the kubelet, kube-proxy and containerd. */
const OVERHEAD_GIB = 0.25;
export const FARGATE_LIMITS = { cpus: 16, memoryGiB: 120 - OVERHEAD_GIB, storageGiB: 175 };

/** Returns the size that Fargate provisions and bills for these requests, or undefined if they are too large. */
export function fargateSizeOf({ cpu = 0, memory = 0 }: { cpu?: number; memory?: number }): FargateSize | undefined {
  const neededGiB = memory / 2 ** 30 + OVERHEAD_GIB;
  // The tolerance allows for floating-point error in a sum of fractional CPU requests.
  const [cpus, minGiB = 0, , step = 1] =
    FARGATE_SIZES.find(([sizeCpus, , maxGiB]) => sizeCpus >= cpu - 1e-6 && maxGiB >= neededGiB) ?? [];
  return cpus ? { cpus, memoryGiB: minGiB + Math.max(0, Math.ceil((neededGiB - minGiB) / step)) * step } : undefined;
}

export const formatFargateSize = ({ cpus, memoryGiB }: FargateSize): string => `${cpus} vCPU and ${memoryGiB} GB`;
