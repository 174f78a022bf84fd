import type { Instance } from "@aws-sdk/client-ec2";
import type { V1ServiceAccount } from "@kubernetes/client-node";
import { findInstanceType } from "../../../src/eks/instance-types";
import { parsePrincipalArn } from "../../aws/arn";
import { DATA_DEVICE } from "../../aws/images";
import { roleAllows } from "../../aws/node-role";
import type { ClusterView } from "../../cluster-view";
import { accessFailureReason, type BootConfig, joinFailureReason } from "../../join/decision";
import { parseBootstrapSettings } from "../../join/user-data";
import { ignoreStatuses, type KubeApi, KubeError } from "../control/api";
import { ReconcileLoop } from "../control/loop";
import type { NodeFleet } from "../nodes/fleet";
import { nodeDetailsOf } from "./node-details";
import { type InstancePlacement, linuxPodNetwork, windowsPodNetwork } from "./pod-network";
import { AwsLookups } from "./aws-lookups";

/**
 * moto has no events, so it is polled: for new and terminated instances, and less often for problems that may have been
 * fixed.
 */
const POLL_MS = 1000;
const RECHECK_MS = 3000;
const CNI_SERVICE_ACCOUNT_PATH = "/api/v1/namespaces/kube-system/serviceaccounts/aws-node";

/** An instance that is meant for this cluster. */
export interface CandidateInstance {
  instance: Instance;
  /** The instance's boot configuration, or a string that explains why it can never join. */
  boot: BootConfig | string;
  /** The name of its Node, once it has joined. */
  nodeName?: string;
  /** The reason why it cannot join, or why its node is not Ready. */
  failureReason?: string;
  hasCniPermissions?: boolean;
  host?: InstancePlacement;
  hasPodNetwork?: boolean;
}

/** Simulates the boot of the region's EC2 instances. Each one that can join this cluster has a Node while it runs. */
export class NodeRegistrar {
  /** The running instances, by id. The value is undefined for an instance that is unrelated to this cluster. */
  private readonly runningInstances = new Map<string, CandidateInstance | undefined>();
  private readonly loop: ReconcileLoop;
  private nextRecheck = 0;

  constructor(
    private readonly clusterView: ClusterView,
    private readonly api: KubeApi,
    private readonly fleet: NodeFleet,
  ) {
    this.loop = new ReconcileLoop("instances", (loop) => this.reconcile(loop), clusterView.log);
    this.loop.wake();
  }

  candidate(instanceId: string): CandidateInstance | undefined {
    return this.runningInstances.get(instanceId);
  }

  stop(): Promise<void> {
    return this.loop.stop();
  }

  private async reconcile(loop: ReconcileLoop): Promise<void> {
    const lookups = new AwsLookups(this.clusterView.account);
    const runningIds = await lookups.runningInstanceIds();
    const terminatedInstances = [...this.runningInstances].filter(([id]) => !runningIds.includes(id));
    await loop.processEach(terminatedInstances, async ([id, candidate]) => {
      if (candidate?.nodeName) await this.fleet.terminate(candidate.nodeName);
      this.runningInstances.delete(id);
    });
    const shouldRecheck = Date.now() >= this.nextRecheck;
    await loop.processEach(runningIds, async (id) => {
      const isNew = !this.runningInstances.has(id);
      if (isNew) this.runningInstances.set(id, await this.readCandidate(id, lookups));
      const candidate = this.runningInstances.get(id);
      if (!candidate || !(isNew || shouldRecheck)) return;
      const joinFailure = candidate.nodeName ? undefined : await this.join(candidate, lookups);
      const failureReason = joinFailure ?? (await this.notReadyReason(candidate, lookups));
      if (failureReason && failureReason !== candidate.failureReason)
        this.clusterView.log(`${id} ${joinFailure ? "cannot join" : "is not Ready"}: ${failureReason}`);
      candidate.failureReason = failureReason;
      if (candidate.nodeName) this.fleet.setNotReadyReason(candidate.nodeName, failureReason);
    });
    if (shouldRecheck) this.nextRecheck = Date.now() + RECHECK_MS;
    loop.wake(POLL_MS);
  }

  private async readCandidate(id: string, lookups: AwsLookups): Promise<CandidateInstance | undefined> {
    const [instance, userData] = await Promise.all([lookups.instance(id), lookups.userData(id)]);
    const image = await lookups.image(instance);
    const bootstrap = image && (await parseBootstrapSettings(image.family, userData, this.clusterView.describe()));
    const { name, endpoint } = this.clusterView.describe();
    const userDataNamesCluster =
      typeof bootstrap === "object" && (bootstrap.name === name || bootstrap.endpoint === endpoint);
    if (!userDataNamesCluster && !instance.Tags?.some(({ Key }) => Key === `kubernetes.io/cluster/${name}`))
      return undefined;
    if (!image || !bootstrap) return { instance, boot: `its image, ${instance.ImageId}, has no kubelet` };
    return { instance, boot: typeof bootstrap === "string" ? bootstrap : { image, bootstrap } };
  }

