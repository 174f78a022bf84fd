import { setTimeout as sleep } from "node:timers/promises";
import { memoize } from "es-toolkit/function/memoize";
import pRetry from "p-retry";
import { request } from "undici";
import { Failure } from "../../diagnostics/failure";
import { dispatcherFor } from "../proxy";
import type { CloudCredential } from "./token";

export interface CloudResource<Attributes = object> {
  id: string;
  attributes: Attributes;
  relationships?: Record<string, { data?: { id: string } | null } | undefined>;
}

type Method = "GET" | "POST" | "PATCH" | "DELETE";

interface CloudResponse {
  status: number;
  document?: {
    data?: unknown;
    meta?: { pagination?: { "next-page"?: number | null } };
    errors?: (string | { title?: string; detail?: string })[];
  };
  text: string;
  location?: string;
  /** How long the server asks us to wait, in seconds. */
  retryAfterSeconds: number;
}

const RETRIES = 6;
const MAX_RETRY_AFTER_SECONDS = 60;
const TIMEOUTS = { headersTimeout: 60_000, bodyTimeout: 60_000 };

function tryParseDocument(text: string): CloudResponse["document"] {
  try {
    return (JSON.parse(text) as CloudResponse["document"] | null) ?? undefined;
  } catch {
    return undefined;
  }
}

/** The Terraform Cloud API. The token goes to this host only, never with a link or a redirect. */
export class CloudClient {
  private readonly dispatcherOf = memoize((origin: string) => dispatcherFor(origin));

  constructor(
    readonly hostname: string,
    private readonly credential: CloudCredential,
  ) {}

  /** Returns undefined for a 404, which the API also sends for a resource that the token may not see. */
  async find<T>(path: string): Promise<CloudResource<T> | undefined> {
    const response = await this.requestWithRetries("GET", path);
    return response.status === 404
      ? undefined
      : (this.documentOrThrow("GET", path, response)?.data as CloudResource<T>);
  }

  /** Every page of a list. */
  async list<T>(path: string, filter: Record<string, string> = {}): Promise<CloudResource<T>[]> {
    const items: CloudResource<T>[] = [];
    for (let page = 1; ; page++) {
      const query = new URLSearchParams({ ...filter, "page[number]": String(page), "page[size]": "100" });
      const document = this.documentOrThrow(
        "GET",
        path,
        await this.requestWithRetries("GET", `${path}?${query.toString()}`),
      );
      items.push(...(document?.data as CloudResource<T>[]));
      if ((document?.meta?.pagination?.["next-page"] ?? 0) <= page) return items;
    }
  }

  async send<T>(method: Exclude<Method, "GET">, path: string, data?: object): Promise<CloudResource<T>> {
    return this.documentOrThrow(method, path, await this.requestWithRetries(method, path, data))
      ?.data as CloudResource<T>;
  }

  /** Returns the raw body at `path`, for responses that are not JSON:API resources. It follows one redirect. */
  async getRawBody(path: string): Promise<string> {
    const response = await this.requestWithRetries("GET", path);
    if (response.location) return this.download(new URL(response.location, `https://${this.hostname}`).href);
    if (response.status !== 200) this.documentOrThrow("GET", path, response);
    return response.text;
  }

  /** Downloads from a URL that the API returned. Such a URL carries its own authorization, so no token is sent. */
  async download(url: string): Promise<string> {
    const { statusCode, body } = await request(url, {
      dispatcher: this.dispatcherOf(new URL(url).origin),
      ...TIMEOUTS,
    }).catch((error: Error) => Promise.reject(this.unreachableError(error)));
    const text = await body.text();
    if (statusCode < 300) return text;
    throw new Failure(`${new URL(url).host} answered ${statusCode} to a download.`, "run this again.");
  }

  /** Retries after a rate limit. A server error is retried only for a read, because a write may have succeeded. */
  private requestWithRetries(method: Method, path: string, data?: object): Promise<CloudResponse> {
    const attempt = async (attemptNumber: number): Promise<CloudResponse> => {
      const response = await this.requestOnce(method, path, data).catch((error: Error) => {
        throw new pRetry.AbortError(this.unreachableError(error));
      });
      const isRetryable = response.status === 429 || (method === "GET" && response.status >= 500);
      if (!isRetryable || attemptNumber > RETRIES || response.retryAfterSeconds > MAX_RETRY_AFTER_SECONDS)
        return response;
      if (response.retryAfterSeconds >= 2)
        console.error(`${this.hostname} is busy. Waiting ${Math.ceil(response.retryAfterSeconds)} seconds.`);
      await sleep(response.retryAfterSeconds * 1000);
      throw new Error(`HTTP ${response.status}`);
    };
    return pRetry(attempt, { retries: RETRIES, minTimeout: 100 });
  }

  private async requestOnce(method: Method, path: string, data?: object): Promise<CloudResponse> {
    const { statusCode, headers, body } = await request(`https://${this.hostname}/api/v2${path}`, {
      method,
      headers: { authorization: `Bearer ${this.credential.token.trim()}`, "content-type": "application/vnd.api+json" },
      body: data && JSON.stringify({ data }),
      dispatcher: this.dispatcherOf(`https://${this.hostname}`),
      ...TIMEOUTS,
    });
    const waitSeconds = Number(headers["retry-after"]) || Number(headers["x-ratelimit-reset"]) || 0;
    const text = await body.text();
    const location = headers.location?.toString();
    return {
      status: statusCode,
      document: tryParseDocument(text),
      text,
      location,
      retryAfterSeconds: Math.max(0, waitSeconds),
    };
  }

  private documentOrThrow(
    method: Method,
    path: string,
    { status, document }: CloudResponse,
  ): CloudResponse["document"] {
    if (status === 202 || status === 204 || (status < 300 && document?.data)) return document;
    const { hostname } = this;
    const { source } = this.credential;
    if (status === 401) {
      const fix = `replace it there: it is wrong or has expired. \`terraform login ${hostname}\` makes a new one.`;
      throw new Failure(`${hostname} refused the token from ${source} (401).`, fix);
    }
    const reasons = [document?.errors ?? []].flat().map((e) => (typeof e === "string" ? e : (e.detail ?? e.title)));
    const errorDetails = this.redactToken(reasons.length ? `: ${reasons.join("; ")}` : "");
    const message = `${hostname} answered ${status} to ${method} ${path}${errorDetails}`;
    if (status === 403 || status === 404) {
      const fix = `use a token that may manage the organization's workspaces and projects. This one is from ${source}.`;
      throw new Failure(message, fix);
    }
    if (status === 429 || status >= 500) throw new Failure(message, "wait a minute, and run this again.");
    if (status < 400) throw new Failure(message, "check state.hostname: this is not the Terraform Cloud API.");
    throw new Failure(message, "check the names and terraformVersion under state, then run this again.");
  }

  private unreachableError(error: Error & { code?: string }): Failure {
    const fix = /CERT|SIGNATURE/.test(error.code ?? "")
      ? "name the file of its certificate authority in NODE_EXTRA_CA_CERTS."
      : "check state.hostname, the network and HTTPS_PROXY, then run this again.";
    return new Failure(`Cannot reach ${this.hostname}: ${this.redactToken(error.message || String(error.code))}`, fix);
  }

  private redactToken(text: string): string {
    return text.replaceAll(this.credential.token.trim(), "(the token)");
  }
}
