import { z } from "zod";
import { DEFAULTS } from "../eks/defaults";
import { ALLOW_LOSS_PATTERN, RETAIN_PATTERN } from "../eks/kubernetes/loss";
import { accessEntry } from "./access";
import { adopted } from "./adopted";
import { charts } from "./charts";
import { capabilities, hybridNodes, identityProviders } from "./cluster-features";
import { fargateProfiles } from "./fargate";
import {
  cidr,
  iamPath,
  ipv4Range,
  keyArnOrToken,
  kubernetesVersion,
  pattern,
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
import { state } from "./state";
import { addons, serviceAccounts } from "./workload-identity";

const LISTED_NAMES = "KIND/NAME or KIND/NAMESPACE/NAME, such as Namespace/shop; or chart/NAME; or a Terraform address";

const BUILT_IN_POOLS = ["general-purpose", "system"] as const;
const LOG_TYPES = ["api", "audit", "authenticator", "controllerManager", "scheduler"] as const;

const autoMode = z.strictObject({
  builtInPools: z
    .array(z.enum(BUILT_IN_POOLS))
    .default([...DEFAULTS.builtInPools])
    .describe("The pools that EKS makes and owns. `[]` leaves only your own."),
});

const assumeRole = z.strictObject({
  arn: roleArn.describe("The role."),
  sessionName: z.string().min(2).max(64).optional().describe("The session's name in CloudTrail."),
  externalId: z.string().min(2).optional().describe("The external id that the role's trust policy asks for."),
});

const endpoint = z
  .strictObject({
    public: z
      .union([z.boolean(), z.array(cidr).min(1, "at least one range, or false").max(40)])
      .default(true)
      .describe("Who reaches the API from the internet: everyone, no one, or a list of ranges."),
    private: z
      .boolean()
      .default(true)
      .describe("Serve the API inside the VPC too. Without it, nodes use the public one."),
    privateCidrs: z.array(cidr).default([]).describe("Ranges, besides the nodes, that may reach the private endpoint."),
    securityGroups: securityGroups.describe("Groups of your own for the control plane's network interfaces."),
  })
  .refine(
    (given) => given.private || (given.public && given.privateCidrs.length === 0),
    "private: true, which public: false and privateCidrs need",
  );

const logging = z.strictObject({
  types: z
    .array(z.enum(LOG_TYPES))
    .default([...DEFAULTS.logTypes])
    .describe("Control-plane logs to keep."),
  retentionDays,
});

const iam = z
  .strictObject({
    permissionsBoundary: policyArn.optional().describe("Set on every role that is made."),
    path: iamPath.default("/").describe("The path of every role. Fixed once deployed."),
    clusterRoleName: roleName.optional().describe("Defaults to `<name>-<region>-cluster`. Fixed once deployed."),
    clusterRoleArn: roleArn
      .optional()
      .describe("Uses this role for the control plane, and makes none. Fixed once deployed."),
    builtInNodeRoleName: roleName
      .optional()
      .describe("The role of the built-in pools. Defaults to `<name>-<region>-builtin-nodes`. Fixed once in use."),
    nodeRoleName: roleName
      .optional()
      .describe("The role of your NodeClasses. Defaults to `<name>-<region>-nodes`. Fixed while a class uses it."),
    oidcProvider: z.boolean().default(false).describe("Make the OIDC provider even if no service account uses IRSA."),
  })
  .refine((given) => !(given.clusterRoleArn && given.clusterRoleName), "either clusterRoleName or clusterRoleArn");

const folder = z.strictObject({
  path: z.string().min(1).describe("The folder."),
  namespace: namespaceName.describe("For its objects that name none."),
});

const waiver = z.strictObject({
  rule: z.string("the id of a rule").describe("The rule's id."),
  reason: pattern(/\S/, "why the finding does not apply").describe("Why the finding does not apply."),
  object: pattern(/^[A-Z]\w*\/.+$/, "KIND/NAME, such as NodePool/general")
    .optional()
    .describe("Limits the waiver to one object, as `KIND/NAME`."),
});

/** `eks.yaml` as it is written. Types, defaults and the reference page all come from here. */
export const configSchema = z.strictObject({
  extends: z
    .union([z.string().min(1), z.array(z.string().min(1))])
    .optional()
    .describe(
      "A config, or several, that this one goes over. Mappings merge, lists and scalars replace, `null` removes.",
    ),
  name: pattern(/^[0-9A-Za-z][\w-]{0,99}$/, "a name of up to 100 letters, digits, - and _").describe(
    "The cluster's name. With the region it selects the state: a new name is a new cluster.",
  ),
  region: region.describe("The AWS region. It also decides the partition."),
  version: kubernetesVersion.optional().describe("The Kubernetes version. Required, unless `existingCluster` is set."),
  existingCluster: z
    .boolean()
    .default(false)
    .describe("The control plane and its network are someone else's. They are looked up, and never changed."),
  tags: tags.default({}).describe("Tags for everything that the stacks make in AWS."),
  protect: z
    .boolean()
    .default(true)
    .describe("Refuse to delete or replace the cluster, and anything else that is not known to be disposable."),
  allowLoss: z
    .array(pattern(ALLOW_LOSS_PATTERN, `${LISTED_NAMES}; or zone/NAME; or autoMode; or nodeRole`))
    .default([])
    .describe("What a deploy may delete or replace although `protect` is on, as its refusal names it."),
  retain: z
    .array(pattern(RETAIN_PATTERN, LISTED_NAMES))
    .default([])
    .describe("Objects, charts and resources that leave the stacks and go on running, named as under `allowLoss`."),
  formerClusters: z
    .array(pattern(/^[a-z\d-]+\/[0-9A-Za-z][\w-]*$/, "REGION/NAME, such as eu-west-1/shop"))
    .default([])
    .describe("Clusters that this file named before, as `REGION/NAME`, and that are meant to keep running."),
  accountId: pattern(/^\d{12}$/, "an account id of 12 digits")
    .optional()
    .describe("Refuse any other AWS account."),
  assumeRole: z.union([roleArn, assumeRole]).optional().describe("A role that both stacks and the CLI assume."),
  manifests: z
    .union([z.string().min(1), z.array(z.union([z.string().min(1), folder])), z.literal(false)])
    .optional()
    .describe("A folder, a list of folders, or `false`. Defaults to `manifests`, which may be absent."),
  variables: z
    .record(pattern(/^[A-Za-z]\w*$/, "a name of letters, digits and _ that starts with a letter"), z.json())
    .default({})
    .describe("Values for `${name}` in manifests, in the values of charts and in this file."),
  network: network.prefault({}).describe("A VPC to make, or one that exists."),
  ipFamily: z
    .enum(["ipv4", "ipv6"])
    .default(DEFAULTS.ipFamily)
    .describe("The addresses of pods and Services. Fixed once deployed."),
  serviceCidr: ipv4Range(12, 24, "172.20.0.0/16")
    .optional()
    .describe("The range of IPv4 Services. Fixed once deployed."),
  endpoint: endpoint.prefault({}).describe("Who can reach the Kubernetes API."),
  secretsEncryption: z
    .union([z.boolean(), keyArnOrToken])
    .default(true)
    .describe("`true` makes a KMS key; an ARN uses yours. It can be turned on later, but never changed."),
  logging: logging.prefault({}).describe("Control-plane logs in CloudWatch."),
  upgradePolicy: z
    .enum(["extended", "standard"])
    .default(DEFAULTS.upgradePolicy)
    .describe("When standard support ends: stay and pay more (`extended`), or let EKS upgrade (`standard`)."),
  zonalShift: z
    .boolean()
    .optional()
    .describe("Let Application Recovery Controller shift the cluster's traffic away from a zone. Off by default."),
  controlPlaneTier: z
    .enum(["standard", "tier-xl", "tier-2xl", "tier-4xl"])
    .optional()
    .describe("A provisioned control plane, which costs more. Without the key, the tier is left as it is."),
  iam: iam.prefault({}).describe("What all roles have in common, and their names."),
  autoMode: z.union([z.boolean(), autoMode]).default(true).describe("EKS Auto Mode. `true` has both built-in pools."),
  authenticationMode: z
    .enum(["API", "API_AND_CONFIG_MAP"])
    .default(DEFAULTS.authenticationMode)
    .describe("`API_AND_CONFIG_MAP` also admits those in the aws-auth ConfigMap. EKS allows no way back from `API`."),
  creatorAdmin: z
    .boolean()
    .optional()
    .describe("Whoever first deploys stays an admin. Defaults to `true`, but to `false` on Terraform Cloud."),
  access: z.array(accessEntry).default([]).describe("Who may call the Kubernetes API."),
  identityProviders: identityProviders.default({}).describe("An OIDC provider whose users may call the API, by name."),
  nodeGroups: nodeGroups.default({}).describe("Node groups, by name."),
  fargateProfiles: fargateProfiles.default({}).describe("Which pods run on Fargate, by the profile's name."),
  hybridNodes: hybridNodes.optional().describe("Let machines of your own join the cluster."),
  drain: drain
    .optional()
    .describe(
      "Drain a group's nodes before a deploy deletes it. On by default. On Terraform Cloud, `ekstack deploy` does it.",
    ),
  serviceAccounts: serviceAccounts.default({}).describe("AWS permissions for pods, by `NAMESPACE/NAME`."),
  addons: addons.default({}).describe("EKS add-ons, by name. `false` leaves out one that node groups imply."),
  capabilities: capabilities.default({}).describe("EKS Capabilities, by name."),
  charts: charts.default({}).describe("Helm releases, by name."),
  secrets: secrets.default({}).describe("Kubernetes Secrets, by `NAMESPACE/NAME`, whose values are kept in AWS."),
  state: state.default({ backend: "local" }).describe("Where Terraform keeps its state."),
  waivers: z.array(waiver).default([]).describe("Findings to overrule."),
  adopted: adopted.optional().describe("Written by `ekstack import cluster`: what was there before. Keep it."),
});

/** The data of `eks.yaml`, for passing to `loadProject` from code. */
export type ConfigInput = z.input<typeof configSchema>;
