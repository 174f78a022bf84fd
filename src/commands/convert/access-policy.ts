import { ACCESS_POLICIES } from "../../eks/access";

/** Returns the config's short name for an EKS access policy, or the ARN if the policy has no short name. */
export function shortAccessPolicyName(arn: string): string {
  return Object.entries(ACCESS_POLICIES).find(([, name]) => arn.endsWith(`policy/${name}`))?.[0] ?? arn;
}
