// Decides what becomes of each resource of the old Terraform root.
import { groupBy } from "es-toolkit/array/groupBy";
import { memoize } from "es-toolkit/function/memoize";
import type { Adopted } from "../../../../config/adopted";
import { isAdoptedResourceType } from "../../../../eks/adopted-resources";
import type { ImportSnapshot } from "../cluster-resources";
import { managedResourcesOf, type OldRoot, type StateResource } from "./state";
import type { Units } from "./units";

/**
 * - `adopted`: it leaves the old root, and ekstack's stacks hold it or the resource that it is a part of.
 * - `stays`: it stays in the old root.
 * - `forgotten`: it existed only in the old state.
 * - `unmanaged`: it leaves the old root with the cluster's module and keeps running, but no state holds it.
 */
export type Fate = "adopted" | "stays" | "forgotten" | "unmanaged";

/** The resource types that are parts of a cluster, each with its section of the snapshot and its identifying attribute. */
export const CLUSTER_PARTS = {
  aws_eks_node_group: ["nodeGroups", "node_group_name"],
  aws_eks_addon: ["addons", "addon_name"],
  aws_eks_fargate_profile: ["fargateProfiles", "fargate_profile_name"],
  aws_eks_access_entry: ["accessEntries", "principal_arn"],
  aws_eks_access_policy_association: ["accessEntries", "principal_arn"],
  aws_eks_pod_identity_association: ["podIdentities", "association_id"],
} as const;

type ClusterSection = (typeof CLUSTER_PARTS)[keyof typeof CLUSTER_PARTS][0];

/** The types that AWS deletes with another resource, each with the attribute that identifies that resource. */
const PARENT_ATTRIBUTES: Record<string, string | undefined> = {
  aws_iam_role_policy_attachment: "role",
  aws_iam_role_policy: "role",
  aws_security_group_rule: "security_group_id",
  aws_vpc_security_group_ingress_rule: "security_group_id",
  aws_vpc_security_group_egress_rule: "security_group_id",
  aws_ec2_tag: "resource_id",
  aws_autoscaling_group_tag: "autoscaling_group_name",
  aws_autoscaling_schedule: "autoscaling_group_name",
};

const STATE_ONLY_TYPES = ["time_sleep", "null_resource", "terraform_data"];

export function clusterPartOf(
  { type, values }: StateResource,
  clusterName: string | undefined,
): [section: ClusterSection, key: string] | undefined {
  if (!Object.hasOwn(CLUSTER_PARTS, type) || values.cluster_name !== clusterName) return undefined;
  const [section, attribute] = CLUSTER_PARTS[type as keyof typeof CLUSTER_PARTS];
  return [section, String(values[attribute])];
}

export interface FateInput {
  oldRoot: OldRoot;
  units: Units;
  snapshot: ImportSnapshot;
  /** The `adopted` section of the config that was written from the snapshot. */
  adopted: Partial<Adopted>;
  /** The addresses of the Helm releases that became `charts`. */
  convertedReleases: readonly string[];
}

export interface Fates {
  byResource: Map<StateResource, Fate>;
  /** The adopted resources that the config has no keys for. They go under `adopted.resources`. */
  supportingResources: StateResource[];
}

