import { valueAt } from "../../../data/values";
import { gains, itemsOf } from "../fields";
import { type Edit, isEdited, isSet, type ObjectRule, podRule, rule } from "./object-rule";
import { admitsMore, EVERYWHERE } from "./ranges";

/** The Service types, from the least to the most exposed. */
const SERVICE_TYPES = ["ClusterIP", "NodePort", "LoadBalancer"];
const reachOf = (type: unknown): number => Math.max(0, SERVICE_TYPES.indexOf(String(type)));

const isOutward = ({ kind, after }: Edit): boolean =>
  kind !== "Service" || reachOf(valueAt(after, ["spec", "type"])) > 0;
const rangesOf = (value: unknown): string[] => {
  const ranges = itemsOf(value).flatMap((each) => each.split(/\s*,\s*/));
  return ranges.length ? ranges : EVERYWHERE;
};
const widensRanges = (before: unknown, after: unknown, edit: Edit): boolean =>
  isOutward(edit) && admitsMore(rangesOf(before), rangesOf(after));
const isPublic = (_before: unknown, after: unknown): boolean => after === "internet-facing";

const portsOf = (ports: unknown): unknown[] =>
  itemsOf<{ port: number; protocol?: string }>(ports).map(({ port, protocol = "TCP" }) => `${port}/${protocol}`);
const routesOf = (rules: unknown): unknown[] =>
  itemsOf<{ host?: string; http?: { paths?: object[] } }>(rules).flatMap(({ host, http }) =>
    (http?.paths ?? []).map((path) => ({ host, ...path })),
  );

/**
 * Whether the edit of a load balancer annotation increases exposure. Annotations are matched by the end of their key.
 */
function annotationOpens(before: unknown, after: unknown, edit: Edit): boolean {
  const key = String(edit.path[2]);
  if (!/^(alb\.ingress|service\.beta)\.kubernetes\.io\//.test(key) || !isOutward(edit)) return false;
  if (key.endsWith("scheme")) return isPublic(before, after) || after === undefined;
  if (/(inbound-cidrs|source-ranges)$/.test(key)) return widensRanges(before, after, edit);
  if (/(-internal|auth-type|wafv?2?-acl-\w+|ssl-redirect|ssl-cert|certificate-arn|mutual-authentication)$/.test(key))
    return before !== undefined && (after === undefined || ["false", "none"].includes(String(after)));
  return /(security-groups|listen-ports|subnets|prefix-lists)$/.test(key);
}

export const EXPOSURE_RULES: ObjectRule[] = [
  rule("Service", "spec type", (before, after) => reachOf(after) > reachOf(before)),
  rule("Service", "spec ports", (before, after, edit) => isOutward(edit) && gains(portsOf(before), portsOf(after))),
  rule("Service", "spec selector", (...edit) => isEdited(...edit) && isOutward(edit[2])),
  rule("Service", "spec loadBalancerSourceRanges", widensRanges),
  rule("Service", "spec externalIPs", gains),
  rule("Service Ingress", "metadata annotations *", annotationOpens),
  rule("Ingress", "spec rules", (before, after) => gains(routesOf(before), routesOf(after))),
  rule("Ingress", "spec defaultBackend", isSet),
  rule("Ingress", "spec ingressClassName", isEdited),
  rule("Ingress", "spec tls", (before, after) => gains(after, before)),
  rule("IngressClass", "spec parameters", isEdited),
  rule("IngressClassParams", "spec scheme", (before, after) => isPublic(before, after) || after === undefined),
  rule("IngressClassParams", "spec inboundCIDRs", widensRanges),
  ...["subnets", "namespaceSelector", "prefixListsIDs"].map((key) =>
    rule("IngressClassParams", `spec ${key}`, isEdited),
  ),
  // The first NetworkPolicy for a set of pods only restricts traffic, but an additional one adds to what is allowed.
  ...["ingress", "egress"].map((key) => rule("NetworkPolicy", `spec ${key}`, gains)),
  rule("NetworkPolicy", "spec podSelector", isEdited),
  rule("NetworkPolicy", "spec policyTypes", (before, after) => gains(after, before)),
  rule(
    "NodeClass",
    "spec advancedNetworking associatePublicIPAddress",
    (before, after) => after === true || before === false,
  ),
  rule("NodeClass", "spec networkPolicy", (before) => before === "DefaultDeny"),
  ...["subnet", "securityGroup", "podSubnet", "podSecurityGroup"].map((key) =>
    rule("NodeClass", `spec ${key}SelectorTerms`, (...edit) => isEdited(...edit) && gains(edit[0], edit[1])),
  ),
  ...podRule("containers * ports * hostPort", isSet),
];
