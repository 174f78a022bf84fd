import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Issue, Nodegroup, Update, UpdateParam } from "@aws-sdk/client-eks";
import type { Clock } from "../../clock";
import type { GroupNodes } from "../../cluster-view";
import { AWS_SECONDS } from "../../durations";
import { exitOf } from "../../join/network";
import { Loop } from "../../kube/control/loop";
import { inUse, invalidRequest } from "../errors";
import type { OwningCluster } from "../owner";
import { type ConfigChanges, judgeGroupConfigUpdate } from "../rules/node-group-settings";
import { newUpdate, SHORTEST_UPDATE_MS } from "../updates";
import { GroupController, GroupFailure } from "./controller";
import { marksOf, type Revision } from "./launch-data";
import { GroupResources } from "./resources";

/** How often a node group with a custom AMI is checked for nodes that do not have its labels yet. */
const MARK_MS = 2000;

/** A launch revision, with the fields that DescribeNodegroup reports for it. */
export interface Target {
  revision: Revision;
  fields: Pick<Nodegroup, "version" | "releaseVersion" | "launchTemplate">;
}

/** The lifecycle of one managed node group. */
export class ManagedGroup {
  readonly description: Nodegroup;
  readonly updates: Update[] = [];
  revision: Revision;
  private readonly backing: GroupResources;
  private readonly controller: GroupController;
  private readonly marker: Loop;
  private readonly created: Promise<void>;

  constructor(
    settings: Nodegroup,
    target: Target,
    private readonly cluster: OwningCluster,
    private readonly nodes: GroupNodes,
    private readonly clock: Clock,
  ) {
    const id = randomUUID();
    this.revision = target.revision;
    this.description = {
      ...settings,
      ...target.fields,
      clusterName: cluster.name,
      nodegroupArn: `${cluster.arn.replace(":cluster/", ":nodegroup/")}/${settings.nodegroupName}/${id}`,
      status: "CREATING",
      health: { issues: [] },
      createdAt: clock.now(),
      modifiedAt: clock.now(),
    };
    this.backing = new GroupResources(
      cluster.account,
      cluster.description,
      this.description,
      id,
      () => cluster.addons.all().find(({ addonName }) => addonName === "vpc-cni")?.configurationValues,
    );
    this.controller = new GroupController(this.description, this.backing, nodes, clock);
    const markNew = async (loop: Loop): Promise<void> => {
      loop.wake(MARK_MS);
      await this.controller.markNew((await this.backing.read()).members);
    };
    this.marker = new Loop(`group ${settings.nodegroupName}`, markNew, (message) => cluster.log(message));
    // Only a custom AMI's nodes join without their labels.
    if (settings.amiType === "CUSTOM") this.marker.wake(MARK_MS);
    this.created = this.provision();
  }

  /** Returns the DescribeNodegroup response. The sizes and health of an idle group are read again at each call. */
  async describe(): Promise<Nodegroup> {
    const { description, cluster } = this;
    const updatesBefore = this.updates.length;
    if (!this.isIdle) return description;
    const [{ sizes }, role] = await Promise.all([this.backing.read(), cluster.account.identity(description.nodeRole)]);
    if (!this.isIdle || this.updates.length > updatesBefore) return description;
    const issues: Issue[] = [];
    const report = (code: Issue["code"], message: string, id = description.nodeRole ?? ""): number =>
      issues.push({ code, message, resourceIds: [id] });
    if (!sizes) report("AutoScalingGroupNotFound", "The Auto Scaling group was not found.", this.backing.name);
    if (!role) report("IamNodeRoleNotFound", "The node role was not found.");
    else if (!cluster.entries.admitting(role))
      report("AccessDenied", "Your worker nodes do not have access to the cluster.");
    description.scalingConfig = sizes ? this.controller.ownSizes(sizes) : description.scalingConfig;
    return Object.assign(description, { status: issues.length > 0 ? "DEGRADED" : "ACTIVE", health: { issues } });
  }

  async updateConfig(changes: ConfigChanges): Promise<Update> {
    const group = await this.describe();
    const fields = judgeGroupConfigUpdate(group, changes);
    return this.start("ConfigUpdate", [], async () => {
      const before = marksOf(group);
      const { members } = await this.backing.read();
      Object.assign(group, fields);
      if (fields.labels || fields.taints) {
        await this.backing.launchFrom(this.revision);
        for (const { id } of members) await this.nodes.mark(id, marksOf(group), before);
      }
      if (fields.scalingConfig) await this.controller.resize(fields.scalingConfig);
    });
  }

