// What the VPC CNI's configuration values mean.
import { mapScalars, pathText, valueAt } from "../data/values";
import { type InstanceType, instanceType } from "./instance-types";

/** The add-on's schema has these as strings, though they hold flags and numbers. */
const TEXT_VALUES =
  /^((init\.)?env\.|enable(NetworkPolicy|WindowsIpam|WindowsPrefixDelegation)$|nodeAgent\.(enable[A-Z]\w+|\w+BindAddr)$)/;

export function withTextValues(configuration: Record<string, unknown>): Record<string, unknown> {
  return mapScalars(configuration, (value, path) =>
    ["number", "boolean"].includes(typeof value) && TEXT_VALUES.test(pathText(path)) ? String(value) : value,
  ) as Record<string, unknown>;
}

/** The values for custom networking. Each node takes its pods' subnet from the ENIConfig named after its zone. */
export const CUSTOM_NETWORKING = {
  env: { AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG: "true", ENI_CONFIG_LABEL_DEF: "topology.kubernetes.io/zone" },
};

/** Makes the control plane assign IP addresses to the pods of Windows nodes, on which aws-node does not run. */
export const WINDOWS_IPAM = { enableWindowsIpam: "true" };

/** How pods get their addresses. */
export interface Addressing {
  /** Each slot of an interface holds a /28, or an IPv6 prefix, in place of one address. */
  prefixes: boolean;
  /** Pods use other subnets, and so not the node's first interface. */
  customNetworking: boolean;
}

export function addressingOf(configuration: unknown, ipFamily: string): Addressing {
  const isOn = (name: string): boolean => String(valueAt(configuration, ["env", name])) === "true";
  return {
    prefixes: ipFamily === "ipv6" || isOn("ENABLE_PREFIX_DELEGATION"),
    customNetworking: isOn("AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG"),
  };
}

/** Only Nitro and bare metal instances support prefix delegation. */
export const takesPrefixes = ({ hypervisor }: InstanceType): boolean => hypervisor !== "xen";

export function podAddresses(type: InstanceType, { prefixes, customNetworking }: Addressing): number {
  const slots = (type.interfaces - Number(customNetworking)) * (type.addressesPerInterface - 1);
  return prefixes && takesPrefixes(type) ? slots * 16 : slots;
}

/** The host network pods on every node, aws-node and kube-proxy, which need no IP address of their own. */
export const HOST_PODS = 2;

/**
 * Returns the `maxPods` that EKS sets for all nodes of a group: the lowest number that any of its types has IP
 * addresses for, capped at 110, or at 250 for types with 30 vCPUs or more.
 */
export function groupMaxPods(names: readonly string[], addressing: Addressing): number | undefined {
  const types = names.flatMap((name) => instanceType(name) ?? []);
  const limits = types.map((each) => Math.min(podAddresses(each, addressing) + HOST_PODS, each.cpus < 30 ? 110 : 250));
  return limits.length ? Math.min(...limits) : undefined;
}
