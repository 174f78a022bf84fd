import { profilesOf } from "../../../config/fargate";
import { valueAt } from "../../../data/values";
import type { Data } from "../draft";
import { PROVIDER_KEYS } from "../eksctl/attachments";
import { compact, nonEmpty } from "../omit-empty";
import { type Context, policyDocument } from "./context";
import { accessPoliciesOf } from "./identity";

/** Exports the Fargate profiles, hybrid nodes, identity providers and capabilities. */
export function exportAttachments({ config, root, deployed }: Context): Data {
  root.mappedAt(["fargateProfiles", "hybridNodes", "identityProviders", "capabilities"]);
  const listed = <T>(all: Readonly<Record<string, T>>, settings: (each: T) => Data): Data[] | undefined =>
    nonEmpty(Object.entries(all).map(([name, each]) => ({ name, ...settings(each) })));
  const networks = (cidrs: readonly string[]): Data[] | undefined => (cidrs.length ? [{ cidrs }] : undefined);
  const { hybridNodes } = config;
  if (deployed)
    root
      .at("hybridNodes", "gatewayId")
      .changed("The gateway is already attached. eksctl takes no gateway together with a VPC's id.");
  return {
    fargateProfiles: listed(profilesOf(config), ({ selectors, subnets, roleArn, tags = {} }) => ({
      ...{ selectors, subnets, podExecutionRoleARN: roleArn, tags: compact(tags) },
    })),
    remoteNetworkConfig: hybridNodes && {
      vpcGatewayID: deployed ? undefined : hybridNodes.gatewayId,
      iam: hybridNodes.roleArn ? { roleARN: hybridNodes.roleArn } : { provider: "SSM" },
      remoteNodeNetworks: networks(hybridNodes.remoteNodeNetworks),
      remotePodNetworks: networks(hybridNodes.remotePodNetworks),
    },
    identityProviders: listed(config.identityProviders, (provider) => ({
      type: "oidc",
      ...Object.fromEntries(Object.entries(PROVIDER_KEYS).map(([theirs, ours]) => [theirs, valueAt(provider, [ours])])),
    })),
    capabilities: listed(config.capabilities, ({ type, roleArn, policies, statements, accessPolicies, tags }) => ({
      ...{ type, roleARN: roleArn, attachPolicyARNs: nonEmpty(policies), attachPolicy: policyDocument(statements) },
      ...{ accessPolicies: accessPoliciesOf({ policies: accessPolicies }, config), tags: compact(tags) },
    })),
  };
}
