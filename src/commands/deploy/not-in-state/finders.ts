import { EC2, paginateDescribeLaunchTemplates } from "@aws-sdk/client-ec2";
import { KMS, paginateListKeys } from "@aws-sdk/client-kms";
import { allPages, type Tags } from "../../../clients/aws/aws";
import type { DescribedNodeGroup } from "../../../clients/aws/node-groups";
import { AwsError, ignoreNotFound } from "../../../clients/errors";
import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { valueAt } from "../../../data/values";
import { SECRET_RESOURCE_TYPE } from "../../../eks/terraform-addresses";
import { NODE_GROUP_TAGS } from "../../../eks/node-groups";
import { importIdOf, resourceTypeEntry } from "../../../eks/resource-types/resource-types";
import { otherOwningClusterOf } from "../../../eks/tags";
import { nodeGroupTagsOf } from "../../plan/node-group-effects";
import { attributePath } from "../../plan/resources/descriptor";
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
  (planned, { groups }) => {
    const tags = nodeGroupTagsOf(planned.values);
    const matchingGroups = groups.filter(
      (group) =>
        Boolean(group.managed) === isManaged &&
        [NODE_GROUP_TAGS.key, NODE_GROUP_TAGS.owner].every((tag) => group.tags[tag] === tags[tag]),
    );
    return Promise.resolve(
      matchingGroups.map((group) => ({ id: terraformIdOfGroup(group), tags: group.tags })).slice(-1),
    );
  };

/** Finders for the resource types whose ID AWS chooses. AWS would create a duplicate of these without an error. */
const FINDERS_BY_TYPE: Record<string, ResourceFinder> = {
  ...NETWORK_FINDERS,
  aws_eks_node_group: nodeGroupFinder(true),
  aws_autoscaling_group: nodeGroupFinder(false),

  async aws_kms_key(planned, { aws, cluster }) {
    const client = aws.client(KMS);
    const clusterKeyArn = cluster?.encryptionConfig?.[0]?.provider?.keyArn;
    const keyIds = clusterKeyArn
      ? [clusterKeyArn]
      : await allPages(paginateListKeys({ client }, {}), ({ Keys }) => Keys?.map(({ KeyId }) => KeyId));
    const candidates = [];
    for (const KeyId of keyIds) {
      const response = await client.describeKey({ KeyId }).catch((error: unknown) => {
        // A key that we are not allowed to describe belongs to someone else.
        return error instanceof AwsError && error.kind === "denied" ? undefined : ignoreNotFound(error);
      });
      const key = response?.KeyMetadata;
      if (key?.Description !== planned.text("description") || key.KeyState !== "Enabled") continue;
      const { Tags = [] } = await client.listResourceTags({ KeyId });
      const tags = Object.fromEntries(Tags.map(({ TagKey = "", TagValue }) => [TagKey, TagValue]));
      candidates.push({ id: String(key.KeyId), tags });
    }
    return candidates;
  },

  async aws_launch_template(planned, { aws }) {
    const prefix = planned.text("name_prefix");
    const Filters = [{ Name: "launch-template-name", Values: [`${prefix}*`] }];
    const pages = paginateDescribeLaunchTemplates({ client: aws.client(EC2) }, { Filters });
    const templates = (await allPages(pages, (page) => page.LaunchTemplates))
      .filter(({ LaunchTemplateName }) => isGeneratedFromPrefix(prefix, LaunchTemplateName))
      .sort((a, b) => Number(b.CreateTime) - Number(a.CreateTime));
    return candidatesOf(templates, "LaunchTemplateId");
  },

  async aws_key_pair(planned, { aws }) {
    const { KeyPairs = [] } = await aws.client(EC2).describeKeyPairs({});
    const pairs = KeyPairs.filter(({ KeyName }) => isGeneratedFromPrefix(planned.text("key_name_prefix"), KeyName));
    return candidatesOf(pairs, "KeyName");
  },

  async aws_eks_pod_identity_association(planned, { aws, cluster }) {
    if (!cluster) return [];
    const serviceAccountRef = { namespace: planned.text("namespace"), serviceAccount: planned.text("service_account") };
    const { associations = [] } = await aws.eks.listPodIdentityAssociations({
      clusterName: cluster.name,
      ...serviceAccountRef,
    });
    // An association is part of its cluster, so no other cluster can own it and its tags do not matter.
    return associations
      .filter(
        (each) =>
          each.namespace === serviceAccountRef.namespace && each.serviceAccount === serviceAccountRef.serviceAccount,
      )
      .map(({ associationId: id = "" }) => ({ id, tags: {}, attributes: { association_id: id } }));
  },
};

/** Builds an ID from the resource's own attributes. Terraform's refresh then shows whether the resource exists. */
function findByImportId(type: string, planned: PlannedAttributes, { aws }: AccountSnapshot): FoundResource[] {
  if (type === "aws_iam_openid_connect_provider") {
    // Its import id is its ARN, which a plan does not know yet.
    const provider = planned.text("url").replace("https://", "");
    return [{ id: `arn:${aws.caller.arn.split(":")[1]}:iam::${aws.caller.account}:oidc-provider/${provider}` }];
  }
  const attributes: Record<string, string> = {};
  const id = importIdOf(type, (attribute) => {
    attributes[attribute] = planned.text(...attributePath(attribute));
    return attributes[attribute];
  });
  if (id === undefined) return [];
  // With `data_wo_revision` set, the provider reads no secret value into the state. The next deploy writes the Secret
  // again.
  if (type === SECRET_RESOURCE_TYPE) return planned.values.data_wo_revision ? [{ id, data_wo_revision: 1 }] : [];
  // The provider reads these two types by their attributes, and not by their ID.
  return ["aws_eks_capability", "aws_vpn_gateway_attachment"].includes(type) ? [{ id, ...attributes }] : [{ id }];
}

export const isFoundBySearch = (type: string): boolean => type in FINDERS_BY_TYPE;
export const canBeFound = (type: string): boolean =>
  isFoundBySearch(type) || Boolean(resourceTypeEntry(type)?.importId);

/**
 * Returns the other cluster that a resource's tags name as its owner, if any. Tags that the config itself sets on the
 * resource are ignored, because they may have been copied from another cluster.
 */
export function otherOwningCluster(
  tags: Tags,
  { change }: ResourceChange,
  { aws }: AccountSnapshot,
): string | undefined {
  const configuredTags = { ...(valueAt(change.after, ["tags_all"]) as Tags), ...nodeGroupTagsOf(change.after) };
  const otherTags = Object.entries(tags).filter(([key, value]) => configuredTags[key] !== value);
  return otherOwningClusterOf(Object.fromEntries(otherTags), aws.target.name);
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
  const planned: PlannedAttributes = {
    values: change.after as PlannedAttributes["values"],
    text(...path) {
      if (path.some((_, index) => valueAt(change.after_unknown, path.slice(0, index + 1)) === true))
        throw new AttributeNotYetKnown();
      return String(valueAt(change.after, path) ?? "");
    },
  };
  try {
    const finder = FINDERS_BY_TYPE[type];
    if (!finder) return findByImportId(type, planned, account);
    const candidates = await finder(planned, account);
    return candidates
      .filter(({ tags }) => !otherOwningCluster(tags, resource, account))
      .map(({ id, attributes }) => ({ id, ...attributes }));
  } catch (error) {
    if (error instanceof AttributeNotYetKnown) return [];
    throw error;
  }
}
