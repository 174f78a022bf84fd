import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { CreateFargateProfileRequest, FargateProfile } from "@aws-sdk/client-eks";
import type { NetworkPathFacts } from "../aws/facts";
import type { Clock } from "../clock";
import { AWS_DURATION_SECONDS } from "../durations";
import { defaultRouteKindOf } from "../join/network";
import { inUse, invalidParameter, notFound } from "./errors";
import type { OwningCluster } from "./owning-cluster";
import { checkClusterActive, checkSubnets } from "./rules/node-groups";
import { trustsService } from "./rules/roles";
import { checkTags } from "./rules/tags";
import { MIN_UPDATE_MS } from "./updates";

export type FargateProfileRequest = Omit<CreateFargateProfileRequest, "clusterName">;

function checkProfileSettings(
  { fargateProfileName = "", selectors = [], subnets = [] }: FargateProfileRequest,
  network: NetworkPathFacts,
): void {
  if (!/^(?!eks-)[0-9A-Za-z][\w-]{0,62}$/i.test(fargateProfileName))
    throw invalidParameter("The Fargate profile name must have 1 to 63 characters, and not the reserved prefix eks-.");
  if (selectors.length < 1 || selectors.length > 5) throw invalidParameter("A Fargate profile has 1 to 5 selectors.");
  if (selectors.some(({ namespace, labels = {} }) => !namespace || Object.keys(labels).length > 5))
    throw invalidParameter("A selector needs a namespace, and has at most 5 labels.");
  const publicSubnet = network.subnets.find(
    (subnet) => subnets.includes(subnet.SubnetId ?? "") && defaultRouteKindOf(subnet, network.routeTables) === "public",
  );
  if (publicSubnet)
    throw invalidParameter(`Subnet ${publicSubnet.SubnetId} provided in Fargate Profile is not a private subnet`);
}

/** The Fargate profiles of one cluster. Profiles are immutable, and EKS creates or deletes only one at a time. */
export class FargateProfiles {
  private readonly profiles = new Map<string, FargateProfile>();

  constructor(
    private readonly cluster: OwningCluster,
    private readonly clock: Clock,
    /** Schedules the cluster's pods according to these profiles, and deletes the pods of any other profile. */
    private readonly enforce: (profiles: FargateProfile[]) => Promise<void>,
  ) {}

  all(): FargateProfile[] {
    return [...this.profiles.values()];
  }

  get(name: string): FargateProfile {
    const profile = this.profiles.get(name);
    if (!profile) throw notFound(`No Fargate Profile found with name: ${name}.`);
    return profile;
  }

  async create(request: FargateProfileRequest): Promise<FargateProfile> {
    const { account, description: cluster, entries, arn } = this.cluster;
    const { fargateProfileName: name = "", podExecutionRoleArn, selectors, tags = {} } = request;
    const { subnets = cluster.resourcesVpcConfig?.subnetIds ?? [] } = request;
    const [role, network] = await Promise.all([account.role(podExecutionRoleArn), account.networkPaths()]);
    checkClusterActive(cluster);
    checkTags(tags);
    checkSubnets(subnets, { cluster, paths: network });
    checkProfileSettings({ ...request, subnets }, network);
    if (!role || !trustsService(role, "eks-fargate-pods.amazonaws.com", "sts:AssumeRole"))
      throw invalidParameter(
        "Misconfigured PodExecutionRole Trust Policy; Please add the eks-fargate-pods.amazonaws.com Service Principal",
      );
    if (this.profiles.has(name)) throw inUse("A Fargate Profile already exists with this name in this cluster.");
    this.checkIdle("create", name);

    entries.ensure(role, "FARGATE_LINUX");
    const profile: FargateProfile = {
      fargateProfileName: name,
      clusterName: cluster.name,
      podExecutionRoleArn,
      subnets,
      selectors,
      tags,
      fargateProfileArn: `${arn.replace(":cluster/", ":fargateprofile/")}/${name}/${randomUUID()}`,
      createdAt: this.clock.now(),
      status: "CREATING",
      health: { issues: [] },
    };
    this.profiles.set(name, profile);
    this.finishTransition(profile, "CREATE_FAILED", () => (profile.status = "ACTIVE"));
    return profile;
  }

  delete(name: string): FargateProfile {
    const profile = this.get(name);
    if (profile.status === "DELETING") return profile;
    this.checkIdle("delete", name);
    profile.status = "DELETING";
    this.finishTransition(profile, "DELETE_FAILED", () => this.profiles.delete(name));
    return profile;
  }

  private checkIdle(verb: string, name: string): void {
    const busyProfile = this.all().find(({ status }) => status === "CREATING" || status === "DELETING");
    if (!busyProfile) return;
    throw inUse(
      `Cannot ${verb} Fargate Profile ${name} because cluster ${this.cluster.name} currently has Fargate profile ${busyProfile.fargateProfileName} in status ${busyProfile.status}`,
    );
  }

  private finishTransition(
    profile: FargateProfile,
    failureStatus: FargateProfile["status"],
    onSuccess: () => unknown,
  ): void {
    sleep(MIN_UPDATE_MS)
      .then(() => this.clock.simulateDuration(AWS_DURATION_SECONDS.profileChange))
      .then(() => this.enforce(this.all().filter(({ status }) => status === "CREATING" || status === "ACTIVE")))
      .then(onSuccess, (error) => {
        this.cluster.log(`Fargate profile ${profile.fargateProfileName}: ${String(error)}`);
        profile.status = failureStatus;
      });
  }
}
