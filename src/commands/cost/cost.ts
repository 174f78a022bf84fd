import type { Config } from "../../config/resolve";
import { formatList } from "../../diagnostics/wording";
import { objectTitleOf } from "../../eks/kubernetes/object";
import type { Prices } from "../../eks/prices";
import { usesCapacityReservation } from "../../eks/resolve-node-group";
import type { KubeObject } from "../../fit/objects";
import { type CostItem, costItemsOf, monthlyTotal } from "./items";
import { nodeUsage, isJobWorkload, idleWorkloadsIn } from "./node-usage";
import { loadBalancerUsage, volumeUsage } from "./object-usage";
import type { PricesWithOrigin } from "./prices";
import { possibleSavings } from "./savings";
import { configUsage, type Usage } from "./usage";

/** What `--json` prints. */
export interface CostEstimate {
  currency: "USD";
  region: string;
  /** The date of the prices. */
  pricesOf: string;
  pricesRegion: string;
  origin: string;
  /** The monthly total of the items whose price is known. */
  monthly: number;
  items: CostItem[];
  savings: CostItem[];
  leftOut: string[];
}

/** Returns the nodes, volumes and load balancers that applying these Kubernetes objects would create. */
export function objectUsage(
  config: Config,
  objects: readonly KubeObject[],
  prices: Prices,
  workloads = idleWorkloadsIn(objects),
): Usage[] {
  return [
    ...nodeUsage(config, objects, workloads, prices),
    ...volumeUsage(config, objects, workloads),
    ...loadBalancerUsage(config, objects),
  ];
}

export function estimateCost(
  config: Config,
  objects: readonly KubeObject[],
  { prices, origin }: PricesWithOrigin,
  today: string,
): CostEstimate {
  const workloads = idleWorkloadsIn(objects);
  const usage = [...configUsage(config, today), ...objectUsage(config, objects, prices, workloads)];
  const items = costItemsOf(usage, prices);
  const hasUsage = (kind: Usage["kind"]): boolean => usage.some((each) => each.kind === kind);
  const jobs = workloads.filter(isJobWorkload);
  const leftOut = [
    "data transfer",
    hasUsage("natGateway") && "data through NAT",
    hasUsage("vpcEndpoint") && "data through endpoints",
    hasUsage("loadBalancer") && "load balancers' capacity units",
    hasUsage("cluster") && config.logging.types.length > 0 && "the control plane's logs",
    "flowLogs" in config.network && Boolean(config.network.flowLogs) && "flow logs",
    Boolean(config.hybridNodes) && "the fee for each vCPU of hybrid nodes",
    Object.values(config.nodeGroups).some(usesCapacityReservation) && "unused reserved capacity",
    Object.keys(config.fargateProfiles).length > 0 &&
      !workloads.length &&
      "pods on Fargate: name your workloads' files to add them",
    hasUsage("kmsKey") && "calls to KMS",
    usage.some((each) => each.kind === "instances" && /^t\d/.test(each.type)) && "CPU credits",
    jobs.length > 0 && `nodes for ${formatList(jobs.map(objectTitleOf), "and", 3)}`,
    workloads.length
      ? "what autoscalers add"
      : Boolean(config.autoMode) && "Auto Mode's nodes: name your workloads' files to add them",
  ].filter((each) => each !== false);
  return {
    currency: "USD",
    region: config.region,
    pricesOf: prices.date,
    pricesRegion: prices.region,
    origin,
    monthly: monthlyTotal(items),
    items,
    savings: possibleSavings(usage, prices),
    leftOut,
  };
}
