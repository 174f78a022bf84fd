import type { Account } from "./account";
import { parsePrincipal } from "./arn";
import type { RoleFacts } from "./facts";
import type { Statement } from "./iam/evaluate";
import { policiesOf } from "./iam/policies";
import { namesAction } from "./wildcard";

/** A role with the statements of all its policies, attached and inline. */
export interface NodeRole extends RoleFacts {
  statements: Statement[];
}

export async function nodeRole(account: Account, arn: string | undefined): Promise<NodeRole | undefined> {
  const [role, principal] = [await account.role(arn), parsePrincipal(arn)];
  return role && principal && { ...role, statements: (await policiesOf(account.iam, principal)).statements };
}

/** Whether some statement allows the action. Resources, conditions and Deny statements are ignored. */
export function allows({ statements }: NodeRole, action: string): boolean {
  return statements.some(({ Effect, Action }) => Effect === "Allow" && namesAction(Action, action));
}

/** The actions that a kubelet calls, by the managed policy that usually grants them. */
const KUBELET_NEEDS = {
  AmazonEKSWorkerNodePolicy: ["ec2:DescribeInstances", "eks:DescribeCluster"],
  AmazonEC2ContainerRegistryPullOnly: ["ecr:GetAuthorizationToken", "ecr:BatchGetImage"],
};

export function missingNodePolicies(role: NodeRole): string[] {
  return Object.entries(KUBELET_NEEDS)
    .filter(([, actions]) => !actions.every((action) => allows(role, action)))
    .map(([policy]) => policy);
}
