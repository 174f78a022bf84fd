import { setTimeout as sleep } from "node:timers/promises";
import type { Nodegroup, NodegroupScalingConfig } from "@aws-sdk/client-eks";
import type { Clock } from "../../clock";
import type { NodeOperations } from "../../cluster-view";
import { AWS_DURATION_SECONDS } from "../../durations";
import { allLabelsAndTaintsOf, type LaunchRevision } from "./launch-template-data";
import type { NodeGroupResources, NodeGroupInstance, ScalingSizes } from "./resources";

/** Timeouts on the lab's clock, so that a test can cut them short. Slow mode uses EKS's real timeout instead. */
const JOIN_TIMEOUT_MS = 120_000;
const DRAIN_TIMEOUT_MS = 60_000;
const POLL_MS = 500;
/**
 * The simulated time of one poll in slow mode. It is short enough that a pod starts within the timeout on a busy
 * machine.
 */
const SIMULATED_POLL_SECONDS = 4;

/** Why a creation or an update failed, with EKS's code for it. */
export class NodeGroupFailure extends Error {
  constructor(
    readonly code: "NodeCreationFailure" | "PodEvictionFailure" | "Ec2SubnetInvalidConfiguration",
    message: string,
    readonly resourceIds: string[],
  ) {
    super(message);
  }
}

const isOnRevision = ({ revision }: NodeGroupInstance, { imageId, template }: LaunchRevision): boolean =>
  revision?.imageId === imageId && revision.template?.VersionNumber === template?.VersionNumber;

/** Does what EKS does to the instances of one managed node group: waits for them, labels them, and replaces them. */
export class NodeGroupController {
  private readonly labeledIds = new Set<string>();
  private stopped = false;
  /**
   * The sizes before and after a failed rolling update. Such an update keeps its new nodes, which may have pods by
   * then, and the next update counts them as its surge capacity.
   */
  private leftoverSurge?: { from: ScalingSizes; to: number };

  constructor(
    private readonly group: Nodegroup,
    private readonly resources: NodeGroupResources,
    private readonly nodes: NodeOperations,
    private readonly clock: Clock,
  ) {}

  /** Makes current and future waits give up at once. */
  stop(): void {
    this.stopped = true;
  }

  /**
   * Returns the Auto Scaling group's sizes without the surge capacity that a failed rolling update has left, unless the
   * group has been resized since.
   */
  sizesWithoutSurge(liveSizes: ScalingSizes): ScalingSizes {
    return this.leftoverSurge?.to === liveSizes.desiredSize ? this.leftoverSurge.from : liveSizes;
  }

  async resize(sizes: NodegroupScalingConfig): Promise<void> {
    await this.resources.resize(sizes);
    this.leftoverSurge = undefined;
  }

  /**
   * Labels the nodes that have joined since the last call. A custom AMI's user data does not set the group's labels.
   */
  async labelNewNodes(instances: NodeGroupInstance[]): Promise<void> {
    for (const { id, revision } of instances) {
      if (!revision || this.labeledIds.has(id) || !this.nodes.hasNode(id)) continue;
      await this.nodes.setLabelsAndTaints(id, allLabelsAndTaintsOf(this.group, revision));
      this.labeledIds.add(id);
    }
  }

  async awaitReady(revision: LaunchRevision): Promise<void> {
    let unreadyInstances: NodeGroupInstance[] = [];
    let missingCount = 0;
    const allReady = await this.pollUntil(JOIN_TIMEOUT_MS, async () => {
      const { sizes, instances: allInstances } = await this.resources.read();
      const instances = allInstances.filter((instance) => isOnRevision(instance, revision));
      missingCount = (sizes?.desiredSize ?? 0) - allInstances.length;
      await this.labelNewNodes(instances);
      unreadyInstances = instances.filter(({ id }) => this.nodes.whyNotReady(id) ?? !this.labeledIds.has(id));
      return unreadyInstances.length === 0 && missingCount <= 0;
    });
    if (allReady) return;
    if (missingCount > 0) {
      const message = `Could not launch ${missingCount} of its instances: its reservation or placement group has no room in that zone.`;
      throw new NodeGroupFailure("NodeCreationFailure", message, [this.resources.name]);
    }
    const ids = unreadyInstances.map(({ id }) => id);
    const summary = ids.every((id) => this.nodes.hasNode(id)) ? "Unhealthy nodes in" : "Instances failed to join";
    const detail = `${ids[0]}: ${this.nodes.whyNotReady(ids[0] ?? "")}`;
    throw new NodeGroupFailure(
      "NodeCreationFailure",
      `${summary} the kubernetes cluster. Detail from the lab for ${detail}.`,
      ids,
    );
  }

