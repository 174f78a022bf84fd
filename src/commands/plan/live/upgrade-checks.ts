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
  const stopping = (text: string, rule: string, kind: string, name: string): UpgradeObstacle =>
    isWaived(input.waivers, rule, { kind, name })
      ? { text: `${text} This is waived.` }
      : { text: `${text} It stops the deploy, unless rule ${rule} is waived for ${kind}/${name}.`, blocksDeploy: true };
  const [found, addons] = await Promise.all([
    readUpgradeInsights(aws, input.version),
    findIncompatibleAddons(aws, input),
  ]);
  return [
    ...found.map(({ name, text, isError }) =>
      isError ? stopping(text, "upgrade-insight", "Insight", name) : { text },
    ),
    ...addons.map(({ name, text }) => stopping(text, "upgrade-addon", "Addon", name)),
  ];
}

/** The check that the stack runs before it upgrades the control plane. Throws if anything blocks the upgrade. */
export async function checkUpgrade(input: UpgradeCheckInput): Promise<void> {
  const stopping = (await findUpgradeObstacles(await Aws.connect(input.target), input)).filter(
    ({ blocksDeploy }) => blocksDeploy,
  );
  if (stopping.length === 0) return;
  const headline = `The control plane was not upgraded to ${input.version}.`;
  throw new Failure(
    [headline, ...stopping.map(({ text }) => text)].join("\n"),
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
  const matters = ({ insightStatus, kubernetesVersion = version }: InsightSummary): boolean =>
    insightStatus?.status !== "PASSING" && kubernetesVersion === version;
  const found = [];
  for (const { id, name = "", insightStatus } of (await allPages(pages, (page) => page.insights)).filter(matters)) {
    const { insight } = await eks.describeInsight({ clusterName, id });
    const parts = [`EKS insight (${insightStatus?.status}): ${name}.`, insightStatus?.reason, insight?.recommendation];
    found.push({ name, text: parts.filter(Boolean).join(" "), isError: insightStatus?.status === "ERROR" });
  }
  return found;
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
  const others = (await describeAddons(aws)).map(
    ({ addonName = "", addonVersion }) => [addonName, addonVersion] as const,
  );
  const found = [];
  for (const [name, release] of Object.entries({ ...Object.fromEntries(others), ...addons })) {
    const versions = await listAddonVersions(aws, name, version);
    const usual = defaultAddonVersionOf(versions);
    if (release ? versions.some(({ addonVersion }) => addonVersion === release) : usual) continue;
    const text = !usual
      ? `No version of add-on ${name} supports ${version}. Remove it first, or wait for one.`
      : name in addons
        ? `Add-on ${name} is pinned to ${release}, which does not support ${version}. Pin ${usual}, or remove addons.${name}.version.`
        : `Add-on ${name} is not in the config, and its ${release} does not support ${version}. Update it or remove it first.`;
    found.push({ name, text });
  }
  return found;
}
