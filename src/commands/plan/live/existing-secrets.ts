// Terraform plans to create every Secret that is not in its state, and the provider fails if the Secret already exists.
import { mapValues } from "es-toolkit/object/mapValues";
import type { ClusterTarget } from "../../../clients/aws/aws";
import { Kubernetes } from "../../../clients/kubernetes/kubernetes";
import type { ApiObject } from "../../../clients/kubernetes/objects";
import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { valueAt } from "../../../data/values";
import { Failure } from "../../../diagnostics/failure";
import { SECRET_SOURCES_ANNOTATION } from "../../../eks/secrets";
import { TAKEOVER_REASON } from "../chart-changes";

/** For each planned creation of a Secret that already exists, returns the update that takes the Secret over. */
export async function planSecretTakeovers(
  creations: readonly ResourceChange[],
  target: ClusterTarget,
): Promise<ResourceChange[]> {
  try {
    const kube = await Kubernetes.connectTo(target);
    return (await Promise.all(creations.map((creation) => planSecretTakeover(kube, creation)))).flat();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    // It is safe to continue without the cluster's answer, because creating a Secret that exists fails and loses
    // nothing.
    return [];
  }
}

async function planSecretTakeover(kube: Kubernetes, creation: ResourceChange): Promise<ResourceChange[]> {
  const { after } = creation.change;
  const { namespace, name } = valueAt(after, ["metadata", 0]) as ApiObject["metadata"];
  const path = `/api/v1/namespaces/${namespace}/secrets/${name}`;
  const live = await kube.get<ApiObject & { type: string; data?: Record<string, string> }>(path);
  if (!live) return [];
  const keys = mapValues(live.data ?? {}, () => "(set)");
  const metadata = {
    namespace,
    name,
    labels: live.metadata.labels,
    annotations: { [SECRET_SOURCES_ANNOTATION]: JSON.stringify(keys) },
  };
  // While the state has a `data_wo_revision`, the provider reads none of the Secret's values into the state.
  const before = { ...(after as object), metadata: [metadata], type: live.type, data_wo_revision: 1 };
  const change = { ...creation.change, actions: ["update"], before, after_unknown: {} };
  return [{ ...creation, action_reason: TAKEOVER_REASON, change }];
}
