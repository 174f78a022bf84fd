// Describes changes to EKS access entries and their policy associations.
import { valueAt } from "../../../data/values";
import { ACCESS_POLICIES } from "../../../eks/access";
import { recordAddress } from "../../../eks/terraform-addresses";
import { plannedValuesOf, gainsItems, asList } from "../fields";
import { patternCovers } from "../risks/iam";
import { roleOwner } from "./roles";
import { attributeAt, ignoreUnknown, type ResourceDescriptor, type ResourceContext } from "./descriptor";

/** For each access policy, the other policies whose permissions it includes. */
const INCLUDED_POLICIES: Record<string, string[] | undefined> = {
  admin: ["edit", "view"],
  edit: ["view"],
  "admin-view": ["view"],
};

export function accessPolicyNameOf(arn = ""): string {
  const name = arn.replace(/.*\//, "");
  return Object.entries(ACCESS_POLICIES).find(([, each]) => each === name)?.[0] ?? name;
}

/** Returns the namespaces of a policy association, or null if its scope is the whole cluster. */
const namespacesOf = (attributes: unknown): string[] | null =>
  attributeAt(attributes, "access_scope.0.type") === "namespace"
    ? asList(attributeAt(attributes, "access_scope.0.namespaces"))
    : null;

/** Whether the association lets its principal do something that none of the principal's old associations allowed. */
function grantsMoreAccess(_before: unknown, _after: unknown, { resource, changes, owner }: ResourceContext): boolean {
  if (owner && !/^(principal$|capability_)/.test(resource.name)) return false;
  const grant = plannedValuesOf(resource.change);
  const policy = accessPolicyNameOf(String(attributeAt(grant, "policy_arn")));
  const previousScopes = changes
    .filter(({ type }) => type === resource.type)
    .map(({ change }) => change.before)
    .filter(
      (oldAssociation) =>
        oldAssociation && attributeAt(oldAssociation, "principal_arn") === attributeAt(grant, "principal_arn"),
    )
    .filter((oldAssociation) => {
      const previousPolicy = accessPolicyNameOf(String(attributeAt(oldAssociation, "policy_arn")));
      return (
        previousPolicy === policy ||
        previousPolicy === "cluster-admin" ||
        INCLUDED_POLICIES[previousPolicy]?.includes(policy)
      );
    })
    .map(namespacesOf);
  if (previousScopes.includes(null)) return false;
  const wasGranted = (name: string): boolean =>
    previousScopes.flat().some((pattern) => patternCovers(String(pattern), name));
  return !namespacesOf(grant)?.every(wasGranted);
}

const accessEntryOwner: ResourceDescriptor["owner"] = (resource, context) => {
  const { name, change } = resource;
  const capability = /^capability_(.+)_[^_]+$/.exec(name)?.[1];
  if (capability)
    return { name: `Access of capability ${capability}`, section: ["capabilities", capability, "accessPolicies"] };
  if (name === "hybrid_nodes") return { name: "The access entry of hybrid nodes", section: ["hybridNodes"] };
  if (name !== "principal") {
    const role = roleOwner(resource, context);
    return role && { name: `The access entry of ${role.name.replace("The", "the")}` };
  }
  const principal = String(attributeAt(change.before ?? plannedValuesOf(change), "principal_arn"));
  const creatorRecord = context.changes.find(
    ({ address }) => address === recordAddress("creator") || address.startsWith(recordAddress("former_creator")),
  )?.change;
  const isInAccessConfig = context.sources?.config.access.some((entry) => entry.principal === principal);
  const isCreator =
    !isInAccessConfig && valueAt(creatorRecord?.before ?? creatorRecord?.after, ["input"]) === principal;
  return { name: `Access of ${principal}`, section: [isCreator ? "creatorAdmin" : "access"] };
};

export const ACCESS_DESCRIPTORS: Record<string, ResourceDescriptor> = {
  aws_eks_access_entry: {
    owner: accessEntryOwner,
    appliesToUserResources: true,
    computed: "cluster_name modified_at",
    settings: [
      // An access entry alone lets its principal authenticate, as a member of system:authenticated.
      {
        key: ".principal",
        from: "principal_arn",
        risk: [
          "access",
          (_before, _after, { resource, owner }) => !owner || ["principal", "hybrid_nodes"].includes(resource.name),
        ],
      },
      { key: ".groups", from: "kubernetes_groups", read: ignoreUnknown, risk: ["access", gainsItems] },
      {
        key: ".username",
        from: "user_name",
        read: ignoreUnknown,
        // RoleBindings may grant permissions to this username.
        risk: ["access", gainsItems],
      },
      { key: ".type", from: "type", read: (type) => (type === "STANDARD" ? undefined : type) },
    ],
  },

  aws_eks_access_policy_association: {
    owner: accessEntryOwner,
    appliesToUserResources: true,
    computed: "cluster_name principal_arn modified_at associated_at",
    settings: [
      { key: ".policy", from: "policy_arn", read: accessPolicyNameOf, risk: ["access", grantsMoreAccess] },
      {
        key: ".namespaces",
        from: "access_scope",
        read: (_, attributes) => namespacesOf(attributes),
        risk: ["access", grantsMoreAccess],
      },
    ],
  },
};
