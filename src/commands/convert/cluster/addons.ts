import { isRecord } from "../../../data/values";
import { configurationIn } from "../../../eks/addon-options";
import { ADDONS, impliedAddons } from "../../../eks/addons";
import { compact } from "../omit-empty";
import { type Context, LEFT_OUT, setByAws, stays } from "./context";

/** Imports the add-ons with their versions, configuration values and roles. The roles are referenced, not adopted. */
export function importAddons({ survey, root, config, warnings }: Context): void {
  const { addons, podIdentities } = survey.found;
  for (const [name, addon] of Object.entries(addons)) {
    const input = root.at("addons", name);
    const { addonVersion: version, configurationValues = "", serviceAccountRoleArn } = addon;
    const configuration = configurationIn(configurationValues);
    const isSettled = ["ACTIVE", "DEGRADED", "UPDATE_FAILED"].includes(addon.status ?? "");
    if (!isSettled || !isRecord(configuration)) {
      input.unsupported(`${isSettled ? "Its configuration is not a mapping." : `It is ${addon.status}.`} ${LEFT_OUT}`);
      continue;
    }
    setByAws(input, "addonArn", "publisher", "owner", "marketplaceInformation");
    stays(input, "tags");
    input.mappedAt(["addonName", "addonVersion", "configurationValues", "namespaceConfig"]);
    input.mappedAt(["serviceAccountRoleArn", "podIdentityAssociations"]);

    const owned = Object.entries(podIdentities).filter(([, { ownerArn }]) => ownerArn && ownerArn === addon.addonArn);
    for (const [id] of owned) root.at("podIdentities", id).mapped(`addons.${name}.podIdentityRoles`);
    const podIdentityRoles = compact(
      Object.fromEntries(owned.map(([, { serviceAccount = "", roleArn }]) => [serviceAccount, roleArn])),
    );
    const usesNodeRole = ADDONS[name]?.policies && !serviceAccountRoleArn && !podIdentityRoles;
    const settings = { version, configuration: compact(configuration), serviceAccountRoleArn, podIdentityRoles };
    config.set(["addons", name], compact({ ...settings, role: usesNodeRole ? false : undefined }));
    config.set(["adopted", "addons", name], configurationValues);
  }
  if (config.data.addons) {
    warnings.push(
      "Add-ons stay at their versions, and the first deploy does not update them. A later update overwrites what was edited with kubectl, such as a Corefile: move such edits into `configuration` first.",
    );
  }

  const adopted = Object.keys(config.data.addons ?? {});
  const usesPodIdentity = Object.keys(podIdentities).length > 0;
  const needed = impliedAddons(config.data, usesPodIdentity);
  for (const name of needed.filter((implied) => !adopted.includes(implied))) {
    config.set(["addons", name], false, "Not adopted. Anything that runs in its place is left alone.");
  }
}

/** Imports the Pod Identity associations that no add-on owns. Their roles and ServiceAccounts are not adopted. */
export function importPodIdentities({ survey, root, config }: Context): void {
  for (const [id, association] of Object.entries(survey.found.podIdentities)) {
    const { namespace, serviceAccount, roleArn, ownerArn, targetRoleArn, disableSessionTags } = association;
    const [input, key] = [root.at("podIdentities", id), `${namespace}/${serviceAccount}`];
    if (ownerArn) input.carried("belongs to an add-on");
    else if (input.at("policy").value) {
      input.unsupported(`ekstack has no session policy for ${key}. ${LEFT_OUT}`);
    } else if (
      config.put(
        ["serviceAccounts", key],
        compact({ roleArn, create: false, targetRoleArn, disableSessionTags: disableSessionTags || undefined }),
        input,
      )
    ) {
      config.set(["adopted", "podIdentities", key], id);
      stays(input, "tags");
    }
  }
}
