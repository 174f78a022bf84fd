import type { Kubernetes } from "../../../clients/kubernetes/kubernetes";
import type { Stored } from "../../../clients/kubernetes/objects";
import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { valueAt } from "../../../data/values";
import { SOURCES_ANNOTATION } from "../../../eks/secrets";
import type { Difference } from "./difference";
import { fieldsByManager } from "./managed-fields";

/** The manager under which Terraform's provider writes a Secret. */
const PROVIDER = /^(HashiCorp|terraform)/i;

/**
 * Finds the keys of a Secret of the config that someone has edited or removed. Its values are in no state, so the API
 * server's record of who last wrote each key has to tell.
 */
export async function compareSecret(kube: Kubernetes, secret: ResourceChange): Promise<Difference | undefined> {
  const [metadata] = valueAt(secret.change.after, ["metadata"]) as [Stored["metadata"]];
  const live = await kube.get<Stored>(`/api/v1/namespaces/${metadata.namespace}/secrets/${metadata.name}`);
  // Terraform sees by itself that a Secret has gone.
  if (!live) return undefined;
  const written = fieldsByManager(live)
    .filter(({ manager }) => PROVIDER.test(manager))
    .flatMap(({ paths }) => paths.filter(([field]) => field === "data").map(([, key]) => key));
  const sources = JSON.parse(metadata.annotations?.[SOURCES_ANNOTATION] ?? "{}") as Record<string, unknown>;
  const edited = Object.keys(sources).filter((key) => !written.includes(key));
  if (edited.length === 0) return undefined;

  const now = { ...sources, ...Object.fromEntries(edited.map((key) => [key, "(edited)"])) };
  const annotations = { ...metadata.annotations, [SOURCES_ANNOTATION]: JSON.stringify(now) };
  const before = { ...(secret.change.after as object), metadata: [{ ...metadata, annotations }] };
  return {
    change: { ...secret, change: { ...secret.change, actions: ["update"], before } },
    repair: { type: "secret" },
  };
}
