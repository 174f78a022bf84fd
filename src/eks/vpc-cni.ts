// What the VPC CNI's configuration values mean.
import { mapScalars, formatKeyPath, valueAt } from "../data/values";
import { type InstanceType, findInstanceType } from "./instance-types";

/** The add-on's schema has these as strings, though they hold flags and numbers. */
const STRING_TYPED_PATHS =
  /^((init\.)?env\.|enable(NetworkPolicy|WindowsIpam|WindowsPrefixDelegation)$|nodeAgent\.(enable[A-Z]\w+|\w+BindAddr)$)/;

export function stringifyCniValues(configuration: Record<string, unknown>): Record<string, unknown> {
  return mapScalars(configuration, (value, path) =>
    ["number", "boolean"].includes(typeof value) && STRING_TYPED_PATHS.test(formatKeyPath(path))
      ? String(value)
      : value,
  ) as Record<string, unknown>;
}

/** The values for custom networking. Each node takes its pods' subnet from the ENIConfig named after its zone. */
export const CUSTOM_NETWORKING_VALUES = {
  env: { AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG: "true", ENI_CONFIG_LABEL_DEF: "topology.kubernetes.io/zone" },
};

/** Makes the control plane assign IP addresses to the pods of Windows nodes, on which aws-node does not run. */
export const WINDOWS_IPAM_VALUES = { enableWindowsIpam: "true" };

/** How pods get their addresses. */
export interface PodAddressing {
  /** Each slot of an interface holds a /28, or an IPv6 prefix, in place of one address. */
  prefixes: boolean;
  /** Pods use other subnets, and so not the node's first interface. */
  customNetworking: boolean;
}

export function podAddressingOf(configuration: unknown, ipFamily: string): PodAddressing {
  const isOn = (name: string): boolean => String(valueAt(configuration, ["env", name])) === "true";
  return {
    prefixes: ipFamily === "ipv6" || isOn("ENABLE_PREFIX_DELEGATION"),
    customNetworking: isOn("AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG"),
  };
}

/** Only Nitro and bare metal instances support prefix delegation. */
export const supportsPrefixDelegation = ({ hypervisor }: InstanceType): boolean => hypervisor !== "xen";

export function podAddressCount(type: InstanceType, { prefixes, customNetworking }: PodAddressing): number {
  const slots = (type.interfaces - Number(customNetworking)) * (type.addressesPerInterface - 1);
  return prefixes && supportsPrefixDelegation(type) ? slots * 16 : slots;
}

/** The host network pods on every node, aws-node and kube-proxy, which need no IP address of their own. */
export const HOST_NETWORK_PODS = 2;

/**
 * Returns the `maxPods` that EKS sets for all nodes of a group: the lowest number that any of its types has IP
 * addresses for, capped at 110, or at 250 for types with 30 vCPUs or more.
 */
export function nodeGroupMaxPods(names: readonly string[], addressing: PodAddressing): number | undefined {
  const types = names.flatMap((name) => findInstanceType(name) ?? []);
  const limits = types.map((each) =>
    Math.min(podAddressCount(each, addressing) + HOST_NETWORK_PODS, each.cpus < 30 ? 110 : 250),
  );
  return limits.length ? Math.min(...limits) : undefined;
}
