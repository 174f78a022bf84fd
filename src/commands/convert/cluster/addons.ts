import { isRecord } from "../../../data/values";
import { parseAddonConfiguration } from "../../../eks/addon-options";
import { KNOWN_ADDONS, impliedAddons, namespaceOfAddon } from "../../../eks/addons";
import { omitUndefined } from "../omit-empty";
import { type ClusterImportContext, NOT_ADOPTED_NOTE, markSetByAws, reportUnmanagedSettings } from "./context";

/** Imports the add-ons with their versions, configuration values and roles. The roles are referenced, not adopted. */
export function importAddons({ snapshot, inputRoot, config, warnings }: ClusterImportContext): void {
  const { addons, podIdentities } = snapshot.resources;
  for (const [name, addon] of Object.entries(addons)) {
    const input = inputRoot.at("addons", name);
    const { addonVersion: version, configurationValues = "", serviceAccountRoleArn } = addon;
    const configuration = parseAddonConfiguration(configurationValues);
    const hasStableStatus = ["ACTIVE", "DEGRADED", "UPDATE_FAILED"].includes(addon.status ?? "");
    if (!hasStableStatus || !isRecord(configuration)) {
      input.markUnsupported(
        `${hasStableStatus ? "Its configuration is not a mapping." : `It is ${addon.status}.`} ${NOT_ADOPTED_NOTE}`,
      );
      continue;
    }
    markSetByAws(input, "addonArn", "publisher", "owner", "marketplaceInformation");
    reportUnmanagedSettings(input, "tags");
    input.markMappedAt(["addonName", "addonVersion", "configurationValues", "namespaceConfig"]);
    input.markMappedAt(["serviceAccountRoleArn", "podIdentityAssociations"]);

    const addonAssociations = Object.entries(podIdentities).filter(
      ([, { ownerArn }]) => ownerArn && ownerArn === addon.addonArn,
    );
    for (const [id] of addonAssociations)
      inputRoot.at("podIdentities", id).markMapped(`addons.${name}.podIdentityRoles`);
    const podIdentityRoles = omitUndefined(
      Object.fromEntries(addonAssociations.map(([, { serviceAccount = "", roleArn }]) => [serviceAccount, roleArn])),
    );
    const usesNodeRole = KNOWN_ADDONS[name]?.policies && !serviceAccountRoleArn && !podIdentityRoles;
    const { namespace } = addon.namespaceConfig ?? {};
    const settings = {
      version,
      namespace: namespace === namespaceOfAddon(name) ? undefined : namespace,
      configuration: omitUndefined(configuration),
      serviceAccountRoleArn,
      podIdentityRoles,
    };
    config.set(["addons", name], omitUndefined({ ...settings, role: usesNodeRole ? false : undefined }));
    config.set(["adopted", "addons", name], configurationValues);
  }
  if (config.data.addons) {
    warnings.push(
      "Add-ons stay at their versions, and the first deploy does not update them. A later update overwrites what was edited with kubectl, such as a Corefile: move such edits into `configuration` first.",
    );
  }

  const adoptedNames = Object.keys(config.data.addons ?? {});
  const usesPodIdentity = Object.keys(podIdentities).length > 0;
  const impliedNames = impliedAddons(config.data, usesPodIdentity);
  for (const name of impliedNames.filter((implied) => !adoptedNames.includes(implied))) {
    config.set(["addons", name], false, "Not adopted. Anything that runs in its place is left alone.");
  }
}

/** Imports the Pod Identity associations that no add-on owns. Their roles and ServiceAccounts are not adopted. */
export function importPodIdentities({ snapshot, inputRoot, config }: ClusterImportContext): void {
  for (const [id, association] of Object.entries(snapshot.resources.podIdentities)) {
    const { namespace, serviceAccount, roleArn, ownerArn, targetRoleArn, disableSessionTags } = association;
    const input = inputRoot.at("podIdentities", id);
    const key = `${namespace}/${serviceAccount}`;
    if (ownerArn) input.markMappedByDefault("belongs to an add-on");
    else if (input.at("policy").value) {
      input.markUnsupported(`ekstack has no session policy for ${key}. ${NOT_ADOPTED_NOTE}`);
    } else if (
      config.setIfValid(
        ["serviceAccounts", key],
        omitUndefined({ roleArn, create: false, targetRoleArn, disableSessionTags: disableSessionTags || undefined }),
        input,
      )
    ) {
      config.set(["adopted", "podIdentities", key], id);
      reportUnmanagedSettings(input, "tags");
    }
  }
}
