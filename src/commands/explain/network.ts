import { valueAt } from "../../data/values";
import { idOf, type Inventory, nameOf, settingOf } from "./inventory";
import type { Resource } from "./resources";
import { STAND_IN_ZONES } from "./stand-ins";
import { listOf, textOf } from "./value";

export interface Route {
  destination: string;
  /** The name of a gateway. */
  target: string;
  reason: string;
}

export interface Subnet {
  name: string;
  address?: string;
  zone?: string;
  cidr?: string;
  reason: string;
  usedBy: string[];
  routes: Route[];
}

export interface Gateway {
  name: string;
  address: string;
  reason: string;
  /** The names of the subnets that the gateway is in. */
  subnets: string[];
}

export interface Network {
  vpcs: { name: string; address?: string; cidr?: string; reason: string }[];
  subnets: Subnet[];
  gateways: Gateway[];
  /** Notes on values that are unknown before a deploy. */
  notes: string[];
}

const GATEWAYS: Record<string, [kind: string, reason: string] | undefined> = {
  aws_internet_gateway: ["internet gateway", "Joins the public subnets to the internet, both ways."],
  aws_nat_gateway: ["NAT gateway", "Lets nodes pull images and call AWS, while nothing can connect to them."],
  aws_egress_only_internet_gateway: ["egress-only gateway", "The way out for IPv6, with no way in."],
  aws_vpc_endpoint: ["endpoint", "Reaches this AWS service without the internet."],
};

const THEIRS = "Managed elsewhere: it is only read, so its ranges and routes are not known here.";

export function networkOf(inventory: Inventory): Network {
  const isLookedUp = ({ type }: Resource): boolean => type.startsWith("data.");
  const nameOr = (resource: Resource, otherwise: string): string =>
    nameOf(resource).startsWith("(") ? otherwise : nameOf(resource);
  const origin = (resource: Resource, usual = ""): { address?: string; reason: string } =>
    isLookedUp(resource) ? { reason: THEIRS } : { address: resource.address, reason: resource.reason ?? usual };

  const subnets = inventory.ofType("aws_subnet", "data.aws_subnet").map((subnet): Subnet => {
    const uses = inventory.mentions.filter(
      ({ by, where, value }) =>
        value === idOf(subnet) &&
        /subnet_ids|subnets|vpc_zone_identifier|ubnetSelectorTerms/.test(where) &&
        !GATEWAYS[by.type],
    );
    return {
      name: nameOr(subnet, "the cluster's subnets"),
      ...origin(subnet),
      zone: textOf(subnet.values.availability_zone),
      cidr: textOf(subnet.values.cidr_block),
      usedBy: inventory.usersOf(uses),
      routes: routesOf(inventory, subnet),
    };
  });
  return {
    vpcs: inventory.ofType("aws_vpc", "data.aws_vpc").map((vpc) => ({
      name: nameOr(vpc, "of the cluster"),
      ...origin(
        vpc,
        vpc.address === "aws_vpc.this" ? "Created for this cluster. Every subnet in it reaches every other." : "",
      ),
      cidr: textOf(vpc.values.cidr_block),
    })),
    subnets,
    gateways: inventory.ofType(...Object.keys(GATEWAYS)).map((gateway) => ({
      name: gatewayName(gateway),
      address: gateway.address,
      reason: gatewayReason(gateway),
      subnets: listOf(gateway.values.subnet_id ?? gateway.values.subnet_ids).map((id) => {
        const subnet = inventory.withId(id);
        return subnet ? nameOf(subnet) : String(id);
      }),
    })),
    notes: subnets.some(({ zone = "" }) => STAND_IN_ZONES.includes(zone))
      ? [
          "zone-a, zone-b… stand for the first zones that the account can use. A subnet's range follows its zone's letter.",
        ]
      : [],
  };
}

function gatewayName(gateway: Resource): string {
  return `${GATEWAYS[gateway.type]?.[0] ?? gateway.type} ${nameOf(gateway)}`;
}

function gatewayReason(gateway: Resource): string {
  return gateway.reason ?? GATEWAYS[gateway.type]?.[1] ?? "";
}

function routesOf(inventory: Inventory, subnet: Resource): Route[] {
  const [association] = inventory.pointingAt(subnet, "aws_route_table_association", "subnet_id");
  const tableId = textOf(association?.values.route_table_id);
  const table = inventory.withId(tableId);
  if (!table) return [];
  const routes = [
    ...listOf(table.values.route),
    ...inventory.pointingAt(table, "aws_route", "route_table_id").map(({ values }) => values),
  ];
  const via = (gateway: Resource): Omit<Route, "destination"> => ({
    target: gatewayName(gateway),
    reason: gatewayReason(gateway),
  });
  const endpoints = inventory
    .ofType("aws_vpc_endpoint")
    .filter(({ values }) => listOf(values.route_table_ids).map(textOf).includes(tableId));
  return [
    ...routes.map((route): Route => {
      const setting = (shape: RegExp): string =>
        Object.keys(route ?? {}).flatMap((key) => (shape.test(key) && textOf(valueAt(route, [key]))) || [])[0] ?? "";
      const target = setting(/^(?!route_table|destination).*_(id|arn)$/);
      const gateway = inventory.withId(target);
      return {
        destination: setting(/cidr_block|prefix_list/),
        ...(gateway ? via(gateway) : { target, reason: /^[tv]gw-/.test(target) ? "Leads to your own networks." : "" }),
      };
    }),
    ...endpoints.map((endpoint) => ({
      destination: textOf(settingOf(endpoint, "service_name")) ?? "",
      ...via(endpoint),
    })),
  ];
}
