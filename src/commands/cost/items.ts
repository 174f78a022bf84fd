// Prices each kind of usage, to give the line items of the cost estimate.
import { sum } from "es-toolkit/math/sum";
import { GP3_BASELINE, type Volume } from "../../eks/ebs";
import { sizeText } from "../../eks/fargate";
import { instanceType } from "../../eks/instance-types";
import {
  AUTO_MODE_FEE_SHARE,
  HOURS_A_MONTH,
  type Prices,
  type Rate,
  SPOT_SHARE,
  WINDOWS_VCPU_HOUR,
} from "../../eks/prices";
import type { Instances, Usage } from "./usage";

export interface Item {
  name: string;
  /** In USD. Null if the price is not known. */
  monthly: number | null;
  /** How the amount is calculated. */
  basis: string;
}

export const cents = (amount: number): number => Math.round(amount * 100 + 1e-6) / 100;

export function totalOf(items: readonly Item[]): number {
  return cents(sum(items.map(({ monthly }) => monthly ?? 0)));
}

const rateText = (rate: number): string => `$${rate.toFixed(6).replace(/0{1,4}$/, "")}`;

function item(name: string, quantity: number, rate: number | undefined, what: string, unit: string): Item {
  return rate === undefined
    ? { name, monthly: null, basis: `${what}: the price is not known` }
    : { name, monthly: cents(quantity * rate), basis: `${what} at ${rateText(rate)} ${unit}` };
}

const hourly = (name: string, count: number, rate: number | undefined, what = String(count)): Item =>
  item(name, count * HOURS_A_MONTH, rate, what, "an hour");

export function itemsOf(all: readonly Usage[], prices: Prices): Item[] {
  return all.flatMap((usage): Item | Item[] => {
    const { name, count } = usage;
    switch (usage.kind) {
      case "unknown":
        return { name, monthly: null, basis: usage.why };
      case "instances":
        return instanceItems(usage, prices);
      case "fargate": {
        const { "fargate.vcpu": cpu = NaN, "fargate.gb": gb = NaN } = prices.rates;
        return hourly(
          name,
          count,
          usage.cpus * cpu + usage.memoryGiB * gb || undefined,
          `${count} × ${sizeText(usage)}`,
        );
      }
      case "volumes":
        return volumesItem(name, count, usage.volume, prices);
      case "kmsKey":
        return item(name, count, prices.rates.kmsKey, String(count), "a month");
      case "loadBalancer":
        return hourly(name, count, prices.rates[`loadBalancer.${usage.type}`], `${count} ${usage.type} load balancer`);
      default:
        return hourly(name, count, prices.rates[usage.kind]);
    }
  });
}

function instanceItems(
  { name, count, type, isSpot, isAutoMode, isWindows }: Usage & Instances,
  { instances, autoModeFees }: Prices,
): Item[] {
  const onDemand = instances[type];
  const spot = isSpot ? ` spot, estimated as ${SPOT_SHARE * 100}% of on-demand,` : "";
  const items = [hourly(name, count, onDemand && onDemand * (isSpot ? SPOT_SHARE : 1), `${count} ${type}${spot}`)];
  const cpus = instanceType(type)?.cpus;
  if (isWindows)
    items.push(
      hourly(`${name}: Windows licence`, count, cpus && cpus * WINDOWS_VCPU_HOUR, `${count} ${type}, estimated,`),
    );
  if (!isAutoMode) return items;
  const estimate = autoModeFees[type] ? "" : `, estimated as ${AUTO_MODE_FEE_SHARE * 100}% of on-demand,`;
  const fee = autoModeFees[type] ?? (onDemand && onDemand * AUTO_MODE_FEE_SHARE);
  return [...items, hourly(`${name}: Auto Mode's fee`, count, fee, `${count} ${type}${estimate}`)];
}

/** Above these numbers of IOPS, io2 charges 70% and then 49% of the first tier's rate. */
const IO2_TIERS = [32_000, 64_000] as const;

function volumesItem(
  name: string,
  count: number,
  { type, sizeGiB = 0, iops = 0, throughput = 0 }: Volume,
  { rates }: Prices,
): Item {
  const past = (amount: number, free: number): number => Math.max(0, amount - free);
  const billedIops = {
    gp3: past(iops, GP3_BASELINE.iops),
    io1: iops,
    io2: iops - 0.3 * past(iops, IO2_TIERS[0]) - 0.21 * past(iops, IO2_TIERS[1]),
  }[type];
  const parts: [quantity: number | undefined, rate: Rate][] = [
    [sizeGiB, `volume.${type}`],
    [billedIops, `volume.${type}.iops`],
    [type === "gp3" ? past(throughput, GP3_BASELINE.throughput) / 1024 : 0, "volume.gp3.gibps"],
  ];
  const each = sum(parts.map(([quantity, rate]) => (quantity ? quantity * (rates[rate] ?? NaN) : 0)));
  const what = [`${count} × ${sizeGiB} GiB of ${type}`, iops && `${iops} IOPS`, throughput && `${throughput} MiB/s`];
  return item(name, count, each || undefined, what.filter(Boolean).join(", "), "a month each");
}
