// Keys that people bring from eksctl and terraform-aws-eks, or write for a feature that there is not.

const LACKING: [RegExp, string][] = [
  [/^fargate/, "Fargate"],
  [/^(enable)?efa(enabled|support)?$|^placement(group)?$/, "EFA or placement groups for node groups"],
  [/^capacityreservation/, "capacity reservations for node groups"],
  [/^remotenetwork|^hybrid/, "hybrid nodes"],
  [/^outpost/, "Outposts"],
  [/^zonalshift/, "zonal shift"],
  [/^flowlogs?$/, "flow logs"],
  [/^podcidr$/, "separate range for pods"],
  [/^karpenter$/, "Karpenter but Auto Mode's"],
];

const OURS: Record<string, string> = {
  ...{ managednodegroups: "nodeGroups", eksmanagednodegroups: "nodeGroups", selfmanagednodegroups: "nodeGroups" },
  ...{ clustername: "name", clusterversion: "version", kubernetesversion: "version", clusteraddons: "addons" },
  ...{ vpc: "network", availabilityzones: "network.zones", accessconfig: "access", accessentries: "access" },
  ...{
    automodeconfig: "autoMode",
    computeconfig: "autoMode",
    cloudwatch: "logging",
    metadata: "name, region and version",
  },
  ...{ desiredcapacity: "size.desired", desiredsize: "size.desired", minsize: "size.min", maxsize: "size.max" },
  ...{ volumesize: "disk.sizeGiB", disksize: "disk.sizeGiB", amifamily: "os", privatenetworking: "subnets" },
  ...{ prebootstrapcommands: "userData", withoidc: "iam.oidcProvider", enableirsa: "iam.oidcProvider" },
};

/** What to say of an unknown key that is no slip of the hand. */
export function foreignKeyProblem(key: string, name: string): { message: string; fix: string } | undefined {
  const plain = key.toLowerCase().replaceAll("_", "");
  const lacking = LACKING.find(([shape]) => shape.test(plain))?.[1];
  if (lacking) return { message: `${name} is not supported: ekstack has no ${lacking}.`, fix: "remove it." };
  if (!Object.hasOwn(OURS, plain)) return undefined;
  const message = `${name} is not supported: it is a key of eksctl or terraform-aws-eks.`;
  return { message, fix: `use ${OURS[plain]}. \`ekstack import eksctl\` converts a whole file.` };
}
