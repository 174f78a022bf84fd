import type { RequestListener } from "node:http";
import { createServer, type Server } from "node:https";
import { generate } from "selfsigned";
import type { LabConditions } from "../conditions";
import { listenOnLoopback } from "../host/ports";
import { cloudApi } from "./api";
import type { Runner } from "./runs/run";
import { newToken } from "./store";

export interface HttpsServer {
  server: Server;
  /** The host and the port. */
  hostname: string;
  certificate: string;
}

/**
 * Serves HTTPS, the only protocol that Terraform uses for Terraform Cloud. The self-signed certificate is valid only
 * for 127.0.0.1, and cannot sign other certificates.
 */
export async function serveHttps(listener: RequestListener): Promise<HttpsServer> {
  const { cert, private: key } = await generate([{ name: "commonName", value: "ekstack lab" }], {
    keyType: "ec",
    algorithm: "sha256",
    extensions: [
      { name: "basicConstraints", cA: false, critical: true },
      { name: "extKeyUsage", serverAuth: true },
      { name: "subjectAltName", altNames: [{ type: 7, ip: "127.0.0.1" }] },
    ],
  });
  const server = createServer({ cert, key, keepAliveTimeout: 0 }, listener);
  return { server, hostname: `127.0.0.1:${await listenOnLoopback(server)}`, certificate: cert };
}

/** Starts an empty Terraform Cloud with a token of its own. */
export async function startCloud(runner: Runner, conditions?: LabConditions): Promise<HttpsServer & { token: string }> {
  const token = newToken();
  return { ...(await serveHttps(cloudApi(token, runner, conditions))), token };
}
