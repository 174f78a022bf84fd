// Describes changes to Fargate profiles, identity providers and capabilities, which are attached to the control plane.
import { FARGATE_PROFILE_RESOURCE_NAME, FARGATE_PROFILE_RESOURCE_TYPE } from "../../../eks/terraform-addresses";
import type { FargateProfiles, FargateSelector } from "../../../eks/fargate";
import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { gainsItems, isEmptyValue, asList } from "../fields";
import {
  attributeAt,
  ignoreUnknown,
  isExistingResource,
  type ResourceDescriptor,
  type SettingDescriptor,
} from "./descriptor";

const fargateSelectorsOf = (blocks: unknown): FargateSelector[] =>
  asList<FargateSelector>(blocks).map(({ namespace, labels }) => ({
    namespace,
    ...(!isEmptyValue(labels) && { labels }),
  }));

/** Returns the Fargate profiles as they are before or after a plan. */
export function fargateProfilesOf(changes: readonly ResourceChange[], phase: "before" | "after"): FargateProfiles {
  const profiles = changes.flatMap(
    ({ type, change }) => (type === FARGATE_PROFILE_RESOURCE_TYPE && change[phase]) || [],
  );
  return Object.fromEntries(
    profiles.map((each) => [
      String(attributeAt(each, "fargate_profile_name")),
      { selectors: fargateSelectorsOf(attributeAt(each, "selector")) },
    ]),
  );
}

const OIDC_KEYS = {
  issuerUrl: "issuer_url",
  clientId: "client_id",
  requiredClaims: "required_claims",
  usernameClaim: "username_claim",
  usernamePrefix: "username_prefix",
  groupsClaim: "groups_claim",
  groupsPrefix: "groups_prefix",
};

const ARGO_CD = "configuration.0.argo_cd.0";

export const ATTACHMENT_DESCRIPTORS: Record<string, ResourceDescriptor> = {
  [FARGATE_PROFILE_RESOURCE_TYPE]: {
    owner: ({ name, index }) =>
      name === FARGATE_PROFILE_RESOURCE_NAME
        ? { name: `Fargate profile ${index}`, section: ["fargateProfiles", String(index)] }
        : undefined,
    computed: "cluster_name fargate_profile_name status",
    deletionRisks: () => ["capacity"],
    settings: [
      { key: ".selectors", from: "selector", read: fargateSelectorsOf, risk: ["capacity", isExistingResource] },
      { key: ".subnets", from: "subnet_ids" },
      { key: ".roleArn", from: "pod_execution_role_arn", risk: ["access", isExistingResource] },
    ],
  },

  aws_eks_identity_provider_config: {
    owner({ name, change: { before, after } }) {
      const key = String(attributeAt(after ?? before, "oidc.0.identity_provider_config_name"));
      return /^oidc_\d$/.test(name)
        ? { name: `Identity provider ${key}`, section: ["identityProviders", key] }
        : undefined;
    },
    computed: "cluster_name status oidc.0.identity_provider_config_name",
    settings: Object.entries(OIDC_KEYS).map(([key, attribute]): SettingDescriptor => ({
      key: `.${key}`,
      from: `oidc.0.${attribute}`,
      risk: ["access", () => true],
    })),
  },

  aws_eks_capability: {
    owner({ name, change: { before, after } }) {
      const key = String(attributeAt(after ?? before, "capability_name"));
      return name.startsWith("capability_") ? { name: `Capability ${key}`, section: ["capabilities", key] } : undefined;
    },
    computed: `cluster_name capability_name version delete_propagation_policy ${ARGO_CD}.server_url
      ${ARGO_CD}.aws_idc.0.idc_managed_application_arn`,
    settings: [
      // A capability lets anyone who may create its objects act with its IAM role.
      { key: ".type", from: "type", risk: ["access", () => true] },
      { key: ".roleArn", from: "role_arn", risk: ["access", isExistingResource] },
      { key: ".argoCd.idcInstanceArn", from: `${ARGO_CD}.aws_idc.0.idc_instance_arn`, risk: ["access", () => true] },
      { key: ".argoCd.idcRegion", from: `${ARGO_CD}.aws_idc.0.idc_region`, read: ignoreUnknown },
      { key: ".argoCd.namespace", from: `${ARGO_CD}.namespace`, read: ignoreUnknown },
      { key: ".argoCd.rbacRoleMappings", from: `${ARGO_CD}.rbac_role_mapping`, risk: ["access", gainsItems] },
      {
        key: ".argoCd.vpceIds",
        from: `${ARGO_CD}.network_access`,
        read: (blocks) => attributeAt(blocks, "0.vpce_ids"),
        risk: ["exposure", (before, after) => Boolean(before) && (!after || gainsItems(before, after))],
      },
    ],
  },
};
