// What the run roles may do in AWS. They are created once, so they cover every resource type, whatever the config uses.
import { DATA_SOURCE_ACTIONS } from "../../eks/resource-types/other-actions";
import { RESOURCE_TYPES } from "../../eks/resource-types/resource-types";

/** Returns the wildcards, and the actions that none of them matches. Wildcards keep a policy within IAM's size limit. */
function withWildcards(actions: string[], wildcards: string): string[] {
  const patterns = wildcards.split(/\s+/);
  const covered = new RegExp(`^(${patterns.join("|").replaceAll("*", ".*")})$`);
  return [...new Set([...patterns, ...actions.filter((action) => !covered.test(action))])].sort();
}

const entries = Object.values(RESOURCE_TYPES);
// The roles may read only certain SSM parameters, which have statements of their own.
const dataSourceActions = Object.values(DATA_SOURCE_ACTIONS)
  .flatMap((actions) => actions ?? [])
  .filter((action) => !action.startsWith("ssm:"));

export const READ_ACTIONS = withWildcards(
  [...entries.flatMap(({ read }) => read), ...dataSourceActions],
  `autoscaling:Describe* ec2:Describe* ec2:GetManagedPrefixListEntries eks:Describe* eks:List* iam:Get* iam:List*
    kms:List* logs:Describe* logs:ListTags*`,
);

export const WRITE_ACTIONS = withWildcards(
  entries.flatMap(({ write }) => write),
  `autoscaling:* ec2:* eks:* kms:* logs:* iam:*InstanceProfile iam:*OpenIDConnectProvider* iam:*Role
    iam:*RolePermissionsBoundary iam:*RolePolicy`,
);
