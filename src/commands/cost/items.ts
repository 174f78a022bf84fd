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

function costItem(
  name: string,
  quantity: number,
  rate: number | undefined,
  description: string,
  unit: string,
): CostItem {
  return rate === undefined
    ? { name, monthly: null, basis: `${description}: the price is not known` }
    : { name, monthly: roundToCents(quantity * rate), basis: `${description} at ${rateText(rate)} ${unit}` };
}

const hourlyItem = (name: string, count: number, rate: number | undefined, description = String(count)): CostItem =>
  costItem(name, count * HOURS_PER_MONTH, rate, description, "an hour");

export function costItemsOf(usages: readonly Usage[], prices: Prices): CostItem[] {
  return usages.flatMap((usage): CostItem | CostItem[] => {
    const { name, count } = usage;
    switch (usage.kind) {
      case "unknown":
        return { name, monthly: null, basis: usage.why };
      case "instances":
        return instanceItems(usage, prices);
      case "fargate": {
        const { "fargate.vcpu": vcpuRate = NaN, "fargate.gb": gbRate = NaN } = prices.rates;
        return hourlyItem(
          name,
          count,
          usage.cpus * vcpuRate + usage.memoryGiB * gbRate || undefined,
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
  const onDemandPrice = instances[type];
  const spotNote = isSpot ? ` spot, estimated as ${SPOT_PRICE_RATIO * 100}% of on-demand,` : "";
  const items = [
    hourlyItem(
      name,
      count,
      onDemandPrice && onDemandPrice * (isSpot ? SPOT_PRICE_RATIO : 1),
      `${count} ${type}${spotNote}`,
    ),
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
  const estimateNote = autoModeFees[type] ? "" : `, estimated as ${AUTO_MODE_FEE_RATIO * 100}% of on-demand,`;
  const fee = autoModeFees[type] ?? (onDemandPrice && onDemandPrice * AUTO_MODE_FEE_RATIO);
  return [...items, hourlyItem(`${name}: Auto Mode's fee`, count, fee, `${count} ${type}${estimateNote}`)];
}

/** Above these numbers of IOPS, io2 charges 70% and then 49% of the first tier's rate. */
const IO2_TIERS = [32_000, 64_000] as const;

function volumesItem(
  name: string,
  count: number,
  { type, sizeGiB = 0, iops = 0, throughput = 0 }: EbsVolume,
  { rates }: Prices,
): CostItem {
  const amountAbove = (amount: number, threshold: number): number => Math.max(0, amount - threshold);
  const billedIops = {
    gp3: amountAbove(iops, GP3_BASELINE.iops),
    io1: iops,
    io2: iops - 0.3 * amountAbove(iops, IO2_TIERS[0]) - 0.21 * amountAbove(iops, IO2_TIERS[1]),
  }[type];
  const parts: [quantity: number | undefined, rate: RateName][] = [
    [sizeGiB, `volume.${type}`],
    [billedIops, `volume.${type}.iops`],
    [type === "gp3" ? amountAbove(throughput, GP3_BASELINE.throughput) / 1024 : 0, "volume.gp3.gibps"],
  ];
  const pricePerVolume = sum(parts.map(([quantity, rate]) => (quantity ? quantity * (rates[rate] ?? NaN) : 0)));
  const description = [
    `${count} × ${sizeGiB} GiB of ${type}`,
    iops && `${iops} IOPS`,
    throughput && `${throughput} MiB/s`,
  ];
  return costItem(name, count, pricePerVolume || undefined, description.filter(Boolean).join(", "), "a month each");
}
