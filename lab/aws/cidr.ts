import ipaddr from "ipaddr.js";

/** Whether the range `inner` lies wholly within `outer`. Ranges of different IP families never do. */
export function cidrContains(outer: string, inner: string): boolean {
  const range = ipaddr.parseCIDR(outer);
  const [address, length] = ipaddr.parseCIDR(inner);
  return address.kind() === range[0].kind() && length >= range[1] && address.match(range);
}

export const cidrsOverlap = (a: string, b: string): boolean => cidrContains(a, b) || cidrContains(b, a);

/** Whether `address` is a valid IP address within the CIDR range. */
export function cidrContainsAddress(range: string, address: string): boolean {
  return ipaddr.isValid(address) && cidrContains(range, `${address}/${ipaddr.IPv4.isValid(address) ? 32 : 128}`);
}
