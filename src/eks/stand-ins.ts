// Values of the config that only a plan can know. Offline each has a stand-in of the right shape, so that it can be
// checked, and the stacks write an expression wherever one turns up.

/** For `${account_id}`, where the config has no `accountId`. */
export const ACCOUNT_STAND_IN = "918273645500";

export const SSO_PATH = "/aws-reserved/sso.amazonaws.com/";

/** For the role that IAM Identity Center makes of a permission set. Its path and the end of its name differ by account. */
export function permissionSetStandIn(partition: string, name: string): string {
  return `arn:${partition}:iam::000000000000:role${SSO_PATH}AWSReservedSSO_${name}_0000000000000000`;
}

/** Text for a reader, with the placeholder back in place. */
export function withoutStandIns(text: string): string {
  return text.replaceAll(ACCOUNT_STAND_IN, "${account_id}");
}
