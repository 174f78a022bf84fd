// The stacks keep some values from an earlier deploy in `terraform_data` records. This file works out those values from
// the resources in the AWS account.
import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { EC2, paginateDescribeSubnets, type Subnet } from "@aws-sdk/client-ec2";
import { paginateListAccessEntries } from "@aws-sdk/client-eks";
import { allPages } from "../../clients/aws/aws";
import { ignoreNotFound } from "../../clients/errors";
import type { SynthesizedStack } from "../../clients/terraform/app";
import type { ResourceChange } from "../../clients/terraform/plan-json";
import { isRecord, valueAt } from "../../data/values";
import { Failure } from "../../diagnostics/failure";
import { ACCESS_POLICIES } from "../../eks/access";
import { NODE_GROUP_RESOURCE_NAME, recordKindOf } from "../../eks/terraform-addresses";
import { NODE_GROUP_TAGS } from "../../eks/node-groups";
import type { StateInstance } from "../../project/state-file";
import { ownVpcIds, searchEc2 } from "../deploy/not-in-state/ec2-search";
import type { AccountSnapshot } from "../deploy/not-in-state/finder";
import { findNatGateways } from "../deploy/not-in-state/network-finders";

/** The timestamp for records that only have to be older than any plan. */
export const PAST_TIMESTAMP = "2000-01-01T00:00:00Z";

export interface RecoveryContext extends AccountSnapshot {
  stack: SynthesizedStack;
  changes: readonly ResourceChange[];
}

/** The recovered value of a record. It is undefined while no resource shows what the record held. */
type RecoveredValue = { input: unknown; id?: string } | undefined;

/** These records decide which resources the stack has, so they are restored before all others. */
export const STRUCTURAL_RECORDS: Record<
  string,
  (context: RecoveryContext) => RecoveredValue | Promise<RecoveredValue>
> = {
  account: ({ aws }) => ({ input: { id: aws.caller.account, since: PAST_TIMESTAMP } }),
  adoption: () => ({ input: PAST_TIMESTAMP }),
  node_groups: (context) => ({ input: PAST_TIMESTAMP, id: nodeGroupOwnerTagOf(context) }),
  creator: async (context) => asRecoveredValue(await findClusterCreator(context)),

  async zones(account) {
    const zones = (await ownSubnets(account)).map(({ AvailabilityZone }) => AvailabilityZone);
    return zones.length ? { input: [...new Set(zones)].sort() } : undefined;
  },

  async nat_zone(account) {
    const subnets = await ownSubnets(account);
    if (subnets.length === 0) return undefined;
    const gateways = await findNatGateways(account.aws, { "vpc-id": subnets[0]?.VpcId });
    const natSubnets = subnets.filter(({ SubnetId }) => gateways.some((gateway) => gateway.SubnetId === SubnetId));
    return asRecoveredValue(natSubnets.map(({ AvailabilityZone }) => AvailabilityZone).sort()[0]);
  },
};

const asRecoveredValue = (input: unknown): RecoveredValue => (input ? { input } : undefined);

/** Recovers the value of a record that is reflected in a resource, once that resource has been found. */
export async function recoverDerivedRecord(name: string, { aws, changes }: RecoveryContext): Promise<RecoveredValue> {
  const { kind, owner: resourceName } = recordKindOf(name) ?? {};
  const changeOf = (type: string): ResourceChange["change"] | undefined =>
    changes.find(
      (each) => each.type === type && each.name.replace(/__.{8}$/, "") === resourceName?.replace(/__.{8}$/, ""),
    )?.change;
  if (kind === "addon_missing_values" || kind === "chart_upgraded") return { input: PAST_TIMESTAMP };
  // These records take their planned values, because a release that is found in this round is written with them.
  if (kind === "chart_revision" || kind === "chart_copy")
    return asRecoveredValue(valueAt(changes.find((each) => each.name === name)?.change.after, ["input"]));
  if (kind === "addon_version") return asRecoveredValue(valueAt(changeOf("aws_eks_addon")?.before, ["addon_version"]));
  const template = changeOf("aws_launch_template");
  if (kind === "image") return asRecoveredValue(valueAt(template?.before, ["image_id"]));
  if (kind !== "template_version" || template?.actions.join() !== "no-op") return undefined;

  // A group stays on an older launch template version if that differs only in its tags. Any other difference means that
  // a rolling update is still pending.
  const { id, latest_version: latestVersion } = template.before as { id: string; latest_version: number };
  const versionInUse = changes
    .map(
      ({ change }) => valueAt(change.before, ["launch_template", 0]) as { id?: string; version?: string } | undefined,
    )
    .find((each) => each?.id === id)?.version;
  if (!versionInUse) return undefined;
  const Versions = [...new Set([versionInUse, String(latestVersion)])];
  const { LaunchTemplateVersions: templateVersions = [] } = await aws
    .client(EC2)
    .describeLaunchTemplateVersions({ LaunchTemplateId: id, Versions });
  const [firstVersionData, secondVersionData = firstVersionData] = templateVersions.map(({ LaunchTemplateData }) => ({
    ...LaunchTemplateData,
    TagSpecifications: [],
  }));
  return { input: isDeepStrictEqual(firstVersionData, secondVersionData) ? Number(versionInUse) : latestVersion };
}

