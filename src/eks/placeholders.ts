// Placeholders for config values that are unknown until the plan. Each has the shape of a real value, so that it can be
// checked offline. The stacks replace it with a Terraform expression wherever it appears.

/** The placeholder for `${account_id}` when the config has no `accountId`. */
export const ACCOUNT_ID_PLACEHOLDER = "918273645500";

export const SSO_ROLE_PATH = "/aws-reserved/sso.amazonaws.com/";

/**
 * Returns a placeholder ARN for the role that IAM Identity Center creates for a permission set. The real role's path
 * and name suffix differ by account.
 */
export function permissionSetPlaceholderArn(partition: string, name: string): string {
  return `arn:${partition}:iam::000000000000:role${SSO_ROLE_PATH}AWSReservedSSO_${name}_0000000000000000`;
}

/** Replaces the placeholder account id with `${account_id}`, in text that is shown to the user. */
export function restoreAccountIdVariable(text: string): string {
  return text.replaceAll(ACCOUNT_ID_PLACEHOLDER, "${account_id}");
}
