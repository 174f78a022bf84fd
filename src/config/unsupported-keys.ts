// Explains unknown config keys that come from eksctl or terraform-aws-eks, or that ask for an unsupported feature.

const UNSUPPORTED_FEATURES: [RegExp, string][] = [
  [/^outpost/, "Outposts"],
  [/^localzones$/, "subnets in Local Zones"],
  [/^karpenter$/, "Karpenter other than Auto Mode's"],
  [/^warmpool/, "warm pools, which the pinned AWS provider lacks for managed groups"],
];

const EQUIVALENT_KEYS: Record<string, string> = {
  managednodegroups: "nodeGroups",
  eksmanagednodegroups: "nodeGroups",
  selfmanagednodegroups: "nodeGroups",
  clustername: "name",
  clusterversion: "version",
  kubernetesversion: "version",
  clusteraddons: "addons",
  vpc: "network",
  availabilityzones: "network.zones",
  accessconfig: "access",
  accessentries: "access",
  automodeconfig: "autoMode",
  computeconfig: "autoMode",
  cloudwatch: "logging",
  metadata: "name, region and version",
  desiredcapacity: "size.desired",
  desiredsize: "size.desired",
  minsize: "size.min",
  maxsize: "size.max",
  volumesize: "disk.sizeGiB",
  disksize: "disk.sizeGiB",
  amifamily: "os",
  privatenetworking: "subnets",
  prebootstrapcommands: "userData",
  withoidc: "iam.oidcProvider",
  enableirsa: "iam.oidcProvider",
  efaenabled: "efa",
  enableefasupport: "efa",
  placement: "placementGroup",
  instancestorepolicy: "localNvme",
  capacityreservationspecification: "capacityReservation",
  instancemarketoptions: "capacityType",
  remotenetworkconfig: "hybridNodes",
  zonalshiftconfig: "zonalShift",
  noderepairconfig: "nodeRepair",
  controlplanescalingconfig: "controlPlaneTier",
  overridebootstrapcommand: "bootstrapCommand",
  servicerolearn: "iam.clusterRoleArn",
  updateconfig: "update",
  namespaceconfig: "namespace",
  attachclusterprimarysecuritygroup: "clusterSecurityGroup",
  podexecutionrolearn: "roleArn",
};

/** Keys that apply only to a VPC that ekstack creates, each with what to do for an existing VPC. */
const MANAGED_VPC_ONLY_KEYS: Record<string, string> = {
  "network.podCidr": "ask the VPC's owner for subnets in a second range, and list them under podSubnets.",
  "network.flowLogs": "ask the VPC's owner to turn them on.",
};

/** Returns the message and fix for an unknown key that is not a typo, or undefined if the key is not recognized. */
export function explainUnsupportedKey(key: string, keyPath: string): { message: string; fix: string } | undefined {
  const existingVpcFix = Object.hasOwn(MANAGED_VPC_ONLY_KEYS, keyPath) && MANAGED_VPC_ONLY_KEYS[keyPath];
  if (existingVpcFix)
    return {
      message: `${keyPath} is not supported together with vpcId: an existing VPC is never changed.`,
      fix: existingVpcFix,
    };
  const normalizedKey = key.toLowerCase().replaceAll("_", "");
  const unsupportedFeature = UNSUPPORTED_FEATURES.find(([shape]) => shape.test(normalizedKey))?.[1];
  if (unsupportedFeature)
    return { message: `${keyPath} is not supported: ekstack has no ${unsupportedFeature}.`, fix: "remove it." };
  if (!Object.hasOwn(EQUIVALENT_KEYS, normalizedKey)) return undefined;
  const message = `${keyPath} is not supported: it is a key of eksctl or terraform-aws-eks.`;
  return { message, fix: `use ${EQUIVALENT_KEYS[normalizedKey]}. \`ekstack import eksctl\` converts a whole file.` };
}
