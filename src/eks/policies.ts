/** The ARN of a policy that AWS manages. */
export function awsManagedPolicyArn(partition: string, name: string): string {
  return `arn:${partition}:iam::aws:policy/${name}`;
}

/** A node joins its cluster and pulls images with these. */
export const WORKER_POLICIES = ["AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryPullOnly"];
/** The policies of a node's role, unless the VPC CNI has a role of its own. */
export const NODE_POLICIES = [...WORKER_POLICIES, "AmazonEKS_CNI_Policy"];
/** The policy that `ssm: true` adds to a node's role. */
export const SSM_POLICY = "AmazonSSMManagedInstanceCore";

type TextOrList = string | readonly string[];

/** A statement of an IAM policy. */
export interface PolicyStatement {
  readonly Sid?: string;
  /** @default "Allow" */
  readonly Effect?: "Allow" | "Deny";
  readonly Action?: TextOrList;
  readonly NotAction?: TextOrList;
  readonly Resource?: TextOrList;
  readonly NotResource?: TextOrList;
  readonly Condition?: Record<string, Record<string, unknown>>;
}

/** What a role may do. */
export interface IamPermissions {
  /** Managed policies, by ARN. @default none */
  readonly policies?: readonly string[];
  /** An inline policy. @default none */
  readonly statements?: readonly PolicyStatement[];
}

/**
 * Returns the first placeholder in a policy that a shell, a template or the user should have replaced. IAM's own policy
 * variables contain a colon, and do not match.
 */
export function findUnfilledPlaceholder(text: string): string | undefined {
  return /(?<!\$)\$\{[a-z\d_]*[A-Z]\w*\}|\$[A-Z][A-Z\d_]{2,}|<[\w -]{3,}>|\{\{[\w .-]+\}\}|(?<![$\w])\{[A-Z_]{3,}\}/.exec(
    text,
  )?.[0];
}
