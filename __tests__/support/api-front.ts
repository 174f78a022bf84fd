// Puts a TLS proxy in front of each API server of a lab. Go sends nothing for loopback through HTTPS_PROXY, so
// a second proxy, in front of the lab's EKS API, gives out the first as the cluster's endpoint.
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import * as http from "node:http";
import * as https from "node:https";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { buffer } from "node:stream/consumers";
import { LabFolder } from "../../lab/host/folder";
import type { Lab } from "./lab";

/** Returns the Status object to answer with, or undefined to pass the request on. */
export type Interceptor = (request: http.IncomingMessage) => { code: number } | undefined;

const ENDPOINT_IN_JSON = /(?<="endpoint":\s*")https:\/\/127\.0\.0\.1:\d+/;

/** The certificate chain and key of the lab's API server at this endpoint, unless it has stopped. */
function certificateOf(lab: Lab, endpoint: string) {
  const clusters = new LabFolder(lab.dir).path("clusters");
  for (const name of readdirSync(clusters)) {
    const read = (file: string) => readFileSync(join(clusters, name, file), "utf8");
    if (!existsSync(join(clusters, name, "admin.json")) || !read("admin.json").includes(`"${endpoint}"`)) continue;
    return { cert: read("certificates/apiserver.crt"), key: read("certificates/apiserver.key") };
  }
  return undefined;
}

function apiProxy(endpoint: string, certificate: { cert: string; key: string }, intercept: Interceptor) {
  const agent = new https.Agent({ ca: certificate.cert, keepAlive: true });
  const server = https.createServer(certificate, (request, response) => {
    const status = intercept(request);
    if (status) {
      request.resume();
      response.writeHead(status.code, { "content-type": "application/json" }).end(JSON.stringify(status));
      return;
    }
    const options = { agent, path: request.url, method: request.method, headers: request.headers };
    const forwarded = https.request(endpoint, options, (reply) => {
      // A watch sends its headers long before its first event.
      response.writeHead(Number(reply.statusCode), reply.headers).flushHeaders();
      pipeline(reply, response, () => undefined);
    });
    request.pipe(forwarded).on("error", () => response.destroy());
  });
  return server.on("close", () => agent.destroy());
}

function eksProxy(endpoint: string, rewrite: (body: string) => Promise<string>) {
  return http.createServer((request, response) => {
    const options = { agent: false, path: request.url, method: request.method, headers: request.headers };
    const forwarded = http.request(endpoint, options, (reply) => {
      const relay = async () => {
        const body = await rewrite((await buffer(reply)).toString());
        const headers = { ...reply.headers, "content-length": String(Buffer.byteLength(body)) };
        delete headers["transfer-encoding"];
        response.writeHead(Number(reply.statusCode), headers).end(body);
      };
      relay().catch(() => response.destroy());
    });
    request.pipe(forwarded).on("error", () => response.destroy());
  });
}

/** Points `lab.env` at the proxies until `stop`. Hosted runs do not take that environment, and pass them by. */
export async function startApiFront(lab: Lab, intercept: Interceptor) {
  const servers: (http.Server | https.Server)[] = [];
  const ports = new Map<string, Promise<number>>();

  async function listen(server: http.Server | https.Server) {
    servers.push(server);
    // Closing an idle connection can race with a client that reuses it, which would be a fault that nobody chose.
    server.keepAliveTimeout = 0;
    await once(server.listen(0, "127.0.0.1").unref(), "listening");
    return (server.address() as AddressInfo).port;
  }

  async function withProxyEndpoint(body: string) {
    const endpoint = ENDPOINT_IN_JSON.exec(body)?.[0];
    if (!endpoint) return body;
    if (!ports.has(endpoint)) {
      const certificate = certificateOf(lab, endpoint);
      if (!certificate) return body;
      ports.set(endpoint, listen(apiProxy(endpoint, certificate, intercept)));
    }
    return body.replace(ENDPOINT_IN_JSON, `https://127.0.0.1:${await ports.get(endpoint)}`);
  }

  const eksEndpoint = String(lab.env.AWS_ENDPOINT_URL_EKS);
  lab.env.AWS_ENDPOINT_URL_EKS = `http://127.0.0.1:${await listen(eksProxy(eksEndpoint, withProxyEndpoint))}`;

  return {
    stop: () => {
      lab.env.AWS_ENDPOINT_URL_EKS = eksEndpoint;
      for (const server of servers) server.close().closeAllConnections();
    },
  };
}
