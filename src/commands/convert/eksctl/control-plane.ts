import { configSchema } from "../../../config/schema";
import { type EksctlImportContext, setEksctlDefault } from "./context";

const UNSUPPORTED_KEY_NOTES = {
  karpenter: "ekstack does not install Karpenter. Turn autoMode on, and see `ekstack import karpenter`.",
  outpost: "ekstack has no Outposts: the cluster would be created in the region.",
  localZones: "ekstack creates no subnets in Local Zones.",
  gitops: "ekstack does not bootstrap Flux. Run `flux bootstrap` after the deploy.",
  "autoModeConfig.nodeRoleARN": "ekstack creates the role of the built-in pools.",
};

const EXISTING_CLUSTER_KEYS = [
  "metadata.version",
  "availabilityZones",
  "vpc",
  "privateCluster",
  "kubernetesNetworkConfig",
  "cloudWatch",
  "secretsEncryption",
  "upgradePolicy",
  "autoModeConfig",
  "iam.withOIDC",
  "iam.serviceRoleARN",
  "accessConfig.authenticationMode",
  "accessConfig.bootstrapClusterCreatorAdminPermissions",
  "zonalShiftConfig",
  "controlPlaneScalingConfig",
  "remoteNetworkConfig",
];

export function importControlPlane(context: EksctlImportContext): void {
  const { inputRoot, config } = context;
  for (const [key, note] of Object.entries(UNSUPPORTED_KEY_NOTES)) inputRoot.atDotted(key).markUnsupportedIfUsed(note);
  if (context.existingCluster) {
    config.set("existingCluster", true);
    const note = "This is the running cluster's own setting. It is looked up, and never changed.";
    for (const key of EXISTING_CLUSTER_KEYS) inputRoot.atDotted(key).markChanged(note);
    return;
  }
  importAutoMode(context);
  importLogging(context);

  const key = inputRoot.at("secretsEncryption", "keyARN");
  setEksctlDefault(config, "secretsEncryption", key.markMapped().text() ?? false, key);
  const supportType = inputRoot.at("upgradePolicy", "supportType");
  config.setIfValid("upgradePolicy", supportType.text()?.toLowerCase(), supportType);
  const ipFamily = inputRoot.at("kubernetesNetworkConfig", "ipFamily");
  config.setIfValid("ipFamily", ipFamily.text()?.toLowerCase(), ipFamily);
  const serviceCidr = inputRoot.at("kubernetesNetworkConfig", "serviceIPv4CIDR");
  config.setIfValid("serviceCidr", serviceCidr.text(), serviceCidr);
  if (inputRoot.at("iam", "withOIDC").flag()) config.set("iam.oidcProvider", true);
  config.set("zonalShift", inputRoot.at("zonalShiftConfig", "enabled").flag());
  const tier = inputRoot.at("controlPlaneScalingConfig", "tier");
  const role = inputRoot.at("iam", "serviceRoleARN");
  config.setIfValid("controlPlaneTier", tier.text(), tier);
  config.setIfValid("iam.clusterRoleArn", role.text(), role);
  const controllerPolicy = inputRoot.at("iam", "vpcResourceControllerPolicy");
  controllerPolicy.markUnsupportedIfUsed(
    "The cluster's role gets AmazonEKSVPCResourceController only for Windows groups. Security groups for pods need it too.",
  );
}

function importAutoMode({ inputRoot, config }: EksctlImportContext): void {
  const enabled = inputRoot.at("autoModeConfig", "enabled");
  const pools = inputRoot.at("autoModeConfig", "nodePools");
  if (!enabled.flag()) {
    setEksctlDefault(config, "autoMode", false, enabled);
    pools.markUnsupportedIfUsed("Auto Mode is off.");
  } else if (!pools.isSet || !config.setIfValid("autoMode", { builtInPools: pools.value }, pools)) {
    config.set("autoMode", true);
  }
}

function importLogging({ inputRoot, config }: EksctlImportContext): void {
  const logging = inputRoot.at("cloudWatch", "clusterLogging");
  const types = logging.at("enableTypes");
  const retentionDays = logging.at("logRetentionInDays");
  const allLogTypes = configSchema.shape.logging.unwrap().shape.types.unwrap().element.options;
  setEksctlDefault(config, "logging.types", [], types);
  for (const type of types.items()) {
    const names = type.value === "*" || type.value === "all" ? allLogTypes : [type.value];
    for (const name of names) config.appendIfValid("logging.types", name, type);
  }
  if (
    !config.setIfValid("logging.retentionDays", retentionDays.number(), retentionDays) &&
    config.list("logging.types").length
  ) {
    config.set("logging.retentionDays", 0, "for ever, as with eksctl");
  }
}
