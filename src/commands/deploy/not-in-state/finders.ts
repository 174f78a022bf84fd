import { EC2, paginateDescribeLaunchTemplates } from "@aws-sdk/client-ec2";
import { KMS, paginateListKeys } from "@aws-sdk/client-kms";
import { allPages, type Tags } from "../../../clients/aws/aws";
import type { DescribedNodeGroup } from "../../../clients/aws/node-groups";
import { AwsError, ignoreNotFound } from "../../../clients/errors";
import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { valueAt } from "../../../data/values";
import { SECRET_RESOURCE_TYPE } from "../../../eks/terraform-addresses";
import { NODE_GROUP_TAGS } from "../../../eks/node-groups";
import { otherOwningClusterOf } from "../../../eks/tags";
import { nodeGroupTagsOf } from "../../plan/node-group-effects";
import {
  type AccountSnapshot,
  candidatesOf,
  type ResourceFinder,
  type FoundResource,
  isGeneratedFromPrefix,
  AttributeNotYetKnown,
  type PlannedAttributes,
} from "./finder";
import { NETWORK_FINDERS } from "./network-finders";

export function terraformIdOfGroup({ managed, name }: DescribedNodeGroup): string {
  return managed ? `${managed.clusterName}:${name}` : name;
}

const nodeGroupFinder =
  (isManaged: boolean): ResourceFinder =>
  (wanted, { groups }) => {
    const tags = nodeGroupTagsOf(wanted.values);
    const same = groups.filter(
      (group) =>
        Boolean(group.managed) === isManaged &&
        [NODE_GROUP_TAGS.key, NODE_GROUP_TAGS.owner].every((tag) => group.tags[tag] === tags[tag]),
    );
    return Promise.resolve(same.map((group) => ({ id: terraformIdOfGroup(group), tags: group.tags })).slice(-1));
  };

/** Finders for the resource types whose ID AWS chooses. AWS would create a duplicate of these without an error. */
const FINDERS_BY_TYPE: Record<string, ResourceFinder> = {
  ...NETWORK_FINDERS,
  aws_eks_node_group: nodeGroupFinder(true),
  aws_autoscaling_group: nodeGroupFinder(false),

  async aws_kms_key(wanted, { aws, cluster }) {
    const client = aws.client(KMS);
    const used = cluster?.encryptionConfig?.[0]?.provider?.keyArn;
    const all = used
      ? [used]
      : await allPages(paginateListKeys({ client }, {}), ({ Keys }) => Keys?.map(({ KeyId }) => KeyId));
    const candidates = [];
    for (const KeyId of all) {
      const found = await client.describeKey({ KeyId }).catch((error: unknown) => {
        // A key that we are not allowed to describe belongs to someone else.
        return error instanceof AwsError && error.kind === "denied" ? undefined : ignoreNotFound(error);
      });
      const key = found?.KeyMetadata;
      if (key?.Description !== wanted.text("description") || key.KeyState !== "Enabled") continue;
      const { Tags = [] } = await client.listResourceTags({ KeyId });
      const tags = Object.fromEntries(Tags.map(({ TagKey = "", TagValue }) => [TagKey, TagValue]));
      candidates.push({ id: String(key.KeyId), tags });
    }
    return candidates;
  },

  async aws_launch_template(wanted, { aws }) {
    const prefix = wanted.text("name_prefix");
    const Filters = [{ Name: "launch-template-name", Values: [`${prefix}*`] }];
    const pages = paginateDescribeLaunchTemplates({ client: aws.client(EC2) }, { Filters });
    const templates = (await allPages(pages, (page) => page.LaunchTemplates))
      .filter(({ LaunchTemplateName }) => isGeneratedFromPrefix(prefix, LaunchTemplateName))
      .sort((a, b) => Number(b.CreateTime) - Number(a.CreateTime));
    return candidatesOf(templates, "LaunchTemplateId");
  },

  async aws_key_pair(wanted, { aws }) {
    const { KeyPairs = [] } = await aws.client(EC2).describeKeyPairs({});
    const pairs = KeyPairs.filter(({ KeyName }) => isGeneratedFromPrefix(wanted.text("key_name_prefix"), KeyName));
    return candidatesOf(pairs, "KeyName");
  },

  async aws_eks_pod_identity_association(wanted, { aws, cluster }) {
    if (!cluster) return [];
    const account = { namespace: wanted.text("namespace"), serviceAccount: wanted.text("service_account") };
    const { associations = [] } = await aws.eks.listPodIdentityAssociations({ clusterName: cluster.name, ...account });
    // An association is part of its cluster, so no other cluster can own it and its tags do not matter.
    return associations
      .filter((each) => each.namespace === account.namespace && each.serviceAccount === account.serviceAccount)
      .map(({ associationId: id = "" }) => ({ id, tags: {}, attributes: { association_id: id } }));
  },
};

