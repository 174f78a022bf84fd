import { z } from "zod";
import { DEFAULTS } from "../eks/defaults";
import {
  cidr,
  keyArnOrToken,
  kubernetesVersion,
  pattern,
  patternOrToken,
  permissions,
  roleArn,
  roleName,
  securityGroups,
  subnetIdOrRange,
  tags,
  zoneName,
} from "./fields";
import { labelKey, labelValue } from "./kubernetes-names";

const count = z.int().min(0);
const percentage = z.int().min(1).max(100);

const size = z
  .strictObject({
    min: count.optional().describe("Defaults to `desired`."),
    desired: count
      .optional()
      .describe("The size at first, and after this value is edited. Between edits an autoscaler is left alone."),
    max: z.int().min(1).optional().describe("Defaults to `desired`."),
  })
  .refine(
    ({ min = 0, desired = min, max = desired }) => min <= desired && desired <= max,
    "sizes in order: min, then desired, then max",
  );

const taint = z.strictObject({
  key: labelKey.describe("The taint's key."),
  value: labelValue.optional().describe("Its value."),
  effect: z.enum(["NoSchedule", "PreferNoSchedule", "NoExecute"]).describe("Its effect, as Kubernetes spells it."),
});

const disk = z.strictObject({
  sizeGiB: z.int().min(4).max(65536).default(DEFAULTS.disk.sizeGiB).describe("For images, logs and ephemeral storage."),
  type: z.enum(["gp3", "gp2", "io1", "io2"]).default(DEFAULTS.disk.type).describe("The EBS volume type."),
  iops: z.int().min(100).optional().describe("For gp3, io1 and io2."),
  throughput: z.int().min(125).max(2000).optional().describe("In MiB/s, for gp3."),
  kmsKeyArn: keyArnOrToken.optional().describe("Defaults to the account's EBS key. Disks are always encrypted."),
});

const keyName = z.string().min(1).max(255);
const ssh = z
  .strictObject({
    keyName: keyName.optional().describe("An EC2 key pair that exists."),
    publicKey: pattern(/^ssh-(rsa|ed25519) \S+/, "the text of an RSA or Ed25519 public key, which starts with ssh-")
      .optional()
      .describe("A public key, from which a key pair is made."),
    cidrs: z.array(cidr).optional().describe("Who may connect. Defaults to the VPC, unless `securityGroups` is given."),
    securityGroups: securityGroups.describe("Groups that may connect."),
  })
  .refine((given) => !given.keyName !== !given.publicKey, "either keyName or publicKey");

const update = z
  .strictObject({
    maxUnavailable: z.int().min(1).max(100).optional().describe("Nodes that EKS replaces at once. Defaults to 1."),
    maxUnavailablePercentage: percentage.optional().describe("The same, as a share of the group."),
    force: z.boolean().default(false).describe("Let EKS break a disruption budget that blocks a roll."),
  })
  .refine(
    (given) => !(given.maxUnavailable && given.maxUnavailablePercentage),
    "either maxUnavailable or maxUnavailablePercentage",
  );

const instancesDistribution = z
  .strictObject({
    onDemandBaseCapacity: count.optional().describe("So many instances are on demand. Defaults to 0."),
    onDemandPercentageAboveBaseCapacity: count
      .max(100)
      .optional()
      .describe("And this share of the rest. Defaults to 100, or to 0 with `capacityType: spot`."),
    spotAllocationStrategy: z
      .enum(["price-capacity-optimized", "capacity-optimized", "capacity-optimized-prioritized", "lowest-price"])
      .optional()
      .describe("Defaults to `price-capacity-optimized`."),
    spotInstancePools: z.int().min(1).max(20).optional().describe("For `lowest-price`: how many pools to spread over."),
    spotMaxPrice: z.number().min(0.001).optional().describe("In USD an hour. Defaults to the on-demand price."),
  })
  .refine(
    (given) => !given.spotInstancePools || given.spotAllocationStrategy === "lowest-price",
    "spotAllocationStrategy: lowest-price beside spotInstancePools",
  );

const repairOverride = z.strictObject({
  nodeMonitoringCondition: z.string().min(1).describe("A condition of the node monitoring agent."),
  nodeUnhealthyReason: z.string().min(1).describe("Its reason."),
  minRepairWaitTimeMins: z.int().min(1).describe("How long EKS waits."),
  repairAction: z.enum(["Replace", "Reboot", "NoAction"]).describe("What it then does."),
});

const nodeRepair = z
  .strictObject({
    maxUnhealthyNodeThresholdCount: z.int().min(1).optional().describe("With more unhealthy nodes, repairs stop."),
    maxUnhealthyNodeThresholdPercentage: percentage.optional().describe("The same, as a share of the group."),
    maxParallelNodesRepairedCount: z.int().min(1).optional().describe("Nodes that are repaired at once."),
    maxParallelNodesRepairedPercentage: percentage.optional().describe("The same, as a share of the unhealthy ones."),
    nodeRepairConfigOverrides: z.array(repairOverride).optional().describe("Other actions for some conditions."),
  })
  .refine(
    (given) =>
      !(given.maxUnhealthyNodeThresholdCount && given.maxUnhealthyNodeThresholdPercentage) &&
      !(given.maxParallelNodesRepairedCount && given.maxParallelNodesRepairedPercentage),
    "each limit as either a count or a percentage",
  );

const ownTemplate = z.strictObject({
  id: patternOrToken(/^lt-[0-9a-f]{8,17}$/, "a launch template id such as lt-0123456789abcdef0").describe(
    "Your template.",
  ),
  version: z.int().min(1).describe("Its version. Raising it rolls the group."),
});

