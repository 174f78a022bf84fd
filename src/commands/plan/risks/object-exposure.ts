import { valueAt } from "../../../data/values";
import { gainsItems, asList } from "../fields";
import {
  type ObjectEdit,
  isExistingObject,
  isSet,
  type ObjectRiskRule,
  podSpecRiskRules,
  riskRule,
} from "./object-rule";
import { allowsMoreSources, ANYWHERE_CIDRS } from "./ranges";

/** The Service types, from the least to the most exposed. */
const SERVICE_TYPES = ["ClusterIP", "NodePort", "LoadBalancer"];
const exposureRankOf = (type: unknown): number => Math.max(0, SERVICE_TYPES.indexOf(String(type)));

const isExposedOutsideCluster = ({ kind, after }: ObjectEdit): boolean =>
  kind !== "Service" || exposureRankOf(valueAt(after, ["spec", "type"])) > 0;
const sourceCidrsOf = (value: unknown): string[] => {
  const ranges = asList(value).flatMap((each) => each.split(/\s*,\s*/));
  return ranges.length ? ranges : ANYWHERE_CIDRS;
};
const widensSourceCidrs = (before: unknown, after: unknown, edit: ObjectEdit): boolean =>
  isExposedOutsideCluster(edit) && allowsMoreSources(sourceCidrsOf(before), sourceCidrsOf(after));
const becomesInternetFacing = (_before: unknown, after: unknown): boolean => after === "internet-facing";

const portsOf = (ports: unknown): unknown[] =>
  asList<{ port: number; protocol?: string }>(ports).map(({ port, protocol = "TCP" }) => `${port}/${protocol}`);
const routesOf = (rules: unknown): unknown[] =>
  asList<{ host?: string; http?: { paths?: object[] } }>(rules).flatMap(({ host, http }) =>
    (http?.paths ?? []).map((path) => ({ host, ...path })),
  );

/**
 * Whether the edit of a load balancer annotation increases exposure. Annotations are matched by the end of their key.
 */
function annotationAddsExposure(before: unknown, after: unknown, edit: ObjectEdit): boolean {
  const key = String(edit.path[2]);
  if (!/^(alb\.ingress|service\.beta)\.kubernetes\.io\//.test(key) || !isExposedOutsideCluster(edit)) return false;
  if (key.endsWith("scheme")) return becomesInternetFacing(before, after) || after === undefined;
  if (/(inbound-cidrs|source-ranges)$/.test(key)) return widensSourceCidrs(before, after, edit);
  if (/(-internal|auth-type|wafv?2?-acl-\w+|ssl-redirect|ssl-cert|certificate-arn|mutual-authentication)$/.test(key))
    return before !== undefined && (after === undefined || ["false", "none"].includes(String(after)));
  return /(security-groups|listen-ports|subnets|prefix-lists)$/.test(key);
}

export const EXPOSURE_RULES: ObjectRiskRule[] = [
  riskRule("Service", "spec type", (before, after) => exposureRankOf(after) > exposureRankOf(before)),
  riskRule(
    "Service",
    "spec ports",
    (before, after, edit) => isExposedOutsideCluster(edit) && gainsItems(portsOf(before), portsOf(after)),
  ),
  riskRule("Service", "spec selector", (...edit) => isExistingObject(...edit) && isExposedOutsideCluster(edit[2])),
  riskRule("Service", "spec loadBalancerSourceRanges", widensSourceCidrs),
  riskRule("Service", "spec externalIPs", gainsItems),
  riskRule("Service Ingress", "metadata annotations *", annotationAddsExposure),
  riskRule("Ingress", "spec rules", (before, after) => gainsItems(routesOf(before), routesOf(after))),
  riskRule("Ingress", "spec defaultBackend", isSet),
  riskRule("Ingress", "spec ingressClassName", isExistingObject),
  riskRule("Ingress", "spec tls", (before, after) => gainsItems(after, before)),
  riskRule("IngressClass", "spec parameters", isExistingObject),
  riskRule(
    "IngressClassParams",
    "spec scheme",
    (before, after) => becomesInternetFacing(before, after) || after === undefined,
  ),
  riskRule("IngressClassParams", "spec inboundCIDRs", widensSourceCidrs),
  ...["subnets", "namespaceSelector", "prefixListsIDs"].map((key) =>
    riskRule("IngressClassParams", `spec ${key}`, isExistingObject),
  ),
  // The first NetworkPolicy for a set of pods only restricts traffic, but an additional one adds to what is allowed.
  ...["ingress", "egress"].map((key) => riskRule("NetworkPolicy", `spec ${key}`, gainsItems)),
  riskRule("NetworkPolicy", "spec podSelector", isExistingObject),
  riskRule("NetworkPolicy", "spec policyTypes", (before, after) => gainsItems(after, before)),
  riskRule(
    "NodeClass",
    "spec advancedNetworking associatePublicIPAddress",
    (before, after) => after === true || before === false,
  ),
  riskRule("NodeClass", "spec networkPolicy", (before) => before === "DefaultDeny"),
  ...["subnet", "securityGroup", "podSubnet", "podSecurityGroup"].map((key) =>
    riskRule(
      "NodeClass",
      `spec ${key}SelectorTerms`,
      (...edit) => isExistingObject(...edit) && gainsItems(edit[0], edit[1]),
    ),
  ),
  ...podSpecRiskRules("containers * ports * hostPort", isSet),
];
