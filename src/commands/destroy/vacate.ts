// Removes the Kubernetes objects that would block or delay the deletion of a cluster.
import { setTimeout as sleep } from "node:timers/promises";
import { ifMissing } from "../../clients/errors";
import type { Kubernetes } from "../../clients/kubernetes/kubernetes";
import {
  BUDGETS,
  INGRESSES,
  isGoing,
  NODE_CLAIMS,
  NODE_CLASSES,
  NODE_POOLS,
  type NodeClaim,
  type NodeClass,
  type NodePool,
  pathOf,
  type Pod,
  PODS,
  SERVICES,
  type Stored,
} from "../../clients/kubernetes/objects";
import { waitFor, within } from "../../clients/wait";
import { Failure } from "../../diagnostics/failure";

/** Longer than the 300 seconds for which a target group drains by default. */
const CONTROLLER_SECONDS = 6 * 60;
const CLASS_SECONDS = 60 * 60;
const HURRY_EVERY_MS = 3000;

/** Deletes every Ingress and LoadBalancer Service, so that their controllers clean up while they still can. */
export async function closeLoadBalancers(kube: Kubernetes): Promise<void> {
  const services = await kube.list<Stored & { spec: { type: string } }>(SERVICES);
  let open = [
    ...(await kube.list<Stored>(INGRESSES)).map((each) => pathOf(INGRESSES, each)),
    ...services.filter(({ spec }) => spec.type === "LoadBalancer").map((each) => pathOf(SERVICES, each)),
  ];
  for (const path of open) await kube.delete(path);
  await within(CONTROLLER_SECONDS, async () => {
    // An object with no deletion timestamp was recreated, perhaps by GitOps. `deleteOrphanedResources` deletes its load
    // balancer later.
    const found = await Promise.all(open.map((path) => kube.get<Stored>(path)));
    open = open.filter((_, index) => found[index]?.metadata.deletionTimestamp);
    return open.length === 0;
  });
  // The controller of the remaining objects is not responding, and Terraform would wait for their finalizers too.
  for (const path of open) await kube.patch(path, { metadata: { finalizers: null } }).catch(ifMissing);
}

/**
 * Runs `work`, which deletes NodePools and NodeClasses, and meanwhile deletes the pods on their terminating nodes. With
 * no node left to move to, a PodDisruptionBudget would block its pods' eviction for the pool's whole termination grace
 * period, a day by default.
 */
export async function withoutBudgets(kube: Kubernetes, work: () => Promise<void>): Promise<void> {
  const finished = new AbortController();
  const hurrying = (async (): Promise<void> => {
    while (!finished.signal.aborted) {
      // API errors are ignored here, because Terraform reports them.
      await hurry(kube).catch((error: unknown) => {
        if (!(error instanceof Failure)) throw error;
      });
      await sleep(HURRY_EVERY_MS, undefined, { signal: finished.signal }).catch(() => undefined);
    }
  })();
  await Promise.all([work().finally(() => finished.abort()), hurrying]);
}

/** Deletes every PodDisruptionBudget, so that none delays EKS when it deletes node groups and built-in pools' nodes. */
export async function deleteBudgets(kube: Kubernetes): Promise<void> {
  for (const budget of await kube.list<Stored>(BUDGETS)) await kube.delete(pathOf(BUDGETS, budget));
}

export async function goingClasses(kube: Kubernetes): Promise<string[]> {
  return (await kube.list<NodeClass>(NODE_CLASSES)).filter(isGoing).map(({ metadata }) => metadata.name);
}

export function untilClassesGone(kube: Kubernetes, log: (line: string) => void): Promise<void> {
  const lacking = async (): Promise<string[]> =>
    (await goingClasses(kube)).map((name) => `NodeClass ${name} still has nodes.`);
  const fix = "`kubectl describe nodeclaims` shows what blocks their deletion. Destroy again once they are deleted.";
  return waitFor({ timeoutSeconds: CLASS_SECONDS, log }, lacking, fix);
}

async function hurry(kube: Kubernetes): Promise<void> {
  const classes = await goingClasses(kube);
  // A NodePool that was created with kubectl would block the deletion of its NodeClass.
  for (const pool of await kube.list<NodePool>(NODE_POOLS)) {
    if (classes.includes(pool.spec.template.spec.nodeClassRef.name)) await kube.delete(pathOf(NODE_POOLS, pool));
  }
  const nodes = (await kube.list<NodeClaim>(NODE_CLAIMS))
    .filter(isGoing)
    .flatMap(({ status }) => status?.nodeName ?? []);
  for (const node of nodes) {
    for (const pod of await kube.list<Pod>(PODS, { fieldSelector: `spec.nodeName=${node}` })) {
      const isDaemon = pod.metadata.ownerReferences?.some(({ kind }) => kind === "DaemonSet");
      if (!isDaemon && !isGoing(pod)) await kube.delete(pathOf(PODS, pod));
    }
  }
}
