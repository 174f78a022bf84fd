import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Issue, Nodegroup, Update, UpdateParam } from "@aws-sdk/client-eks";
import type { Clock } from "../../clock";
import type { NodeOperations } from "../../cluster-view";
import { AWS_DURATION_SECONDS } from "../../durations";
import { defaultRouteKindOf } from "../../join/network";
import { ReconcileLoop } from "../../kube/control/loop";
import { inUse, invalidRequest } from "../errors";
import type { OwningCluster } from "../owning-cluster";
import { type NodeGroupConfigRequest, validateNodeGroupConfigUpdate } from "../rules/node-group-settings";
import { newUpdate, MIN_UPDATE_MS } from "../updates";
import { NodeGroupController, NodeGroupFailure } from "./controller";
import { labelsAndTaintsOf, type LaunchRevision } from "./launch-template-data";
import { NodeGroupResources } from "./resources";

/** How often a node group with a custom AMI is checked for nodes that do not have its labels yet. */
const LABEL_POLL_MS = 2000;

/** A launch revision, with the fields that DescribeNodegroup reports for it. */
export interface TargetRevision {
  revision: LaunchRevision;
  fields: Pick<Nodegroup, "version" | "releaseVersion" | "launchTemplate">;
}

/** The lifecycle of one managed node group. */
export class ManagedNodeGroup {
  readonly description: Nodegroup;
  readonly updates: Update[] = [];
  revision: LaunchRevision;
  private readonly resources: NodeGroupResources;
  private readonly controller: NodeGroupController;
  private readonly labelLoop: ReconcileLoop;
  private readonly created: Promise<void>;

  constructor(
    settings: Nodegroup,
    target: TargetRevision,
    private readonly cluster: OwningCluster,
    private readonly nodes: NodeOperations,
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
    this.resources = new NodeGroupResources(
      cluster.account,
      cluster.description,
      this.description,
      id,
      () => cluster.addons.all().find(({ addonName }) => addonName === "vpc-cni")?.configurationValues,
    );
    this.controller = new NodeGroupController(this.description, this.resources, nodes, clock);
    const pollAndLabelNewNodes = async (loop: ReconcileLoop): Promise<void> => {
      loop.wake(LABEL_POLL_MS);
      await this.controller.labelNewNodes((await this.resources.read()).instances);
    };
    this.labelLoop = new ReconcileLoop(`group ${settings.nodegroupName}`, pollAndLabelNewNodes, (message) =>
      cluster.log(message),
    );
    // Only a custom AMI's nodes join without their labels.
    if (settings.amiType === "CUSTOM") this.labelLoop.wake(LABEL_POLL_MS);
    this.created = this.provision();
  }

  /** Returns the DescribeNodegroup response. The sizes and health of an idle group are read again at each call. */
  async describe(): Promise<Nodegroup> {
    const { description, cluster } = this;
    const updatesBefore = this.updates.length;
    if (!this.isIdle) return description;
    const [{ sizes }, role] = await Promise.all([
      this.resources.read(),
      cluster.account.identity(description.nodeRole),
    ]);
    if (!this.isIdle || this.updates.length > updatesBefore) return description;
    const issues: Issue[] = [];
    const addIssue = (code: Issue["code"], message: string, id = description.nodeRole ?? ""): number =>
      issues.push({ code, message, resourceIds: [id] });
    if (!sizes) addIssue("AutoScalingGroupNotFound", "The Auto Scaling group was not found.", this.resources.name);
    if (!role) addIssue("IamNodeRoleNotFound", "The node role was not found.");
    else if (!cluster.entries.findForCaller(role))
      addIssue("AccessDenied", "Your worker nodes do not have access to the cluster.");
    description.scalingConfig = sizes ? this.controller.sizesWithoutSurge(sizes) : description.scalingConfig;
    return Object.assign(description, { status: issues.length > 0 ? "DEGRADED" : "ACTIVE", health: { issues } });
  }

