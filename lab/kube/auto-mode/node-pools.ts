import { isDeepStrictEqual } from "node:util";
import type { Loop } from "../control/loop";
import { amounts, sum } from "../launch/resources";
import { quantities } from "../nodes/node-object";
import { respelling } from "./canonical-spec";
import { conditionsFor, currentReady, type Fault } from "./conditions";
import type { Context } from "./context";
import { hasAnnotations, poolHash } from "./drift";
import { belongsTo, isAutoModePool, NODE_POOLS, type NodeClass, type NodePool } from "./objects";

const NOTHING = { cpu: 0, memory: 0, "ephemeral-storage": 0, pods: 0, nodes: 0 };

function classFault(nodeClass: NodeClass | undefined): Fault | undefined {
  if (!nodeClass) return { reason: "NodeClassNotFound", message: "NodeClass not found on cluster" };
  if (nodeClass.metadata.deletionTimestamp)
    return { reason: "NodeClassTerminating", message: "NodeClass is terminating" };
  const ready = nodeClass.status?.conditions?.find(({ type }) => type === "Ready");
  if (!ready) return { reason: "NodeClassReadinessUnknown", message: "NodeClass has no status yet", status: "Unknown" };
  return ready.status === "True" ? undefined : { reason: ready.reason, message: ready.message };
}

const NAME = /^(?=.{1,63}$)[a-z\d]([\w.-]*[a-z\d])?$/i;

/** Returns the validation error that Karpenter reports only after the API server has stored the pool. */
export function validationFault({ spec: { template } }: NodePool): Fault | undefined {
  const { taints = [], startupTaints = [], requirements } = template.spec;
  const pairs = [...taints, ...startupTaints].map(({ key, effect }) => `${key}=${effect}`);
  const names = [
    ...Object.keys(template.metadata?.labels ?? {}).map((key) => key.replace(/^[a-z\d.-]+\//, "")),
    ...[
      ...requirements.flatMap(({ values = [] }) => values),
      ...[...taints, ...startupTaints].map(({ value }) => value ?? ""),
    ].filter(Boolean),
  ];
  const [twice, bad] = [
    pairs.find((pair, index) => pairs.indexOf(pair) < index),
    names.find((name) => !NAME.test(name)),
  ];
  const message = twice ? `duplicate taint Key/Effect pair ${twice}` : bad !== undefined && `invalid value: ${bad}`;
  return message ? { reason: "NodePoolValidationFailed", message } : undefined;
}

export function classOf(pool: NodePool, classes: NodeClass[]): NodeClass | undefined {
  return classes.find(({ metadata }) => metadata.name === pool.spec.template.spec.nodeClassRef.name);
}

/** Whether the pool may launch nodes: it and its class are both Ready at their current generation. */
export function canLaunch(pool: NodePool, nodeClass: NodeClass): boolean {
  return [pool, nodeClass].every((each) => !each.metadata.deletionTimestamp && currentReady(each)?.status === "True");
}

/** Updates each NodePool's conditions, resource totals, hash and canonical form, as Auto Mode would. */
export async function reconcilePools(context: Context, loop: Loop): Promise<void> {
  await loop.each(context.pools.list().filter(isAutoModePool), (pool) => reconcilePool(context, pool));
}

async function reconcilePool({ api, classes, claims }: Context, pool: NodePool): Promise<void> {
  const path = `${NODE_POOLS}/${pool.metadata.name}`;
  const [spec, annotations] = [respelling(pool.spec), poolHash(pool)];
  if (spec || !hasAnnotations(pool, annotations)) {
    pool = await api.patch(path, { metadata: { resourceVersion: pool.metadata.resourceVersion, annotations }, spec });
  }

  const own = claims.list().filter((claim) => belongsTo(claim, pool));
  // A merge patch does not remove a key that it omits, so a resource that the pool once had is set to zero.
  const former = Object.fromEntries(Object.keys(pool.status?.resources ?? {}).map((name) => [name, 0]));
  const status = {
    nodes: own.length,
    resources: quantities(
      sum([NOTHING, former, ...own.map((claim) => ({ ...amounts(claim.status?.capacity), nodes: 1 }))]),
    ),
    conditions: conditionsFor(pool, {
      ValidationSucceeded: validationFault(pool),
      NodeClassReady: classFault(classOf(pool, classes.list())),
    }),
  };
  if (!isDeepStrictEqual(status, pool.status)) await api.patch(`${path}/status`, { status });
}
