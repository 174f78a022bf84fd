import { CloudWatchLogs } from "@aws-sdk/client-cloudwatch-logs";
import { EC2 } from "@aws-sdk/client-ec2";
import * as sdk from "@aws-sdk/client-eks";
import {
  IAM,
  paginateListAttachedRolePolicies,
  paginateListInstanceProfilesForRole,
  paginateListRolePolicies,
} from "@aws-sdk/client-iam";
import { allPages, type Aws, tagsOf } from "../../../clients/aws/aws";
import { listLiveNodeGroups } from "../../../clients/aws/live-node-groups";
import { type NodeNetwork, readNodeNetwork } from "../../../clients/aws/network";
import { AwsError, ignoreNotFound } from "../../../clients/errors";
import { Kubernetes } from "../../../clients/kubernetes/kubernetes";
import { Failure } from "../../../diagnostics/failure";
import { nodeClassPeer } from "../../../eks/reachability";
import { routeTableOf } from "../../../eks/vpc";
import {
  type ClusterResources,
  type DescribedRole,
  nameInArn,
  type RoleUse,
  type ImportSnapshot,
  type KubernetesSnapshot,
  type LaunchTemplateFacts,
} from "./cluster-resources";
import { takeKubernetesSnapshot } from "./kubernetes-snapshot";
import { userDataPartsOf } from "./launch-template";
import { findClusterResource, managedResourcesOf, type OldRoot } from "./old-root/state";

