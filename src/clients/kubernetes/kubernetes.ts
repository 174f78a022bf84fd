import type { Cluster } from "@aws-sdk/client-eks";
import { STS } from "@aws-sdk/client-sts";
import { memoize } from "es-toolkit/function/memoize";
import pRetry from "p-retry";
import { type Dispatcher, request } from "undici";
import { Failure } from "../../diagnostics/failure";
import { FIELD_MANAGER } from "../../eks/terraform-addresses";
import { apiGroupOf } from "../../eks/kubernetes/object";
import { Aws, type ClusterTarget } from "../aws/aws";
import { clusterToken } from "../aws/token";
import { ignoreNotFound, KubeError } from "../errors";
import { dispatcherFor } from "../proxy";
import type { LiveObject, ApiObject } from "./objects";

// A token lasts 15 minutes.
const RENEW_AFTER_MS = 10 * 60_000;
const TIMEOUT_MS = 30_000;
const PAGE_SIZE = "500";

interface ListOptions {
  labelSelector?: string;
  fieldSelector?: string;
}

export interface ApplyOptions {
  manager: string;
  method: "apply" | "merge";
  isDryRun?: boolean;
}

/** Returns the cluster's API endpoint and certificate authority. Throws if EKS has not assigned them yet. */
export function apiEndpointOf(cluster: Cluster): { endpoint: string; certificateAuthority: string } {
  const { name, status, endpoint } = cluster;
  const certificateAuthority = cluster.certificateAuthority?.data;
  if (endpoint && certificateAuthority) return { endpoint, certificateAuthority };
  throw new Failure(`Cluster "${name}" is ${status} and has no endpoint.`, "run this again when it is ACTIVE.");
}

/**
 * A client for the Kubernetes API that exchanges plain JSON by path, such as `/api/v1/nodes`. It needs no kubeconfig
 * and no AWS CLI, so it always reaches the cluster of the config, whatever kubectl points at. A call that fails throws
 * a `KubeError` or an `AwsError`.
 */
export class Kubernetes {
  private readonly endpoint: string;
  private readonly dispatcher: Dispatcher;
  private readonly discover = memoize((api: string) =>
    this.get<{ resources: { kind: string; name: string; namespaced: boolean }[] }>(api),
  );
  private token?: { value: Promise<string>; renewAt: number };

  constructor(
    readonly aws: Aws,
    readonly cluster: Cluster,
  ) {
    const { endpoint, certificateAuthority } = apiEndpointOf(cluster);
    const tls = { ca: Buffer.from(certificateAuthority, "base64"), timeout: 10_000 };
    const options = { connections: 16, headersTimeout: TIMEOUT_MS, bodyTimeout: TIMEOUT_MS };
    this.endpoint = endpoint;
    this.dispatcher = dispatcherFor(endpoint, options, tls);
  }

  static async connect(aws: Aws): Promise<Kubernetes> {
    return new Kubernetes(aws, await aws.cluster());
  }

  /** Signs in to AWS, and then connects to the target's cluster. */
  static async connectTo(target: ClusterTarget): Promise<Kubernetes> {
    return Kubernetes.connect(await Aws.connect(target));
  }

  /** Resolves to `undefined` if the object does not exist. */
  get<T>(path: string): Promise<T | undefined> {
    return this.send<T>("GET", path).catch(ignoreNotFound);
  }

  /** Lists the objects of every page. The list is empty if the cluster does not serve the kind. */
  async list<T>(path: string, { labelSelector = "", fieldSelector = "" }: ListOptions = {}): Promise<T[]> {
    const items: T[] = [];
    let continueToken = "";
    do {
      const query = new URLSearchParams({ labelSelector, fieldSelector, limit: PAGE_SIZE, continue: continueToken });
      const page = await this.get<{ items: T[]; metadata: { continue?: string } }>(`${path}?${query.toString()}`);
      items.push(...(page?.items ?? []));
      continueToken = page?.metadata.continue ?? "";
    } while (continueToken);
    return items;
  }

  /** Lists several collections, given as a map from kind to path, and adds `apiVersion` and `kind` to each object. */
  async listKinds(collections: Record<string, string>): Promise<LiveObject[]> {
    const lists = Object.entries(collections).map(async ([kind, path]) => {
      const apiVersion = path.replace(/^\/apis?\/|\/\w+$/g, "");
      return (await this.list<ApiObject>(path)).map((each) => ({ ...each, apiVersion, kind }));
    });
    return (await Promise.all(lists)).flat();
  }

  /**
   * Posts to a collection, or to a subresource such as `…/pods/NAME/eviction`, which answers 429 when a
   * PodDisruptionBudget blocks the eviction.
   */
  create<T>(path: string, object: object): Promise<T> {
    return this.send("POST", path, object);
  }

  patch<T>(path: string, patch: object, kind: "merge" | "strategic-merge" | "json" = "merge"): Promise<T> {
    return this.send("PATCH", `${path}?fieldManager=ekstack`, patch, `application/${kind}-patch+json`);
  }

  /** Finds an object's API path by discovery. Returns undefined if the cluster does not serve its kind. */
  async pathOf(object: Record<string, unknown>): Promise<string | undefined> {
    const api = `${String(object.apiVersion).includes("/") ? "/apis" : "/api"}/${String(object.apiVersion)}`;
    const apiResource = (await this.discover(api))?.resources.find(
      ({ kind, name }) => kind === object.kind && !name.includes("/"),
    );
    const { name, namespace = "default" } = object.metadata as { name: string; namespace?: string };
    return (
      apiResource &&
      `${api}${apiResource.namespaced ? `/namespaces/${namespace}` : ""}/${apiResource.name}/${encodeURIComponent(name)}`
    );
  }

