import type { Account } from "./account";
import { parsePrincipalArn } from "./arn";
import type { RoleFacts } from "./facts";
import type { PolicyStatement } from "./iam/evaluate";
import { readPrincipalPolicies } from "./iam/policies";
import { matchesAction } from "./wildcard";

/** A role with the statements of all its policies, attached and inline. */
export interface NodeRole extends RoleFacts {
  statements: PolicyStatement[];
}

export async function readNodeRole(account: Account, arn: string | undefined): Promise<NodeRole | undefined> {
  const role = await account.role(arn);
  const principal = parsePrincipalArn(arn);
  return role && principal && { ...role, statements: (await readPrincipalPolicies(account.iam, principal)).statements };
}

/** Whether some statement allows the action. Resources, conditions and Deny statements are ignored. */
export function roleAllows({ statements }: NodeRole, action: string): boolean {
  return statements.some(({ Effect, Action }) => Effect === "Allow" && matchesAction(Action, action));
}

/** The actions that a kubelet calls, by the managed policy that usually grants them. */
const KUBELET_ACTIONS_BY_POLICY = {
  AmazonEKSWorkerNodePolicy: ["ec2:DescribeInstances", "eks:DescribeCluster"],
  AmazonEC2ContainerRegistryPullOnly: ["ecr:GetAuthorizationToken", "ecr:BatchGetImage"],
};

export function missingNodePolicies(role: NodeRole): string[] {
  return Object.entries(KUBELET_ACTIONS_BY_POLICY)
    .filter(([, actions]) => !actions.every((action) => roleAllows(role, action)))
    .map(([policy]) => policy);
}