/** Reads from AWS everything that is needed to adopt the cluster. It changes nothing. */
export async function takeImportSnapshot(aws: Aws, oldRoot?: OldRoot): Promise<ImportSnapshot> {
  const { eks, target } = aws;
  const cluster = await readAdoptableCluster(aws);
  if (oldRoot) findClusterResource(oldRoot, cluster.arn);
  const paging = { client: eks };
  // A paginator writes its token into the request object, so each call needs a new object.
  const clusterRequest = (): { clusterName: string } => ({ clusterName: target.name });
  const unread: string[] = [];
  /** Turns a denied or refused listing into a warning, so that the caller can still adopt everything else. */
  const listOrWarn = <T>(resourceLabel: string, listing: Promise<T[]>): Promise<T[] | undefined> =>
    listing.catch((error: unknown) => {
      if (!(error instanceof AwsError) || !["denied", "refused"].includes(error.kind)) throw error;
      unread.push(`${resourceLabel} could not be listed. ${error.message}`);
      return undefined;
    });

  const nodeGroups = await readManagedNodeGroups(eks, target.name);
  const addons = await readEachByName(
    await allPages(sdk.paginateListAddons(paging, clusterRequest()), (page) => page.addons),
    async (addonName) => (await eks.describeAddon({ ...clusterRequest(), addonName })).addon,
  );
  const principals =
    (cluster.accessConfig?.authenticationMode ?? "CONFIG_MAP") === "CONFIG_MAP"
      ? []
      : await allPages(sdk.paginateListAccessEntries(paging, clusterRequest()), (page) => page.accessEntries);
  const accessEntries = await readEachByName(principals, async (principalArn) => {
    const pages = sdk.paginateListAssociatedAccessPolicies(paging, { ...clusterRequest(), principalArn });
    const policies = await allPages(pages, (page) => page.associatedAccessPolicies);
    return { ...(await eks.describeAccessEntry({ ...clusterRequest(), principalArn })).accessEntry, policies };
  });
  const associations = await allPages(
    sdk.paginateListPodIdentityAssociations(paging, clusterRequest()),
    (page) => page.associations,
  );
  const podIdentities = await readEachByName(
    associations.flatMap(({ associationId }) => associationId ?? []),
    async (associationId) =>
      (await eks.describePodIdentityAssociation({ ...clusterRequest(), associationId })).association,
  );
  const groups = Object.values(nodeGroups);
  const providerListing = allPages(sdk.paginateListIdentityProviderConfigs(paging, clusterRequest()), (page) =>
    page.identityProviderConfigs?.map(({ name = "" }) => name),
  );
  const identityProviders = await listOrWarn("Identity providers", providerListing);
  const capabilityListing = allPages(sdk.paginateListCapabilities(paging, clusterRequest()), (page) =>
    page.capabilities?.map(({ capabilityName = "" }) => capabilityName),
  );
  const capabilities = await listOrWarn("Capabilities", capabilityListing);
  const profileListing = allPages(
    sdk.paginateListFargateProfiles(paging, clusterRequest()),
    (page) => page.fargateProfileNames,
  );
  const profileNames = await listOrWarn("Fargate profiles", profileListing);
  const fargateProfiles =
    profileNames &&
    (await readEachByName(
      profileNames,
      async (fargateProfileName) =>
        (await eks.describeFargateProfile({ ...clusterRequest(), fargateProfileName })).fargateProfile,
    ));
  const liveGroups = await listOrWarn("Self-managed groups", listLiveNodeGroups(aws));
  const network = await readNodeNetwork(aws, cluster);
  const kubernetes = await readKubernetes(aws, cluster).catch((error: unknown) => {
    if (!(error instanceof Failure)) throw error;
    unread.push(`Helm releases, service accounts and aws-auth could not be listed. ${error.message}`);
    return undefined;
  });
  const oldRootRoleArns = oldRoot && podAndNodeRoleArnsIn(oldRoot, cluster, accessEntries);
  const roleNames = [...roleNamesOf(cluster, groups), ...(oldRootRoleArns ?? []).map(nameInArn)];

  const resources: ClusterResources = {
    cluster,
    nodeGroups,
    addons,
    accessEntries,
    podIdentities,
    identityProviders,
    capabilities,
    fargateProfiles,
    selfManagedGroups: liveGroups?.filter(({ isManaged }) => !isManaged).map(({ name }) => name),
    roles: await readEachByName(roleNames, (name) => readRole(aws, name)),
    logGroup: await readLogGroup(aws),
    oidcProvider: await findOidcProviderArn(aws, cluster),
  };
  return {
    region: target.region,
    caller: aws.caller,
    resources,
    unread,
    kubernetes,
    oldRootRoleArns,
    vpc: network.vpc,
    vpcTags: tagsOf((await aws.client(EC2).describeVpcs({ VpcIds: [network.vpc.id] })).Vpcs?.[0]?.Tags),
    subnets: subnetsOf(network, groups),
    nodeSecurityGroups: nodeSecurityGroupsOf(network, kubernetes),
    templates: await readEachByName(Object.keys(nodeGroups), (name) =>
      readLaunchTemplateFacts(aws, nodeGroups[name]?.launchTemplate),
    ),
    profiles: await readEachByName(Object.keys(resources.roles), (RoleName) =>
      allPages(paginateListInstanceProfilesForRole({ client: aws.client(IAM) }, { RoleName }), (page) =>
        page.InstanceProfiles?.map(({ InstanceProfileName = "" }) => InstanceProfileName),
      ),
    ),
    rolesOfOthers: await listOrWarn("The roles of other clusters", listRolesOfOtherClusters(aws)),
  };
}

async function readAdoptableCluster(aws: Aws): Promise<sdk.Cluster> {
  const { name, region } = aws.target;
  const cluster = await aws.findCluster();
  if (!cluster) {
    const clusterNames = (await listClusterNames(aws)).join(", ") || "none";
    const message = `Account ${aws.caller.account} has no cluster "${name}" in ${region} (it has: ${clusterNames}).`;
    throw new Failure(message, "check the name, --region and your credentials.");
  }
  if (cluster.connectorConfig ?? cluster.outpostConfig) {
    const fix = "keep managing it as you do: ekstack runs control planes in an AWS region only.";
    throw new Failure(`${name} is ${cluster.connectorConfig ? "only registered with EKS" : "on an Outpost"}.`, fix);
  }
  if (cluster.status !== "ACTIVE") {
    const fix = `import it once it is ACTIVE: aws eks wait cluster-active --name ${name} --region ${region}`;
    throw new Failure(`Cluster ${name} is ${cluster.status}, so its settings are not final.`, fix);
  }
  return cluster;
}

