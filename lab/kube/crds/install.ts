import { waitFor } from "../../host/wait";
import { ignoring, type KubeApi } from "../control/api";
import { definitionOf, type Kind, KINDS } from "./definitions";

const DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

/** Discovery lists a kind only once its definition is Established. */
async function isDiscovered(api: KubeApi, { group, plural }: Kind): Promise<boolean> {
  const found = await api.get<{ resources: { name: string }[] }>(`/apis/${group}/v1`).catch(ignoring(404, 503));
  return found?.resources.some(({ name }) => name === plural) ?? false;
}

async function areServed(api: KubeApi): Promise<boolean> {
  for (const kind of KINDS) if (!(await isDiscovered(api, kind))) return false;
  // Both OpenAPI documents lag behind discovery. kubectl reads v3. Terraform reads v2, which is megabytes long and so
  // is checked last.
  const v3 = await api.get<{ paths: object }>("/openapi/v3");
  if (!KINDS.every(({ group }) => `apis/${group}/v1` in v3.paths)) return false;
  const v2 = await api.get<{ paths: object }>("/openapi/v2");
  return KINDS.every(({ group, plural }) => `/apis/${group}/v1/${plural}` in v2.paths);
}

/** Installs Auto Mode's CRDs, and resolves once a client could use them. */
export async function installDefinitions(api: KubeApi): Promise<void> {
  await Promise.all(KINDS.map((kind) => api.apply(`${DEFINITIONS}/${kind.plural}.${kind.group}`, definitionOf(kind))));
  await waitFor("the API server to serve Auto Mode's kinds", () => areServed(api), 60);
}
