import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { DeleteSecurityGroupCommand } from "@aws-sdk/client-ec2";
import type { Capability, Cluster, Insight, OidcIdentityProviderConfig, Update, UpdateType } from "@aws-sdk/client-eks";
import { partitionOf } from "../../src/eks/regions";
import { editKubeconfig, withCluster, withoutCluster } from "../../src/yaml/kubeconfig-file";
import type { Account } from "../aws/account";
import { ACCOUNT_ID } from "../aws/arn";
import type { Clock } from "../clock";
import type { ClusterView, Simulation } from "../cluster-view";
import { type ControlPlane, startControlPlane } from "../control-plane/servers";
import { AWS_DURATION_SECONDS } from "../durations";
import type { LabFolder } from "../host/folder";
import { startSimulation } from "../kube/simulation";
import { AccessEntries } from "./access-entries";
import { Addons } from "./addons";
import { ensureDefaultInstanceProfile } from "./auto-mode-instance-profile";
import { inUse, invalidRequest } from "./errors";
import { FargateProfiles } from "./fargate-profiles";
import { NodeGroups } from "./node-groups/groups";
import { PodIdentities } from "./pod-identities";
import { validateAddonVersion } from "./rules/addons";
import type { ClusterChange } from "./rules/cluster-update";
import { createClusterSecurityGroup } from "./security-group";
import { newUpdate, updateParamsOf, MIN_UPDATE_MS } from "./updates";

/** The components that `bootstrapSelfManagedAddons` installs. EKS neither lists them as add-ons nor updates them. */
const SELF_MANAGED_ADDONS = ["vpc-cni", "kube-proxy", "coredns"];

export interface ClusterDependencies {
  folder: LabFolder;
  clock: Clock;
  account: Account;
  /** Where the lab's own server listens. */
  endpoint: string;
}

/** One simulated EKS cluster: its lifecycle, its DescribeCluster response, and its control plane processes. */
export class LabCluster {
  readonly id = randomUUID();
  readonly name: string;
  readonly arn: string;
  readonly description: Cluster;
  readonly entries: AccessEntries;
  readonly podIdentities: PodIdentities;
  readonly addons: Addons;
  readonly nodeGroups: NodeGroups;
  readonly fargateProfiles: FargateProfiles;
  /** By name. */
  readonly capabilities = new Map<string, Capability>();
  identityProvider?: OidcIdentityProviderConfig;
  /** By name. */
  readonly insights = new Map<string, Insight>();
  readonly updates: Update[] = [];
  controlPlane?: ControlPlane;
  private simulation?: Simulation;

  constructor(
    settings: Cluster,
    /** The Availability Zones of the subnets that the cluster was created with. */
    readonly zones: string[],
    private readonly dependencies: ClusterDependencies,
  ) {
    this.name = settings.name ?? "";
    this.arn = `arn:${partitionOf(this.region)}:eks:${this.region}:${ACCOUNT_ID}:cluster/${this.name}`;
    this.entries = new AccessEntries(this, dependencies.clock);
    this.podIdentities = new PodIdentities(this, dependencies.clock);
    this.addons = new Addons(this, dependencies.clock, () => this.runningSimulation.addons);
    this.nodeGroups = new NodeGroups(this, dependencies.clock, () => this.runningSimulation.groupNodes);
    this.fargateProfiles = new FargateProfiles(this, dependencies.clock, (all) =>
      this.runningSimulation.enforceProfiles(all),
    );
    this.description = {
      ...settings,
      arn: this.arn,
      status: "CREATING",
      createdAt: dependencies.clock.now(),
      platformVersion: "eks.1",
      certificateAuthority: {},
      health: { issues: [] },
    };
  }

  get account(): Account {
    return this.dependencies.account;
  }

  get region(): string {
    return this.account.region;
  }

  private get runningSimulation(): Simulation {
    if (!this.simulation) throw invalidRequest(`Cluster ${this.name} is ${this.description.status}.`);
    return this.simulation;
  }

  /** Takes the cluster from CREATING to ACTIVE, or to FAILED. */
  async provision(bootstrapAddons: boolean): Promise<void> {
    const { description, name, region, arn, id } = this;
    const { folder, endpoint: labEndpoint } = this.dependencies;
    try {
      await this.dependencies.clock.simulateDuration(AWS_DURATION_SECONDS.clusterCreation);
      const clusterSecurityGroupId = await createClusterSecurityGroup(this.account.ec2, description);
      description.resourcesVpcConfig = { ...description.resourcesVpcConfig, clusterSecurityGroupId };
      await this.setUpBuiltInNodeRole();
      this.controlPlane = await startControlPlane(folder, {
        label: `${name}-${id.slice(0, 8)}`,
        webhooks: `${labEndpoint}/_lab/clusters/${id}`,
        serviceCidr: description.kubernetesNetworkConfig?.serviceIpv4Cidr,
      });
      const { endpoint, certificateAuthority } = this.controlPlane;
      description.endpoint = endpoint;
      description.certificateAuthority = { data: certificateAuthority };
      const issuer = `https://oidc.eks.${region}.amazonaws.com/id/${id.replaceAll("-", "").toUpperCase()}`;
      description.identity = { oidc: { issuer } };
      this.simulation = await startSimulation(this.createClusterView(this.controlPlane));
      await this.simulation.sync();
      for (const addon of bootstrapAddons ? SELF_MANAGED_ADDONS : []) {
        const version = validateAddonVersion(addon, description.version ?? "");
        const settings = { name: addon, version, namespace: "kube-system", values: {} };
        await this.simulation.addons.install(settings, "OVERWRITE");
      }
      editKubeconfig(folder.kubeconfig, (text) =>
        withCluster(text, { name, region, arn, endpoint, certificateAuthority }),
      );
      description.status = "ACTIVE";
    } catch (error) {
      description.health = { issues: [{ code: "InternalFailure", message: this.logError("creating", error) }] };
      description.status = "FAILED";
    }
  }

