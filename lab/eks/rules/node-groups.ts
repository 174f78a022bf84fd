import type { LaunchTemplateVersion, ResponseLaunchTemplateData } from "@aws-sdk/client-ec2";
import type { Cluster, CreateNodegroupRequest, Nodegroup, UpdateNodegroupVersionRequest } from "@aws-sdk/client-eks";
import { findInstanceType } from "../../../src/eks/instance-types";
import { minorVersionOf } from "../../../src/eks/versions";
import type { NetworkPathFacts } from "../../aws/facts";
import { AMI_TYPES } from "../../aws/images";
import { missingNodePolicies, type NodeRole } from "../../aws/node-role";
import { invalidParameter, invalidRequest } from "../errors";
import { checkLaunchTemplate } from "./launch-template";
import {
  checkLabels,
  checkNodeRepairConfig,
  checkScalingConfig,
  checkTaints,
  validateUpdateConfig,
} from "./node-group-settings";
import { checkNodeRole } from "./roles";
import { checkOneOf } from "./cluster-settings";
import { checkTags } from "./tags";

export type NodeGroupCreateRequest = Omit<CreateNodegroupRequest, "clusterName">;
export type NodeGroupVersionRequest = Omit<UpdateNodegroupVersionRequest, "clusterName" | "nodegroupName">;

export interface NodeGroupFacts {
  cluster: Cluster;
  role?: NodeRole;
  template?: LaunchTemplateVersion;
  paths: Pick<NetworkPathFacts, "subnets">;
}

function checkInstanceTypes(names: string[], amiType: string): void {
  if (names.length > 20) throw invalidParameter("A node group can have at most 20 instance types.");
  const kind = AMI_TYPES[amiType];
  for (const name of names) {
    const type = findInstanceType(name);
    if (!type) throw invalidParameter(`The following supplied instance types do not exist: [${name}]`);
    if (kind && (type.arch !== kind.arch || (kind.family === "al2023" && name.startsWith("a1.")))) {
      throw invalidParameter(`[${name}] is not a valid instance type for requested amiType ${amiType}`);
    }
  }
}

function checkNoVersions({ version, releaseVersion }: NodeGroupVersionRequest): void {
  if (version || releaseVersion) {
    throw invalidParameter("You cannot specify version or releaseVersion when the launch template has an image id.");
  }
}

function validateAmiType(
  request: NodeGroupCreateRequest,
  templateData: ResponseLaunchTemplateData,
  version = "",
): string {
  const { amiType = templateData.ImageId ? "CUSTOM" : "AL2023_x86_64_STANDARD" } = request;
  if (templateData.ImageId) {
    if (amiType !== "CUSTOM") {
      throw invalidParameter(
        "You cannot specify an AMI Type other than CUSTOM, when specifying an image id in your launch template.",
      );
    }
    checkNoVersions(request);
    return amiType;
  }
  if (amiType === "CUSTOM") throw invalidParameter("AMI Type CUSTOM needs a launch template with an image id.");
  if (amiType.startsWith("AL2_") && minorVersionOf(version) > 32) {
    throw invalidParameter(`AMI Type ${amiType} is only supported for kubernetes versions 1.32 or earlier`);
  }
  checkOneOf("In the lab, amiType", amiType, Object.keys(AMI_TYPES));
  return amiType;
}

export function checkSubnets(ids: string[], { cluster, paths }: NodeGroupFacts): void {
  if (ids.length === 0) throw invalidParameter("At least one subnet is required.");
  for (const id of ids) {
    const subnet = paths.subnets.find(({ SubnetId }) => SubnetId === id);
    if (!subnet) throw invalidParameter(`The subnet ID '${id}' does not exist`);
    if (subnet.VpcId !== cluster.resourcesVpcConfig?.vpcId) {
      throw invalidParameter(`Subnet ${id} does not belong to the cluster's VPC.`);
    }
  }
}

function checkNodeGroupRole(arn: string, role: NodeRole | undefined): void {
  checkNodeRole(arn, role);
  const missingPolicies = role ? missingNodePolicies(role) : [];
  if (missingPolicies.length > 0) {
    throw invalidParameter(
      `The provided role doesn't have the Amazon EKS Managed Policies associated with it. Missing: ${missingPolicies.join(", ")}.`,
    );
  }
}

export function checkClusterActive({ name, status }: Cluster): void {
  if (status !== "ACTIVE") throw invalidRequest(`Cluster '${name}' is not in ACTIVE status`);
}

