import {
  GetPolicyCommand,
  GetPolicyVersionCommand,
  GetRolePolicyCommand,
  ListRolePoliciesCommand,
} from "@aws-sdk/client-iam";
import { type Account, parseDocument } from "./account";
import { parsePrincipal } from "./arn";
import type { RoleFacts } from "./facts";
import { namesAction } from "./wildcard";

export interface Statement {
  Effect?: string;
  Action?: string | string[];
}

/** A role with the statements of all its policies, attached and inline. */
export interface NodeRole extends RoleFacts {
  statements: Statement[];
}

/** AWS's own policies never change here. */
const awsManaged = new Map<string, string>();

async function documentOf({ iam }: Account, PolicyArn: string): Promise<string> {
  const known = awsManaged.get(PolicyArn);
  if (known) return known;
  const VersionId = (await iam.send(new GetPolicyCommand({ PolicyArn }))).Policy?.DefaultVersionId;
  const { PolicyVersion } = await iam.send(new GetPolicyVersionCommand({ PolicyArn, VersionId }));
  const document = PolicyVersion?.Document ?? "{}";
  if (PolicyArn.includes("::aws:policy/")) awsManaged.set(PolicyArn, document);
  return document;
}

export async function nodeRole(account: Account, arn: string | undefined): Promise<NodeRole | undefined> {
  const role = await account.role(arn);
  if (!role) return undefined;
  const RoleName = parsePrincipal(arn)?.name;
  const { PolicyNames = [] } = await account.iam.send(new ListRolePoliciesCommand({ RoleName }));
  const inline = async (PolicyName: string): Promise<string> =>
    (await account.iam.send(new GetRolePolicyCommand({ RoleName, PolicyName }))).PolicyDocument ?? "{}";
  const documents = await Promise.all([
    ...role.policyArns.map((policy) => documentOf(account, policy)),
    ...PolicyNames.map(inline),
  ]);
  return { ...role, statements: documents.flatMap((text) => parseDocument<Statement>(text).Statement ?? []) };
}

/** Whether some statement allows the action. Resources, conditions and denials are not weighed. */
export function allows({ statements }: NodeRole, action: string): boolean {
  return statements.some(({ Effect, Action }) => Effect === "Allow" && namesAction(Action, action));
}

/** What a kubelet calls, by the policy that usually grants it. */
const KUBELET_NEEDS = {
  AmazonEKSWorkerNodePolicy: ["ec2:DescribeInstances", "eks:DescribeCluster"],
  AmazonEC2ContainerRegistryPullOnly: ["ecr:GetAuthorizationToken", "ecr:BatchGetImage"],
};

export function missingNodePolicies(role: NodeRole): string[] {
  return Object.entries(KUBELET_NEEDS)
    .filter(([, actions]) => !actions.every((action) => allows(role, action)))
    .map(([policy]) => policy);
}
