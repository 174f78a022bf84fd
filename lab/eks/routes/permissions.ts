// The IAM permissions that each EKS call requires, following AWS's Service Authorization Reference and the EKS user
// guide.
import type {
  CreateAddonRequest,
  CreateClusterRequest,
  CreateFargateProfileRequest,
  CreateNodegroupRequest,
} from "@aws-sdk/client-eks";
import { type Request, Router } from "express";
import { partitionOf } from "../../../src/eks/regions";
import { ACCOUNT_ID } from "../../aws/arn";
import type { IamAuthorizer } from "../../aws/iam/authorizer";
import type { Permission } from "../../aws/iam/evaluate";
import { serviceLinkedRolePermission, passRolePermissions } from "../../aws/iam/required-permissions";
import type { Throttle } from "../../throttle";
import { EksError } from "../errors";
import { bodyOf, credentialScopeOf } from "./request";

/** For each URL path: the type of resource that its calls act on, and the operation of each HTTP method. */
const OPERATIONS_BY_PATH: Record<string, [resource: string, get?: string, post?: string, remove?: string]> = {
  "/clusters": ["", "ListClusters", "CreateCluster"],
  "/access-policies": ["", "ListAccessPolicies"],
  "/addons/supported-versions": ["", "DescribeAddonVersions"],
  "/tags/:arn": ["", "ListTagsForResource", "TagResource", "UntagResource"],
  ...Object.fromEntries(
    Object.entries({
      "": ["cluster", "DescribeCluster", "", "DeleteCluster"],
      "/update-config": ["cluster", "", "UpdateClusterConfig"],
      "/updates": ["cluster", "ListUpdates", "UpdateClusterVersion"],
      "/updates/:item": ["cluster", "DescribeUpdate"],
      "/encryption-config/associate": ["cluster", "", "AssociateEncryptionConfig"],
      "/certificate-authorities": ["cluster", "", "CreateCertificateAuthority"],
      "/insights": ["cluster", "", "ListInsights"],
      "/insights/:item": ["cluster", "DescribeInsight"],
      "/access-entries": ["cluster", "ListAccessEntries", "CreateAccessEntry"],
      "/access-entries/:item": ["access-entry", "DescribeAccessEntry", "UpdateAccessEntry", "DeleteAccessEntry"],
      "/access-entries/:item/access-policies": [
        "access-entry",
        "ListAssociatedAccessPolicies",
        "AssociateAccessPolicy",
      ],
      "/access-entries/:item/access-policies/:policy": ["access-entry", "", "", "DisassociateAccessPolicy"],
      "/addons": ["cluster", "ListAddons", "CreateAddon"],
      "/addons/:item": ["addon", "DescribeAddon", "", "DeleteAddon"],
      "/addons/:item/update": ["addon", "", "UpdateAddon"],
      "/node-groups": ["cluster", "ListNodegroups", "CreateNodegroup"],
      "/node-groups/:item": ["nodegroup", "DescribeNodegroup", "", "DeleteNodegroup"],
      "/node-groups/:item/update-config": ["nodegroup", "", "UpdateNodegroupConfig"],
      "/node-groups/:item/update-version": ["nodegroup", "", "UpdateNodegroupVersion"],
      "/pod-identity-associations": ["cluster", "ListPodIdentityAssociations", "CreatePodIdentityAssociation"],
      "/pod-identity-associations/:item": [
        "podidentityassociation",
        ...["Describe", "Update", "Delete"].map((verb) => `${verb}PodIdentityAssociation`),
      ],
      "/fargate-profiles": ["cluster", "ListFargateProfiles", "CreateFargateProfile"],
      "/fargate-profiles/:item": ["fargateprofile", "DescribeFargateProfile", "", "DeleteFargateProfile"],
      "/capabilities": ["cluster", "ListCapabilities", "CreateCapability"],
      "/capabilities/:item": ["capability", "DescribeCapability", "UpdateCapability", "DeleteCapability"],
      "/identity-provider-configs": ["cluster", "ListIdentityProviderConfigs"],
      "/identity-provider-configs/associate": ["cluster", "", "AssociateIdentityProviderConfig"],
      "/identity-provider-configs/describe": ["identityproviderconfig", "", "DescribeIdentityProviderConfig"],
      "/identity-provider-configs/disassociate": ["identityproviderconfig", "", "DisassociateIdentityProviderConfig"],
    }).map(([path, operations]) => [`/clusters/:name${path}`, operations as [string]]),
  ),
};

