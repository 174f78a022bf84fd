import { configSchema } from "../../../config/schema";
import { type Context, eksctlDefault } from "./context";

const LACKING = {
  karpenter: "ekstack does not install Karpenter. Turn autoMode on, and see `ekstack import karpenter`.",
  outpost: "ekstack has no Outposts: the cluster would be created in the region.",
  localZones: "ekstack creates no subnets in Local Zones.",
  gitops: "ekstack does not bootstrap Flux. Run `flux bootstrap` after the deploy.",
  "autoModeConfig.nodeRoleARN": "ekstack creates the role of the built-in pools.",
};

const LOOKED_UP = [
  ...["metadata.version", "availabilityZones", "vpc", "privateCluster", "kubernetesNetworkConfig", "cloudWatch"],
  ...["secretsEncryption", "upgradePolicy", "autoModeConfig", "iam.withOIDC", "iam.serviceRoleARN"],
  ...["accessConfig.authenticationMode", "accessConfig.bootstrapClusterCreatorAdminPermissions"],
  ...["zonalShiftConfig", "controlPlaneScalingConfig", "remoteNetworkConfig"],
];

export function importControlPlane(context: Context): void {
  const { root, config } = context;
  for (const [key, note] of Object.entries(LACKING)) root.atDotted(key).lacking(note);
  if (context.existingCluster) {
    config.set("existingCluster", true);
    const note = "This is the running cluster's own setting. It is looked up, and never changed.";
    for (const key of LOOKED_UP) root.atDotted(key).changed(note);
    return;
  }
  importAutoMode(context);
  importLogging(context);

  const key = root.at("secretsEncryption", "keyARN");
  eksctlDefault(config, "secretsEncryption", key.mapped().text() ?? false, key);
  const support = root.at("upgradePolicy", "supportType");
  config.put("upgradePolicy", support.text()?.toLowerCase(), support);
  const family = root.at("kubernetesNetworkConfig", "ipFamily");
  config.put("ipFamily", family.text()?.toLowerCase(), family);
  const services = root.at("kubernetesNetworkConfig", "serviceIPv4CIDR");
  config.put("serviceCidr", services.text(), services);
  if (root.at("iam", "withOIDC").flag()) config.set("iam.oidcProvider", true);
  config.set("zonalShift", root.at("zonalShiftConfig", "enabled").flag());
  const [tier, role] = [root.at("controlPlaneScalingConfig", "tier"), root.at("iam", "serviceRoleARN")];
  config.put("controlPlaneTier", tier.text(), tier);
  config.put("iam.clusterRoleArn", role.text(), role);
  const controller = root.at("iam", "vpcResourceControllerPolicy");
  controller.lacking(
    "The cluster's role gets AmazonEKSVPCResourceController only for Windows groups. Security groups for pods need it too.",
  );
}

function importAutoMode({ root, config }: Context): void {
  const [enabled, pools] = [root.at("autoModeConfig", "enabled"), root.at("autoModeConfig", "nodePools")];
  if (!enabled.flag()) {
    eksctlDefault(config, "autoMode", false, enabled);
    pools.lacking("Auto Mode is off.");
  } else if (!pools.isSet || !config.put("autoMode", { builtInPools: pools.value }, pools)) {
    config.set("autoMode", true);
  }
}

function importLogging({ root, config }: Context): void {
  const logging = root.at("cloudWatch", "clusterLogging");
  const [types, days] = [logging.at("enableTypes"), logging.at("logRetentionInDays")];
  const every = configSchema.shape.logging.unwrap().shape.types.unwrap().element.options;
  eksctlDefault(config, "logging.types", [], types);
  for (const type of types.items()) {
    const names = type.value === "*" || type.value === "all" ? every : [type.value];
    for (const name of names) config.add("logging.types", name, type);
  }
  if (!config.put("logging.retentionDays", days.number(), days) && config.list("logging.types").length) {
    config.set("logging.retentionDays", 0, "for ever, as with eksctl");
  }
}
