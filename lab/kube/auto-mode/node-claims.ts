import { durationSeconds } from "../../../src/eks/kubernetes/duration";
import { LABEL } from "../../../src/eks/kubernetes/labels";
import { type Taint, untolerated } from "../../../src/eks/kubernetes/requirements";
import { AWS_SECONDS } from "../../durations";
import type { Loop } from "../control/loop";
import { isReady, isSameTaint, type Node, NODES, ownedBy, type Pod } from "../control/objects";
import type { Launch } from "../launch/plan";
import { podRequests, sum } from "../launch/resources";
import { quantities } from "../nodes/node-object";
import { describeNetwork, podRangeOf } from "./class-resolution";
import { conditionsFor } from "./conditions";
import type { Context } from "./context";
import { launchRecord } from "./drift";
import { NODE_CLAIMS, NODE_FINALIZER, type NodeClaim, nodeNameOf, refusesDisruption } from "./objects";
import type { Member, Snapshot } from "./snapshot";

const EVICTION_RETRY_MS = 1000;

/** Creates the NodeClaim and its node. If this fails halfway, the next pass deletes the claim that has no node. */
export async function launch({ api, fleet, view }: Context, { site, offering, pods }: Launch): Promise<void> {
  const { pool, nodeClass, subnetId } = site;
  const { labels, capacity, allocatable } = offering;
  const { metadata, spec } = pool.spec.template;
  const owner = { apiVersion: "karpenter.sh/v1", kind: "NodePool", name: pool.metadata.name, uid: pool.metadata.uid };
  const claim = await api.create<NodeClaim>(NODE_CLAIMS, {
    apiVersion: "karpenter.sh/v1",
    kind: "NodeClaim",
    metadata: {
      generateName: `${owner.name}-`,
      labels,
      annotations: { ...metadata?.annotations, ...launchRecord(pool, nodeClass, subnetId, view.describe().version) },
      finalizers: [NODE_FINALIZER],
      ownerReferences: [{ ...owner, blockOwnerDeletion: true }],
    },
    spec: {
      terminationGracePeriod: "24h0m0s",
      ...spec,
      resources: { requests: quantities(sum(pods.map((pod) => podRequests(pod.spec)))) },
    },
  });

  await view.clock.spend(AWS_SECONDS.autoModeLaunch);
  const name = nodeNameOf(claim);
  const providerId = `aws:///${labels[LABEL.zone]}/${name}`;
  await fleet.launchNode({
    name,
    providerId,
    subnetId,
    podRange: podRangeOf(nodeClass, subnetId, await describeNetwork(view)),
    securityGroupIds: nodeClass.status?.securityGroups?.map(({ id }) => id) ?? [],
    labels: { ...labels, "karpenter.sh/registered": "true", "karpenter.sh/initialized": "true" },
    taints: [...(spec.taints ?? []), ...(spec.startupTaints ?? [])],
    finalizers: [NODE_FINALIZER],
    capacity,
    allocatable,
    kubeletVersion: `v${view.describe().version}.0-eks-lab`,
    osImage: "Bottlerocket (EKS Auto, simulated)",
  });
  view.log(`Launched ${name} (${offering.type.name}) for pool ${owner.name}`);

  const status = {
    nodeName: name,
    providerID: providerId,
    capacity: quantities(capacity),
    allocatable: quantities(allocatable),
    conditions: conditionsFor(claim, { Launched: undefined, Registered: undefined, Initialized: undefined }),
  };
  await api.patch(`${NODE_CLAIMS}/${claim.metadata.name}/status`, { status });
}

/** Deletes the NodeClaim, which starts the node's drain. Its finalizer keeps the claim until the node is terminated. */
export async function retire({ api, view }: Context, { claim, name }: Member, why: string): Promise<void> {
  await api.delete(`${NODE_CLAIMS}/${claim.metadata.name}`);
  view.log(`Retiring ${name}: ${why}`);
}

export async function setTaints({ api }: Context, { metadata }: Node, taints: Taint[]): Promise<void> {
  await api.patch(`${NODES}/${metadata.name}`, {
    metadata: { resourceVersion: metadata.resourceVersion },
    spec: { taints },
  });
}

function after(start: string, duration: string | undefined): number {
  return Date.parse(start) + 1000 * (durationSeconds(duration) ?? Infinity);
}

/** Handles the node events that disruption budgets cannot delay: start-up, expiry, loss of the pool, and deletion. */
export async function reconcileClaims(context: Context, loop: Loop, { members, pods }: Snapshot): Promise<void> {
  await loop.each(members, async (member) => {
    const { claim, node, pool } = member;
    const { creationTimestamp, deletionTimestamp } = claim.metadata;
    if (deletionTimestamp)
      return finish(context, loop, member, after(deletionTimestamp, claim.spec.terminationGracePeriod));
    if (!pool) return retire(context, member, "its pool was deleted or Auto Mode is off");
    if (!node || node.metadata.deletionTimestamp) return retire(context, member, "its Node was deleted");
    if (loop.reached(after(creationTimestamp, claim.spec.expireAfter))) return retire(context, member, "it expired");
    return liftStartupTaints(context, claim, node, pods);
  });
}

async function finish({ api, fleet }: Context, loop: Loop, { claim, name }: Member, deadline: number): Promise<void> {
  if (Date.now() < deadline && !(await fleet.drain(name, refusesDisruption))) return loop.wake(EVICTION_RETRY_MS);
  await fleet.terminate(name);
  const finalizers = claim.metadata.finalizers?.filter((each) => each !== NODE_FINALIZER);
  await api.patch(`${NODE_CLAIMS}/${claim.metadata.name}`, { metadata: { finalizers } });
}

/**
 * On AWS an agent removes a startup taint. No container runs in the lab, so the taint is removed once a DaemonSet pod
 * that tolerates it is Ready on the node.
 */
async function liftStartupTaints(context: Context, claim: NodeClaim, node: Node, pods: Pod[]): Promise<void> {
  const agents = pods.filter(
    (pod) => pod.spec.nodeName === node.metadata.name && ownedBy(pod, "DaemonSet") && isReady(pod),
  );
  const lifted = (claim.spec.startupTaints ?? []).filter((taint) =>
    agents.some((agent) => untolerated([taint], agent.spec.tolerations).length === 0),
  );
  const { taints = [] } = node.spec;
  const left = taints.filter((taint) => !lifted.some((each) => isSameTaint(each, taint)));
  if (left.length < taints.length) await setTaints(context, node, left);
}
