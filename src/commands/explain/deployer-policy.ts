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
  Roles: /^iam:/,
  LogGroup: /^logs:(?!.*LogDelivery$)/,
  InRegion: /./,
};
const EKS_RESOURCES = ["access-entry", "addon", "nodegroup", "podidentityassociation"];

const sortedUnique = (items: readonly string[]): string[] => [...new Set(items)].sort();

/** Returns the IAM policy that a caller needs to deploy, change and destroy these stacks. It makes no AWS calls. */
export async function deployerPolicy(stacks: Stacks): Promise<{ policy: object; warnings: string[] }> {
  const { name, region, accountId = "*" } = clusterTargetOf(stacks.cluster);
  const both = [stacks.cluster.json, stacks.kube.json];
  const inventory = new ResourceInventory(
    await evaluateResources({ cluster: stacks.cluster.json, kube: stacks.kube.json }),
  );
  const arn = (service: string, resource: string): string =>
    `arn:${partitionOf(region)}:${service}:${service === "iam" ? "" : region}:${accountId}:${resource}`;
  const made = sortedUnique(inventory.all.map(({ type }) => type).filter((type) => type.startsWith("aws_")));
  const read = sortedUnique(both.flatMap((json) => Object.keys(valueAt(json, ["data"]) ?? {}))).filter((type) =>
    type.startsWith("aws_"),
  );
  const needs = made.flatMap((type) => resourceTypeEntry(type) ?? []);
  const cleanup = made.includes("aws_eks_cluster") ? CLEANUP_ACTIONS : { read: [], write: [] };
  const writes = groupBy(
    needs.flatMap(({ write }) => write),
    (action) => Object.entries(ACTION_PATTERNS_BY_SID).find(([, pattern]) => pattern.test(action))?.[0] ?? "",
  );

  // IAM evaluates a call about a role that does not exist as if the role had no path, so both ARNs are allowed.
  const named = (kind: string, type: string): string[] =>
    inventory.ofType(type).flatMap(({ values }) => {
      const own = wildcardIfUnknown(valueToString(values.name) ?? `${valueToString(values.name_prefix) ?? ""}*`);
      return ["/", valueToString(values.path) ?? "/"].map((path) => arn("iam", `${kind}${path}${own}`));
    });
  const given = explainRoles(inventory)
    .filter(({ address }) => !address)
    .flatMap((role) => ["", "*/"].map((path) => arn("iam", `role/${path}${wildcardIfUnknown(role.name)}`)));
  const key = valueToString(attributeAt(inventory.cluster, "encryption_config", "provider", "key_arn"));
  const inRegion = { StringEquals: { "aws:RequestedRegion": region } };
  const linked = sortedUnique(needs.flatMap(({ linkedRole }) => linkedRole ?? [])).map(
    (each) => `${each}.amazonaws.com`,
  );
  const reads = [...needs.flatMap((each) => each.read), ...read.flatMap((type) => DATA_SOURCE_ACTIONS[type] ?? [])];
  const logGroups = inventory
    .ofType("aws_cloudwatch_log_group")
    .map(({ values }) => wildcardIfUnknown(valueToString(values.name)));

  const Statement = [
    allow("Read", [...reads, ...CLI_READ_ACTIONS, ...cleanup.read], ["*"]),
    allow("InRegion", writes.InRegion, ["*"], inRegion),
    allow("Cluster", writes.Cluster, [
      arn("eks", `cluster/${name}`),
      ...[...EKS_RESOURCES, ...needs.flatMap(({ eksArnType }) => eksArnType ?? [])].map((type) =>
        arn("eks", `${type}/${name}/*`),
      ),
    ]),
    allow("Roles", [...(writes.Roles ?? []), "iam:PassRole"], named("role", "aws_iam_role")),
    allow("GivenRoles", ["iam:PassRole"], given),
    allow("InstanceProfiles", writes.InstanceProfiles, named("instance-profile", "aws_iam_instance_profile")),
    allow("OidcProvider", writes.OidcProvider, [arn("iam", "oidc-provider/*")]),
    allow("ServiceLinkedRoles", linked.length ? ["iam:CreateServiceLinkedRole"] : [], ["*"], {
      StringEquals: { "iam:AWSServiceName": linked },
    }),
    allow(
      "LogGroup",
      writes.LogGroup,
      logGroups.flatMap((group) => ["", ":*"].map((end) => arn("logs", `log-group:${group}${end}`))),
    ),
    allow(
      "SecretsKey",
      ["kms:CreateGrant", "kms:DescribeKey"],
      key ? [key.startsWith("arn:") ? key : arn("kms", "key/*")] : [],
    ),
    allow("CleanUpAfterCluster", cleanup.write, ["*"], inRegion),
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
    ...s3BackendStatements(both, partitionOf(region)),
  ].flat();

  const policy = { Version: "2012-10-17", Statement };
  const unknown = [
    ...made.filter((type) => !resourceTypeEntry(type)),
    ...read.filter((type) => !DATA_SOURCE_ACTIONS[type]).map((type) => `data.${type}`),
    ...both.flatMap((json) => Object.keys(valueAt(json, ["module"]) ?? {}).map((module) => `module.${module}`)),
  ];
  const size = JSON.stringify(policy).length;
  const warnings = [
    ...(unknown.length
      ? [`The policy does not have the actions that these need, so add them yourself: ${unknown.join(", ")}.`]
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
  const states = stacks.flatMap((json) => valueAt(json, ["terraform", "backend", "s3"]) ?? []) as Record<
    string,
    string
  >[];
  const buckets = states.map(({ bucket }) => `arn:${partition}:s3:::${bucket}`);
  const files = states.flatMap(({ key }, index) => ["", ".tflock"].map((end) => `${buckets[index]}/${key}${end}`));
  return [
    ...allow("StateBucket", ["s3:ListBucket"], buckets),
    ...allow("State", ["s3:GetObject", "s3:PutObject", "s3:DeleteObject"], files),
  ];
}
