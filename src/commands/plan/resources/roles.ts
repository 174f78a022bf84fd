import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { NODE_POLICIES, SSM_POLICY } from "../../../eks/policies";
import type { PlanContext } from "../context";
import { gainsItems, isEmptyValue } from "../fields";
import type { Risk } from "../label";
import { policyAllowsMore, parsePolicyStatements } from "../risks/iam";
import {
  attributeAt,
  ignoreUnknown,
  isExistingResource,
  configKeyOf,
  type ConfigOwner,
  type ResourceDescriptor,
  type SettingDescriptor,
  type ResourceContext,
} from "./descriptor";

/** The IAM roles of which a cluster has only one, with the config key that sets each one's name. */
const SINGLETON_ROLES: Record<string, { name: string; key?: string } | undefined> = {
  cluster: { name: "The cluster's role", key: "iam.clusterRoleName" },
  nodes: { name: "The role of your NodeClasses", key: "iam.nodeRoleName" },
  builtin_nodes: { name: "The role of the built-in pools", key: "iam.builtInNodeRoleName" },
  fargate: { name: "The role of Fargate profiles" },
  flow_logs: { name: "The role of the flow log" },
  hybrid_nodes: { name: "The role of hybrid nodes" },
};

/** The suffixes that the stacks append to a role's Terraform name to name one of its policies. */
const POLICY_SUFFIX =
  /_(statements|secrets|custom-tags|(more-)?volume-keys|cni-ipv6|by_reference|delivery|nodeadm|target-role)$/;
/** The policies without which EKS or a node would not work. */
const REQUIRED_MANAGED_POLICY =
  /:aws:policy\/AmazonEKS(Cluster|Compute|BlockStorage|LoadBalancing|Networking|WorkerNodeMinimal|FargatePodExecutionRole)Policy|AmazonEKSVPCResourceController$/;
const REQUIRED_INLINE_POLICY = /_(secrets|custom-tags|cni-ipv6|delivery|nodeadm)$/;

/** Returns the part of the config that a role belongs to. It also accepts a resource that is named after a role. */
export function roleOwner({ name }: ResourceChange, { changes, sources }: PlanContext): ConfigOwner | undefined {
  const id = name.replace(POLICY_SUFFIX, "");
  const singletonRole = SINGLETON_ROLES[id];
  if (singletonRole) return { name: singletonRole.name };
  const [, kind, key = ""] = /^(pod|addon|group|windows|role|capability)_(.+)$/.exec(configKeyOf(id)) ?? [];
  if (kind === "addon") return { name: `The role of add-on ${key}`, section: ["addons", key, "role"] };
  if (kind === "capability") return { name: `The role of capability ${key}`, section: ["capabilities", key] };
  if (kind === "group" || kind === "windows")
    return { name: `The role of node group ${key}`, section: ["nodeGroups", key] };
  const { before, after } = changes.find((each) => each.type === "aws_iam_role" && each.name === id)?.change ?? {};
  if (kind === "role") {
    const roleName = String(attributeAt(after ?? before, "name") ?? key);
    const groupEntry = Object.entries(sources?.config.nodeGroups ?? {}).find(
      ([, group]) => group.roleName === roleName,
    );
    return { name: `The node role ${roleName}`, section: groupEntry && ["nodeGroups", groupEntry[0]] };
  }
  if (kind !== "pod") return undefined;
  // A Terraform name cannot contain dots, so the exact config key is read from the role's description.
  const account =
    /service account (\S+)$/.exec(String(attributeAt(after ?? before, "description")))?.[1] ?? key.replace("_", "/");
  return { name: `The role of service account ${account}`, section: ["serviceAccounts", account] };
}

const policyArnOf = ({ resource: { change } }: ResourceContext): string =>
  String(attributeAt(change.before ?? change.after, "policy_arn"));
const isRequiredPolicy = (context: ResourceContext): boolean =>
  context.owner !== undefined &&
  !/^(pod|addon|capability)_/.test(context.resource.name) &&
  (REQUIRED_MANAGED_POLICY.test(policyArnOf(context)) ||
    NODE_POLICIES.some((name) => policyArnOf(context).endsWith(`:aws:policy/${name}`)));

