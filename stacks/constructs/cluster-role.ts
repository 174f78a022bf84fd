import type { Construct } from "constructs";
import { hasToken } from "../../src/data/tokens";
import { valueAt } from "../../src/data/values";
import type { ClusterId } from "../../src/eks/names";
import { partitionOf } from "../../src/eks/regions";
import { type Expr, tf } from "../hcl/expression";
import { awsManagedPolicyArns, type IamSettings, Role, trustService } from "./role";

const AUTO_MODE_POLICIES = [
  "AmazonEKSComputePolicy",
  "AmazonEKSBlockStoragePolicyV2",
  "AmazonEKSLoadBalancingPolicy",
  "AmazonEKSNetworkingPolicy",
];

export interface ClusterRoleProps extends ClusterId {
  roleName: string;
  iam: IamSettings;
  hasAutoMode: boolean;
  hasWindowsNodes?: boolean;
  /** The KMS key that encrypts Secrets, if the role is to be granted permissions on it. */
  secretsKey?: Expr;
  volumeKeys: readonly string[];
}

/** Creates the IAM role that the EKS control plane assumes. */
export function createClusterRole(scope: Construct, props: ClusterRoleProps): Role {
  const { hasAutoMode, secretsKey } = props;
  const secretsKeyStatement = {
    Effect: "Allow",
    Action: ["kms:Encrypt", "kms:Decrypt", "kms:ListGrants", "kms:DescribeKey"],
  };
  return new Role(scope, "cluster", {
    ...props.iam,
    name: props.roleName,
    description: "The EKS control plane",
    reason: `EKS acts as this role to run the control plane${hasAutoMode ? ", and to create Auto Mode's nodes, volumes and load balancers" : ""}.`,
    trust: trustService("eks.amazonaws.com", "sts:TagSession"),
    amendTrust: hasAutoMode ? withTagSession : undefined,
    usualPolicies: awsManagedPolicyArns(props, "AmazonEKSClusterPolicy"),
    policies: [
      ...(hasAutoMode ? awsManagedPolicyArns(props, ...AUTO_MODE_POLICIES) : []),
      ...(props.hasWindowsNodes ? awsManagedPolicyArns(props, "AmazonEKSVPCResourceController") : []),
    ],
    inline: {
      secrets: secretsKey ? [{ ...secretsKeyStatement, Resource: secretsKey }] : [],
      "custom-tags": hasAutoMode ? customTagStatements(partitionOf(props.region)) : [],
      "volume-keys": hasAutoMode ? volumeKeyStatements(props, props.volumeKeys) : [],
    },
    // Turning Auto Mode off deletes its instances and load balancers, for which EKS still needs these policies.
    outlivesUsers: true,
  });
}

/**
 * Adds `sts:TagSession`, which Auto Mode needs, to the statements that trust EKS, so that their conditions still apply.
 */
function withTagSession(statements: Record<string, unknown>[]): object[] {
  return statements.map((statement) => {
    const trustsEks = [valueAt(statement, ["Principal", "Service"])].flat().includes("eks.amazonaws.com");
    if (!trustsEks || statement.Effect !== "Allow" || !statement.Action) return statement;
    return { ...statement, Action: [...new Set([statement.Action, "sts:TagSession"].flat())] };
  });
}

/**
 * Returns the statements that allow custom tags, because the managed policies allow only EKS's own. They are added even
 * when no manifest has tags, since Services and Ingresses that are deployed by other tools set tags too.
 */
function customTagStatements(partition: string): object[] {
  const allow = (
    Action: string[],
    Resource: string[],
    requiredTags: string[] = [],
    tagConditionKey = "RequestTag",
  ): object => ({
    Effect: "Allow",
    Action,
    Resource,
    Condition: {
      StringEquals: { [`aws:${tagConditionKey}/eks:eks-cluster-name`]: "${aws:PrincipalTag/eks:eks-cluster-name}" },
      StringLike: requiredTags.length
        ? Object.fromEntries(requiredTags.map((tag) => [`aws:RequestTag/eks:kubernetes-${tag}`, "*"]))
        : undefined,
    },
  });
  const ec2 = (...actions: string[]): string[] => actions.map((action) => `ec2:${action}`);
  const elb = (...actions: string[]): string[] => actions.map((action) => `elasticloadbalancing:${action}`);
  const loadBalancerActions = elb("CreateLoadBalancer", "CreateTargetGroup", "CreateListener", "CreateRule");
  return [
    allow(ec2("CreateFleet", "RunInstances", "CreateLaunchTemplate"), ["*"], ["node-class-name", "node-pool-name"]),
    allow(ec2("CreateVolume", "CreateSnapshot"), [
      `arn:${partition}:ec2:*:*:volume/*`,
      `arn:${partition}:ec2:*:*:snapshot/*`,
    ]),
    allow(ec2("CreateNetworkInterface"), ["*"], ["cni-node-name"]),
    allow([...loadBalancerActions, ...ec2("CreateSecurityGroup"), "shield:CreateProtection"], ["*"]),
    allow(["shield:TagResource"], [`arn:${partition}:shield::*:protection/*`]),
    allow([...ec2("CreateTags", "DeleteTags"), ...elb("AddTags", "RemoveTags")], ["*"], [], "ResourceTag"),
  ];
}

/**
 * Returns the statements that grant the KMS keys of volumes. A key is given by id, alias, key ARN or alias ARN. A token
 * must be a key's id or ARN.
 */
export function volumeKeyStatements({ region }: ClusterId, keys: readonly string[]): object[] {
  const anyAccountArnPrefix = `arn:${partitionOf(region)}:kms:${region}:*:`;
  return [...new Set(keys)].sort().flatMap((key) => {
    const [, arnPrefix = anyAccountArnPrefix, id = key] = /^(arn:.*:)([^:]+)$/.exec(key) ?? [];
    const isAlias = id.startsWith("alias/");
    // An alias cannot be a policy's resource; it is matched as a property of the key.
    const Resource = hasToken(key)
      ? tf`startswith(${key}, "arn:") ? ${key} : ${`${anyAccountArnPrefix}key/${key}`}`
      : `${arnPrefix}key/${isAlias ? "*" : id.replace("key/", "")}`;
    const Condition = isAlias ? { "ForAnyValue:StringEquals": { "kms:ResourceAliases": id } } : undefined;
    const keyUsageActions = ["kms:Encrypt", "kms:Decrypt", "kms:ReEncrypt*", "kms:GenerateDataKey*", "kms:DescribeKey"];
    return [
      { Effect: "Allow", Action: keyUsageActions, Resource, Condition },
      {
        Effect: "Allow",
        Action: ["kms:CreateGrant", "kms:ListGrants", "kms:RevokeGrant"],
        Resource,
        Condition: { ...Condition, Bool: { "kms:GrantIsForAWSResource": "true" } },
      },
    ];
  });
}
