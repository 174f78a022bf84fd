import { parse as parseToml } from "smol-toml";
import { stringify } from "yaml";
import { nodeGroupsOf } from "../../../config/node-groups";
import { DEFAULT_WINDOWS_AMI_TYPE } from "../../../eks/node-groups";
import { awsManagedPolicyArn, NODE_POLICIES, SSM_POLICY } from "../../../eks/policies";
import { usesCapacityReservation, type NodeGroup } from "../../../eks/resolve-node-group";
import { ACCOUNT_ID_PLACEHOLDER } from "../../../eks/placeholders";
import type { YamlMapping } from "../output-draft";
import type { InputValue } from "../input-value";
import { omitUndefined, undefinedIfEmpty } from "../omit-empty";
import { type EksctlExportContext, reportUnsupported, policyDocument } from "./context";
import { subnetAlias } from "./network";

const MAPPED_KEYS = [
  "type",
  "instanceTypes",
  "capacityType",
  "size",
  "os",
  "ami",
  "subnets",
  "zones",
  "disk",
  "labels",
  "taints",
  "tags",
  "maxPods",
  "kubelet",
  "policies",
  "statements",
  "roleName",
  "roleArn",
  "securityGroups",
  "userData",
  "metadataHopLimit",
  "ssm",
  "ssh",
  "update",
  "nodeRepair",
  "launchTemplate",
  "instancesDistribution",
  "capacityReservation",
  "efa",
  "placementGroup",
  "localNvme",
  "bootstrapCommand",
];

export function exportNodeGroups(context: EksctlExportContext): YamlMapping {
  const exportGroupsOfType = (groupType: NodeGroup["type"]): YamlMapping[] | undefined =>
    undefinedIfEmpty(
      nodeGroupsOf(context.config)
        .filter(({ type }) => type === groupType)
        .map((group) => exportNodeGroup(group, context.inputRoot.at("nodeGroups", group.key), context)),
    );
  return { managedNodeGroups: exportGroupsOfType("managed"), nodeGroups: exportGroupsOfType("selfManaged") };
}

function exportNodeGroup(group: NodeGroup, input: InputValue, context: EksctlExportContext): YamlMapping {
  const { size, launchTemplate, update, metadataHopLimit = 1 } = group;
  input.markMappedAt(MAPPED_KEYS);
  input.at("version").markUnsupportedIfUsed("eksctl creates a group at the cluster's version.");
  input.at("renamedFrom").markUnsupportedIfUsed("eksctl starts a group at its desiredCapacity, whatever it replaces.");
  input.at("amiRefresh").markChanged("eksctl starts a group on AWS's newest image.");
  if (group.os === "windows") input.markMappedAt(["amiType"]);
  else input.at("amiType").markUnsupportedIfUsed("eksctl derives the image from amiFamily and the instance types.");
  if (
    typeof group.placementGroup === "boolean" &&
    group.placementGroup !== (group.efa && !usesCapacityReservation(group))
  )
    input
      .at("placementGroup")
      .markUnsupported("eksctl creates a placement group if, and only if, the group has EFA and no reservation.");
  if (group.os !== "al2023") input.at("localNvme").markUnsupportedIfUsed("eksctl sets up local disks only on AL2023.");
  input.at("update", "force").markUnsupportedIfUsed("This is a flag of `eksctl upgrade nodegroup`.");
  input.at("update", "updateStrategy").markUnsupportedIfUsed("eksctl's file has no update strategy.");
  if (group.clusterSecurityGroup) input.markMappedAt(["clusterSecurityGroup"]);
  else input.at("clusterSecurityGroup").markUnsupported("eksctl attaches security groups of its own.");
  if (launchTemplate === false) input.at("launchTemplate").markUnsupported("eksctl always creates a launch template.");
  if (metadataHopLimit > 2)
    input.at("metadataHopLimit").markUnsupported("eksctl's hop limit is 1 or 2. The file has 2.");

  const subnetSettings = exportSubnets(group, context);
  const commonSettings = {
    name: group.key,
    ...exportInstances(group),
    minSize: size.min,
    desiredCapacity: size.desired,
    maxSize: size.max,
    ...subnetSettings,
    labels: omitUndefined(context.config.nodeGroups[group.key]?.labels ?? {}),
    taints: undefinedIfEmpty(group.taints),
    tags: omitUndefined(group.tags),
    iam: exportNodeRole(group, context),
    updateConfig:
      update &&
      omitUndefined({
        maxUnavailable: update.maxUnavailable,
        maxUnavailablePercentage: update.maxUnavailablePercentage,
      }),
    nodeRepairConfig:
      typeof group.nodeRepair === "object"
        ? { enabled: true, ...group.nodeRepair }
        : omitUndefined({ enabled: group.nodeRepair }),
  };
  if (typeof launchTemplate === "object") {
    return { ...commonSettings, launchTemplate: { id: launchTemplate.id, version: String(launchTemplate.version) } };
  }
  const { sizeGiB, type, iops, throughput, kmsKeyArn } = group.disk;
  return {
    ...commonSettings,
    amiFamily: amiFamilyOf(group),
    ...exportCapacityReservation(group),
    ami: group.ami,
    volumeSize: sizeGiB,
    volumeType: type,
    volumeIOPS: iops,
    volumeThroughput: throughput,
    volumeEncrypted: true,
    volumeKmsKeyID: kmsKeyArn?.replace(new RegExp(`^.*:${ACCOUNT_ID_PLACEHOLDER}:key/`), ""),
    maxPodsPerNode: group.maxPods,
    disablePodIMDS: metadataHopLimit === 1,
    securityGroups: omitUndefined({ attachIDs: undefinedIfEmpty(group.securityGroups) }),
    ssh: exportSsh(group, subnetSettings.privateNetworking, input.at("ssh"), context),
    ...(group.os === "bottlerocket"
      ? exportBottlerocket(group, input.at("userData"))
      : exportBootstrap(group, input.at("userData"))),
  };
}