/** Validates CreateNodegroup, and returns the node group with EKS's defaults. Throws the error that EKS would. */
export function validateNodeGroupCreate(request: NodeGroupCreateRequest, facts: NodeGroupFacts): Nodegroup {
  const { cluster, template } = facts;
  const { nodegroupName = "", nodeRole = "", subnets = [], capacityType = "ON_DEMAND" } = request;
  const { labels = {}, taints, tags = {}, version = cluster.version, remoteAccess, nodeRepairConfig } = request;
  const templateData = template?.LaunchTemplateData ?? {};
  checkClusterActive(cluster);
  if (!/^[0-9A-Za-z][\w-]{0,62}$/.test(nodegroupName)) {
    throw invalidParameter("The name must have 1 to 63 characters, and match ^[0-9A-Za-z][A-Za-z0-9\\-_]*");
  }
  checkTags(tags);
  checkLabels(labels);
  checkTaints(taints ?? []);
  checkOneOf("capacityType", capacityType, ["ON_DEMAND", "SPOT", "CAPACITY_BLOCK"]);
  checkNodeRepairConfig(nodeRepairConfig);
  const scalingConfig = request.scalingConfig ?? { minSize: 1, desiredSize: 2, maxSize: 2 };
  if ([scalingConfig.minSize, scalingConfig.desiredSize, scalingConfig.maxSize].includes(undefined)) {
    throw invalidParameter("A scalingConfig needs all of minSize, desiredSize and maxSize.");
  }
  checkScalingConfig(scalingConfig);
  checkNodeGroupRole(nodeRole, facts.role);
  checkSubnets(subnets, facts);

  const amiType = validateAmiType(request, templateData, version);
  if (version !== cluster.version) {
    throw invalidParameter(
      `Nodegroup Kubernetes version should be equal to Cluster kubernetes version ${cluster.version}`,
    );
  }
  if (template && (request.diskSize !== undefined || remoteAccess)) {
    throw invalidParameter("With a launch template, disk size and remote access must be specified within it.");
  }
  checkLaunchTemplate(templateData, amiType, capacityType);
  const isWindows = amiType.startsWith("WINDOWS");
  if (isWindows && cluster.kubernetesNetworkConfig?.ipFamily === "ipv6")
    throw invalidParameter("Windows node groups are not supported in an IPv6 cluster.");
  const requestedInstanceTypes = request.instanceTypes?.length ? request.instanceTypes : undefined;
  if (requestedInstanceTypes && templateData.InstanceType) {
    throw invalidParameter("Cannot specify instance types in both the launch template and the node group.");
  }
  const instanceTypes = templateData.InstanceType ? undefined : (requestedInstanceTypes ?? ["t3.medium"]);
  checkInstanceTypes(instanceTypes ?? [templateData.InstanceType ?? ""], amiType);
  return {
    nodegroupName,
    nodeRole,
    subnets,
    capacityType,
    scalingConfig,
    instanceTypes,
    version,
    labels,
    taints,
    tags,
    remoteAccess,
    nodeRepairConfig,
    amiType: amiType as Nodegroup["amiType"],
    diskSize: template ? undefined : (request.diskSize ?? (isWindows ? 50 : 20)),
    updateConfig: validateUpdateConfig(scalingConfig, request.updateConfig),
  };
}

/**
 * Validates UpdateNodegroupVersion, and returns the resulting Kubernetes version. `template` is the launch template
 * version in the request, or else the group's current one. A request with neither a version nor a release version moves
 * the group to the cluster's version.
 */
export function validateNodeGroupVersionUpdate(
  group: Nodegroup,
  request: NodeGroupVersionRequest,
  { cluster, template }: Pick<NodeGroupFacts, "cluster" | "template">,
): string {
  const { amiType = "", instanceTypes } = group;
  const templateData = template?.LaunchTemplateData ?? {};
  checkClusterActive(cluster);
  if (template?.LaunchTemplateId !== group.launchTemplate?.id) {
    throw invalidParameter("A node group's launch template cannot be added or swapped. Only its version can change.");
  }
  if ((amiType === "CUSTOM") !== !!templateData.ImageId) {
    throw invalidParameter(
      `You must continue to ${templateData.ImageId ? "not " : ""}specify an image id within the launch template`,
    );
  }
  if (!instanceTypes !== !!templateData.InstanceType) {
    throw invalidParameter(
      `You must continue to ${instanceTypes ? "not " : ""}specify an instance type within the launch template`,
    );
  }
  // The user guide states this requirement, but not how EKS fails without it.
  if (group.capacityType === "CAPACITY_BLOCK" && group.scalingConfig?.desiredSize !== 0) {
    throw invalidParameter("The desired size of a node group in a Capacity Block must be 0 for an update.");
  }
  if (templateData.ImageId) checkNoVersions(request);
  checkLaunchTemplate(templateData, amiType, group.capacityType);
  checkInstanceTypes(instanceTypes ?? [templateData.InstanceType ?? ""], amiType);

  const versionOfRelease = /^(AL|WINDOWS)/.test(amiType)
    ? /^\d+\.\d+/.exec(request.releaseVersion ?? "")?.[0]
    : group.version;
  const version = request.version ?? (request.releaseVersion ? versionOfRelease : cluster.version) ?? "";
  if (version !== cluster.version && version !== group.version) {
    throw invalidParameter(
      `Nodegroup Kubernetes version should be equal to Cluster kubernetes version ${cluster.version} or NodeGroup kubernetes version ${group.version}`,
    );
  }
  return version;
}

/**
 * A cluster can be upgraded only when its node groups are at its current version, and rolled back only when they are at
 * the target version. Groups with a custom AMI are exempt.
 */
export function checkNodeGroupVersions(cluster: Cluster, target: string, groups: Nodegroup[]): void {
  const requiredVersion = minorVersionOf(target) > minorVersionOf(cluster.version ?? "") ? cluster.version : target;
  const mismatchedGroups = groups.filter(({ amiType, version }) => amiType !== "CUSTOM" && version !== requiredVersion);
  if (mismatchedGroups.length > 0) {
    const names = mismatchedGroups.map(({ nodegroupName }) => nodegroupName).join(", ");
    throw invalidParameter(
      `Nodegroups ${names} must be at version ${requiredVersion} before the cluster moves to ${target}`,
    );
  }
}
