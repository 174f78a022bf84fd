// Imports the Fargate profiles, hybrid nodes, identity providers and capabilities of an eksctl file.
import type { z } from "zod";
import { capabilities, hybridNodes, identityProviders } from "../../../config/cluster-features";
import { fargateProfiles } from "../../../config/fargate";
import { valueAt } from "../../../data/values";
import { Draft } from "../draft";
import type { Input } from "../input";
import { compact, nonEmpty } from "../omit-empty";
import { grantsIn } from "./access";
import type { Context } from "./context";
import { importPermissions, permissionsAt, refusePermissions } from "./permissions";

/** Maps each of eksctl's identity provider keys to ekstack's key. */
export const PROVIDER_KEYS = {
  ...{ issuerURL: "issuerUrl", clientID: "clientId", requiredClaims: "requiredClaims" },
  ...{ usernameClaim: "usernameClaim", usernamePrefix: "usernamePrefix" },
  ...{ groupsClaim: "groupsClaim", groupsPrefix: "groupsPrefix" },
};

export function importAttachments(context: Context): void {
  importNamed("fargateProfiles", fargateProfiles, importProfile, context);
  importNamed("identityProviders", identityProviders, importProvider, context);
  importNamed("capabilities", capabilities, importCapability, context);
  if (!context.existingCluster) importHybridNodes(context);
}

/** Converts an eksctl list of named items to a mapping by name, under the same config key. */
function importNamed(
  key: string,
  { valueType }: { valueType: z.ZodType },
  fill: (input: Input, draft: Draft, context: Context) => void,
  context: Context,
): void {
  for (const input of context.root.at(key).items()) {
    const [draft, name] = [new Draft(valueType), input.at("name")];
    const path = [key, name.text() ?? ""];
    fill(input, draft, context);
    if (valueAt(context.config.data, path)) input.unsupported(`${name.text()} is listed twice. The first is used.`);
    else if (!context.config.put(path, draft.data, name)) input.unsupported(name.note);
  }
}

function importProfile(input: Input, profile: Draft, { root }: Context): void {
  const selectors = input
    .at("selectors")
    .items()
    .map((each) =>
      compact({ namespace: each.at("namespace").mapped().text(), labels: each.at("labels").mapped().textMapping() }),
    );
  // Not validated here, so that the profile is kept or dropped as a whole: without a label, it would select more pods.
  profile.set("selectors", selectors).set("subnets", nonEmpty(input.at("subnets").mapped().texts()));
  const role = [input.at("podExecutionRoleARN"), root.at("iam", "fargatePodExecutionRoleARN")].find((each) =>
    each.text(),
  );
  if (role) profile.put("roleArn", role.text(), role);
  profile.copyTexts("tags", input.at("tags").entries());
}

function importProvider(input: Input, provider: Draft): void {
  input.at("type").mapped();
  for (const [theirs, ours] of Object.entries(PROVIDER_KEYS)) {
    const given = input.at(theirs).mapped();
    provider.set(ours, ours === "requiredClaims" ? given.textMapping() : given.text());
  }
  input.at("tags").lacking("An identity provider has the cluster's tags.");
}

function importCapability(input: Input, capability: Draft, { partition }: Context): void {
  capability.set("type", input.at("type").mapped().text());
  input.at("deletePropagationPolicy").mapped();
  const [arn, permissions] = [input.at("roleARN"), permissionsAt(input, "attach")];
  if (capability.put("roleArn", arn.text(), arn)) refusePermissions(permissions);
  else importPermissions(permissions, capability, partition);
  capability.set("accessPolicies", nonEmpty(grantsIn(input)));
  capability.copyTexts("tags", input.at("tags").entries());
}

function importHybridNodes({ root, config }: Context): void {
  const input = root.at("remoteNetworkConfig");
  if (input.entries().length === 0) return;
  const hybrid = new Draft(hybridNodes);
  for (const key of ["remoteNodeNetworks", "remotePodNetworks"]) {
    const networks = input.at(key).items();
    hybrid.set(key, nonEmpty(networks.flatMap((each) => each.at("cidrs").mapped().texts())));
  }
  const [gateway, provider, role] = [input.at("vpcGatewayID"), input.at("iam", "provider"), input.at("iam", "roleARN")];
  hybrid.put("gatewayId", gateway.text(), gateway);
  if (hybrid.put("roleArn", role.text(), role) || (provider.text() ?? "ssm").toLowerCase() === "ssm") provider.mapped();
  else
    input
      .at("iam")
      .unsupported("ekstack creates a role only for Systems Manager. Give your own as hybridNodes.roleArn.");
  config.include(["hybridNodes"], hybrid);
}
