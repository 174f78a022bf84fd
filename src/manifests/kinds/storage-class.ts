import * as z from "zod";
import { annotationKey, labelKey } from "../../config/kubernetes-names";
import type { EbsVolume } from "../../eks/ebs";

export const AUTO_MODE_PROVISIONER = "ebs.csi.eks.amazonaws.com";

/** The EBS add-on's provisioner, and the in-tree provisioner whose volumes Kubernetes hands to it. */
export const ADDON_PROVISIONERS: readonly unknown[] = ["ebs.csi.aws.com", "kubernetes.io/aws-ebs"];

export function isEbsProvisioner(provisioner: unknown): boolean {
  return provisioner === AUTO_MODE_PROVISIONER || ADDON_PROVISIONERS.includes(provisioner);
}

/** Describes the volumes that an EBS StorageClass creates. The driver ignores case in parameter names. */
export function ebsVolumeOf({ provisioner, parameters }: Record<string, unknown>): EbsVolume & { iopsPerGB?: number } {
  const parametersByName = new Map(
    Object.entries(parameters ?? {}).map(([key, value]) => [
      key.toLowerCase(),
      typeof value === "object" ? "" : String(value),
    ]),
  );
  const numberAt = (key: string): number | undefined => Number(parametersByName.get(key)) || undefined;
  return {
    type: parametersByName.get("type") || (provisioner === "kubernetes.io/aws-ebs" ? "gp2" : "gp3"),
    iops: numberAt("iops"),
    iopsPerGB: numberAt("iopspergb"),
    throughput: numberAt("throughput"),
  };
}

const areDistinct = (items: string[]): boolean => new Set(items).size === items.length;

const labelExpressions = z
  .array(z.strictObject({ key: labelKey, values: z.array(z.string()).min(1).refine(areDistinct, "each value once") }))
  .min(1)
  .refine((all) => areDistinct(all.map(({ key }) => key)), "each key once");

/** A StorageClass has no `spec`: these fields are at the top level, next to `metadata`. */
export const storageClassFields = {
  provisioner: annotationKey,
  parameters: z.record(z.string(), z.string()).optional(),
  reclaimPolicy: z.enum(["Delete", "Retain"]).optional(),
  volumeBindingMode: z.enum(["WaitForFirstConsumer", "Immediate"]).optional(),
  allowVolumeExpansion: z.boolean().optional(),
  mountOptions: z.array(z.string()).optional(),
  allowedTopologies: z
    .array(z.strictObject({ matchLabelExpressions: labelExpressions }))
    .refine((terms) => areDistinct(terms.map((term) => JSON.stringify(term))), "each term once")
    .optional(),
};

const booleanString = z.enum(["true", "false"]);
const integerString = z.string().regex(/^\d+$/, "a whole number in quotes");

/**
 * The `parameters` that Auto Mode's driver accepts. The API server does not validate them, so a mistake shows up as
 * Pending claims.
 */
export const EBS_PARAMETERS: Readonly<Record<string, z.ZodType>> = {
  type: z.enum(["gp3", "gp2", "io1", "io2", "sc1", "st1", "standard", "sbp1", "sbg1"]),
  encrypted: booleanString,
  kmsKeyId: z.string(),
  iops: integerString,
  iopsPerGB: integerString,
  allowAutoIOPSPerGBIncrease: booleanString,
  throughput: integerString,
  blockExpress: booleanString,
  "csi.storage.k8s.io/fstype": z.enum(["ext4", "xfs", "ext3", "ext2"]),
  // The older name of the fstype parameter, which the open-source driver still accepts.
  fsType: z.string(),
  blockSize: z.string(),
  inodeSize: z.string(),
  bytesPerInode: z.string(),
  numberOfInodes: z.string(),
  ext4BigAlloc: booleanString,
  ext4ClusterSize: z.string(),
};
