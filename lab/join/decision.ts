// Decides whether an EC2 instance can join a cluster, from its AMI, user data, role, network and access entry.
import type { Instance } from "@aws-sdk/client-ec2";
import type { Cluster } from "@aws-sdk/client-eks";
import { minorVersionOf } from "../../src/eks/versions";
import { cidrContainsAddress } from "../aws/cidr";
import type { NetworkPathFacts } from "../aws/facts";
import type { NodeImage } from "../aws/images";
import { missingNodePolicies, type NodeRole } from "../aws/node-role";
import { trustsService } from "../eks/rules/roles";
import { networkFailureReason } from "./network";
import type { BootstrapSettings } from "./user-data";

/** The AMI and the bootstrap settings of an instance, which are fixed when it boots. */
export interface BootConfig {
  image: NodeImage;
  bootstrap: BootstrapSettings;
}

export interface JoinFacts {
  cluster: Cluster;
  instance: Instance;
  /** The role of the instance's profile. */
  role?: NodeRole;
  /** The type of the access entry that is bound to this exact role, and not to an earlier role of the same name. */
  entryType?: string;
  paths: NetworkPathFacts;
}

const MAX_KUBELET_SKEW = 3;

/** Whether the label is in a Kubernetes namespace and a kubelet may not set it. A kubelet given such a label exits. */
function isForbiddenLabel(key: string): boolean {
  const allowedPattern =
    /^(?:(?:.+\.)?(?:node|kubelet)\.kubernetes\.io\/.+|(?:beta\.)?kubernetes\.io\/(?:arch|os|hostname|instance-type)|(?:topology|failure-domain\.beta)\.kubernetes\.io\/(?:region|zone))$/;
  return /^(?:.+\.)?(?:kubernetes|k8s)\.io\//.test(key) && !allowedPattern.test(key);
}

function bootFailureReason({ image, bootstrap }: BootConfig, cluster: Cluster): string | undefined {
  const { serviceIpv4Cidr, serviceIpv6Cidr } = cluster.kubernetesNetworkConfig ?? {};
  const serviceCidr = serviceIpv6Cidr ?? serviceIpv4Cidr ?? "";
  const describeMismatch = (
    settingName: string,
    actual: string | undefined,
    expected: string | undefined,
  ): string | undefined =>
    actual === expected
      ? undefined
      : `its user data gives ${actual ?? "nothing"} as the ${settingName}, which is ${expected}`;
  const mismatch =
    describeMismatch("cluster's name", bootstrap.name, cluster.name) ??
    describeMismatch("endpoint", bootstrap.endpoint, cluster.endpoint) ??
    (image.family === "al2023" ? describeMismatch("service CIDR", bootstrap.serviceCidr, serviceCidr) : undefined);
  if (mismatch) return mismatch;
  const decode = (base64 = ""): string => Buffer.from(base64, "base64").toString();
  const [signingCertificate = ""] = decode(cluster.certificateAuthority?.data).split("-----END");
  if (!decode(bootstrap.certificateAuthority).includes(signingCertificate)) {
    return "its user data does not give the cluster's certificate authority";
  }
  // The link-local range is where a node's own DNS cache listens.
  const invalidDnsAddress = bootstrap.dnsAddresses.find(
    (each) => !cidrContainsAddress(serviceCidr, each) && !cidrContainsAddress("169.254.0.0/16", each),
  );
  if (invalidDnsAddress)
    return `its user data gives ${invalidDnsAddress} as the DNS address, which is outside ${serviceCidr}`;
  const forbiddenLabel = Object.keys(bootstrap.labels).find(isForbiddenLabel);
  if (forbiddenLabel) return `a kubelet may not give its own node the label ${forbiddenLabel}`;
  const skew = minorVersionOf(cluster.version ?? "") - minorVersionOf(image.version);
  if (skew < 0 || skew > MAX_KUBELET_SKEW)
    return `its kubelet, ${image.version}, cannot serve a cluster of ${cluster.version}`;
  return undefined;
}

/** Returns why the cluster would refuse this role's kubelets. This also disconnects a node that has already joined. */
export function accessFailureReason(
  roleArn: string | undefined,
  entryType: string | undefined,
  family?: NodeImage["family"],
): string | undefined {
  if (!roleArn) return "it has no instance profile with a role";
  if (!entryType) return `no access entry is bound to role ${roleArn}`;
  // An EC2_WINDOWS entry has all the groups that Linux nodes need, and one more.
  const requiredType = family === "windows" ? "EC2_WINDOWS" : "EC2_LINUX";
  if (entryType === requiredType || entryType === "EC2_WINDOWS") return undefined;
  return `the access entry of ${roleArn} has type ${entryType}, not ${requiredType}`;
}

function roleFailureReason(role: NodeRole): string | undefined {
  if (!trustsService(role, "ec2.amazonaws.com", "sts:AssumeRole"))
    return `role ${role.arn} does not trust ec2.amazonaws.com`;
  const missingPolicies = missingNodePolicies(role);
  return missingPolicies.length > 0
    ? `role ${role.arn} does not have the rights of ${missingPolicies.join(" and ")}`
    : undefined;
}

/** Returns the first reason why the instance cannot join the cluster, or undefined if it can. */
export function joinFailureReason(
  boot: BootConfig,
  { cluster, instance, role, entryType, paths }: JoinFacts,
): string | undefined {
  const tag = `kubernetes.io/cluster/${cluster.name}`;
  return (
    bootFailureReason(boot, cluster) ??
    (instance.Tags?.some(({ Key }) => Key === tag) ? undefined : `it does not have the tag ${tag}`) ??
    (role && roleFailureReason(role)) ??
    networkFailureReason(instance, cluster, paths) ??
    accessFailureReason(role?.arn, entryType, boot.image.family)
  );
}
