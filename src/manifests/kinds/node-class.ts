import * as z from "zod";

const stringMap = z.record(z.string(), z.string());
// zod has no bound on a record's size, so this one holds only in the JSON Schema.
const selectorTags = stringMap.meta({ maxProperties: 20 });

const subnetTerms = z
  .array(
    z.strictObject({
      id: z
        .string()
        .regex(/subnet-[0-9a-z]+/, "a subnet id such as subnet-0123456789abcdef0")
        .optional(),
      tags: selectorTags.optional(),
    }),
  )
  .min(1)
  .max(30);

const securityGroupTerms = z
  .array(
    z.strictObject({
      id: z
        .string()
        .regex(/sg-[0-9a-z]+/, "a security group id such as sg-0123456789abcdef0")
        .optional(),
      name: z.string().optional(),
      tags: selectorTags.optional(),
    }),
  )
  .min(1)
  .max(30);

/** Whole numbers up to 59000Gi, 64000G, 58Ti or 64T. */
const DISK_SIZE = new RegExp(
  `^(${[
    "([1-9]\\d{0,3}|[1-4]\\d{4}|5[0-8]\\d{3}|59000)Gi",
    "([1-9]\\d{0,3}|[1-5]\\d{4}|6[0-3]\\d{3}|64000)G",
    "([1-9]|[1-4]\\d|5[0-8])Ti",
    "([1-9]|[1-5]\\d|6[0-4])T",
  ].join("|")})$`,
);

const ephemeralStorage = z.strictObject({
  size: z.string().regex(DISK_SIZE, "a whole number of Gi, G, Ti or T, up to 59000Gi").default("80Gi"),
  iops: z.int().min(3000).max(16000).default(3000),
  throughput: z.int().min(125).max(1000).default(125),
  kmsKeyID: z.string().optional(),
});

const networkInterface = z.strictObject({
  networkCardIndex: z.int().min(0),
  deviceIndex: z.int().min(0),
  interfaceType: z.enum(["interface", "efa-only"]),
  secondaryIPv4Count: z.int().min(0),
  secondaryIPv4PrefixCount: z.int().min(0),
});

// These have no defaults: AWS documents what an absent advanced setting does, but not that the API server fills it in.
const advancedNetworking = z.strictObject({
  associatePublicIPAddress: z.boolean(),
  httpsProxy: z.string().max(255),
  noProxy: z.array(z.string().max(255)).max(50),
  ipv4PrefixSize: z.enum(["Auto", "32"]),
  enableV4Egress: z.boolean(),
  // The EKS user guide shows the value DisabledPrimaryENI, but does not list the other values.
  sourceDestCheck: z.string(),
  networkInterfaces: z.array(networkInterface.partial()),
});

const hugepages = z.strictObject({
  pages: z.array(z.strictObject({ size: z.enum(["2Mi", "1Gi"]), count: z.int().min(0) })).max(2),
  transparent: z
    .strictObject({
      enabled: z.enum(["always", "madvise", "never"]),
      defrag: z.enum(["always", "madvise", "never", "defer", "defer+madvise"]),
    })
    .partial(),
});

const kubelet = z.strictObject({
  maxPods: z.int().min(1).max(110),
  podPidsLimit: z.int().min(-1),
  idsPerPod: z.int().multipleOf(65536),
  singleProcessOOMKill: z.boolean(),
  eviction: z
    .strictObject({ hard: stringMap, soft: stringMap, softGracePeriod: stringMap, maxPodGracePeriod: z.int() })
    .partial(),
  logging: z.strictObject({ containerLogMaxSize: z.string(), containerLogMaxFiles: z.int().min(2) }).partial(),
  cpuManager: z.strictObject({ policy: z.enum(["none", "static"]), policyOptions: stringMap }).partial(),
  topologyManager: z
    .strictObject({
      policy: z.enum(["none", "best-effort", "restricted", "single-numa-node"]),
      scope: z.enum(["container", "pod"]),
    })
    .partial(),
  allowedUnsafeSysctls: z.array(z.string()).max(64),
});

const advancedCompute = z.strictObject({
  hugepages: hugepages.partial(),
  kubelet: kubelet.partial(),
  kernel: z.strictObject({ sysctl: z.record(z.string(), z.union([z.int(), z.string()])) }).partial(),
});

/** The `spec` of a NodeClass, field by field. Rules that span fields are not here. */
export const nodeClassSpec = z.strictObject({
  role: z.string().min(1).max(64).optional(),
  instanceProfile: z.string().min(1).optional(),
  subnetSelectorTerms: subnetTerms,
  securityGroupSelectorTerms: securityGroupTerms,
  podSubnetSelectorTerms: subnetTerms.optional(),
  podSecurityGroupSelectorTerms: securityGroupTerms.optional(),
  capacityReservationSelectorTerms: z
    .array(z.strictObject({ id: z.string(), tags: selectorTags, owner: z.string() }).partial())
    .optional(),
  placementGroupSelector: z.strictObject({ name: z.string(), id: z.string() }).partial().optional(),
  snatPolicy: z.enum(["Random", "Disabled"]).default("Random"),
  networkPolicy: z.enum(["DefaultAllow", "DefaultDeny"]).default("DefaultAllow"),
  networkPolicyEventLogs: z.enum(["Disabled", "Enabled"]).default("Disabled"),
  ephemeralStorage: ephemeralStorage.prefault({ size: "80Gi", iops: 3000, throughput: 125 }),
  advancedNetworking: advancedNetworking.partial().optional(),
  advancedSecurity: z.strictObject({ fips: z.boolean(), kernelLockdown: z.string() }).partial().optional(),
  advancedCompute: advancedCompute.partial().optional(),
  certificateBundles: z.array(z.strictObject({ name: z.string(), data: z.string() })).optional(),
  tags: stringMap.optional(),
});
export type NodeClassSpec = z.output<typeof nodeClassSpec>;

/** Tags that EKS sets on instances itself, and refuses in a NodeClass. */
export const RESERVED_TAG_PREFIX = "kubernetes.io/cluster";
export const RESERVED_TAGS: readonly string[] = [
  "karpenter.sh/provisioner-name",
  "karpenter.sh/nodepool",
  "karpenter.sh/nodeclaim",
  "karpenter.sh/managed-by",
  "eks.amazonaws.com/nodeclass",
];
