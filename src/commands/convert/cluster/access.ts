import { accessEntry } from "../../../config/access";
import { isClusterAdmin } from "../../../eks/access";
import { shortAccessPolicyName } from "../access-policy";
import { omitUndefined, undefinedIfEmpty } from "../omit-empty";
import { type ClusterImportContext, NOT_ADOPTED_NOTE, markSetByAws, reportUnmanagedSettings } from "./context";
import { type ClusterResources, nameInArn } from "./cluster-resources";
import { isRoleAdopted } from "./roles";

type DescribedAccessEntry = ClusterResources["accessEntries"][string];

/**
 * Imports the access entries. Everyone keeps the access that they have, and no one gains any, not even the deployer.
 */
export function importAccess(context: ClusterImportContext): void {
  const { snapshot, inputRoot, config } = context;
  config.set("creatorAdmin", false, "Adopting makes no one an admin.");
  importAuthenticationMode(context);

  for (const [arn, entry] of Object.entries(snapshot.resources.accessEntries)) {
    const input = inputRoot.at("accessEntries", arn);
    const isAdoptedNodeEntry = entry.type?.startsWith("EC2_") && isRoleAdopted(context, arn);
    const isNodeGroupRole = Object.values(snapshot.resources.nodeGroups).some(({ nodeRole }) => nodeRole === arn);
    const isFargateRole = Object.values(snapshot.resources.fargateProfiles ?? {}).some(
      (each) => each.podExecutionRoleArn === arn,
    );
    if (isAdoptedNodeEntry && isNodeGroupRole) {
      config.set(["adopted", "accessEntries", arn], []);
      reportUnmanagedSettings(input.markMapped("the entry of a group's role"), "tags");
    } else if (
      arn.includes(":role/aws-service-role/") ||
      isNodeGroupRole ||
      isFargateRole ||
      isRoleAdopted(context, arn)
    ) {
      input.markMapped("EKS created it, and manages it");
    } else if (entry.type === "EC2") {
      input.markUnsupported(`It admits the nodes of a NodeClass that is not in this config. ${NOT_ADOPTED_NOTE}`);
    } else if (config.appendIfValid("access", accessEntrySettingsOf(arn, entry), input)) {
      config.set(["adopted", "accessEntries", arn], entry.policies.map(({ policyArn }) => nameInArn(policyArn)).sort());
      markSetByAws(input, "accessEntryArn");
      reportUnmanagedSettings(input, "tags");
    }
  }

  if (!config.list("access").some((entry) => isClusterAdmin({ ...accessEntry.parse(entry), principal: "" }))) {
    config.set("waivers", [
      { rule: "admin-missing", reason: "The admins come from aws-auth or RoleBindings, as before the import." },
    ]);
  }
}

function importAuthenticationMode({ snapshot, inputRoot, config, warnings }: ClusterImportContext): void {
  const { name, accessConfig } = snapshot.resources.cluster;
  const mode = accessConfig?.authenticationMode ?? "CONFIG_MAP";
  const input = inputRoot.at("cluster", "accessConfig").markMapped();
  if (mode === "API") return;
  config.set("authenticationMode", "API_AND_CONFIG_MAP", "API would lock out everyone who is only in aws-auth.");
  if (mode !== "CONFIG_MAP") return;
  input.markChanged(
    "The first deploy changes it to API_AND_CONFIG_MAP, which cannot be undone. Everyone in aws-auth keeps their access.",
  );
  warnings.push(
    [
      "When access entries are turned on, EKS gives the cluster's creator one, which this config will not include. To adopt that too, turn them on first and import again:",
      `  aws eks update-cluster-config --name ${name} --region ${snapshot.region} --access-config authenticationMode=API_AND_CONFIG_MAP`,
    ].join("\n"),
  );
}

function accessEntrySettingsOf(
  principal: string,
  { policies, kubernetesGroups = [], username, type = "STANDARD" }: DescribedAccessEntry,
): object {
  if (type !== "STANDARD") return { principal, type };
  const grants = policies.map(({ policyArn, accessScope }) => ({
    policy: policyArn && shortAccessPolicyName(policyArn),
    ...(accessScope?.type === "namespace" && { namespaces: accessScope.namespaces }),
  }));
  const defaultUsername = principal.replace(
    /:iam::(\d+):role\/(.*\/)?(.*)/,
    ":sts::$1:assumed-role/$3/{{SessionName}}",
  );
  // An entry without policies or groups still serves RoleBindings that name its username, so the username is written.
  const needsUsername = username !== defaultUsername || grants.length + kubernetesGroups.length === 0;
  return {
    principal,
    ...(grants.length === 1 ? grants[0] : omitUndefined({ policies: undefinedIfEmpty(grants) })),
    ...omitUndefined({ groups: undefinedIfEmpty(kubernetesGroups), username: needsUsername ? username : undefined }),
  };
}
