import type { AssociatedAccessPolicy } from "@aws-sdk/client-eks";
import type { V1PolicyRule, V1ResourceAttributes, V1SubjectAccessReviewSpec } from "@kubernetes/client-node";
import type { AccessPolicy } from "../eks/rules/access";

export type AccessPolicyRules = Record<AccessPolicy, V1PolicyRule[]>;

/**
 * Returns the RBAC rules of each EKS access policy. EKS models them on Kubernetes' user-facing roles, but without
 * aggregation: a chart that extends `view` does not extend AmazonEKSViewPolicy. So only the built-in rules are used
 * (aws/containers-roadmap#2437).
 */
export function accessPolicyRules(builtInRules: Record<"view" | "edit" | "admin", V1PolicyRule[]>): AccessPolicyRules {
  const everything = { apiGroups: ["*"], resources: ["*"] };
  return {
    AmazonEKSClusterAdminPolicy: [
      { ...everything, verbs: ["*"] },
      { nonResourceURLs: ["*"], verbs: ["*"] },
    ],
    AmazonEKSAdminViewPolicy: [{ ...everything, verbs: ["get", "list", "watch"] }],
    AmazonEKSAdminPolicy: [...builtInRules.view, ...builtInRules.edit, ...builtInRules.admin],
    AmazonEKSEditPolicy: [...builtInRules.view, ...builtInRules.edit],
    AmazonEKSViewPolicy: builtInRules.view,
    // Simulated nodes do not call the API server with tokens, so this policy needs no rules. The Auto Mode controller
    // only checks that it is associated before it launches a node.
    AmazonEKSAutoNodePolicy: [],
  };
}

const matchesRuleList = (allowedValues: string[] | undefined, value = ""): boolean =>
  allowedValues?.some((item) => item === "*" || item === value) ?? false;

function permitsResource(
  rule: V1PolicyRule,
  { verb, group, resource, subresource, name }: V1ResourceAttributes,
): boolean {
  return (
    matchesRuleList(rule.verbs, verb) &&
    matchesRuleList(rule.apiGroups, group) &&
    matchesRuleList(rule.resources, subresource ? `${resource}/${subresource}` : resource) &&
    (!rule.resourceNames?.length || rule.resourceNames.includes(name ?? ""))
  );
}

function isInAccessScope({ accessScope }: AssociatedAccessPolicy, namespace: string | undefined): boolean {
  if (accessScope?.type === "cluster") return true;
  if (!namespace) return false;
  const matches = (pattern: string): boolean =>
    pattern.endsWith("*") ? namespace.startsWith(pattern.slice(0, -1)) : namespace === pattern;
  return accessScope?.namespaces?.some(matches) ?? false;
}

/** Whether any of an entry's policies allows the request. */
export function accessPoliciesPermit(
  associations: AssociatedAccessPolicy[],
  rules: AccessPolicyRules,
  { resourceAttributes: resource, nonResourceAttributes: nonResource }: V1SubjectAccessReviewSpec,
): boolean {
  return associations
    .filter((association) => isInAccessScope(association, resource?.namespace))
    .flatMap(({ policyArn = "" }) => rules[policyArn.split("/").at(-1) as AccessPolicy])
    .some((rule) =>
      resource
        ? permitsResource(rule, resource)
        : matchesRuleList(rule.verbs, nonResource?.verb) && matchesRuleList(rule.nonResourceURLs, nonResource?.path),
    );
}
