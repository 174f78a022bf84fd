import { groupBy } from "es-toolkit/array/groupBy";
import type { Stacks } from "../../clients/terraform/app";
import { clusterTargetOf } from "../../clients/terraform/target";
import { valueAt } from "../../data/values";
import { partitionOf } from "../../eks/regions";
import { credentialSourcesOf } from "../../config/charts";
import { secretSourcesOf } from "../../config/secrets";
import { secretReadPermissions } from "../../eks/secrets";
import { ACCOUNT_ID_PLACEHOLDER } from "../../eks/placeholders";
import { CLEANUP_ACTIONS, CLI_READ_ACTIONS, DATA_SOURCE_ACTIONS } from "../../eks/resource-types/other-actions";
import { resourceTypeEntry } from "../../eks/resource-types/resource-types";
import { ResourceInventory, attributeAt } from "./inventory";
import { evaluateResources } from "./resources";
import { explainRoles } from "./roles";
import { valueToString } from "./value";

interface Statement {
  Sid: string;
  Effect: "Allow";
  Action: string[];
  Resource: string[];
  Condition?: object;
}

/** IAM's size limit for a managed policy, not counting white space. */
const MAX_POLICY_CHARACTERS = 6144;

/**
 * Assigns each write action to the first statement whose pattern it matches. `InRegion` takes the rest, whose resource
 * ids are unknown before a deploy.
 */
const ACTION_PATTERNS_BY_SID = {
  Cluster: /^eks:(?!CreateCluster$)/,
  InstanceProfiles: /^iam:.*InstanceProfile$/,
  OidcProvider: /^iam:.*OpenIDConnectProvider$/,
  Policies: /^iam:(Create|Delete|Tag|Untag)Policy/,
  Roles: /^iam:/,
  LogGroup: /^logs:(?!.*LogDelivery$)/,
  // Route 53 is global, and the hosted zone of a VPC endpoint belongs to AWS.
  PrivateDns: /^route53:/,
  InRegion: /./,
};
const EKS_RESOURCES = ["access-entry", "addon", "nodegroup", "podidentityassociation"];

const sortedUnique = (items: readonly string[]): string[] => [...new Set(items)].sort();

