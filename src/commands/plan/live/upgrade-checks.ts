// Asks EKS what blocks an upgrade. The plan runs these checks, and so does the stack just before it upgrades.
import {
  type AddonVersionInfo,
  type InsightSummary,
  paginateDescribeAddonVersions,
  paginateListInsights,
} from "@aws-sdk/client-eks";
import { describeAddons } from "../../../clients/aws/addons";
import { allPages, Aws } from "../../../clients/aws/aws";
import { isWaived } from "../../../config/waivers";
import { Failure } from "../../../diagnostics/failure";
import type { UpgradeCheckInput } from "../../../eks/upgrade-check";

export interface UpgradeObstacle {
  text: string;
  blocksDeploy?: boolean;
}

export async function findUpgradeObstacles(aws: Aws, input: UpgradeCheckInput): Promise<UpgradeObstacle[]> {
  const blockUnlessWaived = (text: string, rule: string, kind: string, name: string): UpgradeObstacle =>
    isWaived(input.waivers, rule, { kind, name })
      ? { text: `${text} This is waived.` }
      : { text: `${text} It stops the deploy, unless rule ${rule} is waived for ${kind}/${name}.`, blocksDeploy: true };
  const [insights, addons] = await Promise.all([
    readUpgradeInsights(aws, input.version),
    findIncompatibleAddons(aws, input),
  ]);
  return [
    ...insights.map(({ name, text, isError }) =>
      isError ? blockUnlessWaived(text, "upgrade-insight", "Insight", name) : { text },
    ),
    ...addons.map(({ name, text }) => blockUnlessWaived(text, "upgrade-addon", "Addon", name)),
  ];
}

/** The check that the stack runs before it upgrades the control plane. Throws if anything blocks the upgrade. */
export async function checkUpgrade(input: UpgradeCheckInput): Promise<void> {
  const blockers = (await findUpgradeObstacles(await Aws.connect(input.target), input)).filter(
    ({ blocksDeploy }) => blocksDeploy,
  );
  if (blockers.length === 0) return;
  const headline = `The control plane was not upgraded to ${input.version}.`;
  throw new Failure(
    [headline, ...blockers.map(({ text }) => text)].join("\n"),
    "correct that and deploy again, or restore `version` in the config.",
    1,
  );
}

async function readUpgradeInsights(
  { eks, target }: Aws,
  version: string,
): Promise<{ name: string; text: string; isError: boolean }[]> {
  const clusterName = target.name;
  const pages = paginateListInsights({ client: eks }, { clusterName, filter: { categories: ["UPGRADE_READINESS"] } });
  const isRelevant = ({ insightStatus, kubernetesVersion = version }: InsightSummary): boolean =>
    insightStatus?.status !== "PASSING" && kubernetesVersion === version;
  const insights = [];
  for (const { id, name = "", insightStatus } of (await allPages(pages, (page) => page.insights)).filter(isRelevant)) {
    const { insight } = await eks.describeInsight({ clusterName, id });
    const parts = [`EKS insight (${insightStatus?.status}): ${name}.`, insightStatus?.reason, insight?.recommendation];
    insights.push({ name, text: parts.filter(Boolean).join(" "), isError: insightStatus?.status === "ERROR" });
  }
  return insights;
}

export function listAddonVersions(
  { eks }: Aws,
  addonName: string,
  kubernetesVersion: string,
): Promise<AddonVersionInfo[]> {
  const pages = paginateDescribeAddonVersions({ client: eks }, { addonName, kubernetesVersion });
  return allPages(pages, (page) => page.addons?.flatMap(({ addonVersions = [] }) => addonVersions));
}

export function defaultAddonVersionOf(versions: AddonVersionInfo[]): string | undefined {
  return versions.find(({ compatibilities }) => compatibilities?.some(({ defaultVersion }) => defaultVersion))
    ?.addonVersion;
}

/**
 * Finds the add-ons that would be left at a version which does not support the new Kubernetes version, whoever
 * installed them.
 */
async function findIncompatibleAddons(
  aws: Aws,
  { addons, version }: UpgradeCheckInput,
): Promise<{ name: string; text: string }[]> {
  const installedAddons = (await describeAddons(aws)).map(
    ({ addonName = "", addonVersion }) => [addonName, addonVersion] as const,
  );
  const incompatibleAddons = [];
  for (const [name, targetVersion] of Object.entries({ ...Object.fromEntries(installedAddons), ...addons })) {
    const versions = await listAddonVersions(aws, name, version);
    const defaultAddonVersion = defaultAddonVersionOf(versions);
    if (targetVersion ? versions.some(({ addonVersion }) => addonVersion === targetVersion) : defaultAddonVersion)
      continue;
    const text = !defaultAddonVersion
      ? `No version of add-on ${name} supports ${version}. Remove it first, or wait for one.`
      : name in addons
        ? `Add-on ${name} is pinned to ${targetVersion}, which does not support ${version}. Pin ${defaultAddonVersion}, or remove addons.${name}.version.`
        : `Add-on ${name} is not in the config, and its ${targetVersion} does not support ${version}. Update it or remove it first.`;
    incompatibleAddons.push({ name, text });
  }
  return incompatibleAddons;
}
