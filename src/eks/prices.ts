import type { InstanceType } from "./instance-types";
import table from "./prices.data.json";

export const HOURS_PER_MONTH = 730;

/** On-demand prices in USD. One that is absent is not known. */
export interface Prices {
  region: string;
  /** The day that they were read. */
  date: string;
  source: string;
  /** By the hour, except for keys and EBS, which are by the month. */
  rates: Partial<Record<RateName, number>>;
  /** The hourly price with Linux, by instance type. */
  instances: Partial<Record<string, number>>;
  /** Auto Mode's hourly fee, by instance type. */
  autoModeFees: Partial<Record<string, number>>;
}

export type RateName =
  | "cluster"
  | "extendedSupport"
  | "natGateway"
  | "publicIpv4"
  | "vpcEndpoint"
  | "kmsKey"
  | `fargate.${"vcpu" | "gb"}`
  | `loadBalancer.${"application" | "network"}`
  | `volume.${string}`;

/** The bundled prices, which are those of us-east-1. scripts/prices.ts writes the file. */
export const PRICE_TABLE: Prices = table;

/**
 * Auto Mode's fee as a fraction of the instance price, for a type whose fee is not listed. It comes from the examples
 * on AWS's pricing page.
 */
export const AUTO_MODE_FEE_RATIO = 0.12;
/** The Spot price as a fraction of On-Demand. It is an estimate: Spot prices vary by hour, zone and type. */
export const SPOT_PRICE_RATIO = 0.4;

/** The estimated surcharge for Windows per vCPU-hour on most types. It is lower on burstable types. */
export const WINDOWS_PRICE_PER_VCPU_HOUR = 0.046;

/** Orders types as Karpenter chooses among them. One without a price comes last. */
export function compareByPrice({ instances }: Prices): (a: InstanceType, b: InstanceType) => number {
  const priceOf = ({ name }: InstanceType): number => instances[name] ?? Number.MAX_SAFE_INTEGER;
  return (a, b) => priceOf(a) - priceOf(b) || a.cpus - b.cpus || a.memoryMiB - b.memoryMiB;
}
