import { IAM, paginateListAttachedRolePolicies, paginateListRolePolicies } from "@aws-sdk/client-iam";
import { allPages, type Aws } from "./aws";

/** The ARNs of a role's attached policies, and the names of its inline ones. */
export async function listRolePolicies(aws: Aws, RoleName: string): Promise<{ attached: string[]; inline: string[] }> {
  const paginatorConfig = { client: aws.client(IAM) };
  return {
    attached: await allPages(paginateListAttachedRolePolicies(paginatorConfig, { RoleName }), (page) =>
      page.AttachedPolicies?.flatMap(({ PolicyArn }) => PolicyArn ?? []),
    ),
    inline: await allPages(paginateListRolePolicies(paginatorConfig, { RoleName }), (page) => page.PolicyNames),
  };
}
