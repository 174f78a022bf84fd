// Imports or lists what the cluster's workloads and users depend on: IRSA roles, aws-auth and Karpenter.
import { isRecord, valueAt } from "../../../data/values";
import { formatList } from "../../../diagnostics/wording";
import { omitUndefined, undefinedIfEmpty } from "../omit-empty";
import { type DescribedRole, nameInArn } from "./cluster-resources";
import type { ClusterImportContext } from "./context";
import { adoptRole, describeClustersSharingRole } from "./roles";

/**
 * Imports the service accounts that use IRSA. A role is adopted if the old Terraform root hands it over and only this
 * cluster's service accounts can assume it. Every other role is referenced.
 */
export function importIrsaRoles(context: ClusterImportContext): void {
  const { snapshot, inputRoot, config } = context;
  const { oidcProvider, roles, addons } = snapshot.resources;
  const addServiceAccount = (key: string, role: () => object): void => {
    // Whatever created the ServiceAccount keeps it. One that also has a Pod Identity association uses that.
    if (!valueAt(config.data, ["serviceAccounts", key]))
      config.set(["serviceAccounts", key], { identity: "irsa", ...role(), create: false });
  };
  for (const arn of snapshot.oldRootRoleArns ?? []) {
    const role = roles[nameInArn(arn)];
    const isShared = describeClustersSharingRole(context, arn) !== "";
    const [key, ...otherKeys] = role && oidcProvider && !isShared ? trustedServiceAccounts(role, oidcProvider) : [];
    if (key) addServiceAccount(key, () => ({ roleName: adoptRole(context, arn) }));
    for (const otherKey of otherKeys) addServiceAccount(otherKey, () => ({ roleArn: arn }));
    inputRoot.at("roles", nameInArn(arn)).markMappedByDefault("a role of the old Terraform root");
  }
  const addonRoleArns = Object.values(addons).map(({ serviceAccountRoleArn }) => serviceAccountRoleArn);
  for (const [key, roleArn] of Object.entries(snapshot.kubernetes?.irsaRoles ?? {})) {
    if (oidcProvider && !addonRoleArns.includes(roleArn)) addServiceAccount(key, () => ({ roleArn }));
  }
}

/** Returns the service accounts that may assume the role, or nothing if anyone else may assume it too. */
function trustedServiceAccounts({ trust }: DescribedRole, oidcProviderArn: string): string[] {
  const subjectKey = `${oidcProviderArn.replace(/^.*?:oidc-provider\//, "")}:sub`;
  const subjects = trust.flatMap((statement) => {
    const conditions = valueAt(statement, ["Condition"]);
    const isOurs = [valueAt(statement, ["Principal", "Federated"])].flat().join() === oidcProviderArn;
    const values = isOurs && isRecord(conditions) ? [conditions.StringEquals, conditions.StringLike] : [];
    return undefinedIfEmpty(values.flatMap((each) => valueAt(each, [subjectKey]) ?? [])) ?? "anyone";
  });
  const keys = subjects.map((subject) => /^system:serviceaccount:([a-z\d-]+):([a-z\d.-]+)$/.exec(String(subject)));
  return keys.every((match) => match !== null) ? keys.map(([, namespace, name]) => `${namespace}/${name}`) : [];
}

/** Offers an access entry for each person in aws-auth. An entry overrides the mapping, so the user has to choose it. */
export function offerAwsAuthEntries({ snapshot, warnings }: ClusterImportContext): void {
  const { cluster, accessEntries } = snapshot.resources;
  if (cluster.accessConfig?.authenticationMode === "API") return;
  const lines = (snapshot.kubernetes?.awsAuth ?? [])
    .filter(({ principal, groups }) => !accessEntries[principal] && !groups.includes("system:nodes"))
    .map(({ principal, username, groups }) => {
      const entry = omitUndefined({
        principal,
        policy: groups.includes("system:masters") ? "cluster-admin" : undefined,
        // An access entry cannot have a group or a username that starts with `system:`.
        groups: undefinedIfEmpty(groups.filter((group) => !group.startsWith("system:"))),
        username: username?.startsWith("system:") ? undefined : username,
      });
      return `  - ${JSON.stringify(entry)}`;
    });
  if (lines.length === 0) return;
  const headline =
    "The principals in aws-auth keep their access. To manage it in the config instead, add under `access`:";
  warnings.push([headline, ...lines].join("\n"));
}

export function reportOtherWorkloads({ snapshot, config, warnings }: ClusterImportContext): void {
  const { releases = [], karpenter } = snapshot.kubernetes ?? {};
  const otherReleases = releases.filter((release) => {
    const [namespace, name = ""] = release.split("/");
    const chart = valueAt(config.data, ["charts", name]);
    return !chart || (valueAt(chart, ["namespace"]) ?? "default") !== namespace;
  });
  if (otherReleases.length) {
    warnings.push(
      `These Helm releases stay with whatever installed them: ${formatList(otherReleases, "and", 20)}. To take one over, list it under \`charts\`.`,
    );
  }
  if (!karpenter) return;
  const queue = karpenter.queue ? `, its interruption queue ${karpenter.queue}` : "";
  warnings.push(
    `Karpenter runs as ${karpenter.name}. Its IAM roles${queue} and its pools are not adopted, and keep working.`,
  );
}
