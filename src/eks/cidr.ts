import ipaddr from "ipaddr.js";

export const PRIVATE_CIDRS = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"];
/** The carrier-grade NAT range. Any VPC can use a part of it as a secondary CIDR range. */
export const CARRIER_GRADE_NAT_CIDR = "100.64.0.0/10";

export function cidrContains(outer: string, inner: string): boolean {
  const [a, aBits] = ipaddr.parseCIDR(outer);
  const [b, bBits] = ipaddr.parseCIDR(inner);
  return a.kind() === b.kind() && aBits <= bBits && b.match(a, aBits);
}

export function cidrsOverlap(a: string, b: string): boolean {
  return cidrContains(a, b) || cidrContains(b, a);
}

/** Returns the usable IP addresses of one zone's subnet, which is an eighth of the range. AWS reserves five. */
export function addressesPerZone(range: string): number {
  return 2 ** (29 - Number(range.split("/")[1])) - 5;
}
