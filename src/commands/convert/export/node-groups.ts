import { parse as parseToml } from "smol-toml";
import { stringify } from "yaml";
import { groupsOf } from "../../../config/node-groups";
import { DEFAULT_WINDOWS } from "../../../eks/node-groups";
import { awsPolicy, NODE_POLICIES, SSM_POLICY } from "../../../eks/policies";
import { isReserved, type NodeGroup } from "../../../eks/resolve-group";
import { ACCOUNT_STAND_IN } from "../../../eks/stand-ins";
import type { Data } from "../draft";
import type { Input } from "../input";
import { compact, nonEmpty } from "../omit-empty";
import { type Context, lost, policyDocument } from "./context";
import { subnetAlias } from "./network";

const CARRIED = [
  ...["type", "instanceTypes", "capacityType", "size", "os", "ami", "subnets", "zones", "disk", "labels", "taints"],
  ...["tags", "maxPods", "kubelet", "policies", "statements", "roleName", "roleArn", "securityGroups", "userData"],
  ...["metadataHopLimit", "ssm", "ssh", "update", "nodeRepair", "launchTemplate"],
  ...["instancesDistribution", "capacityReservation", "efa", "placementGroup", "localNvme", "bootstrapCommand"],
];

export function exportGroups(context: Context): Data {
  const ofType = (wanted: NodeGroup["type"]): Data[] | undefined =>
    nonEmpty(
      groupsOf(context.config)
        .filter(({ type }) => type === wanted)
        .map((group) => exportGroup(group, context.root.at("nodeGroups", group.key), context)),
    );
  return { managedNodeGroups: ofType("managed"), nodeGroups: ofType("selfManaged") };
}

function exportGroup(group: NodeGroup, input: Input, context: Context): Data {
  const { size, launchTemplate, update, metadataHopLimit = 1 } = group;
  input.mappedAt(CARRIED);
  input.at("version").lacking("eksctl creates a group at the cluster's version.");
  input.at("renamedFrom").lacking("eksctl starts a group at its desiredCapacity, whatever it replaces.");
  input.at("amiRefresh").changed("eksctl starts a group on AWS's newest image.");
  if (group.os === "windows") input.mappedAt(["amiType"]);
  else input.at("amiType").lacking("eksctl derives the image from amiFamily and the instance types.");
  if (typeof group.placementGroup === "boolean" && group.placementGroup !== (group.efa && !isReserved(group)))
    input
      .at("placementGroup")
      .unsupported("eksctl creates a placement group if, and only if, the group has EFA and no reservation.");
  if (group.os !== "al2023") input.at("localNvme").lacking("eksctl sets up local disks only on AL2023.");
  input.at("update", "force").lacking("This is a flag of `eksctl upgrade nodegroup`.");
  if (launchTemplate === false) input.at("launchTemplate").unsupported("eksctl always creates a launch template.");
  if (metadataHopLimit > 2) input.at("metadataHopLimit").unsupported("eksctl's hop limit is 1 or 2. The file has 2.");

  const placement = placementOf(group, context);
  const common = {
    name: group.key,
    ...instancesOf(group),
    ...{ minSize: size.min, desiredCapacity: size.desired, maxSize: size.max },
    ...placement,
    labels: compact(context.config.nodeGroups[group.key]?.labels ?? {}),
    taints: nonEmpty(group.taints),
    tags: compact(group.tags),
    iam: iamOf(group, context),
    updateConfig:
      update &&
      compact({ maxUnavailable: update.maxUnavailable, maxUnavailablePercentage: update.maxUnavailablePercentage }),
    nodeRepairConfig:
      typeof group.nodeRepair === "object"
        ? { enabled: true, ...group.nodeRepair }
        : compact({ enabled: group.nodeRepair }),
  };
  if (typeof launchTemplate === "object") {
    return { ...common, launchTemplate: { id: launchTemplate.id, version: String(launchTemplate.version) } };
  }
  const { sizeGiB, type, iops, throughput, kmsKeyArn } = group.disk;
  return {
    ...common,
    amiFamily: familyOf(group),
    ...reservationOf(group),
    ami: group.ami,
    ...{ volumeSize: sizeGiB, volumeType: type, volumeIOPS: iops, volumeThroughput: throughput },
    ...{ volumeEncrypted: true, volumeKmsKeyID: kmsKeyArn?.replace(new RegExp(`^.*:${ACCOUNT_STAND_IN}:key/`), "") },
    maxPodsPerNode: group.maxPods,
    disablePodIMDS: metadataHopLimit === 1,
    securityGroups: compact({ attachIDs: nonEmpty(group.securityGroups) }),
    ssh: sshOf(group, placement.privateNetworking, input.at("ssh"), context),
    ...(group.os === "bottlerocket"
      ? settingsOf(group, input.at("userData"))
      : bootstrapOf(group, input.at("userData"))),
  };
}

function familyOf({ os, amiType = DEFAULT_WINDOWS, bootstrapCommand }: NodeGroup): string {
  if (os === "windows")
    return `WindowsServer${/\d{4}/.exec(amiType)?.[0]}${amiType.includes("FULL") ? "Full" : "Core"}Container`;
  // For this AMI family, eksctl accepts a script as the command that joins the node to the cluster.
  if (bootstrapCommand) return "Ubuntu2404";
  return os === "bottlerocket" ? "Bottlerocket" : "AmazonLinux2023";
}

