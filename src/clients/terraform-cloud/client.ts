import { setTimeout as sleep } from "node:timers/promises";
import { memoize } from "es-toolkit/function/memoize";
import pRetry from "p-retry";
import { request } from "undici";
import { Failure } from "../../diagnostics/failure";
import { dispatcherFor } from "../proxy";
import type { Credential } from "./token";

export interface Resource<Attributes = object> {
  id: string;
  attributes: Attributes;
  relationships?: Record<string, { data?: { id: string } | null } | undefined>;
}

type Method = "GET" | "POST" | "PATCH" | "DELETE";

interface Answer {
  status: number;
  document?: {
    data?: unknown;
    meta?: { pagination?: { "next-page"?: number | null } };
    errors?: (string | { title?: string; detail?: string })[];
  };
  text: string;
  location?: string;
  /** How long the server asks us to wait, in seconds. */
  pause: number;
}

const RETRIES = 6;
const LONGEST_PAUSE_SECONDS = 60;
const TIMEOUTS = { headersTimeout: 60_000, bodyTimeout: 60_000 };

function parsed(text: string): Answer["document"] {
  try {
    return (JSON.parse(text) as Answer["document"] | null) ?? undefined;
  } catch {
    return undefined;
  }
}

/** The Terraform Cloud API. The token goes to this host only, never with a link or a redirect. */
export class CloudClient {
  private readonly dispatcherOf = memoize((origin: string) => dispatcherFor(origin));

  constructor(
    readonly hostname: string,
    private readonly credential: Credential,
  ) {}

  /** Returns undefined for a 404, which the API also sends for a resource that the token may not see. */
  async find<T>(path: string): Promise<Resource<T> | undefined> {
    const answer = await this.answer("GET", path);
    return answer.status === 404 ? undefined : (this.checked("GET", path, answer)?.data as Resource<T>);
  }

  /** Every page of a list. */
  async list<T>(path: string, filter: Record<string, string> = {}): Promise<Resource<T>[]> {
    const items: Resource<T>[] = [];
    for (let page = 1; ; page++) {
      const query = new URLSearchParams({ ...filter, "page[number]": String(page), "page[size]": "100" });
      const document = this.checked("GET", path, await this.answer("GET", `${path}?${query.toString()}`));
      items.push(...(document?.data as Resource<T>[]));
      if ((document?.meta?.pagination?.["next-page"] ?? 0) <= page) return items;
    }
  }

  async send<T>(method: Exclude<Method, "GET">, path: string, data?: object): Promise<Resource<T>> {
    return this.checked(method, path, await this.answer(method, path, data))?.data as Resource<T>;
  }

  /** Returns the raw body at `path`, for responses that are not JSON:API resources. It follows one redirect. */
  async file(path: string): Promise<string> {
    const answer = await this.answer("GET", path);
    if (answer.location) return this.download(new URL(answer.location, `https://${this.hostname}`).href);
    if (answer.status !== 200) this.checked("GET", path, answer);
    return answer.text;
  }

  /** Downloads from a URL that the API returned. Such a URL carries its own authorization, so no token is sent. */
  async download(url: string): Promise<string> {
    const { statusCode, body } = await request(url, {
      dispatcher: this.dispatcherOf(new URL(url).origin),
      ...TIMEOUTS,
    }).catch((error: Error) => Promise.reject(this.unreachable(error)));
    const text = await body.text();
    if (statusCode < 300) return text;
    throw new Failure(`${new URL(url).host} answered ${statusCode} to a download.`, "run this again.");
  }

  /** Retries after a rate limit. A server error is retried only for a read, because a write may have succeeded. */
  private answer(method: Method, path: string, data?: object): Promise<Answer> {
    const attempt = async (number: number): Promise<Answer> => {
      const answer = await this.once(method, path, data).catch((error: Error) => {
        throw new pRetry.AbortError(this.unreachable(error));
      });
      const passing = answer.status === 429 || (method === "GET" && answer.status >= 500);
      if (!passing || number > RETRIES || answer.pause > LONGEST_PAUSE_SECONDS) return answer;
      if (answer.pause >= 2) console.error(`${this.hostname} is busy. Waiting ${Math.ceil(answer.pause)} seconds.`);
      await sleep(answer.pause * 1000);
      throw new Error(`HTTP ${answer.status}`);
    };
    return pRetry(attempt, { retries: RETRIES, minTimeout: 100 });
  }

  private async once(method: Method, path: string, data?: object): Promise<Answer> {
    const { statusCode, headers, body } = await request(`https://${this.hostname}/api/v2${path}`, {
      method,
      headers: { authorization: `Bearer ${this.credential.token.trim()}`, "content-type": "application/vnd.api+json" },
      body: data && JSON.stringify({ data }),
      dispatcher: this.dispatcherOf(`https://${this.hostname}`),
      ...TIMEOUTS,
    });
    const pause = Number(headers["retry-after"]) || Number(headers["x-ratelimit-reset"]) || 0;
    const [text, location] = [await body.text(), headers.location?.toString()];
    return { status: statusCode, document: parsed(text), text, location, pause: Math.max(0, pause) };
  }

  private checked(method: Method, path: string, { status, document }: Answer): Answer["document"] {
    if (status === 202 || status === 204 || (status < 300 && document?.data)) return document;
    const { hostname } = this;
    const { source } = this.credential;
    if (status === 401) {
      const fix = `replace it there: it is wrong or has expired. \`terraform login ${hostname}\` makes a new one.`;
      throw new Failure(`${hostname} refused the token from ${source} (401).`, fix);
    }
    const reasons = [document?.errors ?? []].flat().map((e) => (typeof e === "string" ? e : (e.detail ?? e.title)));
    const said = this.withoutToken(reasons.length ? `: ${reasons.join("; ")}` : "");
    const message = `${hostname} answered ${status} to ${method} ${path}${said}`;
    if (status === 403 || status === 404) {
      const fix = `use a token that may manage the organization's workspaces and projects. This one is from ${source}.`;
      throw new Failure(message, fix);
    }
    if (status === 429 || status >= 500) throw new Failure(message, "wait a minute, and run this again.");
    if (status < 400) throw new Failure(message, "check state.hostname: this is not the Terraform Cloud API.");
    throw new Failure(message, "check the names and terraformVersion under state, then run this again.");
  }

  private unreachable(error: Error & { code?: string }): Failure {
    const fix = /CERT|SIGNATURE/.test(error.code ?? "")
      ? "name the file of its certificate authority in NODE_EXTRA_CA_CERTS."
      : "check state.hostname, the network and HTTPS_PROXY, then run this again.";
    return new Failure(`Cannot reach ${this.hostname}: ${this.withoutToken(error.message || String(error.code))}`, fix);
  }

  private withoutToken(text: string): string {
    return text.replaceAll(this.credential.token.trim(), "(the token)");
  }
}
