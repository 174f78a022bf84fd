import { isDeepStrictEqual } from "node:util";
import { KubeError } from "../../clients/errors";
import type { Kubernetes } from "../../clients/kubernetes/kubernetes";
import type { ApiObject } from "../../clients/kubernetes/objects";
import { kubeObjectIn } from "../../clients/terraform/objects";
import type { ResourceChange } from "../../clients/terraform/plan-json";
import { valueAt } from "../../data/values";
import type { FoundResource } from "../deploy/not-in-state/finder";

/** The statuses for no response, an expired token, throttling and an unavailable API server. */
const TRANSIENT_STATUSES = [0, 401, 429, 502, 503, 504];

/**
 * Finds the Kubernetes object, if the stack has applied it and would change nothing in it. A deploy takes over any
 * other object.
 */
export async function findObject(kube: Kubernetes, { change }: ResourceChange): Promise<FoundResource[]> {
  const object = kubeObjectIn(change.after);
  const path = object && (await kube.pathOf(object));
  const live = path ? await kube.get<ApiObject>(path) : undefined;
  if (!object || !path || !live) return [];
  const manager = String(valueAt(change.after, ["field_manager"]));
  const dryRunResult = await kube.dryRunApply<ApiObject>(path, object, manager).catch((error: unknown) => {
    // A rejected dry run shows that the object differs. A call that did not get through shows nothing.
    if (!(error instanceof KubeError) || TRANSIENT_STATUSES.includes(error.status)) throw error;
  });
  const { uid } = live.metadata;
  return dryRunResult && isDeepStrictEqual(comparableContentOf(dryRunResult), comparableContentOf(live))
    ? [{ id: path, uid, live_uid: uid }]
    : [];
}

/** Returns the object without the fields that a controller may change between two reads. */
function comparableContentOf({ metadata: { labels, annotations, managedFields = [] }, ...object }: ApiObject): object {
  const appliers = managedFields.filter(({ operation }) => operation === "Apply").map(({ manager }) => manager);
  return { ...object, labels, annotations, appliers, status: undefined };
}
