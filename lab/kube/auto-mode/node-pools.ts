import { isDeepStrictEqual } from "node:util";
import type { ReconcileLoop } from "../control/loop";
import { parseQuantities, sumResources } from "../launch/resources";
import { formatQuantities } from "../nodes/node-object";
import { canonicalSpecPatch } from "./canonical-spec";
import { buildStatusConditions, currentReadyCondition, type ConditionFailure } from "./conditions";
import type { AutoModeContext } from "./context";
import { hasAnnotations, nodePoolHashAnnotations } from "./drift";
import { belongsToPool, isAutoModePool, NODE_POOLS_PATH, type NodeClass, type NodePool } from "./objects";

const ZERO_RESOURCES = { cpu: 0, memory: 0, "ephemeral-storage": 0, pods: 0, nodes: 0 };

function nodeClassFailure(nodeClass: NodeClass | undefined): ConditionFailure | undefined {
  if (!nodeClass) return { reason: "NodeClassNotFound", message: "NodeClass not found on cluster" };
  if (nodeClass.metadata.deletionTimestamp)
    return { reason: "NodeClassTerminating", message: "NodeClass is terminating" };
  const readyCondition = nodeClass.status?.conditions?.find(({ type }) => type === "Ready");
  if (!readyCondition)
    return { reason: "NodeClassReadinessUnknown", message: "NodeClass has no status yet", status: "Unknown" };
  return readyCondition.status === "True"
    ? undefined
    : { reason: readyCondition.reason, message: readyCondition.message };
}

const LABEL_NAME_PATTERN = /^(?=.{1,63}$)[a-z\d]([\w.-]*[a-z\d])?$/i;

/** Returns the validation error that Karpenter reports only after the API server has stored the pool. */
export function nodePoolValidationFailure({ spec: { template } }: NodePool): ConditionFailure | undefined {
  const { taints = [], startupTaints = [], requirements } = template.spec;
  const pairs = [...taints, ...startupTaints].map(({ key, effect }) => `${key}=${effect}`);
  const names = [
    ...Object.keys(template.metadata?.labels ?? {}).map((key) => key.replace(/^[a-z\d.-]+\//, "")),
    ...[
      ...requirements.flatMap(({ values = [] }) => values),
      ...[...taints, ...startupTaints].map(({ value }) => value ?? ""),
    ].filter(Boolean),
  ];
  const duplicatePair = pairs.find((pair, index) => pairs.indexOf(pair) < index);
  const invalidName = names.find((name) => !LABEL_NAME_PATTERN.test(name));
  const message = duplicatePair
    ? `duplicate taint Key/Effect pair ${duplicatePair}`
    : invalidName !== undefined && `invalid value: ${invalidName}`;
  return message ? { reason: "NodePoolValidationFailed", message } : undefined;
}

export function nodeClassOf(pool: NodePool, classes: NodeClass[]): NodeClass | undefined {
  return classes.find(({ metadata }) => metadata.name === pool.spec.template.spec.nodeClassRef.name);
}

/** Whether the pool may launch nodes: it and its class are both Ready at their current generation. */
export function canLaunch(pool: NodePool, nodeClass: NodeClass): boolean {
  return [pool, nodeClass].every(
    (each) => !each.metadata.deletionTimestamp && currentReadyCondition(each)?.status === "True",
  );
}

/** Updates each NodePool's conditions, resource totals, hash and canonical form, as Auto Mode would. */
export async function reconcileNodePools(context: AutoModeContext, loop: ReconcileLoop): Promise<void> {
  await loop.processEach(context.pools.list().filter(isAutoModePool), (pool) => reconcileNodePool(context, pool));
}

async function reconcileNodePool({ api, classes, claims }: AutoModeContext, pool: NodePool): Promise<void> {
  const path = `${NODE_POOLS_PATH}/${pool.metadata.name}`;
  const spec = canonicalSpecPatch(pool.spec);
  const annotations = nodePoolHashAnnotations(pool);
  if (spec || !hasAnnotations(pool, annotations)) {
    pool = await api.patch(path, { metadata: { resourceVersion: pool.metadata.resourceVersion, annotations }, spec });
  }

  const poolClaims = claims.list().filter((claim) => belongsToPool(claim, pool));
  // A merge patch does not remove a key that it omits, so a resource that the pool once had is set to zero.
  const zeroedResources = Object.fromEntries(Object.keys(pool.status?.resources ?? {}).map((name) => [name, 0]));
  const status = {
    nodes: poolClaims.length,
    resources: formatQuantities(
      sumResources([
        ZERO_RESOURCES,
        zeroedResources,
        ...poolClaims.map((claim) => ({ ...parseQuantities(claim.status?.capacity), nodes: 1 })),
      ]),
    ),
    conditions: buildStatusConditions(pool, {
      ValidationSucceeded: nodePoolValidationFailure(pool),
      NodeClassReady: nodeClassFailure(nodeClassOf(pool, classes.list())),
    }),
  };
  if (!isDeepStrictEqual(status, pool.status)) await api.patch(`${path}/status`, { status });
}
