import type { Config } from "../../../config/resolve";
import { withoutStandIns } from "../../../eks/stand-ins";
import type { Project } from "../../../project/project";
import type { Sourced } from "../../../yaml/parse";
import type { Data } from "../draft";
import { Input } from "../input";
import { compact } from "../omit-empty";
import type { Field } from "../report";
import { lossLines, tidyYaml } from "../tidy-yaml";
import { exportAttachments } from "./attachments";
import { type Context, lost } from "./context";
import type { Deployed } from "./deployed";
import { exportAccess, exportAddons, exportIam } from "./identity";
import { exportNetwork } from "./network";
import { exportGroups } from "./node-groups";

export interface Exported {
  clusterConfig: Data;
  text: string;
  fields: Field[];
  warnings: string[];
}

const LACKING = {
  protect: "eksctl's file cannot protect a cluster from deletion.",
  accountId: "eksctl works in whichever account its credentials belong to.",
  assumeRole: "eksctl takes its role from the AWS profile.",
  manifests: "eksctl applies no manifests. Use kubectl.",
  charts: "eksctl installs no charts. Use Helm.",
  secrets: "eksctl creates no Secrets.",
  variables: "eksctl applies no manifests.",
  "iam.clusterRoleName": "eksctl names this role itself.",
  "iam.builtInNodeRoleName": "eksctl names this role itself.",
  "iam.nodeRoleName": "eksctl creates no role for your own NodeClasses.",
};

export function exportProject({ config, source, manifests }: Project, deployed?: Deployed): Exported {
  const used = Object.entries(config.serviceAccounts).flatMap(([key, { create }]) => (create ? key.split("/", 1) : []));
  // eksctl creates the namespace of each ServiceAccount that it creates, so those manifests are not lost.
  const others = manifests.filter(({ kind, name }) => kind !== "Namespace" || !used.includes(name));
  const exported = exportEksctl(config, source.written, deployed, manifests.length > 0 && others.length === 0);
  exported.text = withoutStandIns(exported.text);
  if (exported.text.includes("${account_id}"))
    exported.warnings.push("eksctl does not fill ${account_id}. Set accountId, and export again.");
  if (others.length)
    exported.warnings.push(
      `eksctl applies no manifests, so the project's ${others.length} objects are not in the file.`,
    );
  return exported;
}

/** Converts a config to an eksctl ClusterConfig. `source` is the file that `config` was read from. */
export function exportEksctl(
  config: Config,
  source: Sourced,
  deployed?: Deployed,
  hasOnlyNamespaces = false,
): Exported {
  const root = Input.of(source);
  const context: Context = { config, root, deployed, warnings: new Set() };
  const { name, region, version, tags, existingCluster } = config;
  root.mappedAt(["name", "region", "version", "tags", "existingCluster"]);
  for (const [key, note] of Object.entries(LACKING)) root.atDotted(key).lacking(note);
  if (hasOnlyNamespaces) root.at("manifests").mapped("eksctl creates these namespaces itself");
  if (config.iam.path === "/") root.mappedAt(["iam.path"]);
  else root.at("iam", "path").unsupported("eksctl creates its roles at the path /.");
  for (const key of ["state", "waivers", "drain", "allowLoss", "retain", "formerClusters", "adopted"])
    root.at(key).changed("This is about how ekstack works. eksctl needs none.");
  if (existingCluster) context.warnings.add("Use this file with `eksctl create nodegroup`.");
  else if (deployed) context.warnings.add("The VPC stays ekstack's: `ekstack destroy` deletes one that it created.");

  const parts = {
    apiVersion: "eksctl.io/v1alpha5",
    kind: "ClusterConfig",
    metadata: { name, region, version, tags: compact(tags) },
    ...exportNetwork(context),
    ...(!existingCluster && exportControlPlane(context)),
    accessConfig: exportAccess(context),
    iam: exportIam(context),
    ...exportAddons(context),
    ...exportGroups(context),
    ...exportAttachments(context),
  };
  // The round trip through JSON drops undefined values at every depth.
  const clusterConfig = JSON.parse(JSON.stringify(parts)) as Data;
  const fields = root.fields("eksctl has no such setting.");
  const text = tidyYaml(clusterConfig, ["Written by `ekstack export eksctl`.", ...lossLines(fields)]);
  return { clusterConfig, text, fields, warnings: [...context.warnings] };
}

function exportControlPlane(context: Context): Data {
  const { config, root, deployed, warnings } = context;
  const { autoMode, logging, secretsEncryption, ipFamily, serviceCidr } = config;
  root.mappedAt([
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
    lost(
      root.at("secretsEncryption"),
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
    kubernetesNetworkConfig: compact({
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
    zonalShiftConfig: compact({ enabled: config.zonalShift }),
    controlPlaneScalingConfig: compact({ tier: config.controlPlaneTier }),
  };
}
