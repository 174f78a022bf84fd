// Describes changes to EKS access entries and their policy associations.
import { valueAt } from "../../../data/values";
import { ACCESS_POLICIES } from "../../../eks/access";
import { recordAddress } from "../../../eks/addresses";
import { afterOf, gains, itemsOf } from "../fields";
import { matchesAll } from "../risks/iam";
import { roleOwner } from "./roles";
import { at, ifSet, type ResourceType, type Subject } from "./setting";

/** For each access policy, the other policies whose permissions it includes. */
const INCLUDES: Record<string, string[] | undefined> = {
  admin: ["edit", "view"],
  edit: ["view"],
  "admin-view": ["view"],
};

export function policyNameIn(arn = ""): string {
  const name = arn.replace(/.*\//, "");
  return Object.entries(ACCESS_POLICIES).find(([, each]) => each === name)?.[0] ?? name;
}

/** Returns the namespaces of a policy association, or null if its scope is the whole cluster. */
const namespacesOf = (side: unknown): string[] | null =>
  at(side, "access_scope.0.type") === "namespace" ? itemsOf(at(side, "access_scope.0.namespaces")) : null;

/** Whether the association lets its principal do something that none of the principal's old associations allowed. */
function grantsMore(_before: unknown, _after: unknown, { resource, changes, owner }: Subject): boolean {
  if (owner && !/^(principal$|capability_)/.test(resource.name)) return false;
  const grant = afterOf(resource.change);
  const policy = policyNameIn(String(at(grant, "policy_arn")));
  const earlier = changes
    .filter(({ type }) => type === resource.type)
    .map(({ change }) => change.before)
    .filter((old) => old && at(old, "principal_arn") === at(grant, "principal_arn"))
    .filter((old) => {
      const had = policyNameIn(String(at(old, "policy_arn")));
      return had === policy || had === "cluster-admin" || INCLUDES[had]?.includes(policy);
    })
    .map(namespacesOf);
  if (earlier.includes(null)) return false;
  const isHeld = (name: string): boolean => earlier.flat().some((pattern) => matchesAll(String(pattern), name));
  return !namespacesOf(grant)?.every(isHeld);
}

const owner: ResourceType["owner"] = (resource, around) => {
  const { name, change } = resource;
  const capability = /^capability_(.+)_[^_]+$/.exec(name)?.[1];
  if (capability)
    return { name: `Access of capability ${capability}`, section: ["capabilities", capability, "accessPolicies"] };
  if (name === "hybrid_nodes") return { name: "The access entry of hybrid nodes", section: ["hybridNodes"] };
  if (name !== "principal") {
    const role = roleOwner(resource, around);
    return role && { name: `The access entry of ${role.name.replace("The", "the")}` };
  }
  const principal = String(at(change.before ?? afterOf(change), "principal_arn"));
  const record = around.changes.find(
    ({ address }) => address === recordAddress("creator") || address.startsWith(recordAddress("former_creator")),
  )?.change;
  const isListed = around.sources?.config.access.some((entry) => entry.principal === principal);
  const isCreator = !isListed && valueAt(record?.before ?? record?.after, ["input"]) === principal;
  return { name: `Access of ${principal}`, section: [isCreator ? "creatorAdmin" : "access"] };
};

export const ACCESS: Record<string, ResourceType> = {
  aws_eks_access_entry: {
    owner,
    judgesAny: true,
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
      { key: ".groups", from: "kubernetes_groups", read: ifSet, risk: ["access", gains] },
      {
        key: ".username",
        from: "user_name",
        read: ifSet,
        // RoleBindings may grant permissions to this username.
        risk: ["access", gains],
      },
      { key: ".type", from: "type", read: (type) => (type === "STANDARD" ? undefined : type) },
    ],
  },

  aws_eks_access_policy_association: {
    owner,
    judgesAny: true,
    computed: "cluster_name principal_arn modified_at associated_at",
    settings: [
      { key: ".policy", from: "policy_arn", read: policyNameIn, risk: ["access", grantsMore] },
      { key: ".namespaces", from: "access_scope", read: (_, side) => namespacesOf(side), risk: ["access", grantsMore] },
    ],
  },
};
