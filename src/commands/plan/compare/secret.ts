import type { Kubernetes } from "../../../clients/kubernetes/kubernetes";
import type { ApiObject } from "../../../clients/kubernetes/objects";
import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { valueAt } from "../../../data/values";
import { SECRET_SOURCES_ANNOTATION } from "../../../eks/secrets";
import type { ClusterDifference } from "./difference";
import { fieldsByManager } from "./managed-fields";

/** The field manager under which Terraform's provider writes a Secret. */
const PROVIDER_FIELD_MANAGER = /^(HashiCorp|terraform)/i;

/**
 * Finds the keys that someone has edited or removed in a Secret that the config defines. Its values are not in the
 * state, so this relies on `managedFields`, which records who last wrote each key.
 */
export async function compareSecret(kube: Kubernetes, secret: ResourceChange): Promise<ClusterDifference | undefined> {
  const [metadata] = valueAt(secret.change.after, ["metadata"]) as [ApiObject["metadata"]];
  const live = await kube.get<ApiObject>(`/api/v1/namespaces/${metadata.namespace}/secrets/${metadata.name}`);
  // Terraform itself detects that a Secret has been deleted.
  if (!live) return undefined;
  const providerOwnedKeys = fieldsByManager(live)
    .filter(({ manager }) => PROVIDER_FIELD_MANAGER.test(manager))
    .flatMap(({ paths }) => paths.filter(([field]) => field === "data").map(([, key]) => key));
  const sources = JSON.parse(metadata.annotations?.[SECRET_SOURCES_ANNOTATION] ?? "{}") as Record<string, unknown>;
  const editedKeys = Object.keys(sources).filter((key) => !providerOwnedKeys.includes(key));
  if (editedKeys.length === 0) return undefined;

  const liveSources = { ...sources, ...Object.fromEntries(editedKeys.map((key) => [key, "(edited)"])) };
  const annotations = { ...metadata.annotations, [SECRET_SOURCES_ANNOTATION]: JSON.stringify(liveSources) };
  const before = { ...(secret.change.after as object), metadata: [{ ...metadata, annotations }] };
  return {
    change: { ...secret, change: { ...secret.change, actions: ["update"], before } },
    repair: { type: "secret" },
  };
}
