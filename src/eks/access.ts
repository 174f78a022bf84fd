/** EKS access policies, by the short names that the config takes. */
export const ACCESS_POLICIES = {
  "cluster-admin": "AmazonEKSClusterAdminPolicy",
  admin: "AmazonEKSAdminPolicy",
  edit: "AmazonEKSEditPolicy",
  view: "AmazonEKSViewPolicy",
  "admin-view": "AmazonEKSAdminViewPolicy",
} as const;

export const NODE_ENTRY_TYPES = ["EC2_LINUX", "EC2_WINDOWS", "FARGATE_LINUX", "HYBRID_LINUX"] as const;

/** An EKS access policy, and the namespaces that it applies to. */
export interface ScopedPolicy {
  /** `cluster-admin`, `admin`, `edit`, `view`, `admin-view`, or the ARN of an EKS access policy. */
  readonly policy: string;
  /** @default the whole cluster */
  readonly namespaces?: readonly string[];
}

/** Who may call the Kubernetes API, and with which rights. */
export interface AccessEntryOptions extends Partial<ScopedPolicy> {
  /** The ARN of an IAM role or user. */
  readonly principal: string;
  /** Further policies. @default none */
  readonly policies?: readonly ScopedPolicy[];
  /** Kubernetes groups, for your own RoleBindings. @default none */
  readonly groups?: readonly string[];
  /** The name that Kubernetes sees. @default chosen by EKS */
  readonly username?: string;
  /** The entry type for a node role, which takes no policy, groups or username. @default a person or a pipeline */
  readonly type?: (typeof NODE_ENTRY_TYPES)[number];
}

/** One policy of one principal. Without namespaces it covers the cluster. */
export interface AccessPolicyGrant {
  policyName: string;
  namespaces?: string[];
}

export function policyGrantsOf({
  policy,
  namespaces,
  policies = [],
}: Omit<AccessEntryOptions, "principal">): AccessPolicyGrant[] {
  return [...(policy ? [{ policy, namespaces }] : []), ...policies].map((grant) => ({
    policyName: ACCESS_POLICIES[grant.policy as keyof typeof ACCESS_POLICIES] ?? grant.policy.replace(/.*\//, ""),
    namespaces: grant.namespaces && [...new Set(grant.namespaces)].sort(),
  }));
}

export function isClusterAdmin(entry: AccessEntryOptions): boolean {
  return policyGrantsOf(entry).some(
    (grant) => grant.policyName === ACCESS_POLICIES["cluster-admin"] && !grant.namespaces,
  );
}

export function accessPolicyArn(partition: string, name: string): string {
  return `arn:${partition}:eks::aws:cluster-access-policy/${name}`;
}
