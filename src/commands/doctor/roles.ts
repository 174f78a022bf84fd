import type { Cluster } from "@aws-sdk/client-eks";
import { IAM, type Role } from "@aws-sdk/client-iam";
import { memoize } from "es-toolkit/function/memoize";
import type { Aws } from "../../clients/aws/aws";
import { listRolePolicies } from "../../clients/aws/role-policies";
import { ignoreNotFound } from "../../clients/errors";
import type { Kubernetes } from "../../clients/kubernetes/kubernetes";
import type { RootCause } from "./diagnosis";
import { matchesGlob } from "../../eks/vpc";

interface Statement {
  Effect?: string;
  Action?: string | string[];
  NotAction?: string | string[];
  Principal?: unknown;
}

/** AWS managed policies, each with one action that shows whether a role has that policy or an equivalent. */
const REPRESENTATIVE_ACTIONS = {
  AmazonEKSComputePolicy: "iam:PassRole",
  AmazonEKSVPCResourceController: "ec2:AssignPrivateIpAddresses",
  AmazonEKSWorkerNodePolicy: "ec2:DescribeInstances",
  AmazonEC2ContainerRegistryPullOnly: "ecr:BatchGetImage",
} as const;
type ManagedPolicyName = keyof typeof REPRESENTATIVE_ACTIONS;

/** The access entry type: `EC2` for Auto Mode's nodes, and the others for those of node groups. */
type AccessEntryType = "EC2" | "EC2_LINUX" | "EC2_WINDOWS";

const REDEPLOY_HINT = "If the stacks created the role, `ekstack deploy` fixes this.";

function statementsOf(document = "{}"): Statement[] {
  const text = document.trimStart().startsWith("{") ? document : decodeURIComponent(document);
  return [(JSON.parse(text) as { Statement?: Statement | Statement[] }).Statement ?? []].flat();
}

/**
 * Whether a statement allows the action. Resources, conditions and Deny statements are ignored, so a role that passes
 * may still be denied.
 */
function allowsAction(statements: Statement[], action: string): boolean {
  const matchesAction = (globs: string | string[] = []): boolean =>
    [globs].flat().some((each) => matchesGlob(each, action, "i"));
  return statements.some(
    ({ Effect, Action, NotAction }) =>
      Effect === "Allow" && (NotAction ? !matchesAction(NotAction) : matchesAction(Action)),
  );
}

/** Checks the trust policy, permissions and access entry of IAM roles. IAM lookups are cached, as nodes share roles. */
export class RoleChecker {
  private readonly iam: IAM;

  constructor(
    private readonly aws: Aws,
    private readonly cluster: Cluster,
    private readonly kube: Pick<Kubernetes, "get">,
  ) {
    this.iam = aws.client(IAM);
  }

  /** Finds a role by its name or ARN. */
  readonly find = memoize(async (role: string): Promise<Role | undefined> => {
    return (await this.iam.getRole({ RoleName: role.split("/").at(-1) }).catch(ignoreNotFound))?.Role;
  });

  readonly findByInstanceProfile = memoize(async (profile: string): Promise<Role | undefined> => {
    const response = await this.iam
      .getInstanceProfile({ InstanceProfileName: profile.split("/").at(-1) })
      .catch(ignoreNotFound);
    const name = response?.InstanceProfile?.Roles?.[0]?.RoleName;
    return name ? this.find(name) : undefined;
  });

  private readonly managedPolicyStatements = memoize(async (PolicyArn: string): Promise<Statement[]> => {
    const VersionId = (await this.iam.getPolicy({ PolicyArn })).Policy?.DefaultVersionId;
    return statementsOf((await this.iam.getPolicyVersion({ PolicyArn, VersionId })).PolicyVersion?.Document);
  });

  private readonly roleStatements = memoize(async (RoleName: string): Promise<Statement[]> => {
    const { attached, inline } = await listRolePolicies(this.aws, RoleName);
    const documents = await Promise.all([
      ...attached.map((arn) => this.managedPolicyStatements(arn)),
      ...inline.map(async (PolicyName) =>
        statementsOf((await this.iam.getRolePolicy({ RoleName, PolicyName })).PolicyDocument),
      ),
    ]);
    return documents.flat();
  });

