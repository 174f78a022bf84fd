import ipaddr from "ipaddr.js";

/** Whether the range `inner` lies wholly within `outer`. Ranges of different IP families never do. */
export function contains(outer: string, inner: string): boolean {
  const [range, [address, length]] = [ipaddr.parseCIDR(outer), ipaddr.parseCIDR(inner)];
  return address.kind() === range[0].kind() && length >= range[1] && address.match(range);
}

export const overlap = (a: string, b: string): boolean => contains(a, b) || contains(b, a);

/** Whether `address` is a valid IP address within the CIDR range. */
export function holdsAddress(range: string, address: string): boolean {
  return ipaddr.isValid(address) && contains(range, `${address}/${ipaddr.IPv4.isValid(address) ? 32 : 128}`);
}