  async updateConfig(changes: NodeGroupConfigRequest): Promise<Update> {
    const group = await this.describe();
    const fields = validateNodeGroupConfigUpdate(group, changes);
    return this.startUpdate("ConfigUpdate", [], async () => {
      const previousLabelsAndTaints = labelsAndTaintsOf(group);
      const { instances } = await this.resources.read();
      Object.assign(group, fields);
      if (fields.labels || fields.taints) {
        await this.resources.launchFrom(this.revision);
        for (const { id } of instances)
          await this.nodes.setLabelsAndTaints(id, labelsAndTaintsOf(group), previousLabelsAndTaints);
      }
      if (fields.scalingConfig) await this.controller.resize(fields.scalingConfig);
    });
  }

  updateVersion({ revision, fields }: TargetRevision, force: boolean): Update {
    const params: UpdateParam[] = [
      { type: "Version", value: fields.version },
      { type: "ReleaseVersion", value: fields.releaseVersion },
    ];
    return this.startUpdate("VersionUpdate", params, async () => {
      await this.controller.rollingUpdate(this.revision, revision, force);
      this.revision = revision;
      Object.assign(this.description, fields);
    });
  }

  /** Starts the deletion, and calls `onDeleted` when it is complete. The nodes are not drained. */
  delete(onDeleted: () => void): void {
    const { description } = this;
    if (description.status === "DELETING") return;
    this.checkNoUpdate();
    description.status = "DELETING";
    this.controller.stop();
    const deleteResources = async (): Promise<void> => {
      await Promise.all([this.created, this.labelLoop.stop()]);
      const { instances } = await this.resources.read();
      await this.resources.delete();
      await this.controller.awaitNodesDeleted(instances);
      await this.clock.simulateDuration(AWS_DURATION_SECONDS.groupDeletion);
    };
    deleteResources().then(onDeleted, (error) => this.fail("DELETE_FAILED", "InternalFailure", error));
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
      await this.clock.simulateDuration(AWS_DURATION_SECONDS.groupCreation);
      await this.resources.create(this.revision);
      await this.controller.awaitReady(this.revision);
      if (this.description.status === "CREATING") this.description.status = "ACTIVE";
    } catch (error) {
      if (this.description.status === "CREATING") this.fail("CREATE_FAILED", "AsgInstanceLaunchFailures", error);
    }
  }

  private async checkPublicAddresses(): Promise<void> {
    if (this.revision.template?.LaunchTemplateData?.NetworkInterfaces?.[0]?.AssociatePublicIpAddress) return;
    const { subnets, routeTables } = await this.cluster.account.networkPaths();
    const ids = subnets
      .filter((subnet) => !subnet.MapPublicIpOnLaunch && defaultRouteKindOf(subnet, routeTables) === "public")
      .flatMap(({ SubnetId = "" }) => (this.description.subnets?.includes(SubnetId) ? [SubnetId] : []));
    if (ids.length === 0) return;
    throw new NodeGroupFailure(
      "Ec2SubnetInvalidConfiguration",
      `One or more Amazon EC2 Subnets of [${ids.join(", ")}] for node group ${this.description.nodegroupName} ` +
        "does not automatically assign public IP addresses to instances launched into it.",
      ids,
    );
  }

  private fail(status: Nodegroup["status"], defaultCode: Issue["code"], error: unknown): void {
    const { code = defaultCode, message, resourceIds = [] } = this.logFailure(error);
    Object.assign(this.description, { status, health: { issues: [{ code, message, resourceIds }] } });
  }

  private logFailure(error: unknown): Partial<NodeGroupFailure> {
    this.cluster.log(`Node group ${this.description.nodegroupName}: ${String(error)}`);
    return error instanceof NodeGroupFailure ? error : { message: String(error) };
  }

  private startUpdate(type: Update["type"], params: UpdateParam[], work: () => Promise<void>): Update {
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
    sleep(MIN_UPDATE_MS)
      .then(work)
      .then(
        () => finish({ status: "Successful" }),
        (error) => {
          const { code, message: errorMessage, resourceIds } = this.logFailure(error);
          const errorCode = code === "NodeCreationFailure" || code === "PodEvictionFailure" ? code : "Unknown";
          finish({ status: "Failed", errors: [{ errorCode, errorMessage, resourceIds }] });
        },
      );
    return update;
  }
}
