// Converts the launch template of an adopted node group to keys of the config.
import type { LaunchTemplateBlockDeviceMapping, ResponseLaunchTemplateData } from "@aws-sdk/client-ec2";
import { attempt } from "es-toolkit/util/attempt";
import { load } from "js-yaml";
import PostalMime from "postal-mime";
import * as z from "zod";
import { passwordRanges } from "../../../diagnostics/passwords";
import type { NodeOs } from "../../../eks/node-groups";
import { omitUndefined, undefinedIfEmpty } from "../omit-empty";
import type { YamlMapping } from "../output-draft";
import type { LaunchTemplateContent, UserDataPart } from "./cluster-resources";

/** The size in GiB of the data disk of AWS's Linux images. */
const IMAGE_DISK_GIB = 20;

/** Splits user data into its MIME parts. Other user data, such as Bottlerocket's, is one part without a type. */
export async function userDataPartsOf(base64 = ""): Promise<UserDataPart[]> {
  const userData = Buffer.from(base64, "base64").toString();
  if (!/^Content-Type: multipart\//im.test(userData)) return userData.trim() ? [{ content: userData }] : [];
  const { attachments, text } = await PostalMime.parse(userData, { attachmentEncoding: "utf8" });
  const parts = attachments.map(({ mimeType, content }) => ({ type: mimeType, content: content as string }));
  return text?.trim() ? [...parts, { type: "text/plain", content: text }] : parts;
}

export interface ConvertedTemplate {
  settings: YamlMapping;
  /** What the config has no key for. If there is any, the settings are not used. */
  unconverted: string[];
  /** How nodes will differ once ekstack's own template replaces this one. */
  differences: string[];
}

export function convertLaunchTemplate(
  { data, userData }: LaunchTemplateContent,
  os: NodeOs,
  clusterSecurityGroupId: string,
): ConvertedTemplate {
  const {
    InstanceType,
    UserData,
    TagSpecifications,
    EbsOptimized,
    Monitoring,
    KeyName,
    SecurityGroupIds,
    NetworkInterfaces = [],
    BlockDeviceMappings = [],
    MetadataOptions: { HttpPutResponseHopLimit = 1, HttpTokens, HttpEndpoint, State, ...otherMetadataOptions } = {},
    ...otherData
  } = data;
  const [{ Groups, DeviceIndex, DeleteOnTermination, ...otherInterfaceSettings } = {}, ...otherInterfaces] =
    NetworkInterfaces;
  const groupIds = securityGroupIdsIn(data);
  const disk = convertDisks(BlockDeviceMappings, os);
  const bootSettings = convertUserData(userData, os);
  const unconverted = {
    ...otherData,
    ...otherMetadataOptions,
    NetworkInterfaces: [otherInterfaceSettings, ...otherInterfaces],
    "a disabled metadata service": HttpEndpoint === "disabled",
    BlockDeviceMappings: !disk,
    UserData: !bootSettings,
    Windows: os === "windows",
  };
  const isUnencrypted = !BlockDeviceMappings.some(({ Ebs }) => Ebs?.Encrypted);
  return {
    settings: {
      ...omitUndefined({
        disk,
        securityGroups: undefinedIfEmpty(groupIds.filter((id) => id !== clusterSecurityGroupId)),
        clusterSecurityGroup: groupIds.length && !groupIds.includes(clusterSecurityGroupId) ? false : undefined,
        metadataHopLimit: HttpPutResponseHopLimit === 1 ? undefined : HttpPutResponseHopLimit,
        // A key pair in a template opens no port.
        ssh: KeyName ? { keyName: KeyName, cidrs: [] } : undefined,
      }),
      ...bootSettings,
    },
    unconverted: Object.entries(unconverted).flatMap(([field, value]) => (hasEffect(value) ? field : [])),
    differences: [
      ...(isUnencrypted ? ["encrypted disks"] : []),
      ...(HttpTokens === "required" ? [] : ["only IMDSv2"]),
      ...(Monitoring?.Enabled ? ["no detailed monitoring"] : []),
    ],
  };
}

export function securityGroupIdsIn({ SecurityGroupIds, NetworkInterfaces }: ResponseLaunchTemplateData): string[] {
  return [...(SecurityGroupIds ?? []), ...(NetworkInterfaces?.[0]?.Groups ?? [])];
}

/** Whether a field of a template differs from leaving it out. */
function hasEffect(value: unknown): boolean {
  if (typeof value === "object" && value !== null) return Object.values(value).some(hasEffect);
  return Boolean(value) && value !== "disabled";
}

/** Returns the `disk` key, or undefined if the template has other disks than those of the image. */
function convertDisks(mappings: LaunchTemplateBlockDeviceMapping[], os: NodeOs): object | undefined {
  const dataDevice = os === "bottlerocket" ? "/dev/xvdb" : "/dev/xvda";
  const isImageDisk = ({ DeviceName, Ebs }: LaunchTemplateBlockDeviceMapping): boolean =>
    [dataDevice, "/dev/xvda"].includes(DeviceName ?? "") && !Ebs?.SnapshotId && Ebs?.DeleteOnTermination !== false;
  if (!mappings.every(isImageDisk)) return undefined;
  const ebs = mappings.find(({ DeviceName }) => DeviceName === dataDevice)?.Ebs ?? {};
  return omitUndefined({
    sizeGiB: ebs.VolumeSize || IMAGE_DISK_GIB,
    type: ebs.VolumeType === "gp3" ? undefined : ebs.VolumeType,
    iops: ebs.Iops || undefined,
    throughput: ebs.Throughput || undefined,
    kmsKeyArn: ebs.KmsKeyId || undefined,
  });
}

const kubeletOnlyNodeConfig = z.object({
  spec: z.strictObject({ kubelet: z.strictObject({ config: z.looseObject({ maxPods: z.int().optional() }) }) }),
});

/** Returns the keys that have the user data's effect. User data with a password is not copied into a config. */
function convertUserData(parts: UserDataPart[], os: NodeOs): YamlMapping | undefined {
  if (parts.some(({ content }) => passwordRanges(content).length > 0)) return undefined;
  const [nodeConfig, secondNodeConfig] = parts.filter(({ type }) => type === "application/node.eks.aws");
  const [script, secondScript] = parts.filter((part) => part !== nodeConfig);
  const scriptTypes: (string | undefined)[] =
    os === "bottlerocket" ? [undefined] : ["text/x-shellscript", "text/cloud-config"];
  if (secondNodeConfig ?? secondScript ?? (script && !scriptTypes.includes(script.type))) return undefined;
  const scriptSettings = script && { userData: script.content };
  if (!nodeConfig) return { ...scriptSettings };
  const config = kubeletOnlyNodeConfig.safeParse(attempt(() => load(nodeConfig.content))[1]).data?.spec.kubelet.config;
  if (!config) return undefined;
  const { maxPods, ...kubelet } = config;
  return { ...omitUndefined({ maxPods, kubelet: omitUndefined(kubelet) }), ...scriptSettings };
}
