import type { KubeConfig } from "@kubernetes/client-node";
import { Agent, type Dispatcher, request } from "undici";

/** The name under which the simulation's writes show in `managedFields`, and in a conflict with Terraform. */
const FIELD_MANAGER = "eks-lab";
const TIMEOUT_MS = 30_000;

export class KubeError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Returns a `catch` handler that ignores errors with these HTTP statuses. */
export function ignoreStatuses(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof KubeError && statuses.includes(error.status)) return undefined;
    throw error;
  };
}

/**
 * A Kubernetes client that sends and receives plain JSON by URL path. The generated clients repeat the TLS handshake
 * for every call, and return dates where a watch returns strings.
 */
export class KubeApi {
  private readonly dispatcher: Agent;

  constructor(readonly kubeConfig: KubeConfig) {
    const ca = Buffer.from(kubeConfig.getCurrentCluster()?.caData ?? "", "base64");
    this.dispatcher = new Agent({ connect: { ca }, headersTimeout: TIMEOUT_MS, bodyTimeout: TIMEOUT_MS });
  }

  get<T>(path: string): Promise<T> {
    return this.send("GET", path);
  }

  async list<T>(path: string): Promise<T[]> {
    return (await this.get<{ items: T[] }>(path)).items;
  }

  create<T>(path: string, object: object): Promise<T> {
    return this.send("POST", `${path}?fieldManager=${FIELD_MANAGER}`, object);
  }

  /** The object as the API server would store it. */
  dryRun<T>(path: string, object: object): Promise<T> {
    return this.send("POST", `${path}?dryRun=All`, object);
  }

  replace<T>(path: string, object: object): Promise<T> {
    return this.send("PUT", `${path}?fieldManager=${FIELD_MANAGER}`, object);
  }

  /** With `metadata.resourceVersion` in the patch, an object that has changed since gives a 409. */
  patch<T>(path: string, patch: object, kind: "merge" | "strategic-merge" = "merge"): Promise<T> {
    return this.send("PATCH", `${path}?fieldManager=${FIELD_MANAGER}`, patch, `application/${kind}-patch+json`);
  }

  apply<T>(path: string, object: object): Promise<T> {
    const query = `fieldManager=${FIELD_MANAGER}&force=true`;
    return this.send("PATCH", `${path}?${query}`, object, "application/apply-patch+yaml");
  }

  /** Whether an apply without force would be refused, because another manager has set a field to a different value. */
  async wouldConflict(path: string, object: object): Promise<boolean> {
    const query = `fieldManager=${FIELD_MANAGER}&dryRun=All`;
    return !(await this.send("PATCH", `${path}?${query}`, object, "application/apply-patch+yaml").catch(
      ignoreStatuses(409),
    ));
  }

  /** Deletes the object. It is not an error if the object does not exist. */
  async delete(path: string, options: object = {}): Promise<void> {
    await this.send("DELETE", path, options).catch(ignoreStatuses(404));
  }

  close(): void {
    void this.dispatcher.destroy();
  }

  private async send<T>(
    method: Dispatcher.HttpMethod,
    path: string,
    body?: object,
    type = "application/json",
  ): Promise<T> {
    const { kubeConfig, dispatcher } = this;
    const authorization = `Bearer ${kubeConfig.getCurrentUser()?.token}`;
    const headers = { authorization, accept: "application/json", "content-type": type };
    const url = `${kubeConfig.getCurrentCluster()?.server}${path}`;
    const response = await request(url, { method, headers, body: body && JSON.stringify(body), dispatcher });
    const status = response.statusCode;
    const responseText = await response.body.text();
    if (status >= 300) throw new KubeError(status, `${method} ${path}: ${status} ${responseText}`);
    return JSON.parse(responseText) as T;
  }
}
