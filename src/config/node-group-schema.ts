import * as z from "zod";
import { DEFAULTS } from "../eks/defaults";
import {
  cidr,
  keyArnOrToken,
  kubernetesVersion,
  patternSchema,
  patternOrTokenSchema,
  iamPermissionFields,
  roleArn,
  roleName,
  securityGroups,
  subnetIdOrCidr,
  tags,
  zoneName,
} from "./fields";
import { labelKey, labelValue } from "./kubernetes-names";
import { nodeRepair, update } from "./node-replacement";

const count = z.int().min(0);

const size = z
  .strictObject({
    min: count
      .optional()
      .describe("The minimum number of nodes. Defaults to `desired`. In a Capacity Block, it is always 0."),
    desired: count
      .optional()
      .describe(
        "The number of nodes when the group is created, and whenever you edit this value. Other deploys keep the size that an autoscaler has set.",
      ),
    max: z.int().min(1).optional().describe("The maximum number of nodes. Defaults to `desired`."),
  })
  .refine(
    ({ min = 0, desired = min, max = desired }) => min <= desired && desired <= max,
    "sizes in order: min, then desired, then max",
  );

const taint = z.strictObject({
  key: labelKey.describe("The taint's key."),
  value: labelValue.optional().describe("The taint's value."),
  effect: z.enum(["NoSchedule", "PreferNoSchedule", "NoExecute"]).describe("The taint's effect."),
});

const disk = z.strictObject({
  sizeGiB: z
    .int()
    .min(4)
    .max(65536)
    .default(DEFAULTS.disk.sizeGiB)
    .describe("The size of the disk in GiB. It holds container images, logs and ephemeral storage."),
  type: z.enum(["gp3", "gp2", "io1", "io2"]).default(DEFAULTS.disk.type).describe("The EBS volume type."),
  iops: z.int().min(100).optional().describe("The provisioned IOPS, for gp3, io1 and io2 volumes."),
  throughput: z.int().min(125).max(2000).optional().describe("The throughput in MiB/s, for gp3 volumes."),
  kmsKeyArn: keyArnOrToken
    .optional()
    .describe(
      "The KMS key that encrypts the disk. Defaults to the account's default EBS key. Disks are always encrypted.",
    ),
});

const keyName = z.string().min(1).max(255);
const ssh = z
  .strictObject({
    keyName: keyName.optional().describe("The name of an existing EC2 key pair."),
    publicKey: patternSchema(
      /^ssh-(rsa|ed25519) \S+/,
      "the text of an RSA or Ed25519 public key, which starts with ssh-",
    )
      .optional()
      .describe("An SSH public key, from which ekstack creates an EC2 key pair."),
    cidrs: z
      .array(cidr)
      .optional()
      .describe(
        "The CIDR ranges that may connect over SSH. Defaults to the VPC's range, unless `securityGroups` is given.",
      ),
    securityGroups: securityGroups.describe("The security groups that may connect over SSH."),
  })
  .refine((given) => !given.keyName !== !given.publicKey, "either keyName or publicKey");

const instancesDistribution = z
  .strictObject({
    onDemandBaseCapacity: count.optional().describe("How many instances are always On-Demand. Defaults to 0."),
    onDemandPercentageAboveBaseCapacity: count
      .max(100)
      .optional()
      .describe(
        "The percentage of On-Demand instances above the base capacity. Defaults to 100, or to 0 with `capacityType: spot`.",
      ),
    spotAllocationStrategy: z
      .enum(["price-capacity-optimized", "capacity-optimized", "capacity-optimized-prioritized", "lowest-price"])
      .optional()
      .describe("How Auto Scaling chooses among Spot pools. Defaults to `price-capacity-optimized`."),
    spotInstancePools: z
      .int()
      .min(1)
      .max(20)
      .optional()
      .describe("How many Spot pools to spread the instances over. Only for the `lowest-price` strategy."),
    spotMaxPrice: z
      .number()
      .min(0.001)
      .optional()
      .describe("The highest price to pay for a Spot instance, in USD per hour. Defaults to the On-Demand price."),
  })
  .refine(
    (given) => !given.spotInstancePools || given.spotAllocationStrategy === "lowest-price",
    "spotAllocationStrategy: lowest-price together with spotInstancePools",
  );

