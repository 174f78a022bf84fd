/** Zones in which EKS does not place a control plane. Ids, because zone names differ between accounts. */
export const UNSUPPORTED_ZONE_IDS: readonly string[] = ["use1-az3", "usw1-az2", "cac1-az3", "apne1-az3"];

/** Zones that are not picked for a new VPC. eksctl avoids the last one too, where much of EC2 is unavailable. */
export const AVOIDED_ZONE_IDS: readonly string[] = [...UNSUPPORTED_ZONE_IDS, "cnn1-az4"];

/** The second field of every ARN in the region. */
export function partitionOf(region: string): string {
  if (region.startsWith("cn-")) return "aws-cn";
  if (region.startsWith("eusc-")) return "aws-eusc";
  return region.startsWith("us-gov-") ? "aws-us-gov" : "aws";
}
