import type { Config } from "../../../config/resolve";
import { restoreAccountIdVariable } from "../../../eks/placeholders";
import type { Project } from "../../../project/project";
import type { ParsedDocument } from "../../../yaml/parse";
import type { YamlMapping } from "../output-draft";
import { InputValue } from "../input-value";
import { omitUndefined } from "../omit-empty";
import type { FieldReport } from "../report";
import { unsupportedFieldLines, formatYaml } from "../format-yaml";
import { exportOptionalFeatures } from "./optional-features";
import { type EksctlExportContext, reportUnsupported } from "./context";
import type { DeployedIds } from "./deployed-ids";
import { exportAccess, exportAddons, exportIam } from "./identity";
import { exportNetwork } from "./network";
import { exportNodeGroups } from "./node-groups";

export interface ExportResult {
  clusterConfig: YamlMapping;
  text: string;
  fields: FieldReport[];
  warnings: string[];
}

const UNSUPPORTED_KEY_NOTES = {
  protect: "eksctl's file cannot protect a cluster from deletion.",
  accountId: "eksctl works in whichever account its credentials belong to.",
  assumeRole: "eksctl takes its role from the AWS profile.",
  manifests: "eksctl applies no manifests. Use kubectl.",
  charts: "eksctl installs no charts. Use Helm.",
  secrets: "eksctl creates no Secrets.",
  securityGroupRules: "eksctl adds no rules to security groups that it does not create.",
  variables: "eksctl applies no manifests.",
  "iam.clusterRoleName": "eksctl names this role itself.",
  "iam.builtInNodeRoleName": "eksctl names this role itself.",
  "iam.nodeRoleName": "eksctl creates no role for your own NodeClasses.",
};

export function exportProject({ config, source, manifests }: Project, deployed?: DeployedIds): ExportResult {
  const serviceAccountNamespaces = Object.entries(config.serviceAccounts).flatMap(([key, { create }]) =>
    create ? key.split("/", 1) : [],
  );
  // eksctl creates the namespace of each ServiceAccount that it creates, so those manifests are not lost.
  const omittedManifests = manifests.filter(
    ({ kind, name }) => kind !== "Namespace" || !serviceAccountNamespaces.includes(name),
  );
  const result = exportEksctl(
    config,
    source.withoutDefaults,
    deployed,
    manifests.length > 0 && omittedManifests.length === 0,
  );
  result.text = restoreAccountIdVariable(result.text);
  if (result.text.includes("${account_id}"))
    result.warnings.push("eksctl does not fill ${account_id}. Set accountId, and export again.");
  if (omittedManifests.length)
    result.warnings.push(
      `eksctl applies no manifests, so the project's ${omittedManifests.length} objects are not in the file.`,
    );
  return result;
}

/** Converts a config to an eksctl ClusterConfig. `source` is the file that `config` was read from. */
export function exportEksctl(
  config: Config,
  source: ParsedDocument,
  deployed?: DeployedIds,
  hasOnlyNamespaces = false,
): ExportResult {
  const inputRoot = InputValue.of(source);
  const context: EksctlExportContext = { config, inputRoot, deployed, warnings: new Set() };
  const { name, region, version, tags, existingCluster } = config;
  inputRoot.markMappedAt(["name", "region", "version", "tags", "existingCluster"]);
  for (const [key, note] of Object.entries(UNSUPPORTED_KEY_NOTES)) inputRoot.atDotted(key).markUnsupportedIfUsed(note);
  if (hasOnlyNamespaces) inputRoot.at("manifests").markMapped("eksctl creates these namespaces itself");
  if (config.iam.path === "/") inputRoot.markMappedAt(["iam.path"]);
  else inputRoot.at("iam", "path").markUnsupported("eksctl creates its roles at the path /.");
  for (const key of ["state", "waivers", "drain", "allowLoss", "retain", "formerClusters", "adopted"])
    inputRoot.at(key).markChanged("This is about how ekstack works. eksctl needs none.");
  if (existingCluster) context.warnings.add("Use this file with `eksctl create nodegroup`.");
  else if (deployed) context.warnings.add("The VPC stays ekstack's: `ekstack destroy` deletes one that it created.");

  const sections = {
    apiVersion: "eksctl.io/v1alpha5",
    kind: "ClusterConfig",
    metadata: { name, region, version, tags: omitUndefined(tags) },
    ...exportNetwork(context),
    ...(!existingCluster && exportControlPlane(context)),
    accessConfig: exportAccess(context),
    iam: exportIam(context),
    ...exportAddons(context),
    ...exportNodeGroups(context),
    ...exportOptionalFeatures(context),
  };
  // The round trip through JSON drops undefined values at every depth.
  const clusterConfig = JSON.parse(JSON.stringify(sections)) as YamlMapping;
  const fields = inputRoot.reportFields("eksctl has no such setting.");
  const text = formatYaml(clusterConfig, ["Written by `ekstack export eksctl`.", ...unsupportedFieldLines(fields)]);
  return { clusterConfig, text, fields, warnings: [...context.warnings] };
}

function exportControlPlane(context: EksctlExportContext): YamlMapping {
  const { config, inputRoot, deployed, warnings } = context;
  const { autoMode, logging, secretsEncryption, ipFamily, serviceCidr } = config;
  inputRoot.markMappedAt([
    "autoMode",
    "logging",
    "upgradePolicy",
    "ipFamily",
    "serviceCidr",
    "secretsEncryption",
    "zonalShift",
    "controlPlaneTier",
  ]);
  const keyARN = secretsEncryption === true ? deployed?.secretsKeyArn : secretsEncryption;
  if (secretsEncryption === true && !keyARN) {
    reportUnsupported(
      inputRoot.at("secretsEncryption"),
      "eksctl creates no KMS key for Secrets. Give one as secretsEncryption.keyARN.",
      context,
    );
  }
  if (autoMode && Object.keys(config.nodeGroups).length) {
    warnings.add(
      "eksctl does not create an Auto Mode cluster and node groups in one run. Add the groups and their add-ons afterwards.",
    );
  }
  if (ipFamily === "ipv6" && !autoMode && !config.iam.oidcProvider) {
    warnings.add("For IPv6 without Auto Mode, eksctl wants iam.withOIDC, or Pod Identity for vpc-cni.");
  }
  const pools = autoMode ? autoMode.builtInPools : [];
  const clusterLogging = { enableTypes: logging.types, logRetentionInDays: logging.retentionDays || undefined };
  return {
    kubernetesNetworkConfig: omitUndefined({
      ipFamily: ipFamily === "ipv6" ? "IPv6" : undefined,
      serviceIPv4CIDR: serviceCidr,
    }),
    autoModeConfig: {
      enabled: Boolean(autoMode),
      nodePools: autoMode ? pools : undefined,
      permissionsBoundaryARN: pools.length ? config.iam.permissionsBoundary : undefined,
    },
    cloudWatch: logging.types.length ? { clusterLogging } : undefined,
    secretsEncryption: keyARN ? { keyARN } : undefined,
    upgradePolicy: { supportType: config.upgradePolicy.toUpperCase() },
    zonalShiftConfig: omitUndefined({ enabled: config.zonalShift }),
    controlPlaneScalingConfig: omitUndefined({ tier: config.controlPlaneTier }),
  };
}
