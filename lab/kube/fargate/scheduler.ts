import type { FargateProfile } from "@aws-sdk/client-eks";
import type { V1PersistentVolume, V1PersistentVolumeClaim } from "@kubernetes/client-node";
import { fargateSizeOf, formatFargateSize } from "../../../src/eks/fargate";
import { NODE_LABEL } from "../../../src/eks/kubernetes/labels";
import { parsePrincipalArn } from "../../aws/arn";
import { AWS_DURATION_SECONDS } from "../../durations";
import type { SimulationContext } from "../auto-mode/context";
import { ignoreStatuses } from "../control/api";
import { ReconcileLoop } from "../control/loop";
import { hasFinished, type Pod, podPath, PODS_PATH } from "../control/objects";
import { matchesLabelsAndTaints } from "../launch/constraints";
import { podRequests } from "../launch/resources";
import { applyFargateAdmissionPolicy, PROFILE_LABEL, FARGATE_SCHEDULER } from "./admission";

const FARGATE_TAINT = { key: NODE_LABEL.computeType, value: "fargate", effect: "NoSchedule" };
const RETRY_MS = 3000;

/** Returns the first feature of the pod that Fargate does not support, according to the EKS user guide. */
function unsupportedFeatureOf({ spec }: Pod): string | undefined {
  const containers = [...spec.containers, ...(spec.initContainers ?? [])];
  const requests = podRequests(spec);
  const featureChecks = Object.entries({
    "fields not supported: HostNetwork": spec.hostNetwork,
    "port contains HostPort": containers.some(({ ports = [] }) => ports.some(({ hostPort }) => hostPort)),
    "invalid SecurityContext fields: Privileged": containers.some(({ securityContext }) => securityContext?.privileged),
    "volumes not supported: hostPath": spec.volumes?.some(({ hostPath }) => hostPath),
    "devices are not supported": Object.keys(requests).some((name) => name.includes("/")),
    "requested resources exceed the largest size":
      !fargateSizeOf(requests) || (requests["ephemeral-storage"] ?? 0) > 175 * 2 ** 30,
  });
  return featureChecks.find(([, applies]) => applies)?.[0];
}

/** Gives each pod that a Fargate profile selects a node of its own, for as long as the pod exists. */
export class FargateScheduler {
  private profiles: FargateProfile[] = [];
  /** The names of the nodes, by the uid of their pod. */
  private readonly nodes = new Map<string, string>();
  private readonly reportedFailures = new Map<string, string>();
  private readonly loop: ReconcileLoop;

  constructor(private readonly context: SimulationContext) {
    this.loop = new ReconcileLoop("fargate", (loop) => this.reconcile(loop), context.clusterView.log);
    context.pods.onChange(() => this.loop.wake());
  }

  /** Applies these profiles. The pods of a deleted profile are deleted, regardless of their disruption budgets. */
  async enforce(profiles: FargateProfile[]): Promise<void> {
    const { api } = this.context;
    await applyFargateAdmissionPolicy(api, profiles);
    this.profiles = profiles;
    for (const pod of await api.list<Pod>(PODS_PATH))
      if (pod.spec.schedulerName === FARGATE_SCHEDULER && !this.profileOf(pod)) await api.delete(podPath(pod));
    this.loop.wake();
  }

  stop(): Promise<void> {
    return this.loop.stop();
  }

  private profileOf({ metadata }: Pod): FargateProfile | undefined {
    return this.profiles.find(({ fargateProfileName }) => fargateProfileName === metadata.labels?.[PROFILE_LABEL]);
  }

  private async reconcile(loop: ReconcileLoop): Promise<void> {
    const { pods, fleet } = this.context;
    const fargatePods = pods
      .list()
      .filter(
        (pod) => pod.spec.schedulerName === FARGATE_SCHEDULER && (!hasFinished(pod) || pod.metadata.deletionTimestamp),
      );
    const orphanedNodes = [...this.nodes].filter(([uid]) => !fargatePods.some(({ metadata }) => metadata.uid === uid));
    await loop.processEach(orphanedNodes, async ([uid, name]) => {
      await fleet.terminate(name, (pod) => pod.metadata.uid === uid);
      this.nodes.delete(uid);
    });
    const pendingPods = fargatePods.filter(
      ({ metadata }) => !this.nodes.has(metadata.uid) && !metadata.deletionTimestamp,
    );
    await loop.processEach(pendingPods, async (pod) => {
      const profile = this.profileOf(pod);
      const failureReason = profile && (await this.launch(pod, profile));
      if (!failureReason) return;
      loop.wake(RETRY_MS);
      await this.reportSchedulingFailure(pod, failureReason);
    });
  }