  /** Starts the update that `validate` returns. `validate` is called only once the cluster is known to be idle. */
  update(validate: (cluster: Cluster) => ClusterChange, operation: string): Update {
    this.checkIdle(operation);
    if (this.description.status !== "ACTIVE")
      throw invalidRequest(`Cluster ${this.name} is ${this.description.status}.`);
    const { type, fields, done } = validate(this.description);
    const update = newUpdate(type as UpdateType, updateParamsOf(type, fields), this.dependencies.clock);
    this.updates.push(update);
    this.description.status = "UPDATING";
    void this.applyUpdate(update, fields, done);
    return update;
  }

  /** Joins a machine as the role of a HYBRID_LINUX access entry. Resolves to the name of its Node. */
  joinHybridNode(address: string): Promise<string> {
    const { entry } = this.entries.all().find((each) => each.entry.type === "HYBRID_LINUX") ?? {};
    return this.runningSimulation.joinHybridNode(address, entry?.principalArn);
  }

  /** Starts the deletion, and calls `onDeleted` when it is complete. */
  delete(onDeleted: () => void): void {
    if (this.description.status === "DELETING") return;
    if (this.description.deletionProtection) {
      throw invalidRequest(
        `Cluster ${this.name} has deletion protection enabled. Disable it before deleting the cluster.`,
      );
    }
    if (this.nodeGroups.all().length > 0) throw inUse("Cluster has nodegroups attached");
    if (this.fargateProfiles.all().length > 0) throw inUse("Cluster has Fargate profiles attached");
    if (this.capabilities.size > 0) throw inUse("Cluster has capabilities attached");
    this.checkIdle("delete");
    this.description.status = "DELETING";
    void this.deleteResources().then(onDeleted);
  }

  private checkIdle(operation: string): void {
    const runningUpdate = this.updates.find(({ status }) => status === "InProgress");
    const activeOperation = runningUpdate
      ? `update ${runningUpdate.id}`
      : this.description.status === "CREATING" && "its creation";
    if (activeOperation)
      throw inUse(`Cannot ${operation} because cluster ${this.name} currently has ${activeOperation} in progress`);
  }

  private async applyUpdate(update: Update, fields: Partial<Cluster>, done: ClusterChange["done"]): Promise<void> {
    try {
      await sleep(MIN_UPDATE_MS);
      await this.dependencies.clock.simulateDuration(
        fields.version ? AWS_DURATION_SECONDS.clusterUpgrade : AWS_DURATION_SECONDS.clusterUpdate,
      );
      Object.assign(this.description, fields);
      if (fields.computeConfig) await this.setUpBuiltInNodeRole();
      await this.simulation?.sync();
      done?.();
      update.status = "Successful";
    } catch (error) {
      update.errors = [{ errorCode: "Unknown", errorMessage: this.logError("updating", error) }];
      update.status = "Failed";
    }
    this.description.status = "ACTIVE";
  }

  /** If a step fails, its resource is left behind, as when EKS cannot delete a security group. The rest still run. */
  private async deleteResources(): Promise<void> {
    const GroupId = this.description.resourcesVpcConfig?.clusterSecurityGroupId;
    const isLogging = this.description.logging?.clusterLogging?.some(({ enabled }) => enabled);
    const steps = [
      () => this.dependencies.clock.simulateDuration(AWS_DURATION_SECONDS.clusterDeletion),
      () =>
        isLogging &&
        this.account.callLabEndpoint("late-logs", { region: this.region, name: `/aws/eks/${this.name}/cluster` }),
      () => this.simulation?.stop(),
      () => this.controlPlane?.stop(),
      () => GroupId && this.account.ec2.send(new DeleteSecurityGroupCommand({ GroupId })),
      () => editKubeconfig(this.dependencies.folder.kubeconfig, (text) => withoutCluster(text, this.arn)),
    ];
    for (const step of steps) {
      try {
        await step();
      } catch (error) {
        this.logError("deleting", error);
      }
    }
  }

  /** EKS creates the node role's access entry only while a built-in pool is enabled, and never deletes it. */
  private async setUpBuiltInNodeRole(): Promise<void> {
    const { nodePools = [], nodeRoleArn } = this.description.computeConfig ?? {};
    const role = nodePools.length > 0 && (await this.account.identity(nodeRoleArn));
    if (!role) return;
    this.entries.ensure(role, "EC2", "AmazonEKSAutoNodePolicy");
    await ensureDefaultInstanceProfile(this.account, this.name, role.arn);
  }

  private createClusterView({ kubeConfig }: ControlPlane): ClusterView {
    return {
      kubeConfig,
      account: this.account,
      clock: this.dependencies.clock,
      describe: () => structuredClone(this.description),
      accessOfRole: async (roleName) => {
        const role = await this.account.identityNamed("role", roleName);
        const record = role && this.entries.findForCaller(role);
        return record && { type: record.entry.type ?? "STANDARD", policyArns: [...record.policies.keys()] };
      },
      podRoleOf: (namespace, serviceAccount) =>
        this.podIdentities.findForServiceAccount(namespace, serviceAccount)?.roleArn,
      log: (message) => this.log(message),
    };
  }

  log(message: string): void {
    console.log(`${new Date().toISOString()} ${this.name}: ${message}`);
  }

  private logError(activity: string, error: unknown): string {
    this.log(`while ${activity}: ${error instanceof Error ? error.stack : String(error)}`);
    return String(error);
  }
}
