import ipaddr from "ipaddr.js";

export const PRIVATE_RANGES = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"];
/** The carrier-grade NAT range. Any VPC can use a part of it as a secondary CIDR range. */
export const SHARED_RANGE = "100.64.0.0/10";

export function contains(outer: string, inner: string): boolean {
  const [[a, aBits], [b, bBits]] = [ipaddr.parseCIDR(outer), ipaddr.parseCIDR(inner)];
  return a.kind() === b.kind() && aBits <= bBits && b.match(a, aBits);
}

export function overlaps(a: string, b: string): boolean {
  return contains(a, b) || contains(b, a);
}

/** Returns the usable IP addresses of one zone's subnet, which is an eighth of the range. AWS reserves five. */
export function addressesPerZone(range: string): number {
  return 2 ** (29 - Number(range.split("/")[1])) - 5;
}
