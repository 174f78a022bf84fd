// AWS's Price List Query API.
import { paginateGetProducts, PricingClient } from "@aws-sdk/client-pricing";
import type { Prices, RateName } from "../../eks/prices";
import { createRegionalClient, type ClusterTarget } from "./aws";

/** The API has endpoints in only three regions, and each of them serves the prices of every region. */
const ENDPOINT_REGION = "us-east-1";

interface Product {
  product: { attributes: { usagetype?: string } };
  terms?: {
    OnDemand?: Record<
      string,
      { priceDimensions: Record<string, { beginRange?: string; pricePerUnit: { USD?: string } }> }
    >;
  };
}

interface PriceQuery {
  service: string;
  filters?: Record<string, string>;
  /** Maps AWS's usage types to the keys of `Prices.rates`. */
  rates?: Record<string, RateName>;
}

const PRICE_QUERIES: PriceQuery[] = [
  {
    service: "AmazonEKS",
    rates: {
      "AmazonEKS-Hours:perCluster": "cluster",
      "AmazonEKS-Hours:extendedSupport": "extendedSupport",
      "Fargate-vCPU-Hours:perCPU": "fargate.vcpu",
      "Fargate-GB-Hours": "fargate.gb",
    },
  },
  {
    service: "AmazonEC2",
    filters: {
      operatingSystem: "Linux",
      tenancy: "Shared",
      preInstalledSw: "NA",
      capacitystatus: "Used",
      marketoption: "OnDemand",
    },
  },
  { service: "AmazonEC2", filters: { productFamily: "NAT Gateway" }, rates: { "NatGateway-Hours": "natGateway" } },
  {
    service: "AmazonEC2",
    filters: { productFamily: "Storage" },
    rates: {
      "EBS:VolumeUsage": "volume.standard",
      "EBS:VolumeUsage.piops": "volume.io1",
      ...Object.fromEntries(
        ["gp2", "gp3", "io2", "st1", "sc1"].map((type) => [`EBS:VolumeUsage.${type}`, `volume.${type}` as const]),
      ),
    },
  },
  {
    service: "AmazonEC2",
    filters: { productFamily: "System Operation" },
    rates: {
      "EBS:VolumeP-IOPS.piops": "volume.io1.iops",
      ...Object.fromEntries(["gp3", "io2"].map((type) => [`EBS:VolumeP-IOPS.${type}`, `volume.${type}.iops` as const])),
    },
  },
  {
    service: "AmazonEC2",
    filters: { productFamily: "Provisioned Throughput" },
    rates: { "EBS:VolumeP-Throughput.gp3": "volume.gp3.gibps" },
  },
  { service: "AmazonVPC", rates: { "PublicIPv4:InUseAddress": "publicIpv4", "VpcEndpoint-Hours": "vpcEndpoint" } },
  { service: "awskms", filters: { productFamily: "Encryption Key" }, rates: { "KMS-Keys": "kmsKey" } },
  {
    service: "AWSELB",
    filters: { productFamily: "Load Balancer-Application" },
    rates: { LoadBalancerUsage: "loadBalancer.application" },
  },
  {
    service: "AWSELB",
    filters: { productFamily: "Load Balancer-Network" },
    rates: { LoadBalancerUsage: "loadBalancer.network" },
  },
];

/** Matches the region prefix of a usage type, such as APN1-, EU- or us-east-1-. TS- means trust store, not a region. */
const REGION_PREFIX = /^((?!TS-|EKS-|KMS-)[A-Z]{2,4}\d?|[a-z]+-[a-z]+-\d)-/;

/** Looks up the prices of the target's region. A price that the API does not list is left out. */
export async function lookUpPrices(target: ClusterTarget, today: string): Promise<Prices> {
  const client = await createRegionalClient(PricingClient, ENDPOINT_REGION, target);
  const prices: Prices = {
    region: target.region,
    date: today,
    source: "AWS's Price List API",
    rates: {},
    instances: {},
    autoModeFees: {},
  };
  // The queries run one at a time, because the API allows only a few calls a second.
  for (const { service: ServiceCode, filters, rates = {} } of PRICE_QUERIES) {
    const Filters = Object.entries({ regionCode: target.region, ...filters }).map(([Field, Value]) => ({
      Type: "TERM_MATCH" as const,
      Field,
      Value,
    }));
    for await (const { PriceList = [] } of paginateGetProducts({ client }, { ServiceCode, Filters })) {
      for (const item of PriceList) {
        const product = JSON.parse(String(item)) as Product;
        const usageType = product.product.attributes.usagetype?.replace(REGION_PREFIX, "") ?? "";
        const price = onDemandPriceOf(product);
        const [, instanceType, autoModeInstanceType] =
          /^BoxUsage:(.+)$|^EKS-Auto:(.+)-management-hours$/.exec(usageType) ?? [];
        const rateName = rates[usageType];
        // An instance type that is announced but not yet on sale is listed with a price of zero.
        if (!price) continue;
        if (rateName) prices.rates[rateName] = price;
        else if (instanceType) prices.instances[instanceType] = price;
        else if (autoModeInstanceType) prices.autoModeFees[autoModeInstanceType] = price;
      }
    }
  }
  return prices;
}

/** Returns the on-demand price of the product's first pricing tier. */
function onDemandPriceOf({ terms }: Product): number {
  const tiers = Object.values(terms?.OnDemand ?? {}).flatMap(({ priceDimensions }) => Object.values(priceDimensions));
  return Number(tiers.find(({ beginRange = "0" }) => Number(beginRange) === 0)?.pricePerUnit.USD);
}
