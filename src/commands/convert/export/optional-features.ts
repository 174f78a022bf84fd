import { fargateProfilesOf } from "../../../config/fargate";
import { valueAt } from "../../../data/values";
import type { YamlMapping } from "../output-draft";
import { IDENTITY_PROVIDER_KEYS } from "../eksctl/optional-features";
import { omitUndefined, undefinedIfEmpty } from "../omit-empty";
import { type EksctlExportContext, policyDocument } from "./context";
import { exportAccessPolicies } from "./identity";

/** Exports the Fargate profiles, hybrid nodes, identity providers and capabilities. */
export function exportOptionalFeatures({ config, inputRoot, deployed }: EksctlExportContext): YamlMapping {
  inputRoot.markMappedAt(["fargateProfiles", "hybridNodes", "identityProviders", "capabilities"]);
  const toNamedList = <T>(
    itemsByName: Readonly<Record<string, T>>,
    exportItem: (each: T) => YamlMapping,
  ): YamlMapping[] | undefined =>
    undefinedIfEmpty(Object.entries(itemsByName).map(([name, each]) => ({ name, ...exportItem(each) })));
  const toRemoteNetworks = (cidrs: readonly string[]): YamlMapping[] | undefined =>
    cidrs.length ? [{ cidrs }] : undefined;
  const { hybridNodes } = config;
  if (deployed)
    inputRoot
      .at("hybridNodes", "gatewayId")
      .markChanged("The gateway is already attached. eksctl takes no gateway together with a VPC's id.");
  return {
    fargateProfiles: toNamedList(fargateProfilesOf(config), ({ selectors, subnets, roleArn, tags = {} }) => ({
      selectors,
      subnets,
      podExecutionRoleARN: roleArn,
      tags: omitUndefined(tags),
    })),
    remoteNetworkConfig: hybridNodes && {
      vpcGatewayID: deployed ? undefined : hybridNodes.gatewayId,
      iam: hybridNodes.roleArn ? { roleARN: hybridNodes.roleArn } : { provider: "SSM" },
      remoteNodeNetworks: toRemoteNetworks(hybridNodes.remoteNodeNetworks),
      remotePodNetworks: toRemoteNetworks(hybridNodes.remotePodNetworks),
    },
    identityProviders: toNamedList(config.identityProviders, (provider) => ({
      type: "oidc",
      ...Object.fromEntries(
        Object.entries(IDENTITY_PROVIDER_KEYS).map(([eksctlKey, configKey]) => [
          eksctlKey,
          valueAt(provider, [configKey]),
        ]),
      ),
    })),
    capabilities: toNamedList(
      config.capabilities,
      ({ type, roleArn, policies, statements, accessPolicies, tags, argoCd }) => ({
        type,
        configuration: argoCd && {
          argocd: {
            namespace: argoCd.namespace,
            awsIdc: { idcInstanceArn: argoCd.idcInstanceArn, idcRegion: argoCd.idcRegion },
            rbacRoleMappings: argoCd.rbacRoleMappings,
            networkAccess: omitUndefined({ vpceIds: argoCd.vpceIds }),
          },
        },
        roleARN: roleArn,
        attachPolicyARNs: undefinedIfEmpty(policies),
        attachPolicy: policyDocument(statements),
        accessPolicies: exportAccessPolicies({ policies: accessPolicies }, config),
        tags: omitUndefined(tags),
      }),
    ),
  };
}
