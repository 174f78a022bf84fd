import { lock } from "proper-lockfile";
import { waitFor } from "./wait";

/** Runs `work` under an inter-process lock on `path`. A holder that was killed loses the lock after 20 seconds. */
export async function withLock<T>(path: string, work: () => Promise<T>): Promise<T> {
  const tryLock = (): Promise<(() => Promise<void>) | undefined> =>
    lock(path, { realpath: false, stale: 20_000, update: 2_000 }).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== "ELOCKED") throw error;
      return undefined;
    });
  const release = await waitFor(`the lock on ${path}`, tryLock, 3600);
  try {
    return await work();
  } finally {
    await release();
  }
}
