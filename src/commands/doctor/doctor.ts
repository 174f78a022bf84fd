import { type Cluster, paginateListFargateProfiles } from "@aws-sdk/client-eks";
import { difference } from "es-toolkit/array/difference";
import { partition } from "es-toolkit/array/partition";
import { describeAddons } from "../../clients/aws/addons";
import { allPages, Aws } from "../../clients/aws/aws";
import { findManifest } from "../../clients/kubernetes/objects";
import { fargateProfilesOf } from "../../config/fargate";
import type { Finding, SourceLocation } from "../../diagnostics/finding";
import type { Project } from "../../project/project";
import { diagnoseClaims } from "./claims";
import { diagnoseContainers } from "./containers";
import { type Diagnosis, nodeSourceKey } from "./diagnosis";
import { diagnoseLoadBalancers } from "./load-balancers";
import { diagnoseNodeGroups } from "./node-groups";
import { diagnoseUnreadyNodes } from "./nodes";
import { diagnosePodNetwork } from "./pod-network";
import { addUnscheduledPodDiagnoses } from "./pods";
import { diagnoseNodePools } from "./node-pools";
import { diagnoseReachability } from "./reachability";
import { diagnoseReleases } from "./releases";
import { takeSnapshot } from "./snapshot";
import { diagnoseVersionSkew } from "./versions";
import { diagnoseCalledServices, listCalledServices } from "./webhooks";
import { diagnoseWorkloads } from "./workloads";

/** The config and manifests, which identify the cluster and give each finding its source location. */
type DesiredConfig = Pick<Project, "config" | "locationOf" | "manifests">;

/** Examines the live cluster, and returns the findings with causes before their effects. It only reads. */
export async function diagnoseCluster(project: DesiredConfig): Promise<Finding[]> {
  const aws = await Aws.connect(project.config);
  const cluster = await aws.cluster();
  const isUp = cluster.status === "ACTIVE" || cluster.status === "UPDATING";
  const diagnoses = [
    ...diagnoseControlPlane(cluster, isUp),
    ...(isUp ? await diagnoseRunningCluster(aws, cluster, project) : []),
  ];
  const errorsFirst = partition(diagnoses, ({ severity = "error" }) => severity === "error").flat();
  return errorsFirst.map(({ severity = "error", rule, about, message, fix }) => {
    const { file, line } = sourceLocationOf(project, about);
    return { severity, rule, file, line, message, fix };
  });
}

async function diagnoseRunningCluster(aws: Aws, cluster: Cluster, { config }: DesiredConfig): Promise<Diagnosis[]> {
  const snapshot = await takeSnapshot(aws, cluster);
  const [poolDiagnoses, nodeGroupResult, addonDiagnoses] = await Promise.all([
    diagnoseNodePools(snapshot),
    diagnoseNodeGroups(snapshot, config),
    diagnoseAddons(aws),
  ]);
  const [profileDiagnoses, networkDiagnoses, claimResult, calledServices] = await Promise.all([
    diagnoseFargateProfiles(aws, config),
    diagnosePodNetwork(snapshot),
    diagnoseClaims(snapshot),
    listCalledServices(snapshot),
  ]);
  const [workloadDiagnoses, loadBalancerDiagnoses, releaseDiagnoses] = await Promise.all([
    diagnoseWorkloads(snapshot),
    diagnoseLoadBalancers(snapshot),
    diagnoseReleases(snapshot, config),
  ]);
  const causesOfPendingPods = [
    ...poolDiagnoses,
    ...nodeGroupResult.faults,
    ...profileDiagnoses,
    ...networkDiagnoses,
    ...(await diagnoseUnreadyNodes(snapshot, nodeGroupResult.explained)),
    ...claimResult.faults,
  ];
  const pending = difference(snapshot.pending, claimResult.explained);
  const [refusedByWebhooks, otherWorkloads] = partition(
    workloadDiagnoses,
    ({ rule }) => rule === "webhook-unavailable",
  );
  // Each of these can cause those that follow it.
  return [
    ...(await addUnscheduledPodDiagnoses({ ...snapshot, pending }, config, causesOfPendingPods)),
    ...diagnoseReachability(snapshot, config, calledServices),
    ...otherWorkloads,
    ...diagnoseContainers(snapshot),
    ...diagnoseCalledServices(calledServices),
    ...refusedByWebhooks,
    ...loadBalancerDiagnoses,
    ...releaseDiagnoses,
    ...(await diagnoseVersionSkew(snapshot, config)),
    ...addonDiagnoses,
  ];
}

async function diagnoseFargateProfiles({ eks, target }: Aws, config: DesiredConfig["config"]): Promise<Diagnosis[]> {
  const names = Object.keys(fargateProfilesOf(config));
  const pages = paginateListFargateProfiles({ client: eks }, { clusterName: target.name });
  const liveProfileNames = names.length ? await allPages(pages, (page) => page.fargateProfileNames) : [];
  return names
    .filter((name) => !liveProfileNames.includes(name))
    .map((name) => {
      const profileRef = { kind: "Fargate profile", name };
      const message = `Fargate profile "${name}" is in the config, but not in the cluster.`;
      return {
        rule: "fargate-profile-missing",
        about: profileRef,
        blockedNodeSources: [nodeSourceKey(profileRef)],
        message,
        fix: "run `ekstack deploy`.",
      };
    });
}

function issuesText(issues: { code?: string; message?: string }[] = []): string {
  return issues.map(({ code, message }) => `\n- ${code}: ${message}`).join("");
}

function diagnoseControlPlane({ name, status, health }: Cluster, isUp: boolean): Diagnosis[] {
  const issues = issuesText(health?.issues);
  if (isUp && !issues) return [];
  const message = `EKS reports cluster "${name}" as ${status}${issues ? `, with issues:${issues}` : "."}`;
  const fix = issues
    ? "restore the resources that EKS lists. It may take three hours to notice."
    : "run this again when it is ACTIVE.";
  return [{ rule: "cluster-unhealthy", message, fix }];
}

async function diagnoseAddons(aws: Aws): Promise<Diagnosis[]> {
  return (await describeAddons(aws)).flatMap(({ addonName: name = "", status, health }): Diagnosis[] => {
    const issues = issuesText(health?.issues);
    if (!issues) return [];
    const message = `EKS reports add-on ${name} as ${status}:${issues}`;
    const fix = "fix any problem with nodes or pods first, then check its entry under `addons`.";
    return [{ rule: "addon-unhealthy", severity: "warning", about: { kind: "add-on", name }, message, fix }];
  });
}

/** Returns where the subject is defined in the config or manifests, or else the location of the cluster's `name`. */
function sourceLocationOf(
  { config, locationOf, manifests }: DesiredConfig,
  subjectRef: Diagnosis["about"],
): SourceLocation {
  const { kind, name = "" } = subjectRef ?? {};
  if (kind === "node group" && Object.hasOwn(config.nodeGroups, name)) return locationOf(["nodeGroups", name]);
  if (kind === "Fargate profile") return locationOf(["fargateProfiles", name]);
  if (kind === "add-on" && Object.hasOwn(config.addons, name)) return locationOf(["addons", name]);
  if (kind === "chart" && Object.hasOwn(config.charts, name)) return locationOf(["charts", name]);
  const manifest = subjectRef && findManifest(manifests, subjectRef);
  return manifest?.locationOf(["metadata", "name"]) ?? locationOf(["name"]);
}
