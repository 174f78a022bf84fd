import { type Cluster, paginateListFargateProfiles } from "@aws-sdk/client-eks";
import { describeAddons } from "../../clients/aws/addons";
import { allPages, Aws } from "../../clients/aws/aws";
import { manifestOf } from "../../clients/kubernetes/objects";
import { profilesOf } from "../../config/fargate";
import type { Finding, Place } from "../../diagnostics/finding";
import type { Project } from "../../project/project";
import { containerFaults } from "./containers";
import { type Fault, placeKey } from "./fault";
import { groupFaults } from "./groups";
import { nodeFaults } from "./nodes";
import { podNetworkFaults } from "./pod-network";
import { withUnscheduledPods } from "./pods";
import { poolFaults } from "./pools";
import { takeSnapshot } from "./snapshot";
import { versionFaults } from "./versions";

/** The config and manifests, which identify the cluster and give each finding its source location. */
type Files = Pick<Project, "config" | "placeOf" | "manifests">;

/** Examines the live cluster, and returns the findings with causes before their effects. It only reads. */
export async function examine(files: Files): Promise<Finding[]> {
  const aws = await Aws.connect(files.config);
  const cluster = await aws.cluster();
  const isUp = cluster.status === "ACTIVE" || cluster.status === "UPDATING";
  const faults = [...clusterFaults(cluster, isUp), ...(isUp ? await faultsWithin(aws, cluster, files) : [])];
  return faults.map(({ severity = "error", rule, about, message, fix }) => {
    const { file, line } = placeOf(files, about);
    return { severity, rule, file, line, message, fix };
  });
}

async function faultsWithin(aws: Aws, cluster: Cluster, { config }: Files): Promise<Fault[]> {
  const snapshot = await takeSnapshot(aws, cluster);
  const [pools, groups, addons] = await Promise.all([
    poolFaults(snapshot),
    groupFaults(snapshot, config),
    addonFaults(aws),
  ]);
  const [profiles, network] = await Promise.all([profileFaults(aws, config), podNetworkFaults(snapshot)]);
  const capacity = [
    ...pools,
    ...groups.faults,
    ...profiles,
    ...network,
    ...(await nodeFaults(snapshot, groups.explained)),
  ];
  return [
    ...(await withUnscheduledPods(snapshot, config, capacity)),
    ...(await containerFaults(snapshot)),
    ...(await versionFaults(snapshot, config)),
    ...addons,
  ];
}

async function profileFaults({ eks, target }: Aws, config: Files["config"]): Promise<Fault[]> {
  const names = Object.keys(profilesOf(config));
  const pages = paginateListFargateProfiles({ client: eks }, { clusterName: target.name });
  const live = names.length ? await allPages(pages, (page) => page.fargateProfileNames) : [];
  return names
    .filter((name) => !live.includes(name))
    .map((name) => {
      const about = { kind: "Fargate profile", name };
      const message = `Fargate profile "${name}" is in the config, but not in the cluster.`;
      return {
        rule: "fargate-profile-missing",
        about,
        stops: [placeKey(about)],
        message,
        fix: "run `ekstack deploy`.",
      };
    });
}

function issuesText(issues: { code?: string; message?: string }[] = []): string {
  return issues.map(({ code, message }) => `\n- ${code}: ${message}`).join("");
}

function clusterFaults({ name, status, health }: Cluster, isUp: boolean): Fault[] {
  const issues = issuesText(health?.issues);
  if (isUp && !issues) return [];
  const message = `EKS reports cluster "${name}" as ${status}${issues ? `, with issues:${issues}` : "."}`;
  const fix = issues
    ? "restore the resources that EKS lists. It may take three hours to notice."
    : "run this again when it is ACTIVE.";
  return [{ rule: "cluster-unhealthy", message, fix }];
}

async function addonFaults(aws: Aws): Promise<Fault[]> {
  return (await describeAddons(aws)).flatMap(({ addonName: name = "", status, health }): Fault[] => {
    const issues = issuesText(health?.issues);
    if (!issues) return [];
    const message = `EKS reports add-on ${name} as ${status}:${issues}`;
    const fix = "fix any problem with nodes or pods first, then check its entry under `addons`.";
    return [{ rule: "addon-unhealthy", severity: "warning", about: { kind: "add-on", name }, message, fix }];
  });
}

/** Returns where the subject is defined in the config or manifests, or else the location of the cluster's `name`. */
function placeOf({ config, placeOf, manifests }: Files, about: Fault["about"]): Place {
  const { kind, name = "" } = about ?? {};
  if (kind === "node group" && Object.hasOwn(config.nodeGroups, name)) return placeOf(["nodeGroups", name]);
  if (kind === "Fargate profile") return placeOf(["fargateProfiles", name]);
  if (kind === "add-on" && Object.hasOwn(config.addons, name)) return placeOf(["addons", name]);
  const written = about && manifestOf(manifests, about);
  return written?.placeOf(["metadata", "name"]) ?? placeOf(["name"]);
}
