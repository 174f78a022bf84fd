import { type KubernetesListObject, type KubernetesObject, makeInformer } from "@kubernetes/client-node";
import type { KubeApi } from "./api";

const RECONNECT_MS = 1000;

/** Every object of one kind, kept current by a watch. It may lag a moment behind the server. */
export interface WatchCache<T> {
  list(): T[];
  onChange(listener: () => void): void;
  stop(): Promise<void>;
}

/** Resolves once the cache is filled, so that an empty list always means that there are none. */
export async function startWatchCache<T>(
  api: KubeApi,
  path: string,
  log: (message: string) => void,
): Promise<WatchCache<T>> {
  type List = KubernetesListObject<KubernetesObject>;
  let initialList: List | undefined = await api.get<List>(path);
  const informer = makeInformer(api.kubeConfig, path, async () => {
    const list = initialList ?? (await api.get<List>(path));
    initialList = undefined;
    return list;
  });

  let stopped = false;
  let reconnectTimer: NodeJS.Timeout | undefined;
  // An informer restarts by itself when its watch ends cleanly, but gives up after an error.
  const scheduleReconnect = (error: unknown): void => {
    if (stopped) return;
    log(`The watch of ${path} dropped: ${String(error)}`);
    clearTimeout(reconnectTimer);
    reconnectTimer = setTimeout(() => informer.start().catch(scheduleReconnect), RECONNECT_MS);
  };
  informer.on("error", scheduleReconnect);
  await informer.start();

  return {
    list: () => informer.list() as T[],
    onChange: (listener) => informer.on("change", listener),
    async stop() {
      stopped = true;
      clearTimeout(reconnectTimer);
      await informer.stop();
    },
  };
}
