// Small charts of our own, and servers for them on loopback.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import execa from "execa";
import express from "express";
import { generate } from "selfsigned";
import { installToolsets, condaPrefixOf, programPathOf } from "../../lab/host/install";
import { object, workloadSpec } from "./builders";
import { type Files, folderWith } from "./files";

/** The folder with the lab's helm and kustomize. */
export async function labPrograms() {
  await installToolsets((_title, work) => work());
  return join(condaPrefixOf("tools"), "bin");
}

/** A chart with one Deployment, whose pods take `nodeSelector` and `image` from the values, and with these further templates. */
export function chartFiles(folder: string, name: string, version: string, templates: Files = {}): Files {
  const spec = workloadSpec(name, {
    nodeSelector: "NODES",
    containers: [{ name: "main", image: "{{ .Values.image }}" }],
  });
  const deployment = JSON.stringify(object("apps/v1", "Deployment", name, { spec })).replace(
    '"NODES"',
    "{{ toJson .Values.nodeSelector }} ",
  );
  const files = {
    "Chart.yaml": { apiVersion: "v2", name, version },
    "values.yaml": { image: `${name}:${version}`, nodeSelector: {} },
    "templates/deployment.yaml": `# The workload.\n${deployment.replace(/\}(?=\})(?<! \})/g, "} ")}`,
    ...Object.fromEntries(Object.entries(templates).map(([file, content]) => [`templates/${file}`, content])),
  };
  return Object.fromEntries(Object.entries(files).map(([path, content]) => [join(folder, path), content]));
}

/** Packages charts, each given as its files, and returns the folder of their archives. */
export async function packaged(...charts: Files[]) {
  await labPrograms();
  const folder = folderWith();
  for (const files of charts)
    await execa(programPathOf("tools", "helm"), ["package", folderWith(files), "--destination", folder]);
  return folder;
}

/** Refuses a request that lacks `login`, which is `USER:PASSWORD`. Without one it lets every request pass. */
function requireLogin(login?: string): express.RequestHandler {
  return (request, response, next) => {
    if (!login || request.headers.authorization === `Basic ${btoa(login)}`) return next();
    response.set("www-authenticate", 'Basic realm="charts"').sendStatus(401);
  };
}

/** A chart repository of the archives in a folder. */
export async function serveRepository(archives: string, { login, port = 0 }: { login?: string; port?: number } = {}) {
  const index = folderWith();
  await execa("cp", ["-r", `${archives}/.`, index]);
  await execa(programPathOf("tools", "helm"), ["repo", "index", index]);
  const server = express().use(requireLogin(login), express.static(index)).listen(port, "127.0.0.1");
  await once(server, "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    stop: () => void server.close().closeAllConnections(),
  };
}

/** An OCI registry that holds one chart. Its clients need `certificate`, the path of what to trust. */
export async function serveRegistry(archives: string, name: string, version: string, login?: string) {
  const blobs = new Map<string, Buffer>();
  const stored = (mediaType: string, bytes: Buffer) => {
    const digest = `sha256:${createHash("sha256").update(bytes).digest("hex")}`;
    blobs.set(digest, bytes);
    return { mediaType, digest, size: bytes.length };
  };
  const json = (data: object) => Buffer.from(JSON.stringify(data));
  const config = stored("application/vnd.cncf.helm.config.v1+json", json({ apiVersion: "v2", name, version }));
  const layer = stored(
    "application/vnd.cncf.helm.chart.content.v1.tar+gzip",
    readFileSync(join(archives, `${name}-${version}.tgz`)),
  );
  const manifest = stored(
    "application/vnd.oci.image.manifest.v1+json",
    json({ schemaVersion: 2, config, layers: [layer] }),
  );

  const app = express()
    .use(requireLogin(login))
    .get("/v2/", (_request, response) => void response.json({}))
    .get(`/v2/${name}/tags/list`, (_request, response) => void response.json({ name, tags: [version] }))
    .get(`/v2/${name}/:kind/:reference`, ({ params: { reference } }, response) => {
      const digest = reference === version ? manifest.digest : reference;
      if (!blobs.has(digest)) return void response.sendStatus(404);
      response.set({ "content-type": manifest.mediaType, "docker-content-digest": digest }).send(blobs.get(digest));
    });
  const extensions = [{ name: "subjectAltName" as const, altNames: [{ type: 7 as const, ip: "127.0.0.1" }] }];
  const { cert, private: key } = await generate([{ name: "commonName", value: "registry" }], {
    algorithm: "sha256",
    extensions,
  });
  const certificate = join(folderWith(), "registry.pem");
  writeFileSync(certificate, cert);
  const server = createServer({ cert, key }, app).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    url: `oci://127.0.0.1:${(server.address() as AddressInfo).port}`,
    certificate,
    stop: () => void server.close().closeAllConnections(),
  };
}