/** Reads each named resource. The calls are sequential, which keeps a large cluster under EKS's rate limits. */
async function readEachByName<T>(
  names: string[],
  read: (name: string) => Promise<T | undefined>,
): Promise<Record<string, T>> {
  const entries: [string, T][] = [];
  for (const name of [...new Set(names)].sort()) {
    const value = await read(name);
    if (value) entries.push([name, value]);
  }
  return Object.fromEntries(entries);
}

function listClusterNames({ eks }: Aws): Promise<string[]> {
  return allPages(sdk.paginateListClusters({ client: eks }, {}), (page) => page.clusters);
}

async function readManagedNodeGroups(eks: sdk.EKS, clusterName: string): Promise<Record<string, sdk.Nodegroup>> {
  return readEachByName(
    await allPages(sdk.paginateListNodegroups({ client: eks }, { clusterName }), (page) => page.nodegroups),
    async (nodegroupName) => (await eks.describeNodegroup({ clusterName, nodegroupName })).nodegroup,
  );
}

function roleNamesOf(cluster: sdk.Cluster | undefined, groups: sdk.Nodegroup[]): string[] {
  const arns = [cluster?.roleArn, cluster?.computeConfig?.nodeRoleArn, ...groups.map(({ nodeRole }) => nodeRole)];
  return arns.flatMap((arn) => (arn ? nameInArn(arn) : []));
}

async function readRole(aws: Aws, RoleName: string): Promise<DescribedRole | undefined> {
  const client = aws.client(IAM);
  const role = (await client.getRole({ RoleName }).catch(ignoreNotFound))?.Role;
  if (!role) return undefined;
  const document = JSON.parse(decodeURIComponent(role.AssumeRolePolicyDocument ?? "{}")) as { Statement?: object };
  const attachedPolicyPages = paginateListAttachedRolePolicies({ client }, { RoleName });
  return {
    path: role.Path ?? "/",
    trust: [document.Statement ?? []].flat(),
    policies: await allPages(attachedPolicyPages, (page) =>
      page.AttachedPolicies?.flatMap(({ PolicyArn }) => PolicyArn ?? []),
    ),
    inlinePolicies: await allPages(paginateListRolePolicies({ client }, { RoleName }), (page) => page.PolicyNames),
    permissionsBoundary: role.PermissionsBoundary?.PermissionsBoundaryArn,
    tags: tagsOf(role.Tags),
  };
}

async function readLogGroup(aws: Aws): Promise<ClusterResources["logGroup"]> {
  const name = `/aws/eks/${aws.target.name}/cluster`;
  const { logGroups } = await aws.client(CloudWatchLogs).describeLogGroups({ logGroupNamePrefix: name });
  const group = logGroups?.find(({ logGroupName }) => logGroupName === name);
  return group && { retentionInDays: group.retentionInDays ?? 0, kmsKeyId: group.kmsKeyId };
}

async function findOidcProviderArn(aws: Aws, { identity }: sdk.Cluster): Promise<string | undefined> {
  const arnSuffix = `:oidc-provider/${identity?.oidc?.issuer?.replace("https://", "")}`;
  const { OpenIDConnectProviderList: providers } = await aws.client(IAM).listOpenIDConnectProviders({});
  return providers?.find(({ Arn }) => Arn?.endsWith(arnSuffix))?.Arn;
}

