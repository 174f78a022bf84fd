import type { LaunchTemplateVersion, RequestLaunchTemplateData } from "@aws-sdk/client-ec2";
import type { Cluster, Nodegroup } from "@aws-sdk/client-eks";
import { parse as parseToml, stringify as toToml } from "smol-toml";
import { stringify as toYaml } from "yaml";
import { findInstanceType } from "../../../src/eks/instance-types";
import { AMI_TYPES, DATA_DEVICE } from "../../aws/images";
import type { LabelsAndTaints } from "../../cluster-view";
import { mimeBoundaryOf, decodeUserData, NODE_CONFIG_MIME_TYPE } from "../../join/user-data";
import { TAINT_EFFECTS } from "../rules/node-group-settings";

/** The AMI and launch template version of a node group's instances. A change to either replaces the instances. */
export interface LaunchRevision {
  imageId: string;
  template?: LaunchTemplateVersion;
}

/** Returns the node group's own labels and taints, in Kubernetes' form. */
export function labelsAndTaintsOf({ labels = {}, taints = [] }: Nodegroup): LabelsAndTaints {
  return {
    labels,
    taints: taints.map(({ key = "", value, effect = "NO_SCHEDULE" }) => ({
      key,
      value,
      effect: TAINT_EFFECTS[effect],
    })),
  };
}

/** Returns the node group's labels and taints, plus the labels that EKS adds. */
export function allLabelsAndTaintsOf(group: Nodegroup, { imageId, template }: LaunchRevision): LabelsAndTaints {
  const { labels, taints } = labelsAndTaintsOf(group);
  const eksLabels = {
    nodegroup: group.nodegroupName,
    "nodegroup-image": imageId,
    capacityType: group.capacityType,
    ...(template && {
      sourceLaunchTemplateId: template.LaunchTemplateId,
      sourceLaunchTemplateVersion: template.VersionNumber,
    }),
  };
  const eksLabelEntries = Object.entries(eksLabels).map(
    ([key, value]) => [`eks.amazonaws.com/${key}`, String(value)] as const,
  );
  return { labels: { ...labels, ...Object.fromEntries(eksLabelEntries) }, taints };
}

/** Returns the lowest max-pods value among the instance types, capped at 110, or at 250 with 30 or more vCPUs. */
function maxPodsOf(names: string[], hasPrefixDelegation: boolean): number {
  const limits = names
    .flatMap((name) => findInstanceType(name) ?? [])
    .map(({ cpus, interfaces, addressesPerInterface, hypervisor }) => {
      const addressesPerSlot = hasPrefixDelegation && hypervisor !== "xen" ? 16 : 1;
      return Math.min(cpus < 30 ? 110 : 250, interfaces * (addressesPerInterface - 1) * addressesPerSlot + 2);
    });
  return Math.min(...limits);
}

/** Adds EKS's NodeConfig to AL2023 user data. It comes first, so that a NodeConfig of the user's overrides it. */
function withNodeConfig(
  userData: string,
  cluster: Cluster,
  { labels, taints }: LabelsAndTaints,
  maxPods: number,
): string {
  const { name, endpoint: apiServerEndpoint, certificateAuthority, kubernetesNetworkConfig: network } = cluster;
  const cidr = network?.serviceIpv6Cidr ?? network?.serviceIpv4Cidr;
  const pairs = Object.entries(labels).map((pair) => pair.join("="));
  const config = toYaml({
    apiVersion: "node.eks.aws/v1alpha1",
    kind: "NodeConfig",
    spec: {
      cluster: { name, apiServerEndpoint, certificateAuthority: certificateAuthority?.data, cidr },
      kubelet: { config: { maxPods, registerWithTaints: taints }, flags: [`--node-labels=${pairs.join(",")}`] },
    },
  });
  const multipartDocument = userData || 'MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="//"\n\n--//--\n';
  const delimiter = `\n--${mimeBoundaryOf(multipartDocument)}`;
  return multipartDocument.replace(
    delimiter,
    () => `${delimiter}\nContent-Type: ${NODE_CONFIG_MIME_TYPE}\n\n${config}${delimiter}`,
  );
}

type TomlTable = Record<string, object | undefined>;

