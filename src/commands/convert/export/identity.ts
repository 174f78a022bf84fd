import { addonsOf } from "../../../config/addons";
import type { Config } from "../../../config/resolve";
import { accessPolicyArn, policyGrantsOf } from "../../../eks/access";
import type { ResolvedAddon } from "../../../eks/addon-options";
import { namespaceOfAddon } from "../../../eks/addons";
import type { YamlMapping } from "../output-draft";
import { omitUndefined, undefinedIfEmpty } from "../omit-empty";
import { type EksctlExportContext, policyDocument } from "./context";

export function exportAccessPolicies(
  entry: Parameters<typeof policyGrantsOf>[0],
  { partition }: Config,
): YamlMapping[] | undefined {
  return undefinedIfEmpty(
    policyGrantsOf(entry).map(({ policyName, namespaces }) => ({
      policyARN: accessPolicyArn(partition, policyName),
      accessScope: { type: namespaces ? "namespace" : "cluster", namespaces },
    })),
  );
}

export function exportAccess({ config, inputRoot }: EksctlExportContext): YamlMapping | undefined {
  inputRoot.markMappedAt(["creatorAdmin", "authenticationMode"]);
  if (config.access.length === 0) inputRoot.markMappedAt(["access"]);
  config.access.forEach(({ permissionSet }, index) => {
    const entryInput = inputRoot.at("access", index);
    if (permissionSet)
      entryInput.markUnsupported("eksctl cannot look up a permission set. Add an entry for its role's ARN.");
    else entryInput.markMapped();
  });
  const accessEntries = config.access
    .filter(({ permissionSet }) => !permissionSet)
    .map((entry) => ({
      principalARN: entry.principal,
      kubernetesGroups: undefinedIfEmpty(entry.groups),
      kubernetesUsername: entry.username,
      type: entry.type,
      accessPolicies: exportAccessPolicies(entry, config),
    }));
  const creationSettings = {
    authenticationMode: config.authenticationMode,
    bootstrapClusterCreatorAdminPermissions: config.creatorAdmin,
  };
  return omitUndefined({
    ...(!config.existingCluster && creationSettings),
    accessEntries: undefinedIfEmpty(accessEntries),
  });
}

export function exportIam({ config, inputRoot }: EksctlExportContext): YamlMapping | undefined {
  inputRoot.markMappedAt(["serviceAccounts", "iam.oidcProvider", "iam.permissionsBoundary", "iam.clusterRoleArn"]);
  const { permissionsBoundary, oidcProvider } = config.iam;
  const irsaAccounts: YamlMapping[] = [];
  const podIdentityAssociations: YamlMapping[] = [];
  for (const [key, serviceAccount] of Object.entries(config.serviceAccounts)) {
    const { identity, create, roleArn, roleName, policies, statements, labels, annotations } = serviceAccount;
    const [namespace, name] = key.split("/");
    const boundary = roleArn ? undefined : permissionsBoundary;
    if (identity === "irsa") {
      irsaAccounts.push({
        metadata: { name, namespace, labels, annotations },
        roleOnly: !create || undefined,
        roleName,
        attachRoleARN: roleArn,
        attachPolicyARNs: undefinedIfEmpty(policies),
        attachPolicy: policyDocument(statements),
        permissionsBoundary: boundary,
      });
    } else {
      for (const field of ["labels", "annotations"])
        inputRoot
          .at("serviceAccounts", key, field)
          .markUnsupportedIfUsed("eksctl sets these only on a ServiceAccount that uses IRSA.");
      podIdentityAssociations.push({
        targetRoleARN: serviceAccount.targetRoleArn,
        disableSessionTags: serviceAccount.disableSessionTags,
        namespace,
        serviceAccountName: name,
        createServiceAccount: create,
        roleName,
        roleARN: roleArn,
        permissionPolicyARNs: undefinedIfEmpty(policies),
        permissionPolicy: policyDocument(statements),
        permissionsBoundaryARN: boundary,
      });
    }
  }
  return omitUndefined({
    withOIDC: oidcProvider || irsaAccounts.length > 0 || undefined,
    serviceRoleARN: config.iam.clusterRoleArn,
    serviceRolePermissionsBoundary: config.existingCluster ? undefined : permissionsBoundary,
    fargatePodExecutionRolePermissionsBoundary: omitUndefined(config.fargateProfiles) && permissionsBoundary,
    serviceAccounts: undefinedIfEmpty(irsaAccounts),
    podIdentityAssociations: undefinedIfEmpty(podIdentityAssociations),
  });
}

/** Lists every add-on explicitly and disables eksctl's default add-ons, which would include metrics-server. */
export function exportAddons(context: EksctlExportContext): YamlMapping {
  const { config, inputRoot } = context;
  inputRoot.markMappedAt(["addons"]);
  // eksctl creates no pod subnets, and without them custom networking would leave every pod without an address.
  const network = { ...config.network, podCidr: undefined, podSubnets: undefined };
  const addons = addonsOf({ ...config, network }).filter(({ isImplied }) => !isImplied || !config.existingCluster);
  return {
    addonsConfig: config.existingCluster ? undefined : { disableDefaultAddons: true },
    addons: undefinedIfEmpty(addons.map((addon) => exportAddon(addon, context))),
  };
}

function exportAddon(addon: ResolvedAddon, { config, inputRoot }: EksctlExportContext): YamlMapping {
  const { name, version, configuration, role, serviceAccountRoleArn, podIdentityRoles = {} } = addon;
  const namespace = addon.namespace ?? namespaceOfAddon(name);
  const hasOidc =
    config.iam.oidcProvider || Object.values(config.serviceAccounts).some(({ identity }) => identity === "irsa");
  const roleInput = inputRoot.at("addons", name, "role");
  if (roleInput.value === false && hasOidc)
    roleInput.markUnsupported("With an OIDC provider, eksctl gives an add-on its recommended role.");
  const association = role && {
    namespace,
    serviceAccountName: role.serviceAccount,
    permissionPolicyARNs: undefinedIfEmpty(role.policies),
    permissionPolicy: policyDocument(role.statements),
    permissionsBoundaryARN: config.iam.permissionsBoundary,
  };
  const existingRoleAssociations = Object.entries(podIdentityRoles).map(([serviceAccountName, roleARN]) => ({
    namespace,
    serviceAccountName,
    roleARN,
  }));
  return {
    name,
    version,
    namespaceConfig: omitUndefined({ namespace: addon.namespace }),
    tags: addon.tags,
    configurationValues: configuration && JSON.stringify(configuration),
    serviceAccountRoleARN: serviceAccountRoleArn,
    podIdentityAssociations: association ? [association] : undefinedIfEmpty(existingRoleAssociations),
  };
}
