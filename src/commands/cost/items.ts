// Prices each kind of usage, to give the line items of the cost estimate.
import { sum } from "es-toolkit/math/sum";
import { GP3_BASELINE, type EbsVolume } from "../../eks/ebs";
import { formatFargateSize } from "../../eks/fargate";
import { findInstanceType } from "../../eks/instance-types";
import {
  AUTO_MODE_FEE_RATIO,
  HOURS_PER_MONTH,
  type Prices,
  type RateName,
  SPOT_PRICE_RATIO,
  WINDOWS_PRICE_PER_VCPU_HOUR,
} from "../../eks/prices";
import type { InstanceUsage, Usage } from "./usage";

export interface CostItem {
  name: string;
  /** In USD. Null if the price is not known. */
  monthly: number | null;
  /** How the amount is calculated. */
  basis: string;
}

export const roundToCents = (amount: number): number => Math.round(amount * 100 + 1e-6) / 100;

export function monthlyTotal(items: readonly CostItem[]): number {
  return roundToCents(sum(items.map(({ monthly }) => monthly ?? 0)));
}

const rateText = (rate: number): string => `$${rate.toFixed(6).replace(/0{1,4}$/, "")}`;

function costItem(name: string, quantity: number, rate: number | undefined, what: string, unit: string): CostItem {
  return rate === undefined
    ? { name, monthly: null, basis: `${what}: the price is not known` }
    : { name, monthly: roundToCents(quantity * rate), basis: `${what} at ${rateText(rate)} ${unit}` };
}

const hourlyItem = (name: string, count: number, rate: number | undefined, what = String(count)): CostItem =>
  costItem(name, count * HOURS_PER_MONTH, rate, what, "an hour");

export function costItemsOf(all: readonly Usage[], prices: Prices): CostItem[] {
  return all.flatMap((usage): CostItem | CostItem[] => {
    const { name, count } = usage;
    switch (usage.kind) {
      case "unknown":
        return { name, monthly: null, basis: usage.why };
      case "instances":
        return instanceItems(usage, prices);
      case "fargate": {
        const { "fargate.vcpu": cpu = NaN, "fargate.gb": gb = NaN } = prices.rates;
        return hourlyItem(
          name,
          count,
          usage.cpus * cpu + usage.memoryGiB * gb || undefined,
          `${count} × ${formatFargateSize(usage)}`,
        );
      }
      case "volumes":
        return volumesItem(name, count, usage.volume, prices);
      case "kmsKey":
        return costItem(name, count, prices.rates.kmsKey, String(count), "a month");
      case "loadBalancer":
        return hourlyItem(
          name,
          count,
          prices.rates[`loadBalancer.${usage.type}`],
          `${count} ${usage.type} load balancer`,
        );
      default:
        return hourlyItem(name, count, prices.rates[usage.kind]);
    }
  });
}

function instanceItems(
  { name, count, type, isSpot, isAutoMode, isWindows }: Usage & InstanceUsage,
  { instances, autoModeFees }: Prices,
): CostItem[] {
  const onDemand = instances[type];
  const spot = isSpot ? ` spot, estimated as ${SPOT_PRICE_RATIO * 100}% of on-demand,` : "";
  const items = [
    hourlyItem(name, count, onDemand && onDemand * (isSpot ? SPOT_PRICE_RATIO : 1), `${count} ${type}${spot}`),
  ];
  const cpus = findInstanceType(type)?.cpus;
  if (isWindows)
    items.push(
      hourlyItem(
        `${name}: Windows licence`,
        count,
        cpus && cpus * WINDOWS_PRICE_PER_VCPU_HOUR,
        `${count} ${type}, estimated,`,
      ),
    );
  if (!isAutoMode) return items;
  const estimate = autoModeFees[type] ? "" : `, estimated as ${AUTO_MODE_FEE_RATIO * 100}% of on-demand,`;
  const fee = autoModeFees[type] ?? (onDemand && onDemand * AUTO_MODE_FEE_RATIO);
  return [...items, hourlyItem(`${name}: Auto Mode's fee`, count, fee, `${count} ${type}${estimate}`)];
}

/** Above these numbers of IOPS, io2 charges 70% and then 49% of the first tier's rate. */
const IO2_TIERS = [32_000, 64_000] as const;

function volumesItem(
  name: string,
  count: number,
  { type, sizeGiB = 0, iops = 0, throughput = 0 }: EbsVolume,
  { rates }: Prices,
): CostItem {
  const past = (amount: number, free: number): number => Math.max(0, amount - free);
  const billedIops = {
    gp3: past(iops, GP3_BASELINE.iops),
    io1: iops,
    io2: iops - 0.3 * past(iops, IO2_TIERS[0]) - 0.21 * past(iops, IO2_TIERS[1]),
  }[type];
  const parts: [quantity: number | undefined, rate: RateName][] = [
    [sizeGiB, `volume.${type}`],
    [billedIops, `volume.${type}.iops`],
    [type === "gp3" ? past(throughput, GP3_BASELINE.throughput) / 1024 : 0, "volume.gp3.gibps"],
  ];
  const each = sum(parts.map(([quantity, rate]) => (quantity ? quantity * (rates[rate] ?? NaN) : 0)));
  const what = [`${count} × ${sizeGiB} GiB of ${type}`, iops && `${iops} IOPS`, throughput && `${throughput} MiB/s`];
  return costItem(name, count, each || undefined, what.filter(Boolean).join(", "), "a month each");
}