function reservationOf(group: NodeGroup): Data {
  const { efa, placementGroup, capacityType, capacityReservation: given } = group;
  const key = given?.startsWith("arn:") ? "capacityReservationResourceGroupARN" : "capacityReservationID";
  return {
    efaEnabled: efa || undefined,
    placement: typeof placementGroup === "string" ? { groupName: placementGroup } : undefined,
    capacityReservation: isReserved(group)
      ? { capacityReservationTarget: { [key]: given } }
      : compact({ capacityReservationPreference: given }),
    instanceMarketOptions: capacityType === "capacityBlock" ? { marketType: "capacity-block" } : undefined,
  };
}

function instancesOf({ type, instanceTypes, capacityType, launchTemplate, instancesDistribution }: NodeGroup): Data {
  const isSpot = capacityType === "spot";
  const single = instanceTypes.length === 1 && launchTemplate === true ? { instanceType: instanceTypes[0] } : undefined;
  if (type === "managed") return { ...(single ?? { instanceTypes }), spot: isSpot || undefined };
  if (single && !isSpot && !instancesDistribution) return single;
  const { spotMaxPrice: maxPrice, ...given } = instancesDistribution ?? {};
  const usual = { onDemandBaseCapacity: 0, onDemandPercentageAboveBaseCapacity: isSpot ? 0 : 100 };
  return { instancesDistribution: { instanceTypes, ...usual, ...given, maxPrice } };
}

function placementOf(
  { subnets, zones }: NodeGroup,
  { config, deployed }: Context,
): Data & { privateNetworking: boolean } {
  const { network } = config;
  const ids = (tier: "private" | "public"): string[] | undefined =>
    "vpcId" in network ? network[`${tier}Subnets`] : deployed?.subnets[tier].map(({ id }) => id);
  if (Array.isArray(subnets))
    return { privateNetworking: !subnets.some((id) => ids("public")?.includes(id)), subnets: subnets.map(subnetAlias) };
  return {
    privateNetworking: subnets ? subnets === "private" : ids("private")?.length !== 0,
    availabilityZones: zones,
  };
}

/** Always lists the policies. The list replaces eksctl's defaults, which would add the Session Manager policy. */
function iamOf({ key, roleArn, policies, statements, ssm }: NodeGroup, { config }: Context): Data {
  if (roleArn) return { instanceRoleARN: roleArn };
  const builtIn = [...NODE_POLICIES, ...(ssm ? [SSM_POLICY] : [])].map((name) => awsPolicy(config.partition, name));
  return {
    instanceRoleName: config.nodeGroups[key]?.roleName,
    instanceRolePermissionsBoundary: config.iam.permissionsBoundary,
    attachPolicyARNs: [...new Set([...builtIn, ...policies])],
    attachPolicy: policyDocument(statements),
  };
}

function sshOf({ ssh, key }: NodeGroup, isPrivate: boolean, input: Input, context: Context): Data | undefined {
  if (!ssh) return undefined;
  const { keyName, publicKey, cidrs, securityGroups } = ssh;
  const isOpen = securityGroups.length === 0 && !isPrivate;
  if ((cidrs ?? []).join() !== (isOpen ? "0.0.0.0/0" : "")) {
    const reach = securityGroups.length ? "the security groups" : isPrivate ? "the VPC" : "the internet";
    lost(
      cidrs ? input.at("cidrs") : input,
      `eksctl takes no ranges for SSH. It opens group ${key} to ${reach}.`,
      context,
    );
  }
  return { allow: true, publicKeyName: keyName, publicKey, sourceSecurityGroupIds: nonEmpty(securityGroups) };
}

function bootstrapOf({ type, os, userData, kubelet, bootstrapCommand, localNvme }: NodeGroup, input: Input): Data {
  const isShell = !/^#!(?!.*\b(ba)?sh\b)/.test(userData ?? "");
  if (!isShell) input.unsupported("eksctl runs bootstrap commands with bash only.");
  const preBootstrapCommands = userData && isShell ? [userData] : undefined;
  if (os === "windows") return { preBootstrapCommands };
  if (bootstrapCommand)
    return {
      preBootstrapCommands,
      overrideBootstrapCommand: `source /var/lib/cloud/scripts/eksctl/bootstrap.helper.sh\n${bootstrapCommand}`,
    };
  if (type === "selfManaged" && !localNvme) return { preBootstrapCommands, kubeletExtraConfig: compact(kubelet) };
  // A managed node group has no kubeletExtraConfig, but on AL2023 its overrideBootstrapCommand is a NodeConfig.
  const spec = compact({
    kubelet: compact(kubelet) && { config: kubelet },
    instance: localNvme ? { localStorage: { strategy: "RAID0" } } : undefined,
  });
  const nodeConfig = { apiVersion: "node.eks.aws/v1alpha1", kind: "NodeConfig", spec };
  return {
    preBootstrapCommands,
    overrideBootstrapCommand: spec && stringify(nodeConfig, { version: "1.1" }),
  };
}

function settingsOf({ userData }: NodeGroup, input: Input): Data {
  const { settings, ...others } = parseToml(userData ?? "");
  if (compact(others)) input.unsupported("eksctl takes only the tables under [settings].");
  return { bottlerocket: settings && { settings } };
}