/** Builds an ID from the resource's own attributes. Terraform's refresh then shows whether the resource exists. */
type IdBuilder = (wanted: PlannedAttributes, account: AccountSnapshot) => FoundResource | undefined;

const idFromAttributes =
  (separator: string, ...keys: string[]): IdBuilder =>
  (wanted) => ({ id: keys.map((key) => wanted.text(key)).join(separator) });

const ID_BUILDERS_BY_TYPE: Record<string, IdBuilder> = {
  aws_cloudwatch_log_group: idFromAttributes("", "name"),
  aws_ec2_tag: idFromAttributes(",", "resource_id", "key"),
  aws_eks_access_entry: idFromAttributes(":", "cluster_name", "principal_arn"),
  aws_eks_access_policy_association: idFromAttributes("#", "cluster_name", "principal_arn", "policy_arn"),
  aws_eks_addon: idFromAttributes(":", "cluster_name", "addon_name"),
  aws_eks_cluster: idFromAttributes("", "name"),
  aws_eks_fargate_profile: idFromAttributes(":", "cluster_name", "fargate_profile_name"),
  aws_eks_identity_provider_config: (wanted) => ({
    id: `${wanted.text("cluster_name")}:${wanted.text("oidc", 0, "identity_provider_config_name")}`,
  }),
  aws_eks_capability: (wanted) => {
    const cluster_name = wanted.text("cluster_name");
    const capability_name = wanted.text("capability_name");
    return { id: `${cluster_name},${capability_name}`, cluster_name, capability_name };
  },
  aws_placement_group: idFromAttributes("", "name"),
  aws_vpn_gateway_attachment: (wanted) => {
    const vpn_gateway_id = wanted.text("vpn_gateway_id");
    const vpc_id = wanted.text("vpc_id");
    return { id: `${vpn_gateway_id}:${vpc_id}`, vpn_gateway_id, vpc_id };
  },
  aws_iam_instance_profile: idFromAttributes("", "name"),
  aws_iam_role: idFromAttributes("", "name"),
  aws_iam_role_policy: idFromAttributes(":", "role", "name"),
  aws_iam_role_policy_attachment: idFromAttributes("/", "role", "policy_arn"),
  // With `data_wo_revision` set, the provider reads no secret value into the state. The next deploy writes the Secret
  // again.
  [SECRET_RESOURCE_TYPE]: (wanted) =>
    wanted.values.data_wo_revision
      ? { id: ["namespace", "name"].map((key) => wanted.text("metadata", 0, key)).join("/"), data_wo_revision: 1 }
      : undefined,
  aws_kms_alias: idFromAttributes("", "name"),
  aws_route: idFromAttributes("_", "route_table_id", "destination_cidr_block", "destination_ipv6_cidr_block"),
  aws_iam_openid_connect_provider: (wanted, { aws: { caller } }) => {
    const provider = wanted.text("url").replace("https://", "");
    return { id: `arn:${caller.arn.split(":")[1]}:iam::${caller.account}:oidc-provider/${provider}` };
  },
};

export const isFoundBySearch = (type: string): boolean => type in FINDERS_BY_TYPE;
export const canBeFound = (type: string): boolean => type in FINDERS_BY_TYPE || type in ID_BUILDERS_BY_TYPE;

/**
 * Returns the other cluster that a resource's tags name as its owner, if any. Tags that the config itself sets on the
 * resource are ignored, because they may have been copied from another cluster.
 */
export function otherOwningCluster(
  tags: Tags,
  { change }: ResourceChange,
  { aws }: AccountSnapshot,
): string | undefined {
  const own = { ...(valueAt(change.after, ["tags_all"]) as Tags), ...nodeGroupTagsOf(change.after) };
  const others = Object.entries(tags).filter(([key, value]) => own[key] !== value);
  return otherOwningClusterOf(Object.fromEntries(others), aws.target.name);
}

/**
 * Finds the existing resources that may be this planned one. It leaves out those whose tags name another cluster, and
 * finds nothing while the attributes that identify the resource are unknown.
 */
export async function findExistingResources(
  resource: ResourceChange,
  account: AccountSnapshot,
): Promise<FoundResource[]> {
  const { type, change } = resource;
  const wanted: PlannedAttributes = {
    values: change.after as PlannedAttributes["values"],
    text(...path) {
      if (path.some((_, index) => valueAt(change.after_unknown, path.slice(0, index + 1)) === true))
        throw new AttributeNotYetKnown();
      return String(valueAt(change.after, path) ?? "");
    },
  };
  try {
    const search = FINDERS_BY_TYPE[type];
    if (!search) return [ID_BUILDERS_BY_TYPE[type]?.(wanted, account) ?? []].flat();
    const candidates = await search(wanted, account);
    return candidates
      .filter(({ tags }) => !otherOwningCluster(tags, resource, account))
      .map(({ id, attributes }) => ({ id, ...attributes }));
  } catch (error) {
    if (error instanceof AttributeNotYetKnown) return [];
    throw error;
  }
}