/** Returns the IAM policy that a caller needs to deploy, change and destroy these stacks. It makes no AWS calls. */
export async function deployerPolicy(stacks: Stacks): Promise<{ policy: object; warnings: string[] }> {
  const { name, region, accountId = "*" } = clusterTargetOf(stacks.cluster);
  const stackJsons = [stacks.cluster.json, stacks.kube.json];
  const inventory = new ResourceInventory(
    await evaluateResources({ cluster: stacks.cluster.json, kube: stacks.kube.json }),
  );
  const arn = (service: string, resource: string): string =>
    `arn:${partitionOf(region)}:${service}:${service === "iam" ? "" : region}:${accountId}:${resource}`;
  const resourceTypes = sortedUnique(inventory.all.map(({ type }) => type).filter((type) => type.startsWith("aws_")));
  const dataSourceTypes = sortedUnique(stackJsons.flatMap((json) => Object.keys(valueAt(json, ["data"]) ?? {}))).filter(
    (type) => type.startsWith("aws_"),
  );
  const requiredActions = resourceTypes.flatMap((type) => resourceTypeEntry(type) ?? []);
  const cleanupActions = resourceTypes.includes("aws_eks_cluster") ? CLEANUP_ACTIONS : { read: [], write: [] };
  const writeActionsBySid = groupBy(
    requiredActions.flatMap(({ write }) => write),
    (action) => Object.entries(ACTION_PATTERNS_BY_SID).find(([, pattern]) => pattern.test(action))?.[0] ?? "",
  );

  // IAM evaluates a call about a role that does not exist as if the role had no path, so both ARNs are allowed.
  const iamArnsOf = (kind: string, type: string): string[] =>
    inventory.ofType(type).flatMap(({ values }) => {
      const namePattern = wildcardIfUnknown(
        valueToString(values.name) ?? `${valueToString(values.name_prefix) ?? ""}*`,
      );
      return ["/", valueToString(values.path) ?? "/"].map((path) => arn("iam", `${kind}${path}${namePattern}`));
    });
  const existingRoleArns = explainRoles(inventory)
    .filter(({ address }) => !address)
    .flatMap((role) => ["", "*/"].map((path) => arn("iam", `role/${path}${wildcardIfUnknown(role.name)}`)));
  const secretsKeyArn = valueToString(attributeAt(inventory.cluster, "encryption_config", "provider", "key_arn"));
  const regionCondition = { StringEquals: { "aws:RequestedRegion": region } };
  const linkedRoleServices = sortedUnique(requiredActions.flatMap(({ linkedRole }) => linkedRole ?? [])).map(
    (each) => `${each}.amazonaws.com`,
  );
  const readActions = [
    ...requiredActions.flatMap((each) => each.read),
    ...dataSourceTypes.flatMap((type) => DATA_SOURCE_ACTIONS[type] ?? []),
  ];
  const logGroups = inventory
    .ofType("aws_cloudwatch_log_group")
    .map(({ values }) => wildcardIfUnknown(valueToString(values.name)));
  const roleRemovalActions = writeActionsBySid.InstanceProfiles?.filter((action) =>
    action.startsWith("iam:RemoveRole"),
  );

  const Statement = [
    allow("Read", [...readActions, ...CLI_READ_ACTIONS, ...cleanupActions.read], ["*"]),
    allow("InRegion", writeActionsBySid.InRegion, ["*"], regionCondition),
    allow("PrivateDns", writeActionsBySid.PrivateDns, ["*"]),
    allow("Cluster", writeActionsBySid.Cluster, [
      arn("eks", `cluster/${name}`),
      ...[...EKS_RESOURCES, ...requiredActions.flatMap(({ eksArnType }) => eksArnType ?? [])].map((type) =>
        arn("eks", `${type}/${name}/*`),
      ),
    ]),
    allow("Roles", [...(writeActionsBySid.Roles ?? []), "iam:PassRole"], iamArnsOf("role", "aws_iam_role")),
    allow("Policies", writeActionsBySid.Policies, iamArnsOf("policy", "aws_iam_policy")),
    allow("GivenRoles", ["iam:PassRole"], existingRoleArns),
    allow(
      "InstanceProfiles",
      writeActionsBySid.InstanceProfiles,
      iamArnsOf("instance-profile", "aws_iam_instance_profile"),
    ),
    // Before the provider deletes a role, it removes the role from every instance profile. The profiles that Auto Mode
    // creates can outlive the cluster.
    allow("EksInstanceProfiles", roleRemovalActions, [arn("iam", "instance-profile/eks*")]),
    allow("OidcProvider", writeActionsBySid.OidcProvider, [arn("iam", "oidc-provider/*")]),
    allow("ServiceLinkedRoles", linkedRoleServices.length ? ["iam:CreateServiceLinkedRole"] : [], ["*"], {
      StringEquals: { "iam:AWSServiceName": linkedRoleServices },
    }),
    allow(
      "LogGroup",
      writeActionsBySid.LogGroup,
      logGroups.flatMap((group) => ["", ":*"].map((suffix) => arn("logs", `log-group:${group}${suffix}`))),
    ),
    allow(
      "SecretsKey",
      ["kms:CreateGrant", "kms:DescribeKey"],
      secretsKeyArn ? [secretsKeyArn.startsWith("arn:") ? secretsKeyArn : arn("kms", "key/*")] : [],
    ),
    allow("CleanUpAfterCluster", cleanupActions.write, ["*"], regionCondition),
    ...secretReadPermissions(
      [...secretSourcesOf(stacks.kube.sources.config), ...credentialSourcesOf(stacks.kube.sources.config.charts)],
      {
        partition: partitionOf(region),
        region,
        account: accountId,
      },
    ).map(([action, arns]) =>
      allow(
        action.startsWith("ssm") ? "Parameters" : "Secrets",
        [action],
        arns.map((each) => each.replaceAll(ACCOUNT_ID_PLACEHOLDER, accountId)),
      ),
    ),
    ...s3BackendStatements(stackJsons, partitionOf(region)),
  ].flat();

  const policy = { Version: "2012-10-17", Statement };
  const uncoveredTypes = [
    ...resourceTypes.filter((type) => !resourceTypeEntry(type)),
    ...dataSourceTypes.filter((type) => !DATA_SOURCE_ACTIONS[type]).map((type) => `data.${type}`),
    ...stackJsons.flatMap((json) => Object.keys(valueAt(json, ["module"]) ?? {}).map((module) => `module.${module}`)),
  ];
  const size = JSON.stringify(policy).length;
  const warnings = [
    ...(uncoveredTypes.length
      ? [`The policy does not have the actions that these need, so add them yourself: ${uncoveredTypes.join(", ")}.`]
      : []),
    ...(size > MAX_POLICY_CHARACTERS
      ? [
          `It has ${size} characters, and a managed policy holds ${MAX_POLICY_CHARACTERS}. Split its statements between two.`,
        ]
      : []),
  ];
  return { policy, warnings };
}

/** Returns `*` for a name that has a part which is unknown until a deploy. Such a part is in parentheses. */
function wildcardIfUnknown(name = "*"): string {
  return name.includes("(") ? "*" : name;
}

function allow(Sid: string, actions: string[] = [], resources: string[], Condition?: object): Statement[] {
  if (actions.length === 0 || resources.length === 0) return [];
  return [{ Sid, Effect: "Allow", Action: sortedUnique(actions), Resource: sortedUnique(resources), Condition }];
}

/** Returns the statements for an S3 backend. Each state file has a lock file beside it. */
function s3BackendStatements(stacks: object[], partition: string): Statement[] {
  const backends = stacks.flatMap((json) => valueAt(json, ["terraform", "backend", "s3"]) ?? []) as Record<
    string,
    string
  >[];
  const bucketArns = backends.map(({ bucket }) => `arn:${partition}:s3:::${bucket}`);
  const stateFileArns = backends.flatMap(({ key }, index) =>
    ["", ".tflock"].map((suffix) => `${bucketArns[index]}/${key}${suffix}`),
  );
  return [
    ...allow("StateBucket", ["s3:ListBucket"], bucketArns),
    ...allow("State", ["s3:GetObject", "s3:PutObject", "s3:DeleteObject"], stateFileArns),
  ];
}