export const isDerivedRecord = (name: string): boolean =>
  ![undefined, "addon_missing"].includes(recordKindOf(name)?.kind);

async function ownSubnets(account: AccountSnapshot): Promise<Subnet[]> {
  const [vpcId] = await ownVpcIds(account);
  return vpcId ? searchEc2(account.aws, paginateDescribeSubnets, (page) => page.Subnets, { "vpc-id": vpcId }) : [];
}

/**
 * Returns the owner tag of this config's node groups. Other configs may have groups on the cluster too, so ours are
 * recognized by the names that the config lists.
 */
function nodeGroupOwnerTagOf({ groups, changes }: RecoveryContext): string | undefined {
  const groupKeys = changes.filter(({ name }) => name === NODE_GROUP_RESOURCE_NAME).map(({ index }) => index);
  const matchingGroups = groups.filter(({ tags }) => groupKeys.includes(tags[NODE_GROUP_TAGS.key]));
  const ownerTags = new Set(matchingGroups.map(({ tags }) => tags[NODE_GROUP_TAGS.owner]));
  if (ownerTags.size <= 1) return [...ownerTags][0];
  throw new Failure(
    `Several configs have groups on this cluster under the names that this one uses: ${matchingGroups.map(({ name }) => name).join(", ")}.`,
    `remove the tag ${NODE_GROUP_TAGS.key} from those that are not this config's, run this again, and put it back.`,
  );
}

/**
 * Finds the cluster's creator, who got an access entry in the first deploy and is an admin whether or not the config
 * lists them.
 */
async function findClusterCreator({ aws, cluster, stack }: RecoveryContext): Promise<string | undefined> {
  if (!cluster) return undefined;
  const clusterName = cluster.name;
  const admins = [];
  for (const principalArn of await allPages(
    paginateListAccessEntries({ client: aws.eks }, { clusterName }),
    (page) => page.accessEntries,
  )) {
    const policies = await aws.eks.listAssociatedAccessPolicies({ clusterName, principalArn }).catch(ignoreNotFound);
    const grant = policies?.associatedAccessPolicies?.find(
      ({ policyArn, accessScope }) =>
        policyArn?.endsWith(`/${ACCESS_POLICIES["cluster-admin"]}`) && accessScope?.type === "cluster",
    );
    if (grant) admins.push({ principalArn, since: Number(grant.associatedAt) });
  }
  const isInAccessConfig = (arn: string): boolean => String(stack.json.locals?.grants).includes(`"${arn} `);
  const earliestGrantTime = Math.min(...admins.map(({ since }) => since));
  // An admin who is neither listed nor from the first deploy was added by hand, and must not be added to the state.
  const firstDeployAdmins = admins
    .filter(({ since }) => since - earliestGrantTime < FIRST_DEPLOY_MS)
    .sort((a, b) => a.since - b.since);
  return (firstDeployAdmins.find(({ principalArn }) => !isInAccessConfig(principalArn)) ?? firstDeployAdmins[0])
    ?.principalArn;
}

const FIRST_DEPLOY_MS = 10 * 60_000;

/**
 * Returns the state instance that the plan would create for a `terraform_data`, or undefined while any of its values is
 * unknown.
 */
export function recordInstanceOf(
  { change }: ResourceChange,
  recoveredValue?: RecoveredValue,
): StateInstance | undefined {
  const isKnown = (key: string): boolean => !JSON.stringify(change.after_unknown?.[key] ?? "").includes("true");
  if (!isKnown("triggers_replace") || (!recoveredValue && !isKnown("input"))) return undefined;
  const input = withTerraformType(recoveredValue ? recoveredValue.input : valueAt(change.after, ["input"]));
  const triggers_replace = withTerraformType(valueAt(change.after, ["triggers_replace"]));
  return {
    schema_version: 0,
    attributes: { id: recoveredValue?.id ?? randomUUID(), input, output: input, triggers_replace },
  };
}

/** The state stores a dynamically typed value together with its type. */
function withTerraformType(value: unknown): object | null {
  const typeOf = (item: unknown): unknown => {
    if (Array.isArray(item)) return ["tuple", item.map(typeOf)];
    if (isRecord(item))
      return ["object", Object.fromEntries(Object.entries(item).map(([key, each]) => [key, typeOf(each)]))];
    return typeof item === "boolean" ? "bool" : typeof item === "number" ? "number" : "string";
  };
  return value === null || value === undefined ? null : { value, type: typeOf(value) };
}
