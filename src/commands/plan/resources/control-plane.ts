import { valueAt } from "../../../data/values";
import { gainsItems, asList } from "../fields";
import { allowsMoreSources, ANYWHERE_CIDRS } from "../risks/ranges";
import {
  attributeAt,
  decreases,
  isExistingResource,
  losesItems,
  type ResourceDescriptor,
  type SettingDescriptor,
  type ResourceContext,
} from "./descriptor";

const CONTROL_PLANE_TIERS: unknown[] = ["standard", "tier-xl", "tier-2xl", "tier-4xl"];
const publicCidrsOf = (endpoint: unknown): string[] =>
  endpoint === true ? ANYWHERE_CIDRS : asList(endpoint || undefined);
const roleNameOfArn = (arn?: string): unknown => arn?.replace(/.*\//, "");
const autoModePoolsOf = (autoMode: unknown): unknown =>
  autoMode ? ["", ...asList(valueAt(autoMode, ["builtInPools"]))] : [];
const whenEdited =
  (test: (before: unknown, after: unknown) => boolean) =>
  (before: unknown, after: unknown, context: ResourceContext): boolean =>
    isExistingResource(before, after, context) && test(before, after);

export const CONTROL_PLANE_DESCRIPTORS: Record<string, ResourceDescriptor> = {
  aws_eks_cluster: {
    computed: "status platform_version",
    settings: [
      { key: "name", from: "name" },
      { key: "version", from: "version", risk: ["upgrade", isExistingResource] },
      { key: "protect", from: "deletion_protection", risk: ["protection", decreases] },
      {
        key: "endpoint.public",
        from: "vpc_config.0.endpoint_public_access vpc_config.0.public_access_cidrs",
        read(isPublic: boolean, attributes) {
          const ranges = asList(attributeAt(attributes, "vpc_config.0.public_access_cidrs"));
          return isPublic && (ranges.includes("0.0.0.0/0") || ranges);
        },
        risk: ["exposure", (before, after) => allowsMoreSources(publicCidrsOf(before), publicCidrsOf(after))],
        reverseRisk: ["lockout", (before, after) => allowsMoreSources(publicCidrsOf(after), publicCidrsOf(before))],
      },
      {
        key: "endpoint.private",
        from: "vpc_config.0.endpoint_private_access",
        risk: ["exposure", whenEdited((_before, after) => after === true)],
        reverseRisk: ["lockout", (before) => before === true],
      },
      {
        key: "endpoint.securityGroups",
        from: "vpc_config.0.security_group_ids",
        risk: ["exposure", whenEdited(gainsItems)],
        reverseRisk: ["lockout", losesItems],
      },
      { key: "network.controlPlaneSubnets", from: "vpc_config.0.subnet_ids" },
      { key: "logging.types", from: "enabled_cluster_log_types", risk: ["audit", losesItems] },
      {
        key: "autoMode",
        from: "compute_config.0 storage_config kubernetes_network_config.0.elastic_load_balancing",
        read: (config?: { enabled: boolean; node_pools: unknown }) =>
          Boolean(config?.enabled) && { builtInPools: asList(config?.node_pools) },
        risk: ["capacity", (before, after) => losesItems(autoModePoolsOf(before), autoModePoolsOf(after))],
      },
      {
        key: "authenticationMode",
        from: "access_config.0.authentication_mode",
        risk: ["access", whenEdited((_before, after) => after !== "API")],
      },
      { key: "upgradePolicy", from: "upgrade_policy.0.support_type", read: (type?: string) => type?.toLowerCase() },
      {
        key: "secretsEncryption",
        from: "encryption_config",
        read: (config) => attributeAt(config, "0.provider.0.key_arn") ?? false,
        risk: ["protection", (before) => Boolean(before)],
      },
      { key: "ipFamily", from: "kubernetes_network_config.0.ip_family" },
      { key: "serviceCidr", from: "kubernetes_network_config.0.service_ipv4_cidr" },
      {
        key: "zonalShift",
        from: "zonal_shift_config",
        read: (config) => attributeAt(config, "0.enabled") || undefined,
        risk: ["protection", (before) => Boolean(before)],
      },
      {
        key: "controlPlaneTier",
        from: "control_plane_scaling_config",
        read: (config) => attributeAt(config, "0.tier"),
        risk: [
          "capacity",
          (before, after) => decreases(CONTROL_PLANE_TIERS.indexOf(before), CONTROL_PLANE_TIERS.indexOf(after)),
        ],
      },
      ...Object.entries({ remoteNodeNetworks: "node", remotePodNetworks: "pod" }).map(
        ([key, kind]): SettingDescriptor => ({
          key: `hybridNodes.${key}`,
          from: `remote_network_config.0.remote_${kind}_networks`,
          read: (networks) => attributeAt(networks, "0.cidrs"),
          risk: ["exposure", gainsItems],
        }),
      ),
      { key: "iam.clusterRoleName", from: "role_arn", read: roleNameOfArn },
    ],
  },

  aws_cloudwatch_log_group: {
    deletionRisks: () => ["audit"],
    settings: [
      {
        key: ({ resource }) => `${resource.name === "cluster" ? "logging" : "network.flowLogs"}.retentionDays`,
        from: "retention_in_days",
        risk: ["audit", whenEdited((before, after) => decreases(before || Infinity, after || Infinity))],
      },
    ],
  },

  aws_kms_key: {
    deletionRisks: () => ["protection"],
    settings: [
      { key: "secretsEncryption", from: "description", read: () => true },
      { from: "enable_key_rotation rotation_period_in_days", risk: ["protection", decreases] },
      { from: "is_enabled", risk: ["protection", decreases] },
    ],
  },

  aws_kms_alias: { settings: [{ from: "name" }] },

  aws_ec2_tag: {
    owner: ({ name }) => (name === "cluster_security_group" ? { name: "The cluster's security group" } : undefined),
    settings: [
      {
        key: "tags",
        from: "key value",
        read: (key: string, attributes) => ({ [key]: attributeAt(attributes, "value") }),
      },
      { from: "resource_id" },
    ],
  },

  aws_eks_addon: {
    owner({ name, change: { before, after } }) {
      const addon = String(attributeAt(before ?? after, "addon_name"));
      return name.startsWith(addon.replace(/^(?=\d)/, "_"))
        ? { name: `Add-on ${addon}`, section: ["addons", addon] }
        : undefined;
    },
    computed: "cluster_name modified_at resolve_conflicts_on_create resolve_conflicts_on_update",
    settings: [
      { from: "addon_name" },
      { key: ".version", from: "addon_version" },
      { key: ".namespace", from: "namespace_config", read: (blocks) => attributeAt(blocks, "0.namespace") },
      {
        key: ".configuration",
        from: "configuration_values",
        read: (values?: string): unknown => (values?.startsWith("{") ? JSON.parse(values) : values),
        // Only the add-on knows what its configuration values mean.
        risk: ["unknown", isExistingResource],
      },
      { key: ".serviceAccountRoleArn", from: "service_account_role_arn", risk: ["access", gainsItems] },
      {
        key: ".podIdentityRoles",
        from: "pod_identity_association",
        read: (associations) =>
          Object.fromEntries(
            asList<Record<string, string>>(associations).map((each) => [each.service_account, each.role_arn]),
          ),
        risk: [
          "access",
          (before: object, after: object) => gainsItems(Object.entries(before ?? {}), Object.entries(after)),
        ],
      },
    ],
  },
};