  updateVersion({ revision, fields }: Target, force: boolean): Update {
    const params: UpdateParam[] = [
      { type: "Version", value: fields.version },
      { type: "ReleaseVersion", value: fields.releaseVersion },
    ];
    return this.start("VersionUpdate", params, async () => {
      await this.controller.roll(this.revision, revision, force);
      this.revision = revision;
      Object.assign(this.description, fields);
    });
  }

  /** Starts the deletion, and calls `onDeleted` when it is complete. The nodes are not drained. */
  delete(gone: () => void): void {
    const { description } = this;
    if (description.status === "DELETING") return;
    this.checkNoUpdate();
    description.status = "DELETING";
    this.controller.stop();
    const dismantle = async (): Promise<void> => {
      await Promise.all([this.created, this.marker.stop()]);
      const { members } = await this.backing.read();
      await this.backing.delete();
      await this.controller.awaitGone(members);
      await this.clock.spend(AWS_SECONDS.groupDeletion);
    };
    dismantle().then(gone, (error) => this.fail("DELETE_FAILED", "InternalFailure", error));
  }

  private get isIdle(): boolean {
    return this.description.status === "ACTIVE" || this.description.status === "DEGRADED";
  }

  private checkNoUpdate(): void {
    if (this.description.status === "UPDATING") {
      throw inUse(
        `Nodegroup ${this.description.nodegroupName} currently has update ${this.updates.at(-1)?.id} in progress`,
      );
    }
  }

  private async provision(): Promise<void> {
    try {
      await this.checkPublicAddresses();
      await this.clock.spend(AWS_SECONDS.groupCreation);
      await this.backing.create(this.revision);
      await this.controller.awaitReady(this.revision);
      if (this.description.status === "CREATING") this.description.status = "ACTIVE";
    } catch (error) {
      if (this.description.status === "CREATING") this.fail("CREATE_FAILED", "AsgInstanceLaunchFailures", error);
    }
  }

  private async checkPublicAddresses(): Promise<void> {
    if (this.revision.template?.LaunchTemplateData?.NetworkInterfaces?.[0]?.AssociatePublicIpAddress) return;
    const { subnets, routeTables } = await this.cluster.account.paths();
    const ids = subnets
      .filter((subnet) => !subnet.MapPublicIpOnLaunch && exitOf(subnet, routeTables) === "public")
      .flatMap(({ SubnetId = "" }) => (this.description.subnets?.includes(SubnetId) ? [SubnetId] : []));
    if (ids.length === 0) return;
    throw new GroupFailure(
      "Ec2SubnetInvalidConfiguration",
      `One or more Amazon EC2 Subnets of [${ids.join(", ")}] for node group ${this.description.nodegroupName} ` +
        "does not automatically assign public IP addresses to instances launched into it.",
      ids,
    );
  }

  private fail(status: Nodegroup["status"], otherwise: Issue["code"], error: unknown): void {
    const { code = otherwise, message, resourceIds = [] } = this.reported(error);
    Object.assign(this.description, { status, health: { issues: [{ code, message, resourceIds }] } });
  }

  private reported(error: unknown): Partial<GroupFailure> {
    this.cluster.log(`Node group ${this.description.nodegroupName}: ${String(error)}`);
    return error instanceof GroupFailure ? error : { message: String(error) };
  }

  private start(type: Update["type"], params: UpdateParam[], work: () => Promise<void>): Update {
    const { description, clock } = this;
    this.checkNoUpdate();
    if (!this.isIdle) throw invalidRequest(`Nodegroup cannot be updated as it is currently ${description.status}.`);
    const update = newUpdate(type, params, clock);
    this.updates.push(update);
    description.status = "UPDATING";
    const finish = (outcome: Partial<Update>): void => {
      Object.assign(update, outcome);
      Object.assign(description, { status: "ACTIVE", modifiedAt: clock.now() });
    };
    sleep(SHORTEST_UPDATE_MS)
      .then(work)
      .then(
        () => finish({ status: "Successful" }),
        (error) => {
          const { code, message: errorMessage, resourceIds } = this.reported(error);
          const errorCode = code === "NodeCreationFailure" || code === "PodEvictionFailure" ? code : "Unknown";
          finish({ status: "Failed", errors: [{ errorCode, errorMessage, resourceIds }] });
        },
      );
    return update;
  }
}