  /** Launches a node for the pod. Resolves to the reason if it cannot. */
  private async launch(pod: Pod, profile: FargateProfile): Promise<string | undefined> {
    const { clusterView, api, fleet } = this.context;
    const unsupportedReason = unsupportedFeatureOf(pod) ?? (await this.unsupportedVolumeReason(pod));
    if (unsupportedReason) return `Pod not supported on Fargate: ${unsupportedReason}`;
    const access = await clusterView.accessOfRole(parsePrincipalArn(profile.podExecutionRoleArn)?.name ?? "");
    if (access?.type !== "FARGATE_LINUX")
      return "Misconfigured Fargate Profile: its pod execution role cannot join the cluster";

    const subnets = (await clusterView.account.network()).subnets.filter(({ SubnetId = "" }) =>
      profile.subnets?.includes(SubnetId),
    );
    const rotationOffset = this.nodes.size % subnets.length;
    const [placement] = [...subnets.slice(rotationOffset), ...subnets.slice(0, rotationOffset)]
      .map((subnet) => ({
        subnet,
        labels: {
          [NODE_LABEL.os]: "linux",
          [NODE_LABEL.arch]: "amd64",
          [NODE_LABEL.computeType]: "fargate",
          [NODE_LABEL.region]: clusterView.account.region,
          [NODE_LABEL.zone]: subnet.AvailabilityZone ?? "",
        },
      }))
      .filter(({ labels }) => matchesLabelsAndTaints(pod.spec, { labels, taints: [] }));
    if (!placement)
      return `MatchNodeSelector failed: Fargate profile ${profile.fargateProfileName} cannot satisfy pod's node selector/affinity`;

    const { name: podName, uid } = pod.metadata;
    const name = `fargate-${uid}`;
    const size = fargateSizeOf(podRequests(pod.spec)) ?? { cpus: 0, memoryGiB: 0 };
    const capacity = { cpu: size.cpus, memory: size.memoryGiB * 2 ** 30, "ephemeral-storage": 20 * 2 ** 30, pods: 1 };
    await clusterView.clock.simulateDuration(AWS_DURATION_SECONDS.autoModeLaunch);
    // Bind the pod before the node exists, so that no DaemonSet pod takes the node's only pod slot.
    await api
      .create(`${podPath(pod)}/binding`, { metadata: { name: podName, uid }, target: { kind: "Node", name } })
      .catch(ignoreStatuses(409));
    await fleet.launchNode({
      name,
      labels: placement.labels,
      taints: [FARGATE_TAINT],
      capacity,
      allocatable: capacity,
      providerId: `aws:///${placement.subnet.AvailabilityZone}/${uid}/${name}`,
      subnetId: placement.subnet.SubnetId ?? "",
      podRange: placement.subnet.CidrBlock,
      securityGroupIds: [clusterView.describe().resourcesVpcConfig?.clusterSecurityGroupId ?? ""],
      kubeletVersion: `v${clusterView.describe().version}.0-eks-lab`,
      osImage: "Amazon Linux (Fargate, simulated)",
    });
    this.nodes.set(uid, name);
    await api.patch(podPath(pod), { metadata: { annotations: { CapacityProvisioned: formatFargateSize(size) } } });
    return undefined;
  }

  /** The only persistent volume that Fargate can mount is an existing EFS volume. */
  private async unsupportedVolumeReason({ metadata, spec }: Pod): Promise<string | undefined> {
    const { api } = this.context;
    for (const { name, persistentVolumeClaim: claim, ephemeral } of spec.volumes ?? []) {
      if (!claim && !ephemeral) continue;
      const path = `/api/v1/namespaces/${metadata.namespace}/persistentvolumeclaims/${claim?.claimName}`;
      const volumeName = (await api.get<V1PersistentVolumeClaim>(path).catch(ignoreStatuses(404)))?.spec?.volumeName;
      const volume = volumeName
        ? await api.get<V1PersistentVolume>(`/api/v1/persistentvolumes/${volumeName}`)
        : undefined;
      if (volume?.spec?.csi?.driver !== "efs.csi.aws.com")
        return `volumes not supported: ${name} is not a bound volume of EFS`;
    }
    return undefined;
  }

  /** Reports a scheduling failure with an event only: the pod gets no condition. */
  private async reportSchedulingFailure({ metadata: { name, namespace, uid } }: Pod, message: string): Promise<void> {
    if (this.reportedFailures.get(uid) === message) return;
    await this.context.api.create(`/api/v1/namespaces/${namespace}/events`, {
      metadata: { generateName: `${name}.` },
      involvedObject: { kind: "Pod", name, namespace, uid },
      type: "Warning",
      reason: "FailedScheduling",
      message,
      source: { component: FARGATE_SCHEDULER },
    });
    this.reportedFailures.set(uid, message);
  }
}
