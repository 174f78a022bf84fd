import { isDeepStrictEqual } from "node:util";
import type { ReconcileLoop } from "../control/loop";
import { describeNetwork, type SelectableNetwork, resolveNodeClassStatus } from "./node-class-status";
import type { AutoModeContext } from "./context";
import { nodeClassHashAnnotations, hasAnnotations } from "./drift";
import { NODE_CLASS_FINALIZER, NODE_CLAIMS_PATH, NODE_CLASSES_PATH, type NodeClaim, type NodeClass } from "./objects";

/** AWS is polled because it has no watch, and a class's subnet, role or access entry can be created or deleted. */
const RECHECK_MS = 3000;
/**
 * In slow mode, how long a cluster's first NodeClass has no status. This is real time and not the lab's clock, since
 * the stack waits with `sleep`.
 */
const FIRST_STATUS_DELAY_MS = 60_000;
const FINALIZER_POLL_MS = 500;

/** Keeps each NodeClass's status in sync with AWS, and blocks its deletion while a node uses it. */
export async function reconcileNodeClasses(context: AutoModeContext, loop: ReconcileLoop): Promise<void> {
  const classes = context.classes.list();
  if (classes.length === 0) return;
  loop.wake(RECHECK_MS);
  const firstCreatedAt = Math.min(...classes.map(({ metadata }) => Date.parse(metadata.creationTimestamp ?? "")));
  if (context.clusterView.clock.isSlow && Date.now() < firstCreatedAt + FIRST_STATUS_DELAY_MS) return;
  const network = await describeNetwork(context.clusterView);
  await loop.processEach(classes, (each) =>
    each.metadata.deletionTimestamp
      ? finalizeNodeClass(context, loop, each)
      : updateNodeClassStatus(context, network, each),
  );
}

async function updateNodeClassStatus(
  { api, clusterView }: AutoModeContext,
  network: SelectableNetwork,
  nodeClass: NodeClass,
): Promise<void> {
  const { name, finalizers = [], resourceVersion } = nodeClass.metadata;
  const annotations = nodeClassHashAnnotations(nodeClass);
  if (!finalizers.includes(NODE_CLASS_FINALIZER) || !hasAnnotations(nodeClass, annotations)) {
    const metadata = { resourceVersion, annotations, finalizers: [...new Set([...finalizers, NODE_CLASS_FINALIZER])] };
    await api.patch(`${NODE_CLASSES_PATH}/${name}`, { metadata });
  }
  const status = await resolveNodeClassStatus(clusterView, network, nodeClass);
  if (!isDeepStrictEqual(status, nodeClass.status)) await api.patch(`${NODE_CLASSES_PATH}/${name}/status`, { status });
}

async function finalizeNodeClass({ api }: AutoModeContext, loop: ReconcileLoop, nodeClass: NodeClass): Promise<void> {
  const { name, finalizers = [], resourceVersion } = nodeClass.metadata;
  if (!finalizers.includes(NODE_CLASS_FINALIZER)) return;
  const claims = await api.list<NodeClaim>(NODE_CLAIMS_PATH);
  if (claims.some((claim) => claim.spec.nodeClassRef.name === name)) return loop.wake(FINALIZER_POLL_MS);
  const metadata = { resourceVersion, finalizers: finalizers.filter((each) => each !== NODE_CLASS_FINALIZER) };
  await api.patch(`${NODE_CLASSES_PATH}/${name}`, { metadata });
}
