import * as z from "zod";
import { DEFAULTS } from "../eks/defaults";
import { ALLOW_LOSS_PATTERN, RETAIN_PATTERN } from "../eks/kubernetes/loss-names";
import { accessEntry } from "./access";
import { adopted } from "./adopted";
import { charts } from "./charts";
import { capabilities, hybridNodes, identityProviders } from "./cluster-features";
import { fargateProfiles } from "./fargate";
import {
  cidr,
  iamPath,
  ipv4CidrSchema,
  keyArnOrToken,
  kubernetesVersion,
  patternSchema,
  policyArn,
  region,
  retentionDays,
  roleArn,
  roleName,
  securityGroups,
  tags,
} from "./fields";
import { namespaceName } from "./kubernetes-names";
import { network } from "./network";
import { drain, nodeGroups } from "./node-group-schema";
import { secrets } from "./secrets";
import { securityGroupRules } from "./security-group-rules";
import { state } from "./state";
import { addons, serviceAccounts } from "./workload-identity";

const LOSS_NAME_FORMATS =
  "KIND/NAME or KIND/NAMESPACE/NAME, such as Namespace/shop; or chart/NAME; or a Terraform address";

const BUILT_IN_POOLS = ["general-purpose", "system"] as const;
const LOG_TYPES = ["api", "audit", "authenticator", "controllerManager", "scheduler"] as const;

const autoMode = z.strictObject({
  builtInPools: z
    .array(z.enum(BUILT_IN_POOLS))
    .default([...DEFAULTS.builtInPools])
    .describe(
      "The built-in node pools, which EKS creates and manages. With `[]`, the cluster has only your own NodePools.",
    ),
});

const assumeRole = z.strictObject({
  arn: roleArn.describe("The ARN of the role to assume."),
  sessionName: z
    .string()
    .min(2)
    .max(64)
    .optional()
    .describe("The name of the role session, which appears in CloudTrail."),
  externalId: z.string().min(2).optional().describe("The external id that the role's trust policy asks for."),
});

const endpoint = z
  .strictObject({
    public: z
      .union([z.boolean(), z.array(cidr).min(1, "at least one range, or false").max(40)])
      .default(true)
      .describe(
        "Who can reach the API from the internet: everyone (`true`), no one (`false`), or a list of CIDR ranges.",
      ),
    private: z
      .boolean()
      .default(true)
      .describe("Enables the private endpoint inside the VPC. Without it, nodes use the public endpoint."),
    privateCidrs: z
      .array(cidr)
      .default([])
      .describe("CIDR ranges that may reach the private endpoint, in addition to the nodes."),
    securityGroups: securityGroups.describe(
      "Your own security groups to attach to the control plane's network interfaces.",
    ),
  })
  .refine(
    (given) => given.private || (given.public && given.privateCidrs.length === 0),
    "private: true, which public: false and privateCidrs need",
  );

const logging = z.strictObject({
  types: z
    .array(z.enum(LOG_TYPES))
    .default([...DEFAULTS.logTypes])
    .describe("The types of control plane logs to send to CloudWatch Logs."),
  retentionDays,
});

const iam = z
  .strictObject({
    permissionsBoundary: policyArn
      .optional()
      .describe("The ARN of a policy to set as the permissions boundary of every role that ekstack creates."),
    path: iamPath
      .default("/")
      .describe("The IAM path of every role that ekstack creates. It cannot be changed after the first deploy."),
    clusterRoleName: roleName
      .optional()
      .describe(
        "The name of the control plane's role. Defaults to `<name>-<region>-cluster`. It cannot be changed after the first deploy.",
      ),
    clusterRoleArn: roleArn
      .optional()
      .describe(
        "An existing role for the control plane. Without it, ekstack creates one. It cannot be changed after the first deploy.",
      ),
    builtInNodeRoleName: roleName
      .optional()
      .describe(
        "The name of the node role of the built-in pools. Defaults to `<name>-<region>-builtin-nodes`. It cannot be changed once it is in use.",
      ),
    nodeRoleName: roleName
      .optional()
      .describe(
        "The name of the node role of your own NodeClasses. Defaults to `<name>-<region>-nodes`. It cannot be changed while a NodeClass uses it.",
      ),
    oidcProvider: z
      .boolean()
      .default(false)
      .describe("Creates the IAM OIDC provider even if no service account uses IRSA."),
  })
  .refine((given) => !(given.clusterRoleArn && given.clusterRoleName), "either clusterRoleName or clusterRoleArn");

