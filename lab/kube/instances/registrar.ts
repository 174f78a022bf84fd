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
    private readonly view: ClusterView,
    private readonly api: KubeApi,
    private readonly fleet: NodeFleet,
  ) {
    this.loop = new ReconcileLoop("instances", (loop) => this.reconcile(loop), view.log);
    this.loop.wake();
  }

  candidate(instanceId: string): CandidateInstance | undefined {
    return this.runningInstances.get(instanceId);
  }

  stop(): Promise<void> {
    return this.loop.stop();
  }

  private async reconcile(loop: ReconcileLoop): Promise<void> {
    const survey = new AwsLookups(this.view.account);
    const running = await survey.runningInstanceIds();
    const lost = [...this.runningInstances].filter(([id]) => !running.includes(id));
    await loop.processEach(lost, async ([id, candidate]) => {
      if (candidate?.nodeName) await this.fleet.terminate(candidate.nodeName);
      this.runningInstances.delete(id);
    });
    const recheck = Date.now() >= this.nextRecheck;
    await loop.processEach(running, async (id) => {
      const isNew = !this.runningInstances.has(id);
      if (isNew) this.runningInstances.set(id, await this.readCandidate(id, survey));
      const candidate = this.runningInstances.get(id);
      if (!candidate || !(isNew || recheck)) return;
      const refusal = candidate.nodeName ? undefined : await this.join(candidate, survey);
      const fault = refusal ?? (await this.notReadyReason(candidate, survey));
      if (fault && fault !== candidate.failureReason)
        this.view.log(`${id} ${refusal ? "cannot join" : "is not Ready"}: ${fault}`);
      candidate.failureReason = fault;
      if (candidate.nodeName) this.fleet.setNotReadyReason(candidate.nodeName, fault);
    });
    if (recheck) this.nextRecheck = Date.now() + RECHECK_MS;
    loop.wake(POLL_MS);
  }

  private async readCandidate(id: string, survey: AwsLookups): Promise<CandidateInstance | undefined> {
    const [instance, userData] = await Promise.all([survey.instance(id), survey.userData(id)]);
    const image = await survey.image(instance);
    const bootstrap = image && (await parseBootstrapSettings(image.family, userData, this.view.describe()));
    const { name, endpoint } = this.view.describe();
    const isNamed = typeof bootstrap === "object" && (bootstrap.name === name || bootstrap.endpoint === endpoint);
    if (!isNamed && !instance.Tags?.some(({ Key }) => Key === `kubernetes.io/cluster/${name}`)) return undefined;
    if (!image || !bootstrap) return { instance, boot: `its image, ${instance.ImageId}, has no kubelet` };
    return { instance, boot: typeof bootstrap === "string" ? bootstrap : { image, bootstrap } };
  }

  /** Registers the node, or returns the reason why it cannot join. */
  private async join(candidate: CandidateInstance, survey: AwsLookups): Promise<string | undefined> {
    const { boot } = candidate;
    if (typeof boot === "string") return boot;
    const instance = (candidate.instance = await survey.instance(candidate.instance.InstanceId ?? ""));
    const roleArn = await survey.roleArn(instance);
    const [role, entryType, paths] = await Promise.all([
      survey.role(roleArn),
      this.entryType(roleArn, survey),
      survey.networkPaths(),
    ]);
    const fault = joinFailureReason(boot, { cluster: this.view.describe(), instance, role, entryType, paths });
    const type = findInstanceType(instance.InstanceType ?? "");
    if (fault || !type) return fault ?? `the lab does not know the type ${instance.InstanceType}`;

    const subnet = paths.subnets.find(({ SubnetId }) => SubnetId === instance.SubnetId);
    const diskGiB = await survey.diskGiB(instance, DATA_DEVICE[boot.image.family]);
    const { account } = this.view;
    const { region } = account;
    const efas = type.efaInterfaces
      ? await account.callLabEndpoint<number>("efas", { region, instance: instance.InstanceId ?? "" })
      : 0;
    const shape = nodeDetailsOf(instance, boot, { type, region, subnet, diskGiB, efas });
    candidate.host = { type, subnet };
    try {
      await this.fleet.register(shape, instance.PrivateIpAddress ?? "");
    } catch (error) {
      if (error instanceof KubeError && error.status === 422) return `its Node is invalid: ${error.message}`;
      throw error;
    }
    candidate.nodeName = shape.name;
    this.view.log(`${instance.InstanceId} (${type.name}) joined as ${shape.name}`);
    return undefined;
  }

  private async notReadyReason(candidate: CandidateInstance, survey: AwsLookups): Promise<string | undefined> {
    const roleArn = await survey.roleArn(candidate.instance);
    const { boot, host, nodeName = "" } = candidate;
    const family = typeof boot === "object" ? boot.image.family : undefined;
    const cutOff = accessFailureReason(roleArn, await this.entryType(roleArn, survey), family);
    if (cutOff || !host) return cutOff;
    if (family === "windows")
      return void this.fleet.setPodNetwork(nodeName, await windowsPodNetwork(this.view, this.api, survey, host));
    if (!candidate.hasPodNetwork) {
      const network = await linuxPodNetwork(this.api, survey, host);
      if (typeof network === "string") return network;
      this.fleet.setPodNetwork(nodeName, network);
      candidate.hasPodNetwork = this.fleet.hasCni(nodeName);
    }
    if (candidate.hasCniPermissions) return undefined;

    const account = await this.api.get<V1ServiceAccount>(CNI_SERVICE_ACCOUNT_PATH).catch(ignoreStatuses(404));
    const cniRole =
      account?.metadata?.annotations?.["eks.amazonaws.com/role-arn"] ??
      this.view.podRoleOf("kube-system", "aws-node") ??
      roleArn;
    const isIpv6 = this.view.describe().kubernetesNetworkConfig?.ipFamily === "ipv6";
    const action = isIpv6 ? "ec2:AssignIpv6Addresses" : "ec2:AssignPrivateIpAddresses";
    const role = await survey.role(cniRole);
    candidate.hasCniPermissions = role && roleAllows(role, action);
    return candidate.hasCniPermissions ? undefined : `aws-node runs as ${cniRole}, which may not call ${action}`;
  }

  private entryType(roleArn: string | undefined, survey: AwsLookups): Promise<string | undefined> {
    const name = parsePrincipalArn(roleArn)?.name;
    return survey.cached(`entry ${name}`, async () => (name ? (await this.view.accessOfRole(name))?.type : undefined));
  }
}
