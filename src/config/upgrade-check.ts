import type { UpgradeCheckInput } from "../eks/upgrade-check";
import { addonsOf } from "./addons";
import type { Config } from "./resolve";

export function upgradeCheckInputOf(config: Config): UpgradeCheckInput {
  const { name, region, accountId, assumeRole, version = "", waivers } = config;
  return {
    target: { name, region, accountId, assumeRole },
    version,
    addons: Object.fromEntries(addonsOf(config).map((addon) => [addon.name, addon.version ?? ""])),
    waivers: waivers.filter(({ rule }) => rule.startsWith("upgrade-")).map(({ rule, object }) => ({ rule, object })),
  };
}
