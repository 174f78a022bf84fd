// Decides whether a change to CIDR ranges or security group rules allows more traffic.
import ipaddr from "ipaddr.js";
import { itemsOf } from "../fields";

export const EVERYWHERE = ["0.0.0.0/0", "::/0"];

/** Whether any new source is not covered by the old ones. A source is a CIDR range or the ID of a security group. */
export function admitsMore(before: unknown, after: unknown): boolean {
  return itemsOf(after).some((source) => !itemsOf(before).some((old) => holds(old, source)));
}

function holds(wide: string, narrow: string): boolean {
  if (!ipaddr.isValidCIDR(wide) || !ipaddr.isValidCIDR(narrow)) return wide === narrow;
  const [[base, bits], [address, length]] = [ipaddr.parseCIDR(wide), ipaddr.parseCIDR(narrow)];
  return base.kind() === address.kind() && bits <= length && address.match(base, bits);
}

/** A security group rule, in any of the three forms that the AWS provider has. */
type Rule = Record<string, unknown>;

const SOURCES = `cidr_ipv4 cidr_ipv6 cidr_blocks ipv6_cidr_blocks prefix_list_id prefix_list_ids security_groups
  referenced_security_group_id source_security_group_id`.split(/\s+/);

export function sourcesOf(rule: Rule): string[] {
  return [...SOURCES.flatMap((key) => itemsOf(rule[key])), ...(rule.self ? ["self"] : [])];
}

/** Whether any rule in `after` allows traffic that no rule in `before` allowed. */
export function opensMore(before: unknown, after: unknown): boolean {
  const protocolOf = (rule: Rule): string => String(rule.ip_protocol ?? rule.protocol);
  const hasPortsOf = (old: Rule, rule: Rule): boolean =>
    ["-1", "all"].includes(protocolOf(old)) ||
    (protocolOf(old) === protocolOf(rule) &&
      Number(old.from_port) <= Number(rule.from_port) &&
      Number(old.to_port) >= Number(rule.to_port));
  return itemsOf<Rule>(after).some((rule) =>
    admitsMore(
      itemsOf<Rule>(before)
        .filter((old) => hasPortsOf(old, rule))
        .flatMap(sourcesOf),
      sourcesOf(rule),
    ),
  );
}