function withBottlerocketSettings(
  userData: string,
  cluster: Cluster,
  { labels, taints }: LabelsAndTaints,
  maxPods: number,
): string {
  const document = parseToml(userData) as { settings?: { kubernetes?: TomlTable } };
  const userSettings = document.settings?.kubernetes;
  const taintsByKey: Record<string, string[]> = {};
  for (const { key, value = "", effect } of taints) (taintsByKey[key] ??= []).push(`${value}:${effect}`);
  const kubernetes = {
    "cluster-name": cluster.name,
    "api-server": cluster.endpoint,
    "cluster-certificate": cluster.certificateAuthority?.data,
    "max-pods": maxPods,
    ...userSettings,
    "node-labels": { ...labels, ...userSettings?.["node-labels"] },
    "node-taints": { ...taintsByKey, ...userSettings?.["node-taints"] },
  };
  return toToml({ ...document, settings: { ...document.settings, kubernetes } });
}

/** Adds EKS's call of the bootstrap script to Windows user data, after the user's own script. */
function withBootstrapCall(userData: string, cluster: Cluster, { labels, taints }: LabelsAndTaints): string {
  const flags = {
    "node-labels": Object.entries(labels).map((pair) => pair.join("=")),
    "register-with-taints": taints.map(({ key, value = "", effect }) => `${key}=${value}:${effect}`),
  };
  const args = Object.entries(flags).map(([flag, items]) => `--${flag}=${items.join(",")}`);
  const call = `& Start-EKSBootstrap.ps1 -EKSClusterName "${cluster.name}" -KubeletExtraArgs "${args.join(" ")}"`;
  return `${userData}<powershell>\n${call}\n</powershell>\n`;
}

export function instanceTypesOf(group: Nodegroup, { template }: LaunchRevision): string[] {
  return group.instanceTypes ?? [template?.LaunchTemplateData?.InstanceType ?? ""];
}

/**
 * Builds the launch template that EKS itself launches from: the user's template, plus defaults for what it leaves out.
 * A custom AMI gets no bootstrap user data.
 */
export function buildLaunchTemplateData(
  cluster: Cluster,
  group: Nodegroup,
  revision: LaunchRevision,
  cniValues = "",
): RequestLaunchTemplateData {
  const data = (revision.template?.LaunchTemplateData ?? {}) as RequestLaunchTemplateData;
  const family = AMI_TYPES[group.amiType ?? ""]?.family;
  const addBootstrapSettings =
    family === "al2023" ? withNodeConfig : family === "windows" ? withBootstrapCall : withBottlerocketSettings;
  const hasPrefixDelegation =
    cluster.kubernetesNetworkConfig?.ipFamily === "ipv6" || /ENABLE_PREFIX_DELEGATION\W+true/.test(cniValues);
  const maxPods = maxPodsOf(instanceTypesOf(group, revision), hasPrefixDelegation);
  const mergedUserData =
    family &&
    addBootstrapSettings(decodeUserData(data.UserData), cluster, allLabelsAndTaintsOf(group, revision), maxPods);
  const [primaryInterface, ...otherInterfaces] = data.NetworkInterfaces ?? [];
  // If the template has any security group, EKS does not attach the cluster security group to the nodes.
  const templateGroupIds = [...(data.SecurityGroupIds ?? []), ...(primaryInterface?.Groups ?? [])];
  const defaultGroupIds = [
    cluster.resourcesVpcConfig?.clusterSecurityGroupId,
    group.resources?.remoteAccessSecurityGroup,
  ];
  const Groups = templateGroupIds.length > 0 ? templateGroupIds : defaultGroupIds.flatMap((id) => id ?? []);
  return {
    KeyName: group.remoteAccess?.ec2SshKey,
    BlockDeviceMappings: family && [{ DeviceName: DATA_DEVICE[family], Ebs: { VolumeSize: group.diskSize ?? 20 } }],
    MetadataOptions: { HttpTokens: "required", HttpPutResponseHopLimit: 1 },
    ...data,
    ImageId: revision.imageId,
    UserData: mergedUserData ? Buffer.from(mergedUserData).toString("base64") : data.UserData,
    SecurityGroupIds: undefined,
    NetworkInterfaces: [{ ...primaryInterface, DeviceIndex: 0, Groups }, ...otherInterfaces],
  };
}
