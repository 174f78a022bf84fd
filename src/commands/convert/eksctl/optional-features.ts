// Imports the Fargate profiles, hybrid nodes, identity providers and capabilities of an eksctl file.
import type { z } from "zod";
import { capabilities, hybridNodes, identityProviders } from "../../../config/cluster-features";
import { fargateProfiles } from "../../../config/fargate";
import { valueAt } from "../../../data/values";
import { OutputDraft } from "../output-draft";
import type { InputValue } from "../input-value";
import { omitUndefined, undefinedIfEmpty } from "../omit-empty";
import { convertAccessPolicies } from "./access";
import type { EksctlImportContext } from "./context";
import { importPermissions, permissionsAt, reportUnusedPermissions } from "./permissions";

/** Maps each key under ekstack's `argoCd` to its path in eksctl's Argo CD configuration. */
const ARGO_CD_KEYS = {
  idcInstanceArn: "awsIdc.idcInstanceArn",
  idcRegion: "awsIdc.idcRegion",
  namespace: "namespace",
  rbacRoleMappings: "rbacRoleMappings",
  vpceIds: "networkAccess.vpceIds",
};

/** Maps each of eksctl's identity provider keys to ekstack's key. */
export const IDENTITY_PROVIDER_KEYS = {
  issuerURL: "issuerUrl",
  clientID: "clientId",
  requiredClaims: "requiredClaims",
  usernameClaim: "usernameClaim",
  usernamePrefix: "usernamePrefix",
  groupsClaim: "groupsClaim",
  groupsPrefix: "groupsPrefix",
};

export function importOptionalFeatures(context: EksctlImportContext): void {
  importNamedList("fargateProfiles", fargateProfiles, importFargateProfile, context);
  importNamedList("identityProviders", identityProviders, importIdentityProvider, context);
  importNamedList("capabilities", capabilities, importCapability, context);
  if (!context.existingCluster) importHybridNodes(context);
}

/** Converts an eksctl list of named items to a mapping by name, under the same config key. */
function importNamedList(
  key: string,
  { valueType }: { valueType: z.ZodType },
  importItem: (input: InputValue, draft: OutputDraft, context: EksctlImportContext) => void,
  context: EksctlImportContext,
): void {
  for (const input of context.inputRoot.at(key).items()) {
    const draft = new OutputDraft(valueType);
    const name = input.at("name");
    const path = [key, name.text() ?? ""];
    importItem(input, draft, context);
    if (valueAt(context.config.data, path)) input.markUnsupported(`${name.text()} is listed twice. The first is used.`);
    else if (!context.config.setIfValid(path, draft.data, name)) input.markUnsupported(name.note);
  }
}

function importFargateProfile(input: InputValue, profile: OutputDraft, { inputRoot }: EksctlImportContext): void {
  const selectors = input
    .at("selectors")
    .items()
    .map((each) =>
      omitUndefined({
        namespace: each.at("namespace").markMapped().text(),
        labels: each.at("labels").markMapped().textMapping(),
      }),
    );
  // Not validated here, so that the profile is kept or dropped as a whole: without a label, it would select more pods.
  profile.set("selectors", selectors).set("subnets", undefinedIfEmpty(input.at("subnets").markMapped().texts()));
  const role = [input.at("podExecutionRoleARN"), inputRoot.at("iam", "fargatePodExecutionRoleARN")].find((each) =>
    each.text(),
  );
  if (role) profile.setIfValid("roleArn", role.text(), role);
  profile.copyStringEntries("tags", input.at("tags").entries());
}

function importIdentityProvider(input: InputValue, provider: OutputDraft): void {
  input.at("type").markMapped();
  for (const [eksctlKey, configKey] of Object.entries(IDENTITY_PROVIDER_KEYS)) {
    const field = input.at(eksctlKey).markMapped();
    provider.set(configKey, configKey === "requiredClaims" ? field.textMapping() : field.text());
  }
  input.at("tags").markUnsupportedIfUsed("An identity provider has the cluster's tags.");
}

function importCapability(input: InputValue, capability: OutputDraft, { partition }: EksctlImportContext): void {
  capability.set("type", input.at("type").markMapped().text());
  const argoCd = input.at("configuration", "argocd");
  for (const [key, path] of Object.entries(ARGO_CD_KEYS))
    capability.set(["argoCd", key], argoCd.atDotted(path).markMapped().value ?? undefined);
  input.at("deletePropagationPolicy").markMapped();
  const arn = input.at("roleARN");
  const permissions = permissionsAt(input, "attach");
  if (capability.setIfValid("roleArn", arn.text(), arn)) reportUnusedPermissions(permissions);
  else importPermissions(permissions, capability, partition);
  capability.set("accessPolicies", undefinedIfEmpty(convertAccessPolicies(input)));
  capability.copyStringEntries("tags", input.at("tags").entries());
}

function importHybridNodes({ inputRoot, config }: EksctlImportContext): void {
  const input = inputRoot.at("remoteNetworkConfig");
  if (input.entries().length === 0) return;
  const hybridDraft = new OutputDraft(hybridNodes);
  for (const key of ["remoteNodeNetworks", "remotePodNetworks"]) {
    const networks = input.at(key).items();
    hybridDraft.set(key, undefinedIfEmpty(networks.flatMap((each) => each.at("cidrs").markMapped().texts())));
  }
  const gateway = input.at("vpcGatewayID");
  const provider = input.at("iam", "provider");
  const role = input.at("iam", "roleARN");
  hybridDraft.setIfValid("gatewayId", gateway.text(), gateway);
  if (hybridDraft.setIfValid("roleArn", role.text(), role) || (provider.text() ?? "ssm").toLowerCase() === "ssm")
    provider.markMapped();
  else
    input
      .at("iam")
      .markUnsupported("ekstack creates a role only for Systems Manager. Give your own as hybridNodes.roleArn.");
  config.include(["hybridNodes"], hybridDraft);
}
