import { parse } from "yaml";
import { minorVersionOf, NEWEST_VERSION } from "../../../src/eks/versions";
import { invalidParameter } from "../errors";

/**
 * The lab has no copy of EKS's list of add-on builds. It knows each add-on's major version, and its range of minor
 * versions on the newest Kubernetes version in ekstack's catalog.
 */
type VersionRange = [major: number, oldestMinor: number, newestMinor: number, patch?: number];

const ADDON_VERSION_RANGES: Readonly<Record<string, VersionRange | ((kubernetesMinor: number) => VersionRange)>> = {
  "vpc-cni": [1, 16, 22],
  "kube-proxy": (minor) => [1, minor - 3, minor],
  // This add-on has stayed on 1.3 across Kubernetes versions, and Auto Mode requires 1.3.4.
  "eks-pod-identity-agent": () => [1, 0, 3, 10],
  "eks-node-monitoring-agent": [1, 0, 6],
  "aws-guardduty-agent": [1, 7, 12],
  coredns: [1, 11, 14],
  "aws-ebs-csi-driver": [1, 30, 60],
  "aws-efs-csi-driver": [2, 0, 3],
  "aws-mountpoint-s3-csi-driver": [2, 0, 5],
  "amazon-cloudwatch-observability": [4, 0, 10],
  "external-dns": [0, 16, 21],
  "snapshot-controller": [8, 0, 5],
  "metrics-server": [0, 7, 8],
  "kube-state-metrics": [2, 14, 18],
  "cert-manager": [1, 17, 20],
};

export const ADDON_NAMES = Object.keys(ADDON_VERSION_RANGES);

function versionRangeOf(name: string, kubernetesVersion: string): VersionRange {
  const versionRange = Object.hasOwn(ADDON_VERSION_RANGES, name) ? ADDON_VERSION_RANGES[name] : undefined;
  if (!versionRange)
    throw invalidParameter(`Addon ${name} specified is not supported in ${kubernetesVersion} kubernetes version`);
  return typeof versionRange === "function" ? versionRange(minorVersionOf(kubernetesVersion)) : versionRange;
}

/**
 * Returns one build of each minor version, newest first, and the default build (`standard`). Each Kubernetes minor
 * version shifts the default and the oldest build by one, so a cluster upgrade changes add-on versions and can leave a
 * pinned version unsupported.
 */
export function addonVersions(name: string, kubernetesVersion: string): { versions: string[]; standard: string } {
  const [major, oldestMinor, newestMinor, patch = 0] = versionRangeOf(name, kubernetesVersion);
  const shift =
    typeof ADDON_VERSION_RANGES[name] === "function"
      ? 0
      : minorVersionOf(kubernetesVersion) - minorVersionOf(NEWEST_VERSION);
  const firstMinor = Math.max(0, oldestMinor + shift);
  const lastMinor = newestMinor + Math.max(0, shift);
  const formatVersion = (minor: number): string => `v${major}.${minor}.${patch}-eksbuild.1`;
  return {
    versions: Array.from({ length: lastMinor - firstMinor + 1 }, (_, back) => formatVersion(lastMinor - back)),
    standard: formatVersion(Math.max(0, newestMinor + shift)),
  };
}

/**
 * Returns the version to install. Any patch and build of a listed minor version is accepted, so that real pinned
 * versions can be rehearsed.
 */
export function validateAddonVersion(name: string, kubernetesVersion: string, requestedVersion?: string): string {
  const { versions: supportedVersions, standard } = addonVersions(name, kubernetesVersion);
  const version = requestedVersion ?? standard;
  const minor = /^(v\d+\.\d+\.)\d+-eksbuild\.\d+$/.exec(version)?.[1];
  if (!minor || !supportedVersions.some((each) => each.startsWith(minor))) {
    throw invalidParameter("Addon version specified is not supported");
  }
  return version;
}

/**
 * Parses configuration values, which must be a JSON or YAML object. Of the add-ons' own schemas, the lab enforces only
 * that certain VPC CNI settings are strings.
 */
export function parseAddonConfiguration(addon: string, text = ""): Record<string, unknown> {
  const configurationError = (reason: string): Error =>
    invalidParameter(`ConfigurationValue provided in request is not supported: ${reason}`);
  let values: unknown;
  try {
    values = parse(text) ?? {};
  } catch {
    throw configurationError("it is neither JSON nor YAML");
  }
  if (typeof values !== "object" || Array.isArray(values)) throw configurationError("it must be an object");
  const { env, enableNetworkPolicy, enableWindowsIpam } =
    addon === "vpc-cni" ? (values as Record<string, object | undefined>) : {};
  for (const [key, value] of Object.entries({ ...env, enableNetworkPolicy, enableWindowsIpam })) {
    if (value !== undefined && typeof value !== "string")
      throw configurationError(
        `Json schema validation failed with error: [${key}: ${typeof value} found, string expected]`,
      );
  }
  return values as Record<string, unknown>;
}

export function checkResolveConflicts(value: string | undefined, operation: "create" | "update"): void {
  const allowed = ["NONE", "OVERWRITE", ...(operation === "update" ? ["PRESERVE"] : [])];
  if (value && !allowed.includes(value)) throw invalidParameter(`resolveConflicts must be ${allowed.join(" or ")}.`);
}