  /** Checks that the role trusts `service` for `actions`, and has the permissions of `policies`, in that order. */
  async checkRole(
    role: Role,
    service: string,
    actions: string[],
    policies: ManagedPolicyName[],
  ): Promise<RootCause | undefined> {
    const { RoleName: name = "" } = role;
    const trustStatements = statementsOf(role.AssumeRolePolicyDocument).filter(({ Principal = "" }) =>
      JSON.stringify(Principal).includes(service),
    );
    const missingTrustAction = actions.find((action) => !allowsAction(trustStatements, action));
    if (missingTrustAction) {
      const why = `role "${name}" does not allow ${service} the action ${missingTrustAction}`;
      return { rule: "role-trust", why, fix: `add that to its trust policy. ${REDEPLOY_HINT}` };
    }
    const policyStatements = await this.roleStatements(name);
    const missingPolicies = policies
      .filter((policy) => !allowsAction(policyStatements, REPRESENTATIVE_ACTIONS[policy]))
      .join(" and ");
    if (!missingPolicies) return undefined;
    return {
      rule: "role-rights",
      why: `role "${name}" lacks the rights of ${missingPolicies}`,
      fix: `attach ${missingPolicies}. ${REDEPLOY_HINT}`,
    };
  }

  /** Checks a node role's trust policy and permissions, and then its access entry. */
  async checkNodeRole(role: Role, type: AccessEntryType): Promise<RootCause | undefined> {
    const policies: ManagedPolicyName[] = ["AmazonEC2ContainerRegistryPullOnly"];
    if (type !== "EC2") policies.unshift("AmazonEKSWorkerNodePolicy");
    return (
      (await this.checkRole(role, "ec2.amazonaws.com", ["sts:AssumeRole"], policies)) ??
      this.checkAccessEntry(role, type)
    );
  }

  private async checkAccessEntry(role: Role, type: AccessEntryType): Promise<RootCause | undefined> {
    const { name: clusterName, region } = this.aws.target;
    const { RoleName: name, Arn: principalArn = "", CreateDate } = role;
    const mode = this.cluster.accessConfig?.authenticationMode ?? "CONFIG_MAP";
    const accessEntryId = { clusterName, principalArn };
    const response =
      mode === "CONFIG_MAP" ? undefined : await this.aws.eks.describeAccessEntry(accessEntryId).catch(ignoreNotFound);
    const entry = response?.accessEntry;

    const eksCommand = (verb: string): string =>
      `  aws eks ${verb} --cluster-name ${clusterName} --region ${region} --principal-arn ${principalArn}`;
    const policyArn = `arn:${principalArn.split(":")[1]}:eks::aws:cluster-access-policy/AmazonEKSAutoNodePolicy`;
    const associateCommand = `${eksCommand("associate-access-policy")} --policy-arn ${policyArn} --access-scope type=cluster`;
    const createCommands = [
      `${eksCommand("create-access-entry")} --type ${type}`,
      ...(type === "EC2" ? [associateCommand] : []),
    ];
    const recreateCommands = [eksCommand("delete-access-entry"), ...createCommands];
    const fixWithCommands = (commands: string[]): string =>
      ["if the stacks created the role, run `ekstack deploy`. Otherwise:", ...commands].join("\n");

    if (!entry) {
      if (type !== "EC2" && mode !== "API" && (await this.isInAwsAuth(role))) return undefined;
      const why = `role "${name}" has no access entry, so the cluster refuses its nodes`;
      const fix =
        mode === "CONFIG_MAP" ? "map the role in ConfigMap kube-system/aws-auth." : fixWithCommands(createCommands);
      return { rule: "access-entry-missing", why, fix };
    }
    if (CreateDate && entry.createdAt && CreateDate > entry.createdAt) {
      const why = `role "${name}" is newer than its access entry, which is bound to an earlier role of that name`;
      return { rule: "access-entry-stale", why, fix: fixWithCommands(recreateCommands) };
    }
    if (entry.type !== type && !(type === "EC2_LINUX" && entry.type === "EC2_WINDOWS")) {
      const why = `the access entry of role "${name}" has type ${entry.type}, and these nodes need ${type}`;
      const fix = [
        "a role has one entry, so give these nodes a role of their own. If nothing else uses this one:",
        ...recreateCommands,
      ];
      return { rule: "access-entry-type", why, fix: fix.join("\n") };
    }
    if (type !== "EC2") return undefined;
    const { associatedAccessPolicies: policies = [] } = await this.aws.eks.listAssociatedAccessPolicies(accessEntryId);
    if (policies.some((each) => each.policyArn === policyArn)) return undefined;
    const why = `the access entry of role "${name}" lacks AmazonEKSAutoNodePolicy`;
    return { rule: "access-policy-missing", why, fix: fixWithCommands([associateCommand]) };
  }

  /** The aws-auth ConfigMap identifies a role by its ARN without the path. */
  private async isInAwsAuth({ Arn = "", RoleName }: Role): Promise<boolean> {
    const configMap = await this.kube.get<{ data?: { mapRoles?: string } }>(
      "/api/v1/namespaces/kube-system/configmaps/aws-auth",
    );
    const words = configMap?.data?.mapRoles?.split(/[\s"',{}]+/) ?? [];
    return words.includes(Arn.replace(/:role\/.*/, `:role/${RoleName}`));
  }
}
