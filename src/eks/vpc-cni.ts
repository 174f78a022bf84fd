// What the VPC CNI's configuration values mean.
import { mapScalars, pathText, valueAt } from "../data/values";
import type { InstanceType } from "./instance-types";

/** The add-on's schema has these as strings, though they hold flags and numbers. */
const TEXT_VALUES =
  /^((init\.)?env\.|enable(NetworkPolicy|WindowsIpam|WindowsPrefixDelegation)$|nodeAgent\.(enable[A-Z]\w+|\w+BindAddr)$)/;

export function withTextValues(configuration: Record<string, unknown>): Record<string, unknown> {
  return mapScalars(configuration, (value, path) =>
    ["number", "boolean"].includes(typeof value) && TEXT_VALUES.test(pathText(path)) ? String(value) : value,
  ) as Record<string, unknown>;
}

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

/** Only Nitro and bare metal take prefixes. */
export const takesPrefixes = ({ hypervisor }: InstanceType): boolean => hypervisor !== "xen";

export function podAddresses(type: InstanceType, { prefixes, customNetworking }: Addressing): number {
  const slots = (type.interfaces - Number(customNetworking)) * (type.addressesPerInterface - 1);
  return prefixes && takesPrefixes(type) ? slots * 16 : slots;
}
