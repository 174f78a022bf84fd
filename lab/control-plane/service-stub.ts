// The API server calls Services for aggregated APIs and for conversion webhooks. No container runs in the lab, and no
// call may leave this machine, so this stub server answers all of those calls.
import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { join } from "node:path";
import { rmSync } from "node:fs";
import { createPrivateTempFolder } from "../../src/data/folders";

export interface ServiceStub {
  /** For the API server's `--egress-selector-config-file`. */
  egressSelector: object;
  /** Sets the stub's TLS certificate. It accepts calls only after this. */
  useCertificate(credentials: { cert: string; key: string }): void;
  stop(): void;
}

/** Starts the stub. It answers discovery requests with an API that has no resources. */
export async function startServiceStub(): Promise<ServiceStub> {
  const service = createTlsServer(({ url = "" }, response) => {
    const groupVersion = /^\/apis\/([^/?]+\/[^/?]+)(\?|$)/.exec(url)?.[1];
    const body = groupVersion
      ? { kind: "APIResourceList", apiVersion: "v1", groupVersion, resources: [] }
      : { kind: "Status", apiVersion: "v1", status: "Failure", reason: "NotFound", code: 404 };
    response.writeHead(groupVersion ? 200 : 404, { "content-type": "application/json" }).end(JSON.stringify(body));
  });
  const proxy = createServer().on("connect", (_request, socket) => {
    socket.on("error", () => undefined).write("HTTP/1.1 200 OK\r\n\r\n");
    service.emit("connection", socket);
  });
  // The path of the lab's own folder may be too long for a Unix socket.
  const folder = createPrivateTempFolder();
  const udsName = join(folder, "services.sock");
  await once(proxy.listen(udsName), "listening");
  const connection = { proxyProtocol: "HTTPConnect", transport: { uds: { udsName } } };
  return {
    egressSelector: {
      apiVersion: "apiserver.k8s.io/v1beta1",
      kind: "EgressSelectorConfiguration",
      egressSelections: [{ name: "cluster", connection }],
    },
    useCertificate: (credentials) => service.setSecureContext(credentials),
    stop() {
      proxy.close();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
