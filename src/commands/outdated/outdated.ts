// Finds what has a newer version, and the next step that the cluster, its add-ons and its charts can take together.
import { Aws } from "../../clients/aws/aws";
import { Kubernetes } from "../../clients/kubernetes/kubernetes";
import { upgradeCheckInputOf } from "../../config/upgrade-check";
import { EKS_VERSIONS, minorVersionOf, NEWEST_VERSION } from "../../eks/versions";
import type { Project } from "../../project/project";
import { findRemovedApiUses } from "../plan/live/removed-apis";
import { findUpgradeObstacles } from "../plan/live/upgrade-checks";
import { findOutdatedAddons } from "./addons";
import { findOutdatedCharts } from "./charts";
import { findOutdatedImages } from "./images";
import type { OutdatedItem, Step, StepResult } from "./item";

export async function findOutdated(project: Project): Promise<OutdatedItem[]> {
  const aws = await Aws.connect(project.config);
  const { version: current = "" } = await aws.cluster();
  const stepTo = (version: string): Step => ({ aws, project, version, isUpgrade: version !== current });
  if (minorVersionOf(current) >= minorVersionOf(NEWEST_VERSION)) return (await examineStep(stepTo(current))).items;

  // The step starts from the running version, so that an edit which is not deployed yet is not raised again.
  const next = `1.${minorVersionOf(current) + 1}`;
  const upgrade = project.config.existingCluster
    ? { items: [], blockers: ["The cluster's owner upgrades it."] }
    : await examineUpgrade(stepTo(next), current);
  const isBlocked = upgrade.blockers.length > 0;
  const { items } = isBlocked ? await examineStep(stepTo(current)) : upgrade;
  const blockerText = isBlocked ? [`It cannot go to ${next} yet.`, ...upgrade.blockers] : [];
  const note = [supportText(current), ...blockerText].join(" ").trim();
  const wanted = isBlocked ? current : next;
  return [{ name: "Kubernetes", current, wanted, latest: NEWEST_VERSION, note, key: ["version"] }, ...items];
}

function supportText(version: string): string {
  const dates = EKS_VERSIONS[version];
  if (!dates) return "";
  const hasStandardEnded = new Date(dates.standardEnds).getTime() < Date.now();
  return `Standard support ${hasStandardEnded ? "ended" : "ends"} on ${dates.standardEnds}, and extended support ends on ${dates.extendedEnds}.`;
}

async function examineStep(step: Step): Promise<StepResult> {
  const [addons, images, charts] = await Promise.all([
    findOutdatedAddons(step),
    findOutdatedImages(step),
    findOutdatedCharts(step),
  ]);
  return { items: [...addons, ...images.items, ...charts.items], blockers: [...images.blockers, ...charts.blockers] };
}

/** Adds the checks that a deploy of the upgrade would make, with each add-on at its wanted version. */
async function examineUpgrade(step: Step, from: string): Promise<StepResult> {
  const { aws, project, version } = step;
  const { items, blockers } = await examineStep(step);
  const input = upgradeCheckInputOf({ ...project.config, version });
  const wantedPins = items.flatMap(({ key, wanted }) =>
    key?.[0] === "addons" ? [[String(key[1]), wanted] as const] : [],
  );
  const obstacles = await findUpgradeObstacles(aws, {
    ...input,
    addons: { ...input.addons, ...Object.fromEntries(wantedPins) },
  });
  const removedApis = await findRemovedApiUses({
    from,
    version,
    manifestObjects: project.manifests.map(({ object }) => object),
    manifestLocations: {},
    kube: new Kubernetes(aws, await aws.cluster()),
  });
  const eksBlockers = [...obstacles.filter(({ blocksDeploy }) => blocksDeploy), ...removedApis];
  return { items, blockers: [...blockers, ...eksBlockers.map(({ text }) => text)] };
}
