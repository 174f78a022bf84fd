// Removes the Kubernetes objects that would block or delay the deletion of a cluster.
import { setTimeout as sleep } from "node:timers/promises";
import { ignoreNotFound } from "../../clients/errors";
import type { Kubernetes } from "../../clients/kubernetes/kubernetes";
import {
  POD_DISRUPTION_BUDGETS,
  INGRESSES,
  isTerminating,
  NODE_CLAIMS,
  NODE_CLASSES,
  NODE_POOLS,
  type NodeClaim,
  type NodeClass,
  type NodePool,
  objectPathIn,
  type Pod,
  PODS,
  SERVICES,
  type ApiObject,
} from "../../clients/kubernetes/objects";
import { waitForConditions, pollUntil } from "../../clients/wait";
import { Failure } from "../../diagnostics/failure";

/** Longer than the 300 seconds for which a target group drains by default. */
const CONTROLLER_TIMEOUT_SECONDS = 6 * 60;
const NODE_CLASS_TIMEOUT_SECONDS = 60 * 60;
const POD_DELETION_INTERVAL_MS = 3000;

/** Deletes every Ingress and LoadBalancer Service, so that their controllers clean up while they still can. */
export async function deleteLoadBalancerObjects(kube: Kubernetes): Promise<void> {
  const services = await kube.list<ApiObject & { spec: { type: string } }>(SERVICES);
  let remainingPaths = [
    ...(await kube.list<ApiObject>(INGRESSES)).map((each) => objectPathIn(INGRESSES, each)),
    ...services.filter(({ spec }) => spec.type === "LoadBalancer").map((each) => objectPathIn(SERVICES, each)),
  ];
  for (const path of remainingPaths) await kube.delete(path);
  await pollUntil(CONTROLLER_TIMEOUT_SECONDS, async () => {
    // An object with no deletion timestamp was recreated, perhaps by GitOps. `deleteOrphanedResources` deletes its load
    // balancer later.
    const liveObjects = await Promise.all(remainingPaths.map((path) => kube.get<ApiObject>(path)));
    remainingPaths = remainingPaths.filter((_, index) => liveObjects[index]?.metadata.deletionTimestamp);
    return remainingPaths.length === 0;
  });
  // The controller of the remaining objects is not responding, and Terraform would wait for their finalizers too.
  for (const path of remainingPaths) await kube.patch(path, { metadata: { finalizers: null } }).catch(ignoreNotFound);
}

/**
 * Runs `work`, which deletes NodePools and NodeClasses, and meanwhile deletes the pods on their terminating nodes. With
 * no node left to move to, a PodDisruptionBudget would block its pods' eviction for the pool's whole termination grace
 * period, a day by default.
 */
export async function bypassDisruptionBudgets(kube: Kubernetes, work: () => Promise<void>): Promise<void> {
  const abortController = new AbortController();
  const podDeletionLoop = (async (): Promise<void> => {
    while (!abortController.signal.aborted) {
      // API errors are ignored here, because Terraform reports them.
      await deletePodsOnTerminatingNodes(kube).catch((error: unknown) => {
        if (!(error instanceof Failure)) throw error;
      });
      await sleep(POD_DELETION_INTERVAL_MS, undefined, { signal: abortController.signal }).catch(() => undefined);
    }
  })();
  await Promise.all([work().finally(() => abortController.abort()), podDeletionLoop]);
}

/** Deletes every PodDisruptionBudget, so that none delays EKS when it deletes node groups and built-in pools' nodes. */
export async function deleteDisruptionBudgets(kube: Kubernetes): Promise<void> {
  for (const budget of await kube.list<ApiObject>(POD_DISRUPTION_BUDGETS))
    await kube.delete(objectPathIn(POD_DISRUPTION_BUDGETS, budget));
}

export async function terminatingNodeClasses(kube: Kubernetes): Promise<string[]> {
  return (await kube.list<NodeClass>(NODE_CLASSES)).filter(isTerminating).map(({ metadata }) => metadata.name);
}

export function waitForNodeClassDeletion(kube: Kubernetes, log: (line: string) => void): Promise<void> {
  const listPendingConditions = async (): Promise<string[]> =>
    (await terminatingNodeClasses(kube)).map((name) => `NodeClass ${name} still has nodes.`);
  const fix = "`kubectl describe nodeclaims` shows what blocks their deletion. Destroy again once they are deleted.";
  return waitForConditions({ timeoutSeconds: NODE_CLASS_TIMEOUT_SECONDS, log }, listPendingConditions, fix);
}

async function deletePodsOnTerminatingNodes(kube: Kubernetes): Promise<void> {
  const classes = await terminatingNodeClasses(kube);
  // A NodePool that was created with kubectl would block the deletion of its NodeClass.
  for (const pool of await kube.list<NodePool>(NODE_POOLS)) {
    if (classes.includes(pool.spec.template.spec.nodeClassRef.name)) await kube.delete(objectPathIn(NODE_POOLS, pool));
  }
  const nodes = (await kube.list<NodeClaim>(NODE_CLAIMS))
    .filter(isTerminating)
    .flatMap(({ status }) => status?.nodeName ?? []);
  for (const node of nodes) {
    for (const pod of await kube.list<Pod>(PODS, { fieldSelector: `spec.nodeName=${node}` })) {
      const isDaemon = pod.metadata.ownerReferences?.some(({ kind }) => kind === "DaemonSet");
      if (!isDaemon && !isTerminating(pod)) await kube.delete(objectPathIn(PODS, pod));
    }
  }
}
