import { isDeepStrictEqual } from "node:util";
import { KubeError } from "../../clients/errors";
import type { Kubernetes } from "../../clients/kubernetes/kubernetes";
import type { Stored } from "../../clients/kubernetes/objects";
import { objectIn } from "../../clients/terraform/objects";
import type { ResourceChange } from "../../clients/terraform/plan-json";
import { valueAt } from "../../data/values";
import type { Found } from "../deploy/unrecorded/finder";

/** The statuses for no response, an expired token, throttling and an unavailable API server. */
const UNANSWERED = [0, 401, 429, 502, 503, 504];

/**
 * Finds the Kubernetes object, if the stack has applied it and would change nothing in it. A deploy takes over any
 * other object.
 */
export async function findObject(kube: Kubernetes, { change }: ResourceChange): Promise<Found[]> {
  const object = objectIn(change.after);
  const path = object && (await kube.pathOf(object));
  const live = path ? await kube.get<Stored>(path) : undefined;
  if (!object || !path || !live) return [];
  const manager = String(valueAt(change.after, ["field_manager"]));
  const applied = await kube.dryApply<Stored>(path, object, manager).catch((error: unknown) => {
    // A rejected dry run shows that the object differs. A call that did not get through shows nothing.
    if (!(error instanceof KubeError) || UNANSWERED.includes(error.status)) throw error;
  });
  const { uid } = live.metadata;
  return applied && isDeepStrictEqual(content(applied), content(live)) ? [{ id: path, uid, live_uid: uid }] : [];
}

/** Returns the object without the fields that a controller may change between two reads. */
function content({ metadata: { labels, annotations, managedFields = [] }, ...object }: Stored): object {
  const appliers = managedFields.filter(({ operation }) => operation === "Apply").map(({ manager }) => manager);
  return { ...object, labels, annotations, appliers, status: undefined };
}