function amiFamilyOf({ os, amiType = DEFAULT_WINDOWS_AMI_TYPE, bootstrapCommand }: NodeGroup): string {
  if (os === "windows")
    return `WindowsServer${/\d{4}/.exec(amiType)?.[0]}${amiType.includes("FULL") ? "Full" : "Core"}Container`;
  // For this AMI family, eksctl accepts a script as the command that joins the node to the cluster.
  if (bootstrapCommand) return "Ubuntu2404";
  return os === "bottlerocket" ? "Bottlerocket" : "AmazonLinux2023";
}

function exportCapacityReservation(group: NodeGroup): YamlMapping {
  const { efa, placementGroup, capacityType, capacityReservation: reservation } = group;
  const key = reservation?.startsWith("arn:") ? "capacityReservationResourceGroupARN" : "capacityReservationID";
  return {
    efaEnabled: efa || undefined,
    placement: typeof placementGroup === "string" ? { groupName: placementGroup } : undefined,
    capacityReservation: usesCapacityReservation(group)
      ? { capacityReservationTarget: { [key]: reservation } }
      : omitUndefined({ capacityReservationPreference: reservation }),
    instanceMarketOptions: capacityType === "capacityBlock" ? { marketType: "capacity-block" } : undefined,
  };
}

function exportInstances({
  type,
  instanceTypes,
  capacityType,
  launchTemplate,
  instancesDistribution,
}: NodeGroup): YamlMapping {
  const isSpot = capacityType === "spot";
  const singleTypeSettings =
    instanceTypes.length === 1 && launchTemplate === true ? { instanceType: instanceTypes[0] } : undefined;
  if (type === "managed") return { ...(singleTypeSettings ?? { instanceTypes }), spot: isSpot || undefined };
  if (singleTypeSettings && !isSpot && !instancesDistribution) return singleTypeSettings;
  const { spotMaxPrice: maxPrice, ...distributionOverrides } = instancesDistribution ?? {};
  const distributionDefaults = { onDemandBaseCapacity: 0, onDemandPercentageAboveBaseCapacity: isSpot ? 0 : 100 };
  return { instancesDistribution: { instanceTypes, ...distributionDefaults, ...distributionOverrides, maxPrice } };
}

