// Simulates Terraform Cloud's dynamic credentials for AWS. The lab issues no OIDC token: it checks the claims that the
// token would have against the role's trust policy.
import type { Account } from "../../aws/account";
import type { TrustStatement } from "../../aws/facts";
import { matchesWildcard, matchesAction } from "../../aws/wildcard";
import type { Run } from "./run";

const OIDC_ISSUER = "127.0.0.1";

function allowsWebIdentity(
  { Effect, Action, Principal, Condition = {} }: TrustStatement,
  claims: Record<string, string>,
): boolean {
  const providers = Principal === "*" ? [] : [Principal?.Federated ?? []].flat();
  const isConditionMet = (operator: string, expectedValue: string, claim?: string): boolean =>
    claim !== undefined &&
    (operator === "StringLike"
      ? matchesWildcard(expectedValue, claim)
      : operator === "StringEquals" && expectedValue === claim);
  return (
    Effect === "Allow" &&
    matchesAction(Action, "sts:AssumeRoleWithWebIdentity") &&
    providers.some((arn) => arn.endsWith(`:oidc-provider/${OIDC_ISSUER}`)) &&
    Object.entries(Condition).every(([operator, tests]) =>
      Object.entries(tests).every(([key, values]) =>
        [values].flat().some((each) => isConditionMet(operator, each, claims[key])),
      ),
    )
  );
}

/**
 * Assumes the role for this phase of the run, if the workspace's `variables` enable dynamic credentials. Returns the
 * session's credentials as environment variables.
 */
export async function dynamicCredentials(
  account: Account,
  { id, workspace: { project, attributes } }: Run,
  phase: "plan" | "apply",
  variables: Record<string, string>,
): Promise<Record<string, string>> {
  if (variables.TFC_AWS_PROVIDER_AUTH !== "true") return {};
  const roleVariableName = `TFC_AWS_${phase.toUpperCase()}_ROLE_ARN`;
  const arn = variables[roleVariableName] ?? variables.TFC_AWS_RUN_ROLE_ARN;
  if (!arn)
    throw new Error(`TFC_AWS_PROVIDER_AUTH is set, but neither ${roleVariableName} nor TFC_AWS_RUN_ROLE_ARN is.`);
  const subject = `organization:${project.organization}:project:${project.name}:workspace:${attributes.name}:run_phase:${phase}`;
  const claims = {
    [`${OIDC_ISSUER}:aud`]: variables.TFC_AWS_WORKLOAD_IDENTITY_AUDIENCE ?? "aws.workload.identity",
    [`${OIDC_ISSUER}:sub`]: subject,
  };
  const statements = [(await account.role(arn))?.trust.Statement ?? []].flat();
  if (!statements.some((statement) => allowsWebIdentity(statement, claims))) {
    throw new Error(`Not authorized to perform sts:AssumeRoleWithWebIdentity: ${arn} does not trust ${subject}.`);
  }
  return account.assumeRole(arn, `terraform-${id}`);
}
