import { fargateProfilesOf } from "../../../config/fargate";
import { valueAt } from "../../../data/values";
import type { YamlMapping } from "../output-draft";
import { IDENTITY_PROVIDER_KEYS } from "../eksctl/optional-features";
import { omitUndefined, undefinedIfEmpty } from "../omit-empty";
import { type EksctlExportContext, policyDocument } from "./context";
import { exportAccessPolicies } from "./identity";

/** Exports the Fargate profiles, hybrid nodes, identity providers and capabilities. */
export function exportOptionalFeatures({ config, root, deployed }: EksctlExportContext): YamlMapping {
  root.mappedAt(["fargateProfiles", "hybridNodes", "identityProviders", "capabilities"]);
  const listed = <T>(all: Readonly<Record<string, T>>, settings: (each: T) => YamlMapping): YamlMapping[] | undefined =>
    undefinedIfEmpty(Object.entries(all).map(([name, each]) => ({ name, ...settings(each) })));
  const networks = (cidrs: readonly string[]): YamlMapping[] | undefined => (cidrs.length ? [{ cidrs }] : undefined);
  const { hybridNodes } = config;
  if (deployed)
    root
      .at("hybridNodes", "gatewayId")
      .changed("The gateway is already attached. eksctl takes no gateway together with a VPC's id.");
  return {
    fargateProfiles: listed(fargateProfilesOf(config), ({ selectors, subnets, roleArn, tags = {} }) => ({
      selectors,
      subnets,
      podExecutionRoleARN: roleArn,
      tags: omitUndefined(tags),
    })),
    remoteNetworkConfig: hybridNodes && {
      vpcGatewayID: deployed ? undefined : hybridNodes.gatewayId,
      iam: hybridNodes.roleArn ? { roleARN: hybridNodes.roleArn } : { provider: "SSM" },
      remoteNodeNetworks: networks(hybridNodes.remoteNodeNetworks),
      remotePodNetworks: networks(hybridNodes.remotePodNetworks),
    },
    identityProviders: listed(config.identityProviders, (provider) => ({
      type: "oidc",
      ...Object.fromEntries(
        Object.entries(IDENTITY_PROVIDER_KEYS).map(([theirs, ours]) => [theirs, valueAt(provider, [ours])]),
      ),
    })),
    capabilities: listed(config.capabilities, ({ type, roleArn, policies, statements, accessPolicies, tags }) => ({
      type,
      roleARN: roleArn,
      attachPolicyARNs: undefinedIfEmpty(policies),
      attachPolicy: policyDocument(statements),
      accessPolicies: exportAccessPolicies({ policies: accessPolicies }, config),
      tags: omitUndefined(tags),
    })),
  };
}