  /** Replaces every instance that is not on revision `to`. After a failure, new instances launch from `from` again. */
  async rollingUpdate(from: LaunchRevision, to: LaunchRevision, force: boolean): Promise<void> {
    const { sizes: liveSizes, zoneCount, instances } = await this.resources.read();
    if (!liveSizes) throw new Error(`Auto Scaling group ${this.resources.name} was not found.`);
    const sizes = this.sizesWithoutSurge(liveSizes);
    const outdatedInstances = instances.filter((instance) => !isOnRevision(instance, to));
    const { maxUnavailable, maxUnavailablePercentage = 0, updateStrategy } = this.group.updateConfig ?? {};
    const batchSize = maxUnavailable ?? Math.max(1, Math.floor((instances.length * maxUnavailablePercentage) / 100));
    const desiredSurge =
      updateStrategy === "MINIMAL" ? 0 : Math.min(outdatedInstances.length, Math.max(2 * zoneCount, batchSize));
    const surge = Math.max(desiredSurge, liveSizes.desiredSize - sizes.desiredSize);

    await this.resources.launchFrom(to);
    await this.resources.resize({ desiredSize: sizes.desiredSize + surge, maxSize: sizes.maxSize + surge });
    try {
      await this.awaitReady(to);
      for (const { id } of outdatedInstances) await this.nodes.setCordon(id, true);
      while (outdatedInstances.length > 0) {
        await this.drain(outdatedInstances.slice(0, batchSize), force);
        for (const instance of outdatedInstances.slice(0, batchSize)) {
          await this.resources.terminate(instance, { replace: outdatedInstances.length > surge });
          outdatedInstances.shift();
        }
        await this.clock.simulateDuration(AWS_DURATION_SECONDS.nodeReplacement);
        await this.awaitReady(to);
      }
    } catch (error) {
      await this.resources.launchFrom(from);
      for (const { id } of outdatedInstances) await this.nodes.setCordon(id, false);
      await this.terminateUnready(to, sizes.desiredSize);
      throw error;
    } finally {
      const instanceCount = (await this.resources.read()).instances.length;
      await this.resources.resize({
        desiredSize: Math.max(sizes.desiredSize, instanceCount),
        maxSize: Math.max(sizes.maxSize, instanceCount),
      });
      this.leftoverSurge = instanceCount > sizes.desiredSize ? { from: sizes, to: instanceCount } : undefined;
    }
    await this.awaitNodesDeleted(instances.filter((instance) => !isOnRevision(instance, to)));
  }

  async awaitNodesDeleted(instances: NodeGroupInstance[]): Promise<void> {
    while (instances.some(({ id }) => this.nodes.hasNode(id))) await sleep(POLL_MS);
  }

  private async drain(instances: NodeGroupInstance[], force: boolean): Promise<void> {
    const isEmpty = async (): Promise<boolean> =>
      (await Promise.all(instances.map(({ id }) => this.nodes.drain(id)))).every(Boolean);
    if ((await this.pollUntil(force ? 0 : DRAIN_TIMEOUT_MS, isEmpty)) || force) return;
    throw new NodeGroupFailure(
      "PodEvictionFailure",
      `Reached max retries while trying to evict pods from nodes in node group ${this.group.nodegroupName}`,
      instances.map(({ id }) => id),
    );
  }

  private async terminateUnready(revision: LaunchRevision, desiredSize: number): Promise<void> {
    const { instances } = await this.resources.read();
    const unreadyInstances = instances.filter(
      (instance) => isOnRevision(instance, revision) && this.nodes.whyNotReady(instance.id),
    );
    for (const [terminatedCount, instance] of unreadyInstances.entries()) {
      await this.resources.terminate(instance, { replace: instances.length - terminatedCount <= desiredSize });
    }
  }

  /** Polls the condition at least once, and resolves to whether it became true before the timeout. */
  private async pollUntil(timeoutMs: number, condition: () => Promise<boolean>): Promise<boolean> {
    const deadline =
      Number(this.clock.now()) +
      (timeoutMs && this.clock.isSlow ? AWS_DURATION_SECONDS.groupTimeout * 1000 : timeoutMs);
    while (!(await condition())) {
      if (this.stopped || Number(this.clock.now()) >= deadline) return false;
      await Promise.all([sleep(POLL_MS), this.clock.simulateDuration(SIMULATED_POLL_SECONDS)]);
    }
    return true;
  }
}
