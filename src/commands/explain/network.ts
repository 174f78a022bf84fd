import { valueAt } from "../../data/values";
import { resourceIdOf, type ResourceInventory, resourceNameOf, attributeAt } from "./inventory";
import type { EvaluatedResource } from "./resources";
import { PLACEHOLDER_ZONES } from "./placeholders";
import { toList, valueToString } from "./value";

export interface ExplainedRoute {
  destination: string;
  /** The name of a gateway. */
  target: string;
  reason: string;
}

export interface ExplainedSubnet {
  name: string;
  address?: string;
  zone?: string;
  cidr?: string;
  reason: string;
  usedBy: string[];
  routes: ExplainedRoute[];
}

export interface ExplainedGateway {
  name: string;
  address: string;
  reason: string;
  /** The names of the subnets that the gateway is in. */
  subnets: string[];
}

export interface ExplainedNetwork {
  vpcs: { name: string; address?: string; cidr?: string; reason: string }[];
  subnets: ExplainedSubnet[];
  gateways: ExplainedGateway[];
  /** Notes on values that are unknown before a deploy. */
  notes: string[];
}

const GATEWAY_TYPES: Record<string, [kind: string, reason: string] | undefined> = {
  aws_internet_gateway: ["internet gateway", "Joins the public subnets to the internet, both ways."],
  aws_nat_gateway: ["NAT gateway", "Lets nodes pull images and call AWS, while nothing can connect to them."],
  aws_egress_only_internet_gateway: ["egress-only gateway", "The way out for IPv6, with no way in."],
  aws_vpc_endpoint: ["endpoint", "Reaches this AWS service without the internet."],
};

const EXISTING_NETWORK_REASON = "Managed elsewhere: it is only read, so its ranges and routes are not known here.";

export function explainNetwork(inventory: ResourceInventory): ExplainedNetwork {
  const isDataSource = ({ type }: EvaluatedResource): boolean => type.startsWith("data.");
  const nameOr = (resource: EvaluatedResource, fallbackName: string): string =>
    resourceNameOf(resource).startsWith("(") ? fallbackName : resourceNameOf(resource);
  const addressAndReasonOf = (resource: EvaluatedResource, defaultReason = ""): { address?: string; reason: string } =>
    isDataSource(resource)
      ? { reason: EXISTING_NETWORK_REASON }
      : { address: resource.address, reason: resource.reason ?? defaultReason };

  const subnets = inventory.ofType("aws_subnet", "data.aws_subnet").map((subnet): ExplainedSubnet => {
    const subnetReferences = inventory.references.filter(
      ({ referrer, attributePath, value }) =>
        value === resourceIdOf(subnet) &&
        /subnet_ids|subnets|vpc_zone_identifier|ubnetSelectorTerms/.test(attributePath) &&
        !GATEWAY_TYPES[referrer.type],
    );
    return {
      name: nameOr(subnet, "the cluster's subnets"),
      ...addressAndReasonOf(subnet),
      zone: valueToString(subnet.values.availability_zone),
      cidr: valueToString(subnet.values.cidr_block),
      usedBy: inventory.referrerNamesOf(subnetReferences),
      routes: explainRoutes(inventory, subnet),
    };
  });
  return {
    vpcs: inventory.ofType("aws_vpc", "data.aws_vpc").map((vpc) => ({
      name: nameOr(vpc, "of the cluster"),
      ...addressAndReasonOf(
        vpc,
        vpc.address === "aws_vpc.this" ? "Created for this cluster. Every subnet in it reaches every other." : "",
      ),
      cidr: valueToString(vpc.values.cidr_block),
    })),
    subnets,
    gateways: inventory.ofType(...Object.keys(GATEWAY_TYPES)).map((gateway) => ({
      name: gatewayName(gateway),
      address: gateway.address,
      reason: gatewayReason(gateway),
      subnets: toList(gateway.values.subnet_id ?? gateway.values.subnet_ids).map((id) => {
        const subnet = inventory.findByIdOrArn(id);
        return subnet ? resourceNameOf(subnet) : String(id);
      }),
    })),
    notes: subnets.some(({ zone = "" }) => PLACEHOLDER_ZONES.includes(zone))
      ? [
          "zone-a, zone-b… stand for the first zones that the account can use. A subnet's range follows its zone's letter.",
        ]
      : [],
  };
}

function gatewayName(gateway: EvaluatedResource): string {
  return `${GATEWAY_TYPES[gateway.type]?.[0] ?? gateway.type} ${resourceNameOf(gateway)}`;
}

function gatewayReason(gateway: EvaluatedResource): string {
  return gateway.reason ?? GATEWAY_TYPES[gateway.type]?.[1] ?? "";
}

function explainRoutes(inventory: ResourceInventory, subnet: EvaluatedResource): ExplainedRoute[] {
  const [association] = inventory.resourcesReferencing(subnet, "aws_route_table_association", "subnet_id");
  const tableId = valueToString(association?.values.route_table_id);
  const table = inventory.findByIdOrArn(tableId);
  if (!table) return [];
  const routes = [
    ...toList(table.values.route),
    ...inventory.resourcesReferencing(table, "aws_route", "route_table_id").map(({ values }) => values),
  ];
  const routeThrough = (gateway: EvaluatedResource): Omit<ExplainedRoute, "destination"> => ({
    target: gatewayName(gateway),
    reason: gatewayReason(gateway),
  });
  const endpoints = inventory
    .ofType("aws_vpc_endpoint")
    .filter(({ values }) => toList(values.route_table_ids).map(valueToString).includes(tableId));
  return [
    ...routes.map((route): ExplainedRoute => {
      const attributeMatching = (keyPattern: RegExp): string =>
        Object.keys(route ?? {}).flatMap(
          (key) => (keyPattern.test(key) && valueToString(valueAt(route, [key]))) || [],
        )[0] ?? "";
      const target = attributeMatching(/^(?!route_table|destination).*_(id|arn)$/);
      const gateway = inventory.findByIdOrArn(target);
      return {
        destination: attributeMatching(/cidr_block|prefix_list/),
        ...(gateway
          ? routeThrough(gateway)
          : { target, reason: /^[tv]gw-/.test(target) ? "Leads to your own networks." : "" }),
      };
    }),
    ...endpoints.map((endpoint) => ({
      destination: valueToString(attributeAt(endpoint, "service_name")) ?? "",
      ...routeThrough(endpoint),
    })),
  ];
}