  /** Registers the node, or returns the reason why it cannot join. */
  private async join(candidate: CandidateInstance, lookups: AwsLookups): Promise<string | undefined> {
    const { boot } = candidate;
    if (typeof boot === "string") return boot;
    const instance = (candidate.instance = await lookups.instance(candidate.instance.InstanceId ?? ""));
    const roleArn = await lookups.roleArn(instance);
    const [role, entryType, paths] = await Promise.all([
      lookups.role(roleArn),
      this.entryType(roleArn, lookups),
      lookups.networkPaths(),
    ]);
    const failureReason = joinFailureReason(boot, {
      cluster: this.clusterView.describe(),
      instance,
      role,
      entryType,
      paths,
    });
    const type = findInstanceType(instance.InstanceType ?? "");
    if (failureReason || !type) return failureReason ?? `the lab does not know the type ${instance.InstanceType}`;

    const subnet = paths.subnets.find(({ SubnetId }) => SubnetId === instance.SubnetId);
    const diskGiB = await lookups.diskGiB(instance, DATA_DEVICE[boot.image.family]);
    const { account } = this.clusterView;
    const { region } = account;
    const efas = type.efaInterfaces
      ? await account.callLabEndpoint<number>("efas", { region, instance: instance.InstanceId ?? "" })
      : 0;
    const nodeDetails = nodeDetailsOf(instance, boot, { type, region, subnet, diskGiB, efas });
    candidate.host = { type, subnet };
    try {
      const securityGroupIds = instance.SecurityGroups?.map(({ GroupId = "" }) => GroupId);
      await this.fleet.register(nodeDetails, { address: instance.PrivateIpAddress ?? "", securityGroupIds });
    } catch (error) {
      if (error instanceof KubeError && error.status === 422) return `its Node is invalid: ${error.message}`;
      throw error;
    }
    candidate.nodeName = nodeDetails.name;
    this.clusterView.log(`${instance.InstanceId} (${type.name}) joined as ${nodeDetails.name}`);
    return undefined;
  }

  private async notReadyReason(candidate: CandidateInstance, lookups: AwsLookups): Promise<string | undefined> {
    const roleArn = await lookups.roleArn(candidate.instance);
    const { boot, host, nodeName = "" } = candidate;
    const family = typeof boot === "object" ? boot.image.family : undefined;
    const accessFailure = accessFailureReason(roleArn, await this.entryType(roleArn, lookups), family);
    if (accessFailure || !host) return accessFailure;
    if (family === "windows")
      return void this.fleet.setPodNetwork(
        nodeName,
        await windowsPodNetwork(this.clusterView, this.api, lookups, host),
      );
    if (!candidate.hasPodNetwork) {
      const network = await linuxPodNetwork(this.api, lookups, host);
      if (typeof network === "string") return network;
      this.fleet.setPodNetwork(nodeName, network);
      candidate.hasPodNetwork = this.fleet.hasCni(nodeName);
    }
    if (candidate.hasCniPermissions) return undefined;

    const serviceAccount = await this.api.get<V1ServiceAccount>(CNI_SERVICE_ACCOUNT_PATH).catch(ignoreStatuses(404));
    const cniRole =
      serviceAccount?.metadata?.annotations?.["eks.amazonaws.com/role-arn"] ??
      this.clusterView.podRoleOf("kube-system", "aws-node") ??
      roleArn;
    const isIpv6 = this.clusterView.describe().kubernetesNetworkConfig?.ipFamily === "ipv6";
    const action = isIpv6 ? "ec2:AssignIpv6Addresses" : "ec2:AssignPrivateIpAddresses";
    const role = await lookups.role(cniRole);
    candidate.hasCniPermissions = role && roleAllows(role, action);
    return candidate.hasCniPermissions ? undefined : `aws-node runs as ${cniRole}, which may not call ${action}`;
  }

  private entryType(roleArn: string | undefined, lookups: AwsLookups): Promise<string | undefined> {
    const name = parsePrincipalArn(roleArn)?.name;
    return lookups.cached(`entry ${name}`, async () =>
      name ? (await this.clusterView.accessOfRole(name))?.type : undefined,
    );
  }
}
