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
  let first: List | undefined = await api.get<List>(path);
  const informer = makeInformer(api.kubeConfig, path, async () => {
    const list = first ?? (await api.get<List>(path));
    first = undefined;
    return list;
  });

  let stopped = false;
  let reconnect: NodeJS.Timeout | undefined;
  // An informer restarts by itself when its watch ends cleanly, but gives up after an error.
  const recover = (error: unknown): void => {
    if (stopped) return;
    log(`The watch of ${path} dropped: ${String(error)}`);
    clearTimeout(reconnect);
    reconnect = setTimeout(() => informer.start().catch(recover), RECONNECT_MS);
  };
  informer.on("error", recover);
  await informer.start();

  return {
    list: () => informer.list() as T[],
    onChange: (listener) => informer.on("change", listener),
    async stop() {
      stopped = true;
      clearTimeout(reconnect);
      await informer.stop();
    },
  };
}
