import semver from "semver";
import { describeAddons } from "../../clients/aws/addons";
import { addonsOf } from "../../config/addons";
import { defaultAddonVersionOf, listAddonVersions } from "../plan/live/upgrade-checks";
import type { OutdatedItem, Step } from "./item";

/** An add-on without a `version` changes only with the cluster, so it is listed only for an upgrade. */
export async function findOutdatedAddons({ aws, project, version, isUpgrade }: Step): Promise<OutdatedItem[]> {
  const installedAddons = await describeAddons(aws);
  const items: OutdatedItem[] = [];
  for (const { name, version: pinnedVersion } of addonsOf(project.config)) {
    const current = pinnedVersion ?? installedAddons.find(({ addonName }) => addonName === name)?.addonVersion;
    if (!current || !semver.valid(current) || (!pinnedVersion && !isUpgrade)) continue;
    const versions = await listAddonVersions(aws, name, version);
    const newerVersions = versions
      .flatMap(({ addonVersion = "" }) =>
        semver.valid(addonVersion) && semver.gt(addonVersion, current) ? addonVersion : [],
      )
      .sort(semver.compare);
    const latest = newerVersions.at(-1);
    const wanted = pinnedVersion ? nextAddonVersion(current, newerVersions) : defaultAddonVersionOf(versions);
    if (!latest || !wanted || wanted === current) continue;
    const key = pinnedVersion ? ["addons", name, "version"] : undefined;
    items.push({ name: `addon/${name}`, current, wanted, latest, key });
  }
  return items;
}

/** AWS advises updating an add-on such as the VPC CNI by one minor version at a time. */
function nextAddonVersion(current: string, newerVersions: string[]): string | undefined {
  const isWithinOneMinor = (version: string): boolean =>
    semver.major(version) === semver.major(current) && semver.minor(version) <= semver.minor(current) + 1;
  return newerVersions.findLast(isWithinOneMinor) ?? newerVersions[0];
}
