import { accessEntry } from "../../../config/access";
import { isAdmin } from "../../../eks/access";
import { shortPolicy } from "../access-policy";
import { compact, nonEmpty } from "../omit-empty";
import { type Context, LEFT_OUT, setByAws, stays } from "./context";
import { type Found, nameInArn } from "./found";
import { isRoleAdopted } from "./roles";

type Entry = Found["accessEntries"][string];

/**
 * Imports the access entries. Everyone keeps the access that they have, and no one gains any, not even the deployer.
 */
export function importAccess(context: Context): void {
  const { survey, root, config } = context;
  config.set("creatorAdmin", false, "Adopting makes no one an admin.");
  importMode(context);

  for (const [arn, entry] of Object.entries(survey.found.accessEntries)) {
    const input = root.at("accessEntries", arn);
    const isGroupRole = entry.type?.startsWith("EC2_") && isRoleAdopted(context, arn);
    const isOfGroup = Object.values(survey.found.nodeGroups).some(({ nodeRole }) => nodeRole === arn);
    const isOfProfile = Object.values(survey.found.fargateProfiles ?? {}).some(
      (each) => each.podExecutionRoleArn === arn,
    );
    if (isGroupRole && isOfGroup) {
      config.set(["adopted", "accessEntries", arn], []);
      stays(input.mapped("the entry of a group's role"), "tags");
    } else if (arn.includes(":role/aws-service-role/") || isOfGroup || isOfProfile || isRoleAdopted(context, arn)) {
      input.mapped("EKS created it, and manages it");
    } else if (entry.type === "EC2") {
      input.unsupported(`It admits the nodes of a NodeClass that is not in this config. ${LEFT_OUT}`);
    } else if (config.add("access", settingsOf(arn, entry), input)) {
      config.set(["adopted", "accessEntries", arn], entry.policies.map(({ policyArn }) => nameInArn(policyArn)).sort());
      setByAws(input, "accessEntryArn");
      stays(input, "tags");
    }
  }

  if (!config.list("access").some((entry) => isAdmin({ ...accessEntry.parse(entry), principal: "" }))) {
    config.set("waivers", [
      { rule: "admin-missing", reason: "The admins come from aws-auth or RoleBindings, as before the import." },
    ]);
  }
}

function importMode({ survey, root, config, warnings }: Context): void {
  const { name, accessConfig } = survey.found.cluster;
  const mode = accessConfig?.authenticationMode ?? "CONFIG_MAP";
  const input = root.at("cluster", "accessConfig").mapped();
  if (mode === "API") return;
  config.set("authenticationMode", "API_AND_CONFIG_MAP", "API would lock out everyone who is only in aws-auth.");
  if (mode !== "CONFIG_MAP") return;
  input.changed(
    "The first deploy changes it to API_AND_CONFIG_MAP, which cannot be undone. Everyone in aws-auth keeps their access.",
  );
  warnings.push(
    [
      "When access entries are turned on, EKS gives the cluster's creator one, which this config will not include. To adopt that too, turn them on first and import again:",
      `  aws eks update-cluster-config --name ${name} --region ${survey.region} --access-config authenticationMode=API_AND_CONFIG_MAP`,
    ].join("\n"),
  );
}

function settingsOf(
  principal: string,
  { policies, kubernetesGroups = [], username, type = "STANDARD" }: Entry,
): object {
  if (type !== "STANDARD") return { principal, type };
  const grants = policies.map(({ policyArn, accessScope }) => ({
    policy: policyArn && shortPolicy(policyArn),
    ...(accessScope?.type === "namespace" && { namespaces: accessScope.namespaces }),
  }));
  const session = principal.replace(/:iam::(\d+):role\/(.*\/)?(.*)/, ":sts::$1:assumed-role/$3/{{SessionName}}");
  // An entry without policies or groups still serves RoleBindings that name its username, so the username is written.
  const isNamed = username !== session || grants.length + kubernetesGroups.length === 0;
  return {
    principal,
    ...(grants.length === 1 ? grants[0] : compact({ policies: nonEmpty(grants) })),
    ...compact({ groups: nonEmpty(kubernetesGroups), username: isNamed ? username : undefined }),
  };
}
