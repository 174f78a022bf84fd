// What can be attached to a control plane: hybrid nodes, an identity provider and EKS Capabilities.
import * as z from "zod";
import { scopedPolicy } from "./access";
import {
  ipv4CidrSchema,
  patternSchema,
  patternOrTokenSchema,
  iamPermissionFields,
  region,
  roleArnOrToken,
  tags,
} from "./fields";
import { namespaceName } from "./kubernetes-names";

const remoteRanges = z.array(ipv4CidrSchema(8, 32, "10.80.0.0/16")).max(15, "at most 15 ranges");

export const hybridNodes = z.strictObject({
  remoteNodeNetworks: remoteRanges.min(1, "at least one range").describe("The CIDR ranges of your own machines."),
  remotePodNetworks: remoteRanges
    .default([])
    .describe(
      "The CIDR ranges of the pods on those machines, if the VPC can route to them. Webhooks that run on hybrid nodes need this.",
    ),
  gatewayId: patternOrTokenSchema(/^[tv]gw-[0-9a-f]{8,17}$/, "the id of a transit gateway or a virtual private gateway")
    .optional()
    .describe(
      "The transit gateway or virtual private gateway to attach to the VPC and to route the remote ranges through. Only for a VPC that ekstack creates.",
    ),
  roleArn: roleArnOrToken
    .optional()
    .describe(
      "The IAM role that the machines assume. Without it, ekstack creates one for Systems Manager hybrid activations.",
    ),
});

const featureName = patternSchema(/^[0-9A-Za-z][\w-]{0,99}$/, "a name of up to 100 letters, digits, - and _");
const claimPrefix = patternSchema(/^(?!system:)./, 'a prefix that does not start with "system:"');

const identityProvider = z.strictObject({
  issuerUrl: patternOrTokenSchema(/^https:\/\/[^\s?#]+$/, "an https:// address without a query").describe(
    "The provider's issuer URL. EKS must be able to reach it over the internet.",
  ),
  clientId: z.string().min(1).describe("The client id, which is the audience of the provider's tokens."),
  usernameClaim: z.string().min(1).optional().describe("The claim to use as the username. Defaults to `sub`."),
  usernamePrefix: claimPrefix.optional().describe("A prefix for each username. Write `-` for no prefix."),
  groupsClaim: z.string().min(1).optional().describe("The claim that lists a user's groups."),
  groupsPrefix: claimPrefix.optional().describe("A prefix for each group name."),
  requiredClaims: z
    .record(z.string(), z.string())
    .optional()
    .describe("The claims that a token must have, with their values."),
});

export const identityProviders = z
  .record(featureName, identityProvider)
  .refine((all) => Object.keys(all).length <= 1, "one provider, which is all that EKS allows");

const identityCenterIdentity = z.strictObject({
  type: z.enum(["SSO_USER", "SSO_GROUP"]).describe("Whether it is a user or a group."),
  id: z.string().min(1).describe("Its id in IAM Identity Center."),
});

const argoCdRoleMapping = z.strictObject({
  role: z.enum(["ADMIN", "EDITOR", "VIEWER"]).describe("The role in Argo CD."),
  identities: z.array(identityCenterIdentity).min(1).describe("The users and groups that have the role."),
});

const argoCd = z.strictObject({
  idcInstanceArn: patternOrTokenSchema(
    /^arn:[a-z-]+:sso:::instance\/[\w.-]+$/,
    "an instance ARN: arn:aws:sso:::instance/ID",
  ).describe("The IAM Identity Center instance that users sign in with."),
  idcRegion: region.optional().describe("The region of that instance, if it is not the cluster's."),
  namespace: namespaceName.optional().describe("The namespace of Argo CD's objects. Defaults to `argocd`."),
  rbacRoleMappings: z.array(argoCdRoleMapping).optional().describe("Who may sign in, and with which role."),
  vpceIds: z
    .array(patternOrTokenSchema(/^vpce-[0-9a-f]{8,17}$/, "a VPC endpoint id such as vpce-0123456789abcdef0"))
    .min(1)
    .optional()
    .describe("The VPC endpoints through which Argo CD can be reached. Without them, it has a public endpoint."),
});

const capability = z
  .strictObject({
    type: z
      .enum(["ACK", "ARGOCD", "KRO"])
      .describe(
        "`ACK` is AWS Controllers for Kubernetes, `ARGOCD` is Argo CD, and `KRO` is the Kube Resource Orchestrator.",
      ),
    argoCd: argoCd.optional().describe("The settings of Argo CD. Required with `type: ARGOCD`."),
    ...iamPermissionFields,
    roleArn: roleArnOrToken
      .optional()
      .describe("An existing IAM role for the capability. Without it, ekstack creates one."),
    accessPolicies: z
      .array(scopedPolicy)
      .default([])
      .describe(
        "Access policies that give the capability permissions in the cluster, in addition to those that EKS gives it.",
      ),
    tags: tags.default({}).describe("AWS tags for the capability."),
  })
  .refine((given) => (given.type === "ARGOCD") === Boolean(given.argoCd), "type: ARGOCD together with argoCd")
  .refine(
    (given) => !given.roleArn || given.policies.length + given.statements.length === 0,
    "roleArn without policies or statements: ekstack never changes a role that it does not manage",
  );

export const capabilities = z
  .record(featureName, capability)
  .refine(
    (all) => new Set(Object.values(all).map(({ type }) => type)).size === Object.keys(all).length,
    "one capability of each type, which is all that EKS allows",
  );
