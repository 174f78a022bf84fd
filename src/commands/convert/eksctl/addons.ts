import * as z from "zod";
import { addonsOf } from "../../../config/addons";
import { iamPermissionFields } from "../../../config/fields";
import { nodeGroupsOf } from "../../../config/node-groups";
import { readConfig } from "../../../config/read";
import type { Config } from "../../../config/resolve";
import { addons } from "../../../config/workload-identity";
import { isRecord, valueAt } from "../../../data/values";
import { KNOWN_ADDONS, impliedAddons } from "../../../eks/addons";
import { hasNodeFor } from "../../../fit/any-node";
import { addonWorkload } from "../../../fit/configured-groups";
import { parseYaml, documentFromValue } from "../../../yaml/parse";
import { type YamlMapping, OutputDraft } from "../output-draft";
import type { InputValue } from "../input-value";
import { type EksctlImportContext, EKSCTL_DEFAULT_COMMENT } from "./context";
import { importPermissions, hasPermissions, permissionsAt } from "./permissions";

export function importAddons(context: EksctlImportContext): void {
  const { inputRoot, config, existingCluster, partition } = context;
  const addonInputs = new Map<string, InputValue>();
  for (const input of inputRoot.at("addons").items()) {
    const name = input.at("name").markMapped().text()?.toLowerCase() ?? "";
    if (!addons.keyType.safeParse(name).success)
      input.markUnsupported("An add-on needs a name such as metrics-server.");
    else if (addonInputs.has(name)) input.markUnsupported(`${name} is listed twice. The first is used.`);
    else addonInputs.set(name, input);
  }
  for (const [name, input] of addonInputs) config.include(["addons", name], importAddon(name, input, context));
  inputRoot.at("addonsConfig", "autoApplyPodIdentityAssociations").flag();
  const hasDefaults = !inputRoot.at("addonsConfig", "disableDefaultAddons").flag();
  if (existingCluster) return;

  if (hasDefaults && partition === "aws" && !addonInputs.has("metrics-server")) {
    config.set(["addons", "metrics-server"], {}, EKSCTL_DEFAULT_COMMENT);
  }
  for (const name of hasDefaults ? [] : impliedAddons(config.data)) {
    if (!addonInputs.has(name)) config.set(["addons", name], false);
  }
  disableUnschedulableAddons(addonInputs, context);
}

function importAddon(name: string, input: InputValue, context: EksctlImportContext): OutputDraft {
  const { inputRoot, version: kubernetesVersion } = context;
  const addon = new OutputDraft(addons.valueType);
  const version = input.at("version");
  const fileKubernetesVersion = inputRoot.at("metadata", "version").text();
  const pinnedVersion = version.text()?.replace(/^(?=\d)/, "v");
  const defaultVersionNote = "EKS installs its default version.";
  if (pinnedVersion && !pinnedVersion.includes("-eksbuild."))
    version.markChanged(`ekstack takes only a full version. ${defaultVersionNote}`);
  else if (pinnedVersion && fileKubernetesVersion && kubernetesVersion && fileKubernetesVersion !== kubernetesVersion)
    version.markChanged(`It was chosen for ${fileKubernetesVersion}. ${defaultVersionNote}`);
  else addon.setIfValid("version", pinnedVersion, version);

  const values = input.at("configurationValues");
  if (values.text()) {
    const { value: documents, findings } = parseYaml(values.text() ?? "", "", "kubernetes");
    const isValid = findings.length === 0 && documents.length === 1 && isRecord(documents[0]?.value);
    if (isValid) addon.setIfValid("configuration", documents[0]?.value, values);
    else values.markUnsupported("This is not one mapping in JSON or YAML.");
  }
  const conflicts = input.at("resolveConflicts");
  if (conflicts.text()?.toLowerCase() === "overwrite") conflicts.markMapped();
  else conflicts.markChanged("A deploy always overwrites what was changed in the cluster.");
  addon.copy("namespace", input.at("namespaceConfig", "namespace"));
  addon.copyStringEntries("tags", input.at("tags").entries());
  input.at("serviceAccountRoleARN").markUnsupportedIfUsed(ownRoleNote("serviceAccountRoleArn"));
  addon.set("role", convertAddonRole(name, input, context));
  return addon;
}

function ownRoleNote(key: string): string {
  return `Give the role's policies under \`role\`. Or, if it trusts this cluster, give its ARN under \`${key}\`.`;
}