function exportSubnets(
  { subnets, zones }: NodeGroup,
  { config, deployed }: EksctlExportContext,
): YamlMapping & { privateNetworking: boolean } {
  const { network } = config;
  const subnetIdsOf = (tier: "private" | "public"): string[] | undefined =>
    "vpcId" in network ? network[`${tier}Subnets`] : deployed?.subnets[tier].map(({ id }) => id);
  if (Array.isArray(subnets))
    return {
      privateNetworking: !subnets.some((id) => subnetIdsOf("public")?.includes(id)),
      subnets: subnets.map(subnetAlias),
    };
  return {
    privateNetworking: subnets ? subnets === "private" : subnetIdsOf("private")?.length !== 0,
    availabilityZones: zones,
  };
}

/** Always lists the policies. The list replaces eksctl's defaults, which would add the Session Manager policy. */
function exportNodeRole(
  { key, roleArn, policies, statements, ssm }: NodeGroup,
  { config }: EksctlExportContext,
): YamlMapping {
  if (roleArn) return { instanceRoleARN: roleArn };
  const builtInPolicies = [...NODE_POLICIES, ...(ssm ? [SSM_POLICY] : [])].map((name) =>
    awsManagedPolicyArn(config.partition, name),
  );
  return {
    instanceRoleName: config.nodeGroups[key]?.roleName,
    instanceRolePermissionsBoundary: config.iam.permissionsBoundary,
    attachPolicyARNs: [...new Set([...builtInPolicies, ...policies])],
    attachPolicy: policyDocument(statements),
  };
}

function exportSsh(
  { ssh, key }: NodeGroup,
  isPrivate: boolean,
  input: InputValue,
  context: EksctlExportContext,
): YamlMapping | undefined {
  if (!ssh) return undefined;
  const { keyName, publicKey, cidrs, securityGroups } = ssh;
  const isOpenToInternet = securityGroups.length === 0 && !isPrivate;
  if ((cidrs ?? []).join() !== (isOpenToInternet ? "0.0.0.0/0" : "")) {
    const allowedSources = securityGroups.length ? "the security groups" : isPrivate ? "the VPC" : "the internet";
    reportUnsupported(
      cidrs ? input.at("cidrs") : input,
      `eksctl takes no ranges for SSH. It opens group ${key} to ${allowedSources}.`,
      context,
    );
  }
  return { allow: true, publicKeyName: keyName, publicKey, sourceSecurityGroupIds: undefinedIfEmpty(securityGroups) };
}

function exportBootstrap(
  { type, os, userData, kubelet, bootstrapCommand, localNvme }: NodeGroup,
  input: InputValue,
): YamlMapping {
  const isShell = !/^#!(?!.*\b(ba)?sh\b)/.test(userData ?? "");
  if (!isShell) input.markUnsupported("eksctl runs bootstrap commands with bash only.");
  const preBootstrapCommands = userData && isShell ? [userData] : undefined;
  if (os === "windows") return { preBootstrapCommands };
  if (bootstrapCommand)
    return {
      preBootstrapCommands,
      overrideBootstrapCommand: `source /var/lib/cloud/scripts/eksctl/bootstrap.helper.sh\n${bootstrapCommand}`,
    };
  if (type === "selfManaged" && !localNvme) return { preBootstrapCommands, kubeletExtraConfig: omitUndefined(kubelet) };
  // A managed node group has no kubeletExtraConfig, but on AL2023 its overrideBootstrapCommand is a NodeConfig.
  const spec = omitUndefined({
    kubelet: omitUndefined(kubelet) && { config: kubelet },
    instance: localNvme ? { localStorage: { strategy: "RAID0" } } : undefined,
  });
  const nodeConfig = { apiVersion: "node.eks.aws/v1alpha1", kind: "NodeConfig", spec };
  return {
    preBootstrapCommands,
    overrideBootstrapCommand: spec && stringify(nodeConfig, { version: "1.1" }),
  };
}

function exportBottlerocket({ userData }: NodeGroup, input: InputValue): YamlMapping {
  const { settings, ...otherTables } = parseToml(userData ?? "");
  if (omitUndefined(otherTables)) input.markUnsupported("eksctl takes only the tables under [settings].");
  return { bottlerocket: settings && { settings } };
}
