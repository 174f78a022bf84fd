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
  const { root, config, existingCluster, partition } = context;
  const listed = new Map<string, InputValue>();
  for (const input of root.at("addons").items()) {
    const name = input.at("name").mapped().text()?.toLowerCase() ?? "";
    if (!addons.keyType.safeParse(name).success) input.unsupported("An add-on needs a name such as metrics-server.");
    else if (listed.has(name)) input.unsupported(`${name} is listed twice. The first is used.`);
    else listed.set(name, input);
  }
  for (const [name, input] of listed) config.include(["addons", name], importAddon(name, input, context));
  root.at("addonsConfig", "autoApplyPodIdentityAssociations").flag();
  const hasDefaults = !root.at("addonsConfig", "disableDefaultAddons").flag();
  if (existingCluster) return;

  if (hasDefaults && partition === "aws" && !listed.has("metrics-server")) {
    config.set(["addons", "metrics-server"], {}, EKSCTL_DEFAULT_COMMENT);
  }
  for (const name of hasDefaults ? [] : impliedAddons(config.data)) {
    if (!listed.has(name)) config.set(["addons", name], false);
  }
  disableUnschedulableAddons(listed, context);
}

function importAddon(name: string, input: InputValue, context: EksctlImportContext): OutputDraft {
  const { root, version: kubernetes } = context;
  const addon = new OutputDraft(addons.valueType);
  const version = input.at("version");
  const inFile = root.at("metadata", "version").text();
  const pinned = version.text()?.replace(/^(?=\d)/, "v");
  const instead = "EKS installs its default version.";
  if (pinned && !pinned.includes("-eksbuild.")) version.changed(`ekstack takes only a full version. ${instead}`);
  else if (pinned && inFile && kubernetes && inFile !== kubernetes)
    version.changed(`It was chosen for ${inFile}. ${instead}`);
  else addon.setIfValid("version", pinned, version);

  const values = input.at("configurationValues");
  if (values.text()) {
    const { value: documents, findings } = parseYaml(values.text() ?? "", "", "kubernetes");
    const isValid = findings.length === 0 && documents.length === 1 && isRecord(documents[0]?.value);
    if (isValid) addon.setIfValid("configuration", documents[0]?.value, values);
    else values.unsupported("This is not one mapping in JSON or YAML.");
  }
  const conflicts = input.at("resolveConflicts");
  if (conflicts.text()?.toLowerCase() === "overwrite") conflicts.mapped();
  else conflicts.changed("A deploy always overwrites what was changed in the cluster.");
  addon.copyStringEntries("tags", input.at("tags").entries());
  input.at("serviceAccountRoleARN").unsupportedIfUsed(ownRoleNote("serviceAccountRoleArn"));
  addon.set("role", convertAddonRole(name, input, context));
  return addon;
}

function ownRoleNote(key: string): string {
  return `Give the role's policies under \`role\`. Or, if it trusts this cluster, give its ARN under \`${key}\`.`;
}

function convertAddonRole(
  name: string,
  input: InputValue,
  { root, partition }: EksctlImportContext,
): YamlMapping | false | undefined {
  const facts = Object.hasOwn(KNOWN_ADDONS, name) ? KNOWN_ADDONS[name] : undefined;
  const [association, ...others] = input.at("podIdentityAssociations").items();
  for (const other of others) other.unsupported("An add-on has one role.");
  const wantsDefault = input.at("useDefaultPodIdentityAssociations").flag();
  const given = association ? permissionsAt(association, "permission") : permissionsAt(input, "attach");
  const { arns, document, named } = given;
  if (association?.at("roleARN").text()) {
    association.unsupported(ownRoleNote("podIdentityRoles"));
    return undefined;
  }
  const serviceAccount = association?.at("serviceAccountName").mapped().text() ?? facts?.serviceAccount;
  association?.at("namespace").mapped();
  if (!hasPermissions(given)) {
    for (const policy of named.entries()) policy.flag();
    // Unless the file asks for it, eksctl creates the recommended role only if there is an OIDC provider.
    const asks = [root.at("iam", "withOIDC"), root.at("addonsConfig", "autoApplyPodIdentityAssociations")];
    const getsRole =
      wantsDefault || input.at("serviceAccountRoleARN").isSet || asks.some(({ value }) => value === true);
    return facts?.policies && !getsRole ? false : undefined;
  }
  if (!serviceAccount) {
    for (const part of [arns, document, named])
      part.unsupportedIfUsed(`Give these under \`role\`, with the service account of ${name}.`);
    return undefined;
  }
  const role = new OutputDraft(z.object(iamPermissionFields));
  importPermissions(given, role, partition);
  if (!association) input.at("name").changed("Its role is bound through Pod Identity, not IRSA.");
  if (Object.keys(role.data).length === 0) return undefined;
  return serviceAccount === facts?.serviceAccount ? role.data : { serviceAccount, ...role.data };
}

/**
 * Turns off the add-ons that no node could run. eksctl leaves such an add-on DEGRADED until a node joins, but Terraform
 * would wait for it and fail.
 */
function disableUnschedulableAddons(listed: Map<string, InputValue>, { config, warnings }: EksctlImportContext): void {
  const { autoMode, nodeGroups, fargateProfiles, hybridNodes, addons: wanted = {} } = config.data;
  const probeOf = (name: string, configuration: unknown): Config | undefined => {
    const addons = { ...(!fargateProfiles && { coredns: false }), [name]: { configuration } };
    return readConfig(
      documentFromValue(
        { name: "probe", region: "us-east-1", version: "1.99", autoMode, nodeGroups, fargateProfiles, addons },
        "",
      ),
    ).value?.config;
  };
  const why = "No node could run it at the first deploy, which would wait for it and fail.";
  for (const name of new Set([
    ...Object.keys(wanted as YamlMapping),
    ...((nodeGroups ?? hybridNodes) ? ["coredns"] : []),
  ])) {
    const configuration = valueAt(wanted, [name, "configuration"]) as YamlMapping | undefined;
    const probe = valueAt(wanted, [name]) !== false && probeOf(name, configuration);
    const addon = probe && addonsOf(probe).find((each) => each.name === name);
    const workload = addon && addonWorkload(addon);
    if (!probe || !workload || hasNodeFor(workload, probe, [])) continue;
    // A cluster is useless without DNS, so give CoreDNS tolerations instead of turning it off.
    const taints = name === "coredns" && nodeGroupsOf(probe).find(({ size }) => size.initial > 0)?.taints;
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
    if (listed.has(name)) listed.get(name)?.unsupported(`${why} Turn it on once there is one.`);
    else warnings.add(`The add-on ${name} is off. ${why}`);
  }
}
