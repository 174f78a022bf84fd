import { DescribeImagesCommand } from "@aws-sdk/client-ec2";
import { GetParameterCommand } from "@aws-sdk/client-ssm";
import { undefinedIfAbsent } from "./not-found";
import type { Account } from "./account";

/** The properties of an AMI that matter to a Kubernetes node. */
export interface NodeImage {
  id: string;
  family: "al2023" | "bottlerocket" | "windows" | "ubuntu";
  arch: "amd64" | "arm64";
  /** standard, nvidia, neuron or fips. For Windows, such as `2022-English-Core`. */
  variant: string;
  /** The Kubernetes minor version of its kubelet. */
  version: string;
  /** The AMI release, in the form of a managed node group's `releaseVersion`. */
  release: string;
}

export type ImageKind = Pick<NodeImage, "family" | "arch" | "variant">;

export const AMI_TYPES: Readonly<Record<string, ImageKind>> = {
  AL2023_x86_64_STANDARD: { family: "al2023", arch: "amd64", variant: "standard" },
  AL2023_ARM_64_STANDARD: { family: "al2023", arch: "arm64", variant: "standard" },
  AL2023_x86_64_NVIDIA: { family: "al2023", arch: "amd64", variant: "nvidia" },
  AL2023_ARM_64_NVIDIA: { family: "al2023", arch: "arm64", variant: "nvidia" },
  AL2023_x86_64_NEURON: { family: "al2023", arch: "amd64", variant: "neuron" },
  BOTTLEROCKET_x86_64: { family: "bottlerocket", arch: "amd64", variant: "standard" },
  BOTTLEROCKET_ARM_64: { family: "bottlerocket", arch: "arm64", variant: "standard" },
  BOTTLEROCKET_x86_64_NVIDIA: { family: "bottlerocket", arch: "amd64", variant: "nvidia" },
  BOTTLEROCKET_ARM_64_NVIDIA: { family: "bottlerocket", arch: "arm64", variant: "nvidia" },
  BOTTLEROCKET_x86_64_FIPS: { family: "bottlerocket", arch: "amd64", variant: "fips" },
  BOTTLEROCKET_ARM_64_FIPS: { family: "bottlerocket", arch: "arm64", variant: "fips" },
  ...Object.fromEntries(
    ["Core", "Full"].flatMap((edition) =>
      [2019, 2022, 2025].map((year): [string, ImageKind] => [
        `WINDOWS_${edition.toUpperCase()}_${year}_x86_64`,
        { family: "windows", arch: "amd64", variant: `${year}-English-${edition}` },
      ]),
    ),
  ),
};

/** The device whose size is the node's ephemeral storage. */
export const DATA_DEVICE = {
  al2023: "/dev/xvda",
  bottlerocket: "/dev/xvdb",
  windows: "/dev/sda1",
  ubuntu: "/dev/sda1",
} as const;

const AMI_NAME_PATTERNS = {
  al2023: /^amazon-eks-node-al2023-(?<arch>\w+)-(?<variant>\w+)-(?<version>1\.\d+)-v\d{8}$/,
  bottlerocket: /^bottlerocket-aws-k8s-(?<version>1\.\d+)(?:-(?<variant>nvidia|fips))?-(?<arch>\w+)-v(?<release>.+)$/,
  windows: /^Windows_Server-(?<variant>.+)-EKS_Optimized-(?<release>(?<version>1\.\d+)-[\d.]+)$/,
  ubuntu: /^ubuntu-eks\/k8s_(?<version>1\.\d+)\/.*-amd64-server-(?<release>\d+)$/,
};

function ssmPathOf({ family, arch, variant }: ImageKind, version: string): string {
  const architecture = arch === "amd64" ? "x86_64" : "arm64";
  return family === "al2023"
    ? `/aws/service/eks/optimized-ami/${version}/amazon-linux-2023/${architecture}/${variant}`
    : `/aws/service/bottlerocket/aws-k8s-${version}${variant === "standard" ? "" : `-${variant}`}/${architecture}`;
}

async function readSsmParameter({ ssm }: Account, Name: string): Promise<string | undefined> {
  const response = await ssm.send(new GetParameterCommand({ Name })).catch(undefinedIfAbsent);
  return response?.Parameter?.Value;
}

/** Looks up an AMI. Returns undefined if it is neither EKS-optimized nor created from one, and so has no kubelet. */
export async function findImageById(account: Account, id: string): Promise<NodeImage | undefined> {
  const Filters = [{ Name: "image-id", Values: [id] }];
  const [image] = (await account.ec2.send(new DescribeImagesCommand({ Filters }))).Images ?? [];
  if (image?.SourceImageId) {
    const source = await findImageById(account.inRegion(image.SourceImageRegion), image.SourceImageId);
    return source && { ...source, id };
  }
  for (const family of Object.keys(AMI_NAME_PATTERNS) as NodeImage["family"][]) {
    const {
      arch = "x86_64",
      variant = "standard",
      version,
      release,
    } = AMI_NAME_PATTERNS[family].exec(image?.Name ?? "")?.groups ?? {};
    if (!version) continue;
    const kind: ImageKind = { family, arch: arch === "x86_64" ? "amd64" : "arm64", variant };
    const releaseVersion =
      release ?? (await readSsmParameter(account, `${ssmPathOf(kind, version)}/${image?.Name}/release_version`));
    return { ...kind, id, version, release: releaseVersion ?? "" };
  }
  return undefined;
}

/** Returns the EKS-optimized AMI of this kind and Kubernetes version: the given `release`, or else the newest. */
export async function findEksOptimizedImage(
  account: Account,
  kind: ImageKind,
  version: string,
  release?: string,
): Promise<NodeImage | undefined> {
  const architecture = kind.arch === "amd64" ? "x86_64" : "arm64";
  const al2023ImageName =
    release && `amazon-eks-node-al2023-${architecture}-${kind.variant}-${version}-v${release.split("-")[1]}`;
  const releaseSegment = kind.family === "al2023" ? (al2023ImageName ?? "recommended") : (release ?? "latest");
  const windowsSsmPath = `/aws/service/ami-windows-latest/Windows_Server-${kind.variant}-EKS_Optimized-${version}`;
  const id = await readSsmParameter(
    account,
    `${kind.family === "windows" ? windowsSsmPath : `${ssmPathOf(kind, version)}/${releaseSegment}`}/image_id`,
  );
  const image = id ? await findImageById(account, id) : undefined;
  return !release || image?.release === release ? image : undefined;
}