  /** Like `pathOf`, but in the API version that the cluster prefers, since the object's own may have been removed. */
  async preferredPathOf(object: Record<string, unknown>): Promise<string | undefined> {
    const group = apiGroupOf(String(object.apiVersion));
    const apiGroup = group ? await this.get<{ versions: { groupVersion: string }[] }>(`/apis/${group}`) : undefined;
    for (const { groupVersion } of apiGroup?.versions ?? []) {
      const path = await this.pathOf({ ...object, apiVersion: groupVersion });
      if (path) return path;
    }
    return this.pathOf(object);
  }

  /** Returns the object as it would be after the stack's server-side apply. This is a dry run. */
  dryRunApply<T>(path: string, object: object, manager = FIELD_MANAGER): Promise<T> {
    return this.apply(path, object, { manager, method: "apply", isDryRun: true });
  }

  /** Sets the object's fields, even those that another field manager owns. A merge patch replaces whole lists. */
  apply<T>(path: string, object: object, { manager, method, isDryRun }: ApplyOptions): Promise<T> {
    const query = [`fieldManager=${manager}`, method === "apply" && "force=true", isDryRun && "dryRun=All"];
    const type = method === "apply" ? "application/apply-patch+yaml" : "application/merge-patch+json";
    return this.send("PATCH", `${path}?${query.filter(Boolean).join("&")}`, object, type);
  }

  /** Deletes the object. Does nothing if it is already deleted. */
  async delete(path: string, options: object = {}): Promise<void> {
    await this.send("DELETE", path, options).catch(ignoreNotFound);
  }

  private async send<T>(method: Dispatcher.HttpMethod, path: string, body?: object, type?: string): Promise<T> {
    const attempt = (): Promise<T> => this.sendOnce<T>(method, path, body, type);
    // Retries are needed because EKS replaces its API servers without notice, and because a token expires with the AWS
    // session that signed it.
    const onFailedAttempt = (error: Error): void => {
      const status = error instanceof KubeError ? error.status : undefined;
      if (status === 401) this.token = undefined;
      else if (method === "POST" || ![0, 429, 500, 502, 503, 504].includes(status ?? -1)) throw error;
    };
    return pRetry(attempt, { retries: 2, minTimeout: 300, onFailedAttempt });
  }

  private async sendOnce<T>(method: Dispatcher.HttpMethod, path: string, body?: object, type?: string): Promise<T> {
    if (!this.token || this.token.renewAt < Date.now()) {
      this.token = { value: clusterToken(this.aws), renewAt: Date.now() + RENEW_AFTER_MS };
    }
    const headers = {
      authorization: `Bearer ${await this.token.value}`,
      accept: "application/json",
      "content-type": type ?? "application/json",
    };
    const options = { method, headers, body: body && JSON.stringify(body), dispatcher: this.dispatcher };
    const [status, text] = await request(this.endpoint + path, options)
      .then(async (response) => [response.statusCode, await response.body.text()] as const)
      .catch((error: Error) => Promise.reject(unreachableError(this.cluster, error)));
    if (status < 300) return JSON.parse(text) as T;
    throw await this.toKubeError(status, text, `${method} ${path.replace(/\?.*/, "")}`);
  }

  private async toKubeError(status: number, text: string, call: string): Promise<KubeError> {
    const answer = text.startsWith("{") ? (JSON.parse(text) as KubeError["answer"]) : undefined;
    const serverMessage = answer?.message ?? text.trim();
    const { name } = this.cluster;
    const { arn } = this.aws.caller;
    if (status === 401) {
      // Kubernetes answers 401 both to expired credentials and to an unknown principal. This STS call throws in the
      // first case.
      await this.aws.client(STS).getCallerIdentity({});
      const fix = "add your role to `access` in the config and deploy `cluster`, or use a role that is listed there.";
      return new KubeError(status, `Cluster "${name}" does not know you: ${arn} has no access entry.`, fix, answer);
    }
    if (status === 403 && / cannot \w+ (resource|path) /.test(serverMessage)) {
      const fix = "give your role a wider `policy` under `access` in the config, or use a role that has one.";
      return new KubeError(
        status,
        `Cluster "${name}" knows you, but your rights fall short: ${serverMessage}`,
        fix,
        answer,
      );
    }
    return new KubeError(
      status,
      `Cluster "${name}" refused ${call} with ${status}: ${serverMessage}`,
      undefined,
      answer,
    );
  }
}

function unreachableError({ name, endpoint, resourcesVpcConfig: network }: Cluster, cause: Error): KubeError {
  const noAnswerMessage = `${endpoint} did not answer (${cause.message || cause.name}).`;
  if (network?.endpointPublicAccess === false) {
    return new KubeError(
      0,
      `The endpoint of cluster "${name}" is private, and ${noAnswerMessage}`,
      `run this from ${network.vpcId}, or from a network that is connected to it and listed in endpoint.privateCidrs.`,
    );
  }
  const ranges = network?.publicAccessCidrs ?? [];
  if (ranges.length > 0 && !ranges.includes("0.0.0.0/0")) {
    return new KubeError(
      0,
      `Cluster "${name}" admits only ${ranges.join(", ")}, and ${noAnswerMessage}`,
      "run this from one of those ranges, or add your address to endpoint.public and deploy `cluster`.",
    );
  }
  return new KubeError(
    0,
    `Cluster "${name}" is public, but ${noAnswerMessage}`,
    "check your network, and HTTPS_PROXY if it is set.",
  );
}
