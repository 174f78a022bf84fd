import { generateKeyPairSync, randomUUID } from "node:crypto";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import execa from "execa";
import { Agent, request } from "undici";
import { installToolsets, programPathOf } from "../../lab/host/install";
import { freePort } from "../../lab/host/ports";
import { until } from "./lab";

export type ApiServer = Awaited<ReturnType<typeof startApiServer>>;

/**
 * The lab's etcd and kube-apiserver with nothing of ours around them: no CRDs, webhooks or controllers.
 * It serves the given CRDs.
 */
export async function startApiServer(definitions: object[]) {
  await installToolsets((_title, work) => work());
  const dir = mkdtempSync(join(tmpdir(), "ekstack-api-"));
  const write = (name: string, content: string | Buffer) => {
    writeFileSync(join(dir, name), content, { mode: 0o600 });
    return join(dir, name);
  };
  const run = (program: string, flags: object) => {
    const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
    return execa(programPathOf("tools", program), args, { reject: false, stdio: "ignore" });
  };

  const [clients, peers, port] = await Promise.all([freePort(), freePort(), freePort()]);
  const etcd = `http://127.0.0.1:${clients}`;
  const server = `https://127.0.0.1:${port}`;
  const token = randomUUID();
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const key = write("signing.key", privateKey.export({ type: "sec1", format: "pem" }));
  const processes = [
    run("etcd", {
      "data-dir": join(dir, "etcd"),
      "listen-client-urls": etcd,
      "advertise-client-urls": etcd,
      "listen-peer-urls": `http://127.0.0.1:${peers}`,
      "unsafe-no-fsync": true,
    }),
    run("kube-apiserver", {
      "etcd-servers": etcd,
      "bind-address": "127.0.0.1",
      "advertise-address": "127.0.0.1",
      "secure-port": port,
      "endpoint-reconciler-type": "none",
      "cert-dir": dir,
      "service-account-issuer": "https://kubernetes.default.svc",
      "service-account-key-file": key,
      "service-account-signing-key-file": key,
      "token-auth-file": write("tokens.csv", `${token},admin,admin,system:masters\n`),
    }),
  ];

  let dispatcher: Agent | undefined;
  async function stop() {
    await dispatcher?.close();
    for (const running of processes) running.kill("SIGKILL");
    await Promise.all(processes);
    rmSync(dir, { recursive: true, force: true });
  }

  /** A GET, or a POST of YAML or JSON, which the server parses itself. */
  async function call(path: string, text?: string) {
    const { statusCode, headers, body } = await request(server + path, {
      dispatcher,
      method: text === undefined ? "GET" : "POST",
      headers: { authorization: `Bearer ${token}`, "content-type": "application/yaml" },
      body: text,
    });
    return { status: statusCode, text: await body.text(), warnings: [headers.warning ?? []].flat() };
  }

  const certificate = join(dir, "apiserver.crt");
  try {
    await until("the API server's key", () => existsSync(join(dir, "apiserver.key")));
    dispatcher = new Agent({ connect: { ca: readFileSync(certificate) } });
    await until("the API server", async () => (await call("/readyz")).status === 200);
    for (const definition of definitions) {
      const { status, text } = await call(
        "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
        JSON.stringify(definition),
      );
      if (status !== 201) throw new Error(`The API server refused a CRD: ${JSON.parse(text).message}`);
      const { group, names } = JSON.parse(text).spec;
      await until(names.kind, async () =>
        (await call(`/openapi/v3/apis/${group}/v1`)).text.includes(`/${names.plural}"`),
      );
    }
  } catch (error) {
    await stop();
    throw error;
  }

  const kubeconfig = write(
    "kubeconfig",
    JSON.stringify({
      clusters: [{ name: "bare", cluster: { server, "certificate-authority": certificate } }],
      users: [{ name: "bare", user: { token } }],
      contexts: [{ name: "bare", context: { cluster: "bare", user: "bare" } }],
      "current-context": "bare",
    }),
  );
  const kubectl = [
    programPathOf("tools", "kubectl"),
    `--kubeconfig=${kubeconfig}`,
    `--cache-dir=${join(dir, "cache")}`,
  ];
  return { call, kubectl, stop };
}
