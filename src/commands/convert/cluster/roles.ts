import { valueAt } from "../../../data/values";
import { Failure } from "../../../diagnostics/failure";
import { undefinedIfEmpty } from "../omit-empty";
import { type ClusterImportContext, reportUnmanagedSettings } from "./context";
import { nameInArn } from "./cluster-resources";

/** Adopts a role with its path, trust policy and managed policies as they are. Returns the role's name. */
export function adoptRole({ snapshot, inputRoot, config }: ClusterImportContext, arn: string | undefined): string {
  const name = nameInArn(arn);
  const role = snapshot.resources.roles[name];
  if (!role)
    throw new Failure(`The cluster uses the role ${arn}, which no longer exists.`, "create it again, then import.");
  const { path, trust, policies } = role;
  config.set(["adopted", "roles", name], {
    ...(path !== "/" && { path }),
    trust,
    ...(undefinedIfEmpty(policies) && { policies: policies.toSorted() }),
  });
  const input = inputRoot.at("roles", name).markMapped();
  reportUnmanagedSettings(input, "inlinePolicies", "permissionsBoundary", "tags");
  return name;
}

export function isRoleAdopted({ config }: ClusterImportContext, arn: string): boolean {
  return valueAt(config.data, ["adopted", "roles", nameInArn(arn)]) !== undefined;
}

/** Describes, for a message, the other clusters that use the role or may use it. Returns "" if there are none. */
export function describeClustersSharingRole({ snapshot }: ClusterImportContext, arn: string | undefined): string {
  if (!snapshot.rolesOfOthers) return "clusters that could not be listed";
  const roleUses = snapshot.rolesOfOthers.filter(({ role }) => role === nameInArn(arn));
  return [...new Set(roleUses.map(({ cluster }) => cluster))].join(", ");
}

/**
 * Describes, for a message, the instance profiles through which instances outside managed node groups, such as
 * Karpenter's, may use the role. Returns "" if there are none.
 */
export function describeOtherInstanceProfiles({ snapshot }: ClusterImportContext, arn: string | undefined): string {
  const name = nameInArn(arn);
  // EKS creates the profiles that start with `eks-`. The AWS console creates one with the role's own name, whether or
  // not it is needed.
  const isUnusedConsoleProfile = (profile: string): boolean =>
    profile === name && snapshot.resources.selfManagedGroups?.length === 0;
  const otherProfiles = (snapshot.profiles[name] ?? []).filter(
    (profile) => !/^eks-[\da-f-]{36}$/.test(profile) && !isUnusedConsoleProfile(profile),
  );
  return otherProfiles.map((profile) => `instance profile ${profile}`).join(", ");
}

/** Adopts a role that the cluster has to own, and warns if other clusters may also use it. */
export function adoptClusterRole(context: ClusterImportContext, arn: string | undefined): string {
  const name = adoptRole(context, arn);
  const otherClusters = describeClustersSharingRole(context, arn);
  if (otherClusters) {
    context.warnings.push(
      `Role ${name} may also serve ${otherClusters}. This config now owns it: a policy added here reaches them too, and destroying this cluster deletes the role. Before a destroy, take it and its attachments out of the state with \`terraform state rm\`.`,
    );
  }
  return name;
}