type CreateRequestBody = Partial<
  CreateClusterRequest & CreateNodegroupRequest & CreateAddonRequest & CreateFargateProfileRequest
>;

/** Returns the permissions for the actions that EKS performs on the caller's behalf. */
function dependentPermissions(operation: string, body: CreateRequestBody, clusterArn: string): Permission[] {
  const { roleArn, nodeRole, serviceAccountRoleArn, podIdentityAssociations = [], computeConfig } = body;
  const permissionsOn = (resource: string | undefined, ...actions: string[]): Permission[] =>
    resource ? actions.map((action) => ({ action, resource })) : [];
  const accessEntryArnPrefix = clusterArn.replace(":cluster/", ":access-entry/");
  const podRoles = [
    operation === "CreateCluster" ? undefined : roleArn,
    ...podIdentityAssociations.map((each) => each.roleArn),
  ];
  return [
    ...(operation === "CreateCluster"
      ? [...passRolePermissions(roleArn, "eks.amazonaws.com"), serviceLinkedRolePermission("eks.amazonaws.com")]
      : []),
    ...[computeConfig?.nodeRoleArn, nodeRole, serviceAccountRoleArn].flatMap((arn) =>
      passRolePermissions(arn, "eks.amazonaws.com"),
    ),
    ...podRoles.flatMap((arn) => [
      ...passRolePermissions(arn, "pods.eks.amazonaws.com"),
      ...permissionsOn(arn, "iam:GetRole"),
    ]),
    ...passRolePermissions(body.podExecutionRoleArn, "eks.amazonaws.com"),
    ...(body.podExecutionRoleArn ? [serviceLinkedRolePermission("eks-fargate.amazonaws.com")] : []),
    ...permissionsOn(computeConfig?.nodeRoleArn && clusterArn, "eks:CreateAccessEntry"),
    ...permissionsOn(computeConfig?.nodeRoleArn && `${accessEntryArnPrefix}/role`, "eks:AssociateAccessPolicy"),
    ...permissionsOn(body.encryptionConfig?.[0]?.provider?.keyArn, "kms:DescribeKey", "kms:CreateGrant"),
    ...permissionsOn(nodeRole, "iam:GetRole", "iam:ListAttachedRolePolicies"),
    ...(nodeRole
      ? [{ action: "ec2:DescribeSubnets" }, serviceLinkedRolePermission("eks-nodegroup.amazonaws.com")]
      : []),
    ...permissionsOn(
      body.launchTemplate && "*",
      "ec2:DescribeLaunchTemplateVersions",
      "ec2:RunInstances",
      "ec2:CreateTags",
    ),
    ...permissionsOn(
      operation.startsWith("Create") && Object.keys(body.tags ?? {}).length ? clusterArn : "",
      "eks:TagResource",
    ),
  ];
}

function requiredPermissions(request: Request, resourceType: string, operation: string): Permission[] {
  const { region } = credentialScopeOf(request);
  const body = bodyOf<CreateRequestBody>(request);
  const { name = body.name, item, arn } = request.params as Record<string, string | undefined>;
  const arnOf = (resourcePath: string): string =>
    `arn:${partitionOf(region)}:eks:${region}:${ACCOUNT_ID}:${resourcePath}`;
  const clusterArn = arnOf(`cluster/${name}`);
  const resource =
    resourceType === "cluster" ? clusterArn : resourceType ? arnOf(`${resourceType}/${name}/${item}/`) : arn;
  return [{ action: `eks:${operation}`, resource }, ...dependentPermissions(operation, body, clusterArn)];
}

/** Throttles each call and checks it against IAM, before any other route handles it. */
export function permissionRoutes(authorizer: IamAuthorizer, throttle: Throttle): Router {
  const router = Router();
  for (const [path, [resourceType, ...operations]] of Object.entries(OPERATIONS_BY_PATH)) {
    router.all(path, async (request, _response, next) => {
      if (throttle.shouldThrottle(request)) throw new EksError("TooManyRequestsException", 429, "Too Many Requests");
      const operation = operations[["GET", "POST", "DELETE"].indexOf(request.method)];
      const deniedMessage =
        operation &&
        (await authorizer.accessDeniedMessage(credentialScopeOf(request), () =>
          Promise.resolve(requiredPermissions(request, resourceType, operation)),
        ));
      if (deniedMessage) throw new EksError("AccessDeniedException", 403, deniedMessage);
      next();
    });
  }
  return router;
}