export function decideFates(input: FateInput): Fates {
  const { oldRoot, units, snapshot } = input;
  const resources = managedResourcesOf(oldRoot);
  const inConfig = new Set(resources.filter((resource) => isInConfig(resource, input)));
  const isAlone = (resource: StateResource): boolean => units.of(resource) === resource.address;
  const leavingUnits = new Set([...inConfig].map(units.of));
  const isInLeavingModule = (resource: StateResource): boolean =>
    !isAlone(resource) && leavingUnits.has(units.of(resource));
  const usersOf = memoize((resource: StateResource) =>
    resources.filter((other) => other !== resource && refersTo(other, resource)),
  );
  const resourcesById = groupBy(resources, ({ values }) => `id ${String(values.id)}`);
  const parentOf = (resource: StateResource): StateResource | undefined => {
    const parentId = resource.values[PARENT_ATTRIBUTES[resource.type] ?? ""];
    const sameId = typeof parentId === "string" ? resourcesById[`id ${parentId}`] : undefined;
    return sameId?.find(({ type }) => isAdoptedResourceType(type));
  };

  const sharedRoleNames = snapshot.rolesOfOthers?.map(({ role }) => role);
  const isSharedRole = ({ type, values }: StateResource): boolean =>
    type === "aws_iam_role" && (sharedRoleNames?.includes(String(values.name)) ?? true);
  const supporting = new Set(
    resources.filter((each) => isAdoptedResourceType(each.type) && !inConfig.has(each) && !isSharedRole(each)),
  );
  const isAdopted = (resource: StateResource): boolean => {
    if (inConfig.has(resource) || supporting.has(resource)) return true;
    if (!PARENT_ATTRIBUTES[resource.type]) return false;
    const parent = parentOf(resource);
    // EKS creates the cluster security group and a managed group's Auto Scaling group, so no state holds the parent.
    if (isInLeavingModule(resource)) return parent ? isAdopted(parent) : !resource.type.startsWith("aws_iam_");
    // The config lists a role's managed policies. Any other part that is alone can stay unless its parent leaves alone.
    const followsParent = resource.type === "aws_iam_role_policy_attachment" || (parent && isAlone(parent));
    return Boolean(parent && followsParent && isAlone(resource) && isAdopted(parent));
  };

  // A resource that is alone comes along only if the cluster uses it, directly or through another such resource.
  const used = new Set([...supporting].filter(isInLeavingModule));
  const isUsed = (resource: StateResource): boolean =>
    [resource, parentOf(resource)].some((each) => each && (inConfig.has(each) || used.has(each)));
  repeatUntilStable(used, () => {
    for (const resource of [...supporting].filter(isAlone)) {
      const isAliasOfUsedKey = resource.type === "aws_kms_alias" && [...used].some((key) => refersTo(resource, key));
      if (isAliasOfUsedKey || usersOf(resource).some(isUsed)) used.add(resource);
    }
  });
  for (const resource of supporting) if (!used.has(resource)) supporting.delete(resource);

  // A destroy deletes what is adopted, so nothing is adopted that something else still needs. What refers to the
  // resources of a module is expected to follow the cluster, unless it keeps data under that module's key.
  const blocksAdoption = (user: StateResource, resource: StateResource): boolean =>
    !isAdopted(user) &&
    !STATE_ONLY_TYPES.includes(user.type) &&
    (isAlone(resource) || isInLeavingModule(user) || resource.type.startsWith("aws_kms_"));
  repeatUntilStable(supporting, () => {
    for (const resource of supporting) {
      const isOrphanedAlias =
        resource.type === "aws_kms_alias" && ![...supporting].some((key) => refersTo(resource, key));
      if (isOrphanedAlias || usersOf(resource).some((user) => blocksAdoption(user, resource)))
        supporting.delete(resource);
    }
  });

  const fateOf = (resource: StateResource): Fate => {
    if (resource.mode === "managed" && isAdopted(resource)) return "adopted";
    if (!isInLeavingModule(resource)) return "stays";
    return resource.mode !== "managed" || STATE_ONLY_TYPES.includes(resource.type) ? "forgotten" : "unmanaged";
  };
  return {
    byResource: new Map(oldRoot.resources.map((resource) => [resource, fateOf(resource)])),
    supportingResources: [...supporting],
  };
}

function repeatUntilStable(set: ReadonlySet<unknown>, changeSet: () => void): void {
  for (let size = -1; size !== set.size; changeSet()) size = set.size;
}

/** Whether the config has the resource under its own keys, such as `nodeGroups`. */
function isInConfig(resource: StateResource, { snapshot, adopted, convertedReleases }: FateInput): boolean {
  const { type, address, values } = resource;
  const { cluster } = snapshot.resources;
  const [section, key = ""] = clusterPartOf(resource, cluster.name) ?? [];
  const adoptedKeys: Record<ClusterSection, string[] | undefined> = {
    nodeGroups: Object.values(adopted.nodeGroups ?? {}),
    addons: Object.keys(adopted.addons ?? {}),
    fargateProfiles: adopted.fargateProfiles,
    accessEntries: Object.keys(adopted.accessEntries ?? {}),
    podIdentities: Object.values(adopted.podIdentities ?? {}),
  };
  if (section) return adoptedKeys[section]?.includes(key) ?? false;
  if (type === "aws_iam_role") return Object.hasOwn(adopted.roles ?? {}, String(values.name));
  if (type === "aws_cloudwatch_log_group")
    return values.name === `/aws/eks/${cluster.name}/cluster` && String(values.arn).includes(`:${snapshot.region}:`);
  return convertedReleases.includes(address) || [cluster.arn, adopted.oidcProvider ?? ""].includes(String(values.arn));
}

const valuesAsText = memoize(({ values }: StateResource) => JSON.stringify(values));

/** Whether an attribute of `user` has the id or the ARN of `resource`. A name such as `web` could be anything's. */
function refersTo(user: StateResource, { type, values: { id, arn } }: StateResource): boolean {
  const text = valuesAsText(user);
  const hasGeneratedId = ["aws_kms_key", "aws_security_group", "aws_launch_template"].includes(type);
  if (hasGeneratedId) return text.includes(String(id));
  if (type === "aws_placement_group") return text.includes(`"group_name":${JSON.stringify(id)}`);
  const namesRole = type === "aws_iam_role" && user.values.role === id;
  return namesRole || ['"', '\\"'].some((quote) => text.includes(`${String(arn)}${quote}`));
}
