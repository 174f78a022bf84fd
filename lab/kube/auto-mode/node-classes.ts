import { isDeepStrictEqual } from "node:util";
import type { Loop } from "../control/loop";
import { describeNetwork, type Network, resolveClass } from "./class-resolution";
import type { Context } from "./context";
import { classHash, hasAnnotations } from "./drift";
import { CLASS_FINALIZER, NODE_CLAIMS, NODE_CLASSES, type NodeClaim, type NodeClass } from "./objects";

/** AWS is polled because it has no watch, and a class's subnet, role or access entry can be created or deleted. */
const RECHECK_MS = 3000;
/**
 * In slow mode, how long a cluster's first NodeClass has no status. This is real time and not the lab's clock, since
 * the stack waits with `sleep`.
 */
const FIRST_VERDICT_MS = 60_000;
const RELEASE_POLL_MS = 500;

/** Keeps each NodeClass's status in sync with AWS, and blocks its deletion while a node uses it. */
export async function reconcileClasses(context: Context, loop: Loop): Promise<void> {
  const classes = context.classes.list();
  if (classes.length === 0) return;
  loop.wake(RECHECK_MS);
  const first = Math.min(...classes.map(({ metadata }) => Date.parse(metadata.creationTimestamp ?? "")));
  if (context.view.clock.isSlow && Date.now() < first + FIRST_VERDICT_MS) return;
  const network = await describeNetwork(context.view);
  await loop.each(classes, (each) =>
    each.metadata.deletionTimestamp ? release(context, loop, each) : resolve(context, network, each),
  );
}

async function resolve({ api, view }: Context, network: Network, nodeClass: NodeClass): Promise<void> {
  const { name, finalizers = [], resourceVersion } = nodeClass.metadata;
  const annotations = classHash(nodeClass);
  if (!finalizers.includes(CLASS_FINALIZER) || !hasAnnotations(nodeClass, annotations)) {
    const metadata = { resourceVersion, annotations, finalizers: [...new Set([...finalizers, CLASS_FINALIZER])] };
    await api.patch(`${NODE_CLASSES}/${name}`, { metadata });
  }
  const status = await resolveClass(view, network, nodeClass);
  if (!isDeepStrictEqual(status, nodeClass.status)) await api.patch(`${NODE_CLASSES}/${name}/status`, { status });
}

async function release({ api }: Context, loop: Loop, nodeClass: NodeClass): Promise<void> {
  const { name, finalizers = [], resourceVersion } = nodeClass.metadata;
  if (!finalizers.includes(CLASS_FINALIZER)) return;
  const claims = await api.list<NodeClaim>(NODE_CLAIMS);
  if (claims.some((claim) => claim.spec.nodeClassRef.name === name)) return loop.wake(RELEASE_POLL_MS);
  const metadata = { resourceVersion, finalizers: finalizers.filter((each) => each !== CLASS_FINALIZER) };
  await api.patch(`${NODE_CLASSES}/${name}`, { metadata });
}
