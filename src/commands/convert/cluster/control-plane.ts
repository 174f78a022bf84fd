import { clusterSubnets } from "../../../eks/subnets";
import { omitUndefined, undefinedIfEmpty } from "../omit-empty";
import {
  type ClusterImportContext,
  copyTags,
  markSetByAws,
  UNMANAGED_SETTING_NOTE,
  reportUnmanagedSettings,
} from "./context";
import { nameInArn } from "./cluster-resources";
import { adoptClusterRole, adoptRole, describeClustersSharingRole } from "./roles";

/** Writes each control plane setting that differs from ekstack's default, so that the first deploy changes none. */
export function importControlPlane(context: ClusterImportContext): void {
  const { snapshot, inputRoot, config } = context;
  const { cluster, logGroup, oidcProvider } = snapshot.resources;
  const input = inputRoot.at("cluster");
  markSetByAws(input, "arn", "endpoint", "certificateAuthority", "platformVersion", "identity", "id");
  reportUnmanagedSettings(input, "remoteNetworkConfig");
  input.markMappedAt(["zonalShiftConfig", "controlPlaneScalingConfig"]);
  const { tier = "standard" } = cluster.controlPlaneScalingConfig ?? {};
  if (tier !== "standard") config.setIfValid("controlPlaneTier", tier, input.at("controlPlaneScalingConfig"));
  config.set("zonalShift", cluster.zonalShiftConfig?.enabled || undefined);

  config.set("name", cluster.name).set("region", snapshot.region).set("version", cluster.version);
  config.set("accountId", snapshot.caller.account).set("manifests", false, "or a folder of Kubernetes objects");
  config.set("adopted.endpoint", cluster.endpoint);
  copyTags(config, input.at("tags"));
  // An adopted role is deleted with the cluster, so a role that other clusters need is only referenced.
  const otherClusters = describeClustersSharingRole(context, cluster.roleArn);
  if (otherClusters) {
    config.set("iam.clusterRoleArn", cluster.roleArn, `Not adopted: it may also serve ${otherClusters}.`);
    const note = `It may also serve ${otherClusters}, so it is referred to by its ARN and never changed or deleted.`;
    inputRoot.at("roles", nameInArn(cluster.roleArn)).markChanged(note);
  } else config.set("iam.clusterRoleName", adoptClusterRole(context, cluster.roleArn));
  config.set("secretsEncryption", cluster.encryptionConfig?.[0]?.provider?.keyArn ?? false);
  if (cluster.upgradePolicy?.supportType === "STANDARD") config.set("upgradePolicy", "standard");
  const { ipFamily, serviceIpv4Cidr } = cluster.kubernetesNetworkConfig ?? {};
  if (ipFamily === "ipv6") config.set("ipFamily", ipFamily);
  else config.set("serviceCidr", serviceIpv4Cidr);
  input.markMappedAt(["name", "version", "roleArn", "encryptionConfig", "upgradePolicy", "kubernetesNetworkConfig"]);
  if (input.at("deletionProtection").flag() === false) {
    input
      .at("deletionProtection")
      .markChanged("The first deploy turns it on, as `protect` does. `protect: false` leaves it off.");
  }

  const enabledLogSetups = cluster.logging?.clusterLogging?.filter((setup) => setup.enabled) ?? [];
  config.set(
    "logging.types",
    enabledLogSetups.flatMap(({ types = [] }) => types),
  );
  input.at("logging").markMapped();
  if (logGroup) {
    config.set("logging.retentionDays", logGroup.retentionInDays).set("adopted.logGroup", true);
    inputRoot.at("logGroup").markMapped().at("kmsKeyId").markChanged(UNMANAGED_SETTING_NOTE);
  }
  if (oidcProvider) config.set("iam.oidcProvider", true).set("adopted.oidcProvider", oidcProvider);
  inputRoot.at("oidcProvider").markMapped();

  importNetwork(context);
  importAutoMode(context);
}

function importNetwork({ snapshot, inputRoot, config }: ClusterImportContext): void {
  const { resourcesVpcConfig: vpc = {}, kubernetesNetworkConfig } = snapshot.resources.cluster;
  const input = inputRoot.at("cluster", "resourcesVpcConfig");
  markSetByAws(input, "clusterSecurityGroupId");
  input.markMappedAt(["vpcId", "subnetIds", "securityGroupIds"]);
  input.markMappedAt(["endpointPublicAccess", "endpointPrivateAccess", "publicAccessCidrs"]);

  const subnetIdsOf = (isPublic: boolean): string[] =>
    snapshot.subnets.filter((subnet) => subnet.isPublic === isPublic).map(({ id }) => id);
  const privateSubnets = subnetIdsOf(false);
  const publicSubnets = subnetIdsOf(true);
  const controlPlaneSubnetIds = (vpc.subnetIds ?? []).toSorted();
  const usesDefaultSubnets = clusterSubnets({ privateSubnets, publicSubnets }).join() === controlPlaneSubnetIds.join();
  const network = {
    vpcId: vpc.vpcId,
    privateSubnets: undefinedIfEmpty(privateSubnets),
    publicSubnets: undefinedIfEmpty(publicSubnets),
    controlPlaneSubnets: usesDefaultSubnets ? undefined : controlPlaneSubnetIds,
  };
  config.set("network", omitUndefined(network), "Only referred to: nothing of this VPC is changed.");

  const publicCidrs = (vpc.publicAccessCidrs ?? []).toSorted();
  const isOpenToInternet =
    publicCidrs.join() === (kubernetesNetworkConfig?.ipFamily === "ipv6" ? "0.0.0.0/0,::/0" : "0.0.0.0/0");
  const endpoint = {
    public: vpc.endpointPublicAccess ? (isOpenToInternet ? undefined : undefinedIfEmpty(publicCidrs)) : false,
    private: vpc.endpointPrivateAccess ? undefined : false,
    securityGroups: undefinedIfEmpty(vpc.securityGroupIds ?? []),
  };
  config.set("endpoint", omitUndefined(endpoint));
}

function importAutoMode(context: ClusterImportContext): void {
  const { snapshot, inputRoot, config } = context;
  const { enabled, nodePools = [], nodeRoleArn } = snapshot.resources.cluster.computeConfig ?? {};
  const input = inputRoot.at("cluster", "computeConfig").markMapped();
  inputRoot.at("cluster", "storageConfig").markMapped();
  config.set("autoMode", enabled ? { builtInPools: nodePools } : false);
  if (!enabled) return;
  if (nodeRoleArn) config.set("iam.builtInNodeRoleName", adoptClusterRole(context, nodeRoleArn));
  const { accessEntries } = snapshot.resources;
  const nodeClassRoleArn = snapshot.oldRootRoleArns?.find(
    (arn) => arn !== nodeRoleArn && accessEntries[arn]?.type === "EC2" && !describeClustersSharingRole(context, arn),
  );
  if (nodeClassRoleArn) {
    config.set("iam.nodeRoleName", adoptRole(context, nodeClassRoleArn));
    const policyNames = accessEntries[nodeClassRoleArn]?.policies.map(({ policyArn }) => nameInArn(policyArn));
    config.set(["adopted", "accessEntries", nodeClassRoleArn], policyNames);
  }
  input
    .at("enabled")
    .markChanged(
      "It stays on. The first deploy gives the cluster role any of ekstack's Auto Mode policies that it does not have, and creates the node roles that are missing. NodePools and NodeClasses of your own stay as they are, outside the stacks.",
    );
}