function convertAddonRole(
  name: string,
  input: InputValue,
  { inputRoot, partition }: EksctlImportContext,
): YamlMapping | false | undefined {
  const knownAddon = Object.hasOwn(KNOWN_ADDONS, name) ? KNOWN_ADDONS[name] : undefined;
  const [association, ...extraAssociations] = input.at("podIdentityAssociations").items();
  for (const extraAssociation of extraAssociations) extraAssociation.markUnsupported("An add-on has one role.");
  const wantsDefault = input.at("useDefaultPodIdentityAssociations").flag();
  const permissions = association ? permissionsAt(association, "permission") : permissionsAt(input, "attach");
  const { arns, document, named: wellKnownPolicies } = permissions;
  if (association?.at("roleARN").text()) {
    association.markUnsupported(ownRoleNote("podIdentityRoles"));
    return undefined;
  }
  const serviceAccount = association?.at("serviceAccountName").markMapped().text() ?? knownAddon?.serviceAccount;
  association?.at("namespace").markMapped();
  if (!hasPermissions(permissions)) {
    for (const policy of wellKnownPolicies.entries()) policy.flag();
    // Unless the file asks for it, eksctl creates the recommended role only if there is an OIDC provider.
    const defaultRoleFlags = [
      inputRoot.at("iam", "withOIDC"),
      inputRoot.at("addonsConfig", "autoApplyPodIdentityAssociations"),
    ];
    const getsRole =
      wantsDefault || input.at("serviceAccountRoleARN").isSet || defaultRoleFlags.some(({ value }) => value === true);
    return knownAddon?.policies && !getsRole ? false : undefined;
  }
  if (!serviceAccount) {
    for (const field of [arns, document, wellKnownPolicies])
      field.markUnsupportedIfUsed(`Give these under \`role\`, with the service account of ${name}.`);
    return undefined;
  }
  const role = new OutputDraft(z.object(iamPermissionFields));
  importPermissions(permissions, role, partition);
  if (!association) input.at("name").markChanged("Its role is bound through Pod Identity, not IRSA.");
  if (Object.keys(role.data).length === 0) return undefined;
  return serviceAccount === knownAddon?.serviceAccount ? role.data : { serviceAccount, ...role.data };
}

/**
 * Turns off the add-ons that no node could run. eksctl leaves such an add-on DEGRADED until a node joins, but Terraform
 * would wait for it and fail.
 */
function disableUnschedulableAddons(
  addonInputs: Map<string, InputValue>,
  { config, warnings }: EksctlImportContext,
): void {
  const { autoMode, nodeGroups, fargateProfiles, hybridNodes, addons: configuredAddons = {} } = config.data;
  const trialConfigWith = (name: string, configuration: unknown): Config | undefined => {
    const addons = { ...(!fargateProfiles && { coredns: false }), [name]: { configuration } };
    return readConfig(
      documentFromValue(
        { name: "probe", region: "us-east-1", version: "1.99", autoMode, nodeGroups, fargateProfiles, addons },
        "",
      ),
    ).value?.config;
  };
  const reason = "No node could run it at the first deploy, which would wait for it and fail.";
  for (const name of new Set([
    ...Object.keys(configuredAddons as YamlMapping),
    ...((nodeGroups ?? hybridNodes) ? ["coredns"] : []),
  ])) {
    const configuration = valueAt(configuredAddons, [name, "configuration"]) as YamlMapping | undefined;
    const trialConfig = valueAt(configuredAddons, [name]) !== false && trialConfigWith(name, configuration);
    const addon = trialConfig && addonsOf(trialConfig).find((each) => each.name === name);
    const workload = addon && addonWorkload(addon);
    if (!trialConfig || !workload || hasNodeFor(workload, trialConfig, [])) continue;
    // A cluster is useless without DNS, so give CoreDNS tolerations instead of turning it off.
    const taints = name === "coredns" && nodeGroupsOf(trialConfig).find(({ size }) => size.initial > 0)?.taints;
    if (taints && taints.length && !configuration?.tolerations) {
      const tolerations = [...new Set(["CriticalAddonsOnly", ...taints.map(({ key }) => key)])].map((key) => ({
        key,
        operator: "Exists",
      }));
      config.set(["addons", name, "configuration", "tolerations"], tolerations);
      warnings.add("Every group with nodes is tainted, so CoreDNS was given tolerations for the first.");
      continue;
    }
    config.comments = config.comments.filter(({ path }) => path[0] !== "addons" || path[1] !== name);
    config.set(["addons", name], false, "turn on once there is a node without a taint");
    if (addonInputs.has(name)) addonInputs.get(name)?.markUnsupported(`${reason} Turn it on once there is one.`);
    else warnings.add(`The add-on ${name} is off. ${reason}`);
  }
}