const groupName = pattern(/^[0-9A-Za-z]([\w-]{0,61}[0-9A-Za-z])?$/, "a name of up to 63 letters, digits, - and _");

const nodeGroup = z
  .strictObject({
    type: z.enum(["managed", "selfManaged"]).default("managed").describe("Run by EKS, or a plain Auto Scaling group."),
    instanceTypes: z
      .array(pattern(/^[a-z][a-z\d-]*\.[a-z\d-]+$/, "an instance type such as t3.medium"))
      .min(1, "at least one instance type")
      .max(20)
      .default([...DEFAULTS.instanceTypes])
      .describe("In order of preference. They decide the image: x86 or arm64, NVIDIA or Neuron."),
    capacityType: z
      .enum(["onDemand", "spot", "capacityBlock"])
      .default("onDemand")
      .describe("How instances are bought."),
    instancesDistribution: instancesDistribution
      .optional()
      .describe("Self-managed groups only: on-demand and spot instances in one group."),
    capacityReservation: patternOrToken(
      /^(open|none|cr-[0-9a-f]{8,17}|arn:[a-z-]+:resource-groups:[a-z\d-]+:\d{12}:group\/\S+)$/,
      "an id such as cr-0123456789abcdef0, the ARN of a resource group, open or none",
    )
      .optional()
      .describe("A reservation's or Capacity Block's id, a resource group's ARN, `open` as by default, or `none`."),
    efa: z
      .boolean()
      .optional()
      .describe("An Elastic Fabric Adapter on every network card, with all nodes in one zone."),
    placementGroup: z
      .union([z.boolean(), z.string().min(1).max(255)])
      .optional()
      .describe(
        "`true` makes a cluster placement group; a name uses yours. On with `efa`, unless capacity is reserved.",
      ),
    localNvme: z.boolean().optional().describe("Keep images, logs and ephemeral storage on the type's own NVMe disks."),
    size: z.union([count, size]).default(DEFAULTS.groupSize).describe("A fixed number of nodes, or a range."),
    renamedFrom: groupName
      .optional()
      .describe("The group's former name. The group starts at that group's live size, within its own `size`."),
    version: kubernetesVersion
      .optional()
      .describe("Holds the nodes at this Kubernetes version. Without it they follow the cluster."),
    os: z
      .enum(["al2023", "bottlerocket", "windows"])
      .optional()
      .describe("The image's family, also of your own `ami`. Defaults to that of `amiType`, or `al2023`."),
    ami: patternOrToken(/^ami-[0-9a-f]{8,17}$/, "an image id such as ami-0123456789abcdef0")
      .optional()
      .describe("Your own image, in place of AWS's."),
    amiRefresh: z
      .string()
      .max(256)
      .optional()
      .describe("Any text, such as today's date. Changing it moves the nodes to AWS's newest image."),
    amiType: pattern(/^[A-Z][\w]+$/, "an EKS AMI type such as AL2023_x86_64_STANDARD")
      .optional()
      .describe("Managed and Windows groups only: EKS's name for the image, in place of the one that is derived."),
    subnets: z
      .union([z.enum(["private", "public"]), z.array(subnetIdOrRange).min(1, "at least one subnet")])
      .optional()
      .describe(
        "`private`, `public`, or ids or ranges. Defaults to the private ones, or to the public ones if there are none.",
      ),
    zones: z.array(zoneName).min(1, "at least one zone").optional().describe("Only the subnets in these zones."),
    disk: disk.prefault({}).describe("The nodes' disk."),
    labels: z.record(labelKey, labelValue).default({}).describe("Kubernetes labels."),
    taints: z.array(taint).max(50).default([]).describe("Kubernetes taints."),
    tags: tags.default({}).describe("AWS tags for the group and its instances, over the cluster's."),
    maxPods: z.int().min(1).max(1000).optional().describe("Defaults to what the instance type has addresses for."),
    kubelet: z.record(z.string(), z.json()).default({}).describe("AL2023 only: fields of KubeletConfiguration."),
    ...permissions,
    roleName: roleName.optional().describe("Names the role that is made. Groups that give one name share the role."),
    roleArn: roleArn.optional().describe("Uses this role, and makes none."),
    securityGroups: securityGroups.describe("Attached beside the cluster's own."),
    userData: z
      .string()
      .optional()
      .describe("A shell script that runs at first boot. On Bottlerocket, TOML settings; on Windows, PowerShell."),
    bootstrapCommand: z
      .string()
      .min(1)
      .optional()
      .describe("For an `ami` that has no nodeadm, such as Ubuntu's: the shell commands that join the node."),
    metadataHopLimit: z
      .int()
      .min(1)
      .max(64)
      .optional()
      .describe("Defaults to 1, which keeps pods from the node's role. 2 lets them use it. IMDSv2 is always required."),
    ssm: z.boolean().default(false).describe("Allow Session Manager."),
    ssh: z.union([keyName, ssh]).optional().describe("Allow SSH: the name of an EC2 key pair, or this form."),
    update: update.optional().describe("Managed groups only: how EKS rolls the nodes."),
    nodeRepair: z
      .union([z.boolean(), nodeRepair])
      .optional()
      .describe("Managed groups only: let EKS replace unhealthy nodes."),
    launchTemplate: z
      .union([z.boolean(), ownTemplate])
      .default(true)
      .describe("Managed groups only: `false` for none, or your own. Meant for groups that are adopted."),
  })
  .refine(
    (group) => !group.roleArn || !(group.roleName ?? (group.ssm || group.policies.length + group.statements.length)),
    "roleArn without policies, statements, ssm or roleName: a role that is not ours is never changed",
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
      .describe("How long new nodes, or one old node's pods, are waited for. 900 by default."),
  }),
]);

export type NodeGroupSettings = z.output<typeof nodeGroup>;
