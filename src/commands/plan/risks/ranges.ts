// Decides whether a change to CIDR ranges or security group rules allows more traffic.
import ipaddr from "ipaddr.js";
import { asList } from "../fields";

export const ANYWHERE_CIDRS = ["0.0.0.0/0", "::/0"];

/** Whether any new source is not covered by the old ones. A source is a CIDR range or the ID of a security group. */
export function allowsMoreSources(before: unknown, after: unknown): boolean {
  return asList(after).some((source) => !asList(before).some((old) => sourceCovers(old, source)));
}

function sourceCovers(wide: string, narrow: string): boolean {
  if (!ipaddr.isValidCIDR(wide) || !ipaddr.isValidCIDR(narrow)) return wide === narrow;
  const [base, bits] = ipaddr.parseCIDR(wide);
  const [address, length] = ipaddr.parseCIDR(narrow);
  return base.kind() === address.kind() && bits <= length && address.match(base, bits);
}

/** A security group rule, in any of the three forms that the AWS provider has. */
type SecurityGroupRule = Record<string, unknown>;

const SOURCE_ATTRIBUTES =
  `cidr_ipv4 cidr_ipv6 cidr_blocks ipv6_cidr_blocks prefix_list_id prefix_list_ids security_groups
  referenced_security_group_id source_security_group_id`.split(/\s+/);

export function ruleSourcesOf(rule: SecurityGroupRule): string[] {
  return [...SOURCE_ATTRIBUTES.flatMap((key) => asList(rule[key])), ...(rule.self ? ["self"] : [])];
}

/** Whether any rule in `after` allows traffic that no rule in `before` allowed. */
export function allowsMoreTraffic(before: unknown, after: unknown): boolean {
  const protocolOf = (rule: SecurityGroupRule): string => String(rule.ip_protocol ?? rule.protocol);
  const hasPortsOf = (old: SecurityGroupRule, rule: SecurityGroupRule): boolean =>
    ["-1", "all"].includes(protocolOf(old)) ||
    (protocolOf(old) === protocolOf(rule) &&
      Number(old.from_port) <= Number(rule.from_port) &&
      Number(old.to_port) >= Number(rule.to_port));
  return asList<SecurityGroupRule>(after).some((rule) =>
    allowsMoreSources(
      asList<SecurityGroupRule>(before)
        .filter((old) => hasPortsOf(old, rule))
        .flatMap(ruleSourcesOf),
      ruleSourcesOf(rule),
    ),
  );
}
