import * as z from "zod";
import { hasToken } from "../data/tokens";
import { DEFAULTS } from "../eks/defaults";
import { clusterSubnets } from "../eks/subnets";
import {
  ipv4CidrSchema,
  patternSchema,
  patternOrTokenSchema,
  retentionDays,
  subnetId,
  subnetIdOrCidr,
  zoneName,
} from "./fields";

/** A single CDKTF token is accepted too, because it may resolve to a whole list. */
const hasTwoOrMoreSubnets = (ids: readonly string[]): boolean => new Set(ids).size >= 2 || hasToken(ids);

const subnets = z.array(subnetIdOrCidr).default([]);

const flowLogs = z.strictObject({
  trafficType: z.enum(["ALL", "ACCEPT", "REJECT"]).default("ALL").describe("Which traffic is logged."),
  retentionDays,
  bucketArn: patternOrTokenSchema(/^arn:[a-z-]+:s3:::[a-z\d][a-z\d.-]+(\/.*)?$/, "a bucket's ARN: arn:aws:s3:::NAME")
    .optional()
    .describe("The ARN of an S3 bucket or folder to deliver the logs to, instead of CloudWatch Logs."),
});

const managedNetwork = z.strictObject({
  cidr: ipv4CidrSchema(16, 22, "10.0.0.0/16")
    .default(DEFAULTS.cidr)
    .describe("The VPC's CIDR range. It cannot be changed after the first deploy."),
  zones: z
    .union([
      z.int().min(2, "at least 2: EKS needs two zones").max(6),
      z
        .array(zoneName)
        .refine((zones) => new Set(zones).size === zones.length, "each zone once")
        .min(2, "at least two zones, which EKS needs"),
    ])
    .default(DEFAULTS.zones)
    .describe(
      "The number of availability zones, or a list of their names. Zones can be added later, but those of the first deploy must stay.",
    ),
  nat: z
    .enum(["single", "perZone", "none"])
    .default(DEFAULTS.nat)
    .describe(
      "The NAT gateways of the private subnets: one for all zones, one in each zone, or none. `perZone` survives the outage of a zone.",
    ),
  endpoints: z
    .union([z.boolean(), z.array(patternSchema(/^[a-z][a-z\d.-]*$/, "a service name such as ssm or ecr.api"))])
    .optional()
    .describe(
      "VPC endpoints. `true` creates the ones that nodes need, and a list of service names creates those as well. On by default with `nat: none`.",
    ),
  podCidr: ipv4CidrSchema(16, 22, "100.64.0.0/16")
    .optional()
    .describe("A secondary CIDR range from which pods get their IP addresses. It can be added later, but not changed."),
  flowLogs: z
    .union([z.boolean(), flowLogs])
    .optional()
    .describe("Turns on VPC flow logs, which go to CloudWatch Logs by default."),
  ipv6: z.boolean().optional().describe("Gives the VPC and its subnets IPv6 ranges, even with `ipFamily: ipv4`."),
  hostnameType: z
    .enum(["ip-name", "resource-name"])
    .optional()
    .describe(
      "Whether the host name of a new instance is based on its IP address (`ip-name`, the default) or its instance id (`resource-name`).",
    ),
});

const existingNetwork = z
  .strictObject({
    vpcId: patternOrTokenSchema(/^vpc-[0-9a-f]{8,17}$/, "a VPC id such as vpc-0123456789abcdef0").describe(
      "The id of an existing VPC that is managed elsewhere. ekstack does not change it.",
    ),
    privateSubnets: subnets.describe(
      "The subnets for nodes and the control plane, by id or CIDR range. They must be in at least two zones.",
    ),
    publicSubnets: subnets.describe(
      "The subnets for load balancers. If there are no private subnets, nodes and the control plane use these too.",
    ),
    controlPlaneSubnets: z
      .array(subnetIdOrCidr)
      .refine(hasTwoOrMoreSubnets, "at least two subnets, in different zones")
      .optional()
      .describe(
        "The subnets of the control plane and the built-in node pools, if they differ from the private subnets.",
      ),
    podSubnets: z
      .array(subnetId)
      .min(1, "at least one subnet")
      .optional()
      .describe("The subnets from which pods get their IP addresses. List one in each zone that has nodes."),
  })
  .refine(
    (network) => hasTwoOrMoreSubnets(clusterSubnets(network)),
    "at least two subnets, in different zones, under privateSubnets",
  );

export const network = z.union([managedNetwork, existingNetwork]);

export type ManagedNetworkSettings = z.output<typeof managedNetwork>;
export type ExistingNetworkSettings = z.output<typeof existingNetwork>;

export function zoneCount({ network }: { network: ManagedNetworkSettings | ExistingNetworkSettings }): number {
  if ("vpcId" in network) return network.publicSubnets.length || network.privateSubnets.length;
  return typeof network.zones === "number" ? network.zones : network.zones.length;
}

/** Whether pods get their addresses from other subnets than their nodes. */
export function hasPodSubnets({ network }: { network: ManagedNetworkSettings | ExistingNetworkSettings }): boolean {
  return Boolean("vpcId" in network ? network.podSubnets : network.podCidr);
}

/**
 * Returns the tags to add to the cluster security group. The Name tag is left out, because the permission to edit the
 * group's rules depends on its value.
 */
export function securityGroupTags(config: {
  name: string;
  tags: Record<string, string>;
  adopted?: object;
}): Record<string, string> {
  // In an adopted cluster, a Karpenter that selects security groups by tag would find a new one and replace its nodes.
  if (config.adopted) return {};
  const { Name, ...tags } = config.tags;
  return { ...tags, "karpenter.sh/discovery": config.name };
}