const manifestFolder = z.strictObject({
  path: z.string().min(1).describe("The path of the folder."),
  namespace: namespaceName.describe("The namespace for the objects in the folder that do not set one."),
});

const waiver = z.strictObject({
  rule: z.string("the id of a rule").describe("The id of the rule to waive."),
  reason: patternSchema(/\S/, "why the finding does not apply").describe("Why the finding does not apply."),
  object: patternSchema(/^[A-Z]\w*\/.+$/, "KIND/NAME, such as NodePool/general")
    .optional()
    .describe("Limits the waiver to one object, as `KIND/NAME`."),
});

/** The schema of `eks.yaml`. The config's types, its defaults and its reference page are all derived from it. */
export const configSchema = z.strictObject({
  extends: z
    .union([z.string().min(1), z.array(z.string().min(1))])
    .optional()
    .describe(
      "The path of a base config, or a list of them, that this file overrides. Mappings are merged, lists and scalars are replaced, and `null` removes a key.",
    ),
  name: patternSchema(/^[0-9A-Za-z][\w-]{0,99}$/, "a name of up to 100 letters, digits, - and _").describe(
    "The cluster's name. The name and the region select the Terraform state, so a new name means a new cluster.",
  ),
  region: region.describe("The AWS region. It also determines the AWS partition."),
  version: kubernetesVersion.optional().describe("The Kubernetes version. Required, unless `existingCluster` is set."),
  existingCluster: z
    .boolean()
    .default(false)
    .describe(
      "Uses a cluster that is managed elsewhere. Its control plane and network are looked up, and never changed.",
    ),
  tags: tags.default({}).describe("Tags for all the AWS resources that ekstack creates."),
  protect: z
    .boolean()
    .default(true)
    .describe(
      "Refuses a deploy that would delete or replace the cluster, or anything else that is not known to be disposable.",
    ),
  allowLoss: z
    .array(patternSchema(ALLOW_LOSS_PATTERN, `${LOSS_NAME_FORMATS}; or zone/NAME; or autoMode; or nodeRole`))
    .default([])
    .describe(
      "What a deploy may delete or replace even though `protect` is on. Use the names that the refused deploy prints.",
    ),
  retain: z
    .array(patternSchema(RETAIN_PATTERN, LOSS_NAME_FORMATS))
    .default([])
    .describe(
      "Kubernetes objects, charts and Terraform resources to stop managing without deleting them. Name them as in `allowLoss`.",
    ),
  formerClusters: z
    .array(patternSchema(/^[a-z\d-]+\/[0-9A-Za-z][\w-]*$/, "REGION/NAME, such as eu-west-1/shop"))
    .default([])
    .describe(
      "Clusters that this file described before its `name` or `region` changed, and that you want to keep running. Write each as `REGION/NAME`.",
    ),
  accountId: patternSchema(/^\d{12}$/, "an account id of 12 digits")
    .optional()
    .describe("The id of the cluster's AWS account. Credentials for any other account are refused."),
  assumeRole: z
    .union([roleArn, assumeRole])
    .optional()
    .describe("An IAM role for both stacks and the CLI to assume. Give its ARN, or a mapping."),
  manifests: z
    .union([z.string().min(1), z.array(z.union([z.string().min(1), manifestFolder])), z.literal(false)])
    .optional()
    .describe(
      "The folder of Kubernetes manifests to apply, a list of folders, or `false` for none. Defaults to the folder `manifests`, if it exists.",
    ),
  variables: z
    .record(patternSchema(/^[A-Za-z]\w*$/, "a name of letters, digits and _ that starts with a letter"), z.json())
    .default({})
    .describe("Values for the `${name}` placeholders in manifests, in chart values and in this file."),
  network: network.prefault({}).describe("The settings of the VPC to create or, with `vpcId`, an existing VPC to use."),
  ipFamily: z
    .enum(["ipv4", "ipv6"])
    .default(DEFAULTS.ipFamily)
    .describe("The IP family of pods and Services. It cannot be changed after the first deploy."),
  serviceCidr: ipv4CidrSchema(12, 24, "172.20.0.0/16")
    .optional()
    .describe("The IPv4 CIDR range of Services. It cannot be changed after the first deploy."),
  endpoint: endpoint.prefault({}).describe("Who can reach the Kubernetes API."),
  securityGroupRules: securityGroupRules
    .default([])
    .describe(
      "Rules that allow traffic between security groups, such as from the nodes to a database. `cluster` is the cluster security group, which nodes have by default.",
    ),
  secretsEncryption: z
    .union([z.boolean(), keyArnOrToken])
    .default(true)
    .describe(
      "Encrypts Kubernetes Secrets with a KMS key. `true` creates a key, and an ARN selects your own. It can be turned on later, but not changed after that.",
    ),
  logging: logging.prefault({}).describe("The control plane's logs in CloudWatch Logs."),
  upgradePolicy: z
    .enum(["extended", "standard"])
    .default(DEFAULTS.upgradePolicy)
    .describe(
      "What happens when standard support for the version ends. With `extended`, the cluster stays on it at a higher price. With `standard`, EKS upgrades it.",
    ),
  zonalShift: z
    .boolean()
    .optional()
    .describe(
      "Lets Application Recovery Controller shift the cluster's traffic away from an availability zone. Off by default.",
    ),
  controlPlaneTier: z
    .enum(["standard", "tier-xl", "tier-2xl", "tier-4xl"])
    .optional()
    .describe(
      "The scaling tier of the control plane. The provisioned tiers cost more than `standard`. Without this key, the current tier is kept.",
    ),
  iam: iam.prefault({}).describe("The names of the IAM roles that ekstack creates, and the settings that they share."),
  autoMode: z
    .union([z.boolean(), autoMode])
    .default(true)
    .describe("Turns on EKS Auto Mode. `true` enables both built-in node pools."),
  authenticationMode: z
    .enum(["API", "API_AND_CONFIG_MAP"])
    .default(DEFAULTS.authenticationMode)
    .describe(
      "`API` uses access entries only. `API_AND_CONFIG_MAP` also accepts the principals in the aws-auth ConfigMap. EKS does not allow switching back from `API`.",
    ),
  creatorAdmin: z
    .boolean()
    .optional()
    .describe(
      "Gives lasting cluster admin access to the IAM principal that runs the first deploy. Defaults to `true`, but to `false` on Terraform Cloud and with `existingCluster`.",
    ),
  access: z
    .array(accessEntry)
    .default([])
    .describe("EKS access entries: the IAM principals that may call the Kubernetes API, and their permissions."),
  identityProviders: identityProviders
    .default({})
    .describe("An OIDC identity provider whose users may call the Kubernetes API, by name. EKS allows only one."),
  nodeGroups: nodeGroups.default({}).describe("Managed and self-managed node groups, by name."),
  fargateProfiles: fargateProfiles
    .default({})
    .describe("Fargate profiles, by name. They select the pods that run on Fargate."),
  hybridNodes: hybridNodes.optional().describe("EKS Hybrid Nodes, which let your own machines join the cluster."),
  drain: drain
    .optional()
    .describe(
      "Drains the nodes of a node group before a deploy deletes the group. On by default. On Terraform Cloud, `ekstack deploy` drains from your machine.",
    ),
  serviceAccounts: serviceAccounts
    .default({})
    .describe("IAM roles for pods, by the `NAMESPACE/NAME` of their service account."),
  addons: addons
    .default({})
    .describe(
      "EKS add-ons, by name. Set one to `false` to leave out an add-on that would be installed automatically for node groups.",
    ),
  capabilities: capabilities.default({}).describe("EKS Capabilities, by name."),
  charts: charts.default({}).describe("Helm releases, by name."),
  secrets: secrets
    .default({})
    .describe(
      "Kubernetes Secrets, by `NAMESPACE/NAME`, whose values are read from Secrets Manager or Parameter Store.",
    ),
  state: state.default({ backend: "local" }).describe("Where Terraform keeps its state."),
  waivers: z.array(waiver).default([]).describe("Findings to waive, each with the reason why it does not apply."),
  adopted: adopted
    .optional()
    .describe(
      "The resources that already existed when `ekstack import cluster` adopted the cluster. That command writes this section. Do not remove it.",
    ),
});

/** The data of `eks.yaml`, for passing to `loadProject` from code. */
export type ConfigInput = z.input<typeof configSchema>;
