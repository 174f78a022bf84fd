import type { V1APIService } from "@kubernetes/client-node";
import type { KubeApi } from "./control/api";
import { startCache } from "./control/cache";
import { Loop } from "./control/loop";

const API_SERVICES = "/apis/apiregistration.k8s.io/v1/apiservices";

/**
 * Turns off TLS verification on each APIService, so that the API server accepts the certificate of the lab's stub for
 * aggregated APIs. Resolves to a function that stops this controller.
 */
export async function trustStandIn(api: KubeApi, log: (message: string) => void): Promise<() => Promise<void>> {
  const services = await startCache<V1APIService>(api, API_SERVICES, log);
  const loop = new Loop(
    "APIServices",
    (each) =>
      each.each(
        services.list().filter(({ spec }) => spec?.service && !spec.insecureSkipTLSVerify),
        ({ metadata }) =>
          api.patch(`${API_SERVICES}/${metadata?.name}`, { spec: { insecureSkipTLSVerify: true, caBundle: null } }),
      ),
    log,
  );
  services.onChange(() => loop.wake());
  return async () => void (await Promise.all([loop.stop(), services.stop()]));
}