const statementsSetting: SettingDescriptor = {
  key: ".statements",
  from: "policy",
  read: parsePolicyStatements,
  risk: [
    "access",
    (before, after, { owner, resource }) =>
      !(owner && !before && REQUIRED_INLINE_POLICY.test(resource.name)) && policyAllowsMore(before, after),
  ],
};
const policyDeletionRisks = ({ resource }: ResourceContext): Risk[] =>
  policyAllowsMore(parsePolicyStatements(attributeAt(resource.change.before, "policy")), []) ? ["access"] : [];

export const IAM_DESCRIPTORS: Record<string, ResourceDescriptor> = {
  aws_iam_role: {
    owner: roleOwner,
    appliesToUserResources: true,
    computed: "description force_detach_policies name_prefix unique_id create_date",
    settings: [
      { key: ({ resource }) => SINGLETON_ROLES[resource.name]?.key ?? ".roleName", from: "name" },
      { key: "iam.path", from: "path", read: (path) => (path === "/" ? undefined : path) },
      {
        key: "iam.permissionsBoundary",
        from: "permissions_boundary",
        risk: ["access", (before) => !isEmptyValue(before)],
      },
      {
        key: ({ resource }) => (resource.name.startsWith("pod_") ? ".identity" : "trust"),
        from: "assume_role_policy",
        read: parsePolicyStatements,
        // The user never chooses the trust policy of a new role that the stacks create, so it is not shown.
        readBoth: ({ owner }, [before, after]) => (owner && !(before && after) ? [null, null] : [before, after]),
        risk: ["access", policyAllowsMore],
      },
      { from: "managed_policy_arns", read: ignoreUnknown, risk: ["access", gainsItems] },
      { from: "inline_policy", read: ignoreUnknown, risk: ["access", gainsItems] },
      { from: "max_session_duration", read: (seconds) => (seconds === 3600 ? undefined : seconds) },
    ],
  },

  aws_iam_role_policy: {
    owner: roleOwner,
    appliesToUserResources: true,
    computed: "name_prefix",
    deletionRisks: policyDeletionRisks,
    settings: [
      statementsSetting,
      { from: "name", readBoth: (_, names) => (names.every(Boolean) ? names : [null, null]) },
      { from: "role", risk: ["access", (...edit) => !edit[2].owner && isExistingResource(...edit)] },
    ],
  },

  aws_iam_policy: {
    appliesToUserResources: true,
    computed: "description attachment_count",
    settings: [{ from: "name" }, statementsSetting],
  },

  aws_iam_role_policy_attachment: {
    owner: roleOwner,
    appliesToUserResources: true,
    settings: [
      {
        key: (context) =>
          context.owner?.section?.[0] === "nodeGroups" && policyArnOf(context).endsWith(SSM_POLICY)
            ? ".ssm"
            : ".policies",
        from: "policy_arn",
        risk: ["access", (_before, _after, context) => !isRequiredPolicy(context)],
      },
      { from: "role", risk: ["access", (...edit) => !edit[2].owner && isExistingResource(...edit)] },
    ],
  },

  aws_iam_instance_profile: {
    owner(resource, context) {
      const role = roleOwner(resource, context);
      return role && { name: `The instance profile of ${role.name.replace("The", "the")}`, section: role.section };
    },
    settings: [
      { from: "name" },
      { key: "iam.path", from: "path" },
      { key: ".roleName", from: "role", risk: ["access", isExistingResource] },
    ],
  },

  aws_iam_openid_connect_provider: {
    computed: "thumbprint_list",
    settings: [
      { key: "iam.oidcProvider", from: "url", read: () => true },
      { from: "client_id_list", risk: ["access", (before, after) => Boolean(before) && gainsItems(before, after)] },
    ],
  },

  aws_eks_pod_identity_association: {
    owner(resource, context) {
      const attributes = resource.change.before ?? resource.change.after;
      const account = ["namespace", "service_account"].map((key) => String(attributeAt(attributes, key))).join("/");
      return (
        roleOwner(resource, context) && { name: `Pod Identity of ${account}`, section: ["serviceAccounts", account] }
      );
    },
    appliesToUserResources: true,
    computed: "cluster_name external_id",
    settings: [
      { key: ".targetRoleArn", from: "target_role_arn", risk: ["access", gainsItems] },
      {
        key: ".disableSessionTags",
        from: "disable_session_tags",
        read: (isOff) => isOff || undefined,
        // A policy may have Deny statements that depend on the session tags.
        risk: ["access", isExistingResource],
      },
      { key: ".roleArn", from: "role_arn", risk: ["access", gainsItems] },
      { from: "namespace" },
      { from: "service_account" },
    ],
  },
};
