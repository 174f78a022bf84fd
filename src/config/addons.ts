import { toMerged } from "es-toolkit/object/toMerged";
import { resolveAddon, type ResolvedAddon } from "../eks/addon-options";
import { impliedAddons } from "../eks/addons";
import { HYBRID_POD_IDENTITY_VALUES } from "../eks/hybrid-nodes";
import { osOfAmiType } from "../eks/node-groups";
import { CUSTOM_NETWORKING_VALUES, WINDOWS_IPAM_VALUES } from "../eks/vpc-cni";
import { hasPodSubnets } from "./network";
import type { Config } from "./resolve";

/** Returns the add-ons that the config lists, and the implied ones that its nodes cannot work without. */
export function addonsOf(config: Config): ResolvedAddon[] {
  const configuredAddons = resolveAddons(config, config.addons);
  const usesPodIdentity =
    configuredAddons.some(({ role, podIdentityRoles }) => role ?? podIdentityRoles) ||
    Object.values(config.serviceAccounts).some(({ identity }) => identity === "podIdentity");
  const impliedNames = impliedAddons(config, usesPodIdentity);
  if (impliedNames.length === 0) return configuredAddons;
  const allAddons: Config["addons"] = {
    ...Object.fromEntries(impliedNames.map((name) => [name, {}])),
    ...config.addons,
  };
  const requiredValuesByAddon = {
    "vpc-cni": requiredCniValuesOf(config),
    "eks-pod-identity-agent": config.hybridNodes ? HYBRID_POD_IDENTITY_VALUES : {},
  };
  for (const [name, requiredValues] of Object.entries(requiredValuesByAddon)) {
    const addon = allAddons[name];
    if (addon && Object.keys(requiredValues).length)
      allAddons[name] = { ...addon, configuration: toMerged(requiredValues, addon.configuration ?? {}) };
  }
  return resolveAddons(config, allAddons);
}

export function hasWindowsGroup({ nodeGroups }: Config): boolean {
  return Object.values(nodeGroups).some(({ os, amiType }) => (os ?? osOfAmiType(amiType)) === "windows");
}

/** Returns the VPC CNI configuration values that other config keys require: pod subnets and Windows groups. */
export function requiredCniValuesOf(config: Config): Record<string, unknown> {
  return {
    ...(hasPodSubnets(config) && CUSTOM_NETWORKING_VALUES),
    ...(hasWindowsGroup(config) && WINDOWS_IPAM_VALUES),
  };
}

function resolveAddons(config: Config, addons: Config["addons"]): ResolvedAddon[] {
  return Object.keys(addons)
    .sort()
    .flatMap((name) => {
      const settings = addons[name];
      return settings ? resolveAddon(name, settings, config.partition, !Object.hasOwn(config.addons, name)) : [];
    });
}
