import { waitFor } from "../../host/wait";
import { ignoreStatuses, type KubeApi } from "../control/api";
import { buildCrd, type CustomResourceKind, AUTO_MODE_KINDS } from "./definitions";

const CRDS_PATH = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

/** Discovery lists a kind only once its definition is Established. */
async function isDiscovered(api: KubeApi, { group, plural }: CustomResourceKind): Promise<boolean> {
  const discovery = await api
    .get<{ resources: { name: string }[] }>(`/apis/${group}/v1`)
    .catch(ignoreStatuses(404, 503));
  return discovery?.resources.some(({ name }) => name === plural) ?? false;
}

async function areCrdsServed(api: KubeApi): Promise<boolean> {
  for (const kind of AUTO_MODE_KINDS) if (!(await isDiscovered(api, kind))) return false;
  // Both OpenAPI documents lag behind discovery. kubectl reads v3. Terraform reads v2, which is megabytes long and so
  // is checked last.
  const v3 = await api.get<{ paths: object }>("/openapi/v3");
  if (!AUTO_MODE_KINDS.every(({ group }) => `apis/${group}/v1` in v3.paths)) return false;
  const v2 = await api.get<{ paths: object }>("/openapi/v2");
  return AUTO_MODE_KINDS.every(({ group, plural }) => `/apis/${group}/v1/${plural}` in v2.paths);
}

/** Installs Auto Mode's CRDs, and resolves once a client could use them. */
export async function installAutoModeCrds(api: KubeApi): Promise<void> {
  await Promise.all(
    AUTO_MODE_KINDS.map((kind) => api.apply(`${CRDS_PATH}/${kind.plural}.${kind.group}`, buildCrd(kind))),
  );
  await waitFor("the API server to serve Auto Mode's kinds", () => areCrdsServed(api), 60);
}