const customLaunchTemplate = z.strictObject({
  id: patternOrTokenSchema(/^lt-[0-9a-f]{8,17}$/, "a launch template id such as lt-0123456789abcdef0").describe(
    "The id of your own launch template.",
  ),
  version: z
    .int()
    .min(1)
    .describe("The version of the launch template. Raising it starts a rolling update of the group."),
});

const groupName = patternSchema(
  /^[0-9A-Za-z]([\w-]{0,61}[0-9A-Za-z])?$/,
  "a name of up to 63 letters, digits, - and _",
);

const nodeGroup = z
  .strictObject({
    type: z
      .enum(["managed", "selfManaged"])
      .default("managed")
      .describe("`managed` is an EKS managed node group. `selfManaged` is a plain Auto Scaling group."),
    instanceTypes: z
      .array(patternSchema(/^[a-z][a-z\d-]*\.[a-z\d-]+$/, "an instance type such as t3.medium"))
      .min(1, "at least one instance type")
      .max(20)
      .default([...DEFAULTS.instanceTypes])
      .describe("EC2 instance types, in order of preference. They determine the AMI: x86 or arm64, NVIDIA or Neuron."),
    capacityType: z
      .enum(["onDemand", "spot", "capacityBlock"])
      .default("onDemand")
      .describe("The purchase option: On-Demand, Spot or a Capacity Block."),
    instancesDistribution: instancesDistribution
      .optional()
      .describe("Self-managed groups only: mixes On-Demand and Spot instances in one group."),
    capacityReservation: patternOrTokenSchema(
      /^(open|none|cr-[0-9a-f]{8,17}|arn:[a-z-]+:resource-groups:[a-z\d-]+:\d{12}:group\/\S+)$/,
      "an id such as cr-0123456789abcdef0, the ARN of a resource group, open or none",
    )
      .optional()
      .describe(
        "The capacity reservation to launch into: the id of a reservation or Capacity Block, the ARN of a resource group, `open` (the default) or `none`.",
      ),
    efa: z
      .boolean()
      .optional()
      .describe("Attaches an Elastic Fabric Adapter to every network card, and puts all nodes in one zone."),
    placementGroup: z
      .union([z.boolean(), z.string().min(1).max(255)])
      .optional()
      .describe(
        "`true` creates a cluster placement group, and a name selects an existing one. On by default with `efa`, unless the group uses a capacity reservation.",
      ),
    localNvme: z
      .boolean()
      .optional()
      .describe(
        "Keeps container images, logs and ephemeral storage on the instance's local NVMe disks (instance store).",
      ),
    size: z
      .union([count, size])
      .default(DEFAULTS.groupSize)
      .describe("A fixed number of nodes, or a range with `min`, `desired` and `max`."),
    renamedFrom: groupName
      .optional()
      .describe(
        "The group's previous name, when you rename it. The new group starts at the current size of the old one, within the limits of its own `size`.",
      ),
    version: kubernetesVersion
      .optional()
      .describe("Pins the nodes to this Kubernetes version. Without it, they follow the cluster's version."),
    os: z
      .enum(["al2023", "bottlerocket", "windows"])
      .optional()
      .describe(
        "The nodes' operating system. It also says which one a custom `ami` runs. Defaults to that of `amiType`, or else `al2023`.",
      ),
    ami: patternOrTokenSchema(/^ami-[0-9a-f]{8,17}$/, "an image id such as ami-0123456789abcdef0")
      .optional()
      .describe("The id of a custom AMI to use instead of the EKS-optimized one."),
    amiRefresh: z
      .string()
      .max(256)
      .optional()
      .describe("Any text, such as today's date. Changing it updates the nodes to the latest EKS-optimized AMI."),
    amiType: patternSchema(/^[A-Z][\w]+$/, "an EKS AMI type such as AL2023_x86_64_STANDARD")
      .optional()
      .describe(
        "Managed and Windows groups only: the EKS AMI type. By default it is derived from `os` and `instanceTypes`.",
      ),
    subnets: z
      .union([z.enum(["private", "public"]), z.array(subnetIdOrCidr).min(1, "at least one subnet")])
      .optional()
      .describe(
        "The nodes' subnets: `private`, `public`, or a list of subnet ids or CIDR ranges. Defaults to the private subnets, or to the public ones if there are none.",
      ),
    zones: z
      .array(zoneName)
      .min(1, "at least one zone")
      .optional()
      .describe("Limits the group to the subnets in these availability zones."),
    disk: disk.prefault({}).describe("The EBS volume of each node."),
    labels: z.record(labelKey, labelValue).default({}).describe("Kubernetes labels for the nodes."),
    taints: z.array(taint).max(50).default([]).describe("Kubernetes taints for the nodes."),
    tags: tags
      .default({})
      .describe("AWS tags for the group and its instances. They override top-level `tags` with the same key."),
    maxPods: z
      .int()
      .min(1)
      .max(1000)
      .optional()
      .describe(
        "The maximum number of pods on a node. Defaults to the number that the instance type has IP addresses for.",
      ),
    kubelet: z
      .record(z.string(), z.json())
      .default({})
      .describe("AL2023 only: kubelet settings, as fields of a KubeletConfiguration."),
    ...iamPermissionFields,
    roleName: roleName
      .optional()
      .describe("The name of the node IAM role that ekstack creates. Groups with the same `roleName` share the role."),
    roleArn: roleArn.optional().describe("An existing IAM role for the nodes. Without it, ekstack creates one."),
    securityGroups: securityGroups.describe(
      "Security groups to attach to the nodes, in addition to the cluster security group.",
    ),
    clusterSecurityGroup: z
      .boolean()
      .optional()
      .describe("With `false`, the nodes do not get the cluster security group, and have only `securityGroups`."),
    userData: z
      .string()
      .optional()
      .describe(
        "A shell script that runs at first boot. On Bottlerocket, write TOML settings instead, and on Windows, PowerShell.",
      ),
    bootstrapCommand: z
      .string()
      .min(1)
      .optional()
      .describe(
        "The shell commands that join a node to the cluster, for a custom `ami` without nodeadm, such as Ubuntu's.",
      ),
    metadataHopLimit: z
      .int()
      .min(1)
      .max(64)
      .optional()
      .describe(
        "The hop limit of the instance metadata service. The default, 1, keeps pods from using the node's IAM role, and 2 lets them. IMDSv2 is always required.",
      ),
    ssm: z.boolean().default(false).describe("Allows access to the nodes through Systems Manager Session Manager."),
    ssh: z
      .union([keyName, ssh])
      .optional()
      .describe("Allows SSH access to the nodes. Give the name of an EC2 key pair, or a mapping."),
    update: update.optional().describe("Managed groups only: how EKS replaces nodes in a rolling update."),
    nodeRepair: z
      .union([z.boolean(), nodeRepair])
      .optional()
      .describe("Managed groups only: lets EKS replace unhealthy nodes."),
    launchTemplate: z
      .union([z.boolean(), customLaunchTemplate])
      .default(true)
      .describe(
        "Managed groups only: `false` uses no launch template, and a mapping selects your own. This is meant for adopted groups.",
      ),
  })
  .refine(
    (group) => group.clusterSecurityGroup !== false || group.securityGroups.length > 0,
    "securityGroups together with clusterSecurityGroup: false",
  )
  .refine(
    (group) => !group.roleArn || !(group.roleName ?? (group.ssm || group.policies.length + group.statements.length)),
    "roleArn without policies, statements, ssm or roleName: ekstack never changes a role that it does not manage",
  );

export const nodeGroups = z.record(
  groupName,
  // `web:` with nothing after it is how people write "with the defaults".
  z.preprocess((value) => value ?? {}, nodeGroup),
);

export const drain = z.union([
  z.boolean(),
  z.strictObject({
    timeoutSeconds: z
      .int()
      .min(1)
      .describe(
        "How long to wait for the new nodes to be ready, and for the pods of each old node to leave. Defaults to 900.",
      ),
  }),
]);

export type NodeGroupSettings = z.output<typeof nodeGroup>;
