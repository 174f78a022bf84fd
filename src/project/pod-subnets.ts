import { hasPodSubnets } from "../config/network";
import type { Config } from "../config/resolve";
import { isRecord } from "../data/values";
import { isKind } from "../eks/kubernetes/object";
import { POD_SUBNET_TAG } from "../eks/tags";
import type { Manifest } from "../manifests/manifest";

/**
 * Adds the config's pod subnets to a NodeClass that selects none. By default the pods use the nodes' security groups.
 */
export function withPodSubnets(manifest: Manifest, config: Config): Manifest {
  if (!hasPodSubnets(config) || !isKind(manifest, "NodeClass")) return manifest;
  const { network, name } = config;
  const subnetTerms =
    "vpcId" in network ? network.podSubnets?.map((id) => ({ id })) : [{ tags: { [POD_SUBNET_TAG]: name } }];
  const withPodSelectors = (object: Record<string, unknown>): typeof object => {
    const { spec } = object;
    if (!isRecord(spec) || spec.podSubnetSelectorTerms || !spec.securityGroupSelectorTerms) return object;
    const podSecurityGroupSelectorTerms = spec.podSecurityGroupSelectorTerms ?? spec.securityGroupSelectorTerms;
    return { ...object, spec: { ...spec, podSubnetSelectorTerms: subnetTerms, podSecurityGroupSelectorTerms } };
  };
  return {
    ...manifest,
    object: withPodSelectors(manifest.object),
    objectAsWritten: withPodSelectors(manifest.objectAsWritten),
  };
}