function subnetsOf({ vpc, cluster }: NodeNetwork, groups: sdk.Nodegroup[]): ImportSnapshot["subnets"] {
  const ids = [...(cluster.resourcesVpcConfig?.subnetIds ?? []), ...groups.flatMap(({ subnets = [] }) => subnets)];
  return [...new Set(ids)].sort().map((id) => ({
    id,
    isPublic: routeTableOf(vpc, id)?.Routes?.some(({ GatewayId }) => GatewayId?.startsWith("igw-")) ?? false,
  }));
}

function nodeSecurityGroupsOf(
  { vpc, cluster, instances }: NodeNetwork,
  kubernetes?: KubernetesSnapshot,
): (readonly string[])[] {
  return [
    ...instances
      .filter(({ State, Tags }) => State?.Name === "running" && tagsOf(Tags)[`kubernetes.io/cluster/${cluster.name}`])
      .map(({ SecurityGroups = [] }) => SecurityGroups.map(({ GroupId = "" }) => GroupId)),
    ...(kubernetes?.nodeClasses ?? []).map(({ metadata, spec }) => nodeClassPeer(vpc, metadata.name, spec).groupIds),
  ];
}

async function readKubernetes(aws: Aws, cluster: sdk.Cluster): Promise<KubernetesSnapshot> {
  const snapshot = await takeKubernetesSnapshot(new Kubernetes(aws, cluster));
  // aws-auth names a role without its path, and an access entry needs the path.
  for (const mapping of snapshot.awsAuth.filter(({ principal }) =>
    principal.includes(`:${aws.caller.account}:role/`),
  )) {
    const response = await aws
      .client(IAM)
      .getRole({ RoleName: nameInArn(mapping.principal) })
      .catch(ignoreNotFound);
    mapping.principal = response?.Role?.Arn ?? mapping.principal;
  }
  return snapshot;
}

/** Returns the old root's roles that trust the cluster's OIDC provider, or that the nodes of a NodeClass run as. */
function podAndNodeRoleArnsIn(
  oldRoot: OldRoot,
  { identity }: sdk.Cluster,
  accessEntries: ClusterResources["accessEntries"],
): string[] {
  const issuer = String(identity?.oidc?.issuer).replace("https://", "");
  return managedResourcesOf(oldRoot)
    .filter(({ type }) => type === "aws_iam_role")
    .map(({ values }) => ({ arn: String(values.arn), trust: String(values.assume_role_policy) }))
    .filter(({ arn, trust }) => trust.includes(issuer) || accessEntries[arn]?.type === "EC2")
    .map(({ arn }) => arn);
}

async function readLaunchTemplateFacts(
  aws: Aws,
  launchTemplate?: sdk.LaunchTemplateSpecification,
): Promise<LaunchTemplateFacts | undefined> {
  if (!launchTemplate) return undefined;
  const readVersion = async (version = "$Default"): Promise<LaunchTemplateFacts["latest"] | undefined> => {
    const request = { LaunchTemplateId: launchTemplate.id, Versions: [version] };
    const response = await aws.client(EC2).describeLaunchTemplateVersions(request).catch(ignoreNotFound);
    const data = response?.LaunchTemplateVersions?.[0]?.LaunchTemplateData;
    return data && { data, userData: await userDataPartsOf(data.UserData) };
  };
  const running = await readVersion(launchTemplate.version);
  const latest = await readVersion("$Latest");
  return running && latest && { running, latest };
}

/**
 * Lists the roles that other clusters use, since roles created in the console are often shared. Only this region is
 * searched, because searching all regions would take too many calls.
 */
async function listRolesOfOtherClusters(aws: Aws): Promise<RoleUse[]> {
  const roleUses: RoleUse[] = [];
  for (const name of (await listClusterNames(aws)).filter((other) => other !== aws.target.name)) {
    const { cluster } = await aws.eks.describeCluster({ name });
    const groups = Object.values(await readManagedNodeGroups(aws.eks, name));
    roleUses.push(...roleNamesOf(cluster, groups).map((role) => ({ role, cluster: name })));
  }
  return roleUses;
}
