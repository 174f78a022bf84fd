import type { V1APIService } from "@kubernetes/client-node";
import type { KubeApi } from "./control/api";
import { startWatchCache } from "./control/cache";
import { ReconcileLoop } from "./control/loop";

const API_SERVICES_PATH = "/apis/apiregistration.k8s.io/v1/apiservices";

/**
 * Turns off TLS verification on each APIService, so that the API server accepts the certificate of the lab's stub for
 * aggregated APIs. Resolves to a function that stops this controller.
 */
export async function startApiServiceController(
  api: KubeApi,
  log: (message: string) => void,
): Promise<() => Promise<void>> {
  const services = await startWatchCache<V1APIService>(api, API_SERVICES_PATH, log);
  const loop = new ReconcileLoop(
    "APIServices",
    (currentLoop) =>
      currentLoop.processEach(
        services.list().filter(({ spec }) => spec?.service && !spec.insecureSkipTLSVerify),
        ({ metadata }) =>
          api.patch(`${API_SERVICES_PATH}/${metadata?.name}`, {
            spec: { insecureSkipTLSVerify: true, caBundle: null },
          }),
      ),
    log,
  );
  services.onChange(() => loop.wake());
  return async () => void (await Promise.all([loop.stop(), services.stop()]));
}
