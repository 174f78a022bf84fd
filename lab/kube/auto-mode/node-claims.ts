import { durationSeconds } from "../../../src/eks/kubernetes/duration";
import { NODE_LABEL } from "../../../src/eks/kubernetes/labels";
import { type Taint, untoleratedTaints } from "../../../src/eks/kubernetes/requirements";
import { AWS_DURATION_SECONDS } from "../../durations";
import type { ReconcileLoop } from "../control/loop";
import { isReady, isSameTaint, type Node, NODES_PATH, isOwnedByKind, type Pod } from "../control/objects";
import type { PlannedLaunch } from "../launch/plan";
import { podRequests, sumResources } from "../launch/resources";
import { formatQuantities } from "../nodes/node-object";
import { describeNetwork, podCidrOf } from "./node-class-status";
import { buildStatusConditions } from "./conditions";
import type { AutoModeContext } from "./context";
import { launchAnnotations } from "./drift";
import { NODE_CLAIMS_PATH, NODE_FINALIZER, type NodeClaim, nodeNameOf, hasDoNotDisrupt } from "./objects";
import type { AutoModeNode, ReconcileSnapshot } from "./snapshot";

const EVICTION_RETRY_MS = 1000;

/** Creates the NodeClaim and its node. If this fails halfway, the next pass deletes the claim that has no node. */
export async function launchNodeClaim(
  { api, fleet, clusterView }: AutoModeContext,
  { site, offering, pods }: PlannedLaunch,
): Promise<void> {
  const { pool, nodeClass, subnetId } = site;
  const { labels, capacity, allocatable } = offering;
  const { metadata, spec } = pool.spec.template;
  const poolReference = {
    apiVersion: "karpenter.sh/v1",
    kind: "NodePool",
    name: pool.metadata.name,
    uid: pool.metadata.uid,
  };
  const claim = await api.create<NodeClaim>(NODE_CLAIMS_PATH, {
    apiVersion: "karpenter.sh/v1",
    kind: "NodeClaim",
    metadata: {
      generateName: `${poolReference.name}-`,
      labels,
      annotations: {
        ...metadata?.annotations,
        ...launchAnnotations(pool, nodeClass, subnetId, clusterView.describe().version),
      },
      finalizers: [NODE_FINALIZER],
      ownerReferences: [{ ...poolReference, blockOwnerDeletion: true }],
    },
    spec: {
      terminationGracePeriod: "24h0m0s",
      ...spec,
      resources: { requests: formatQuantities(sumResources(pods.map((pod) => podRequests(pod.spec)))) },
    },
  });

  await clusterView.clock.simulateDuration(AWS_DURATION_SECONDS.autoModeLaunch);
  const name = nodeNameOf(claim);
  const providerId = `aws:///${labels[NODE_LABEL.zone]}/${name}`;
  await fleet.launchNode({
    name,
    providerId,
    subnetId,
    podRange: podCidrOf(nodeClass, subnetId, await describeNetwork(clusterView)),
    securityGroupIds: nodeClass.status?.securityGroups?.map(({ id }) => id) ?? [],
    labels: { ...labels, "karpenter.sh/registered": "true", "karpenter.sh/initialized": "true" },
    taints: [...(spec.taints ?? []), ...(spec.startupTaints ?? [])],
    finalizers: [NODE_FINALIZER],
    capacity,
    allocatable,
    kubeletVersion: `v${clusterView.describe().version}.0-eks-lab`,
    osImage: "Bottlerocket (EKS Auto, simulated)",
  });
  clusterView.log(`Launched ${name} (${offering.type.name}) for pool ${poolReference.name}`);

  const status = {
    nodeName: name,
    providerID: providerId,
    capacity: formatQuantities(capacity),
    allocatable: formatQuantities(allocatable),
    conditions: buildStatusConditions(claim, { Launched: undefined, Registered: undefined, Initialized: undefined }),
  };
  await api.patch(`${NODE_CLAIMS_PATH}/${claim.metadata.name}/status`, { status });
}

/** Deletes the NodeClaim, which starts the node's drain. Its finalizer keeps the claim until the node is terminated. */
export async function deleteNodeClaim(
  { api, clusterView }: AutoModeContext,
  { claim, name }: AutoModeNode,
  reason: string,
): Promise<void> {
  await api.delete(`${NODE_CLAIMS_PATH}/${claim.metadata.name}`);
  clusterView.log(`Retiring ${name}: ${reason}`);
}

export async function setTaints({ api }: AutoModeContext, { metadata }: Node, taints: Taint[]): Promise<void> {
  await api.patch(`${NODES_PATH}/${metadata.name}`, {
    metadata: { resourceVersion: metadata.resourceVersion },
    spec: { taints },
  });
}

function deadlineAfter(start: string, duration: string | undefined): number {
  return Date.parse(start) + 1000 * (durationSeconds(duration) ?? Infinity);
}

/** Handles the node events that disruption budgets cannot delay: start-up, expiry, loss of the pool, and deletion. */
export async function reconcileNodeClaims(
  context: AutoModeContext,
  loop: ReconcileLoop,
  { autoModeNodes, pods }: ReconcileSnapshot,
): Promise<void> {
  await loop.processEach(autoModeNodes, async (autoModeNode) => {
    const { claim, node, pool } = autoModeNode;
    const { creationTimestamp, deletionTimestamp } = claim.metadata;
    if (deletionTimestamp)
      return finalizeNodeClaim(
        context,
        loop,
        autoModeNode,
        deadlineAfter(deletionTimestamp, claim.spec.terminationGracePeriod),
      );
    if (!pool) return deleteNodeClaim(context, autoModeNode, "its pool was deleted or Auto Mode is off");
    if (!node || node.metadata.deletionTimestamp) return deleteNodeClaim(context, autoModeNode, "its Node was deleted");
    if (loop.hasReachedOrWakeAt(deadlineAfter(creationTimestamp, claim.spec.expireAfter)))
      return deleteNodeClaim(context, autoModeNode, "it expired");
    return removeStartupTaints(context, claim, node, pods);
  });
}

async function finalizeNodeClaim(
  { api, fleet }: AutoModeContext,
  loop: ReconcileLoop,
  { claim, name }: AutoModeNode,
  deadline: number,
): Promise<void> {
  if (Date.now() < deadline && !(await fleet.drain(name, hasDoNotDisrupt))) return loop.wake(EVICTION_RETRY_MS);
  await fleet.terminate(name);
  const finalizers = claim.metadata.finalizers?.filter((each) => each !== NODE_FINALIZER);
  await api.patch(`${NODE_CLAIMS_PATH}/${claim.metadata.name}`, { metadata: { finalizers } });
}

/**
 * On AWS an agent removes a startup taint. No container runs in the lab, so the taint is removed once a DaemonSet pod
 * that tolerates it is Ready on the node.
 */
async function removeStartupTaints(context: AutoModeContext, claim: NodeClaim, node: Node, pods: Pod[]): Promise<void> {
  const readyDaemonPods = pods.filter(
    (pod) => pod.spec.nodeName === node.metadata.name && isOwnedByKind(pod, "DaemonSet") && isReady(pod),
  );
  const taintsToRemove = (claim.spec.startupTaints ?? []).filter((taint) =>
    readyDaemonPods.some((agent) => untoleratedTaints([taint], agent.spec.tolerations).length === 0),
  );
  const { taints = [] } = node.spec;
  const remainingTaints = taints.filter((taint) => !taintsToRemove.some((each) => isSameTaint(each, taint)));
  if (remainingTaints.length < taints.length) await setTaints(context, node, remainingTaints);
}
