import { chmodSync } from "node:fs";
import { join } from "node:path";
import execa from "execa";
import express, { type RequestHandler } from "express";
import { cloudApi } from "../../lab/cloud/api";
import { type HttpsServer, serveHttps } from "../../lab/cloud/server";
import { config, role } from "../support/builders";
import { cloudCaller, StandInRunner } from "../support/cloud";
import { type Files, folderWith } from "../support/files";
import { EKSTACK } from "../support/lab";

const TOKEN = "test.atlasv1.right";
const WRONG = "test.atlasv1.wrong";
const CLUSTER = "demo-ap-northeast-1-cluster";
const KUBE = "demo-ap-northeast-1-kube";
const EVERYTHING = { project: "Platform", runTrigger: true, planRole: role("plan"), applyRole: role("apply") };

let cloud: HttpsServer;
let call: ReturnType<typeof cloudCaller>;
let api: RequestHandler;
/** Stands before the API, to play a server in trouble. */
let trouble: RequestHandler;
let writes: string[];

beforeAll(async () => {
  const app = express().use(
    (request, response, next) => {
      if (request.method !== "GET") writes.push(`${request.method} ${request.path}`);
      void trouble(request, response, next);
    },
    (request, response, next) => api(request, response, next),
  );
  cloud = await serveHttps(app);
  call = cloudCaller({ ...cloud, token: TOKEN });
});
afterAll(() => cloud.server.close());
beforeEach(() => {
  api = cloudApi(TOKEN, new StandInRunner());
  trouble = (_request, _response, next) => next();
  writes = [];
});

const credentials = (token: string) => JSON.stringify({ credentials: { [cloud.hostname]: { token } } });
const signedIn = (token = TOKEN) => ({ ".terraform.d/credentials.tfrc.json": credentials(token) });

/** Runs the command in a new home folder, with none of this machine's settings. */
async function setup(state: object = {}, { args = ["--yes"], files = signedIn() as Files, env = {} } = {}) {
  const dir = folderWith({
    "eks.yaml": config({ state: { backend: "cloud", organization: "acme", hostname: cloud.hostname, ...state } }),
    "ca.pem": cloud.certificate,
    ...files,
  });
  for (const path of Object.keys(files)) chmodSync(join(dir, path), 0o700);
  writes = [];
  const result = await execa(process.execPath, [EKSTACK, "--debug", "cloud", "setup", ...args], {
    cwd: dir,
    env: { HOME: dir, NODE_EXTRA_CA_CERTS: join(dir, "ca.pem"), ...env },
    extendEnv: false,
    reject: false,
    all: true,
  });
  expect(result.all).not.toContain("atlasv1");
  return result;
}

const workspace = async (name: string) => (await call("GET", `/organizations/acme/workspaces/${name}`)).data;
const create = async (name: string, attributes = {}) =>
  (await call("POST", "/organizations/acme/workspaces", { type: "workspaces", attributes: { name, ...attributes } }))
    .data;
const listed = async (name: string, what: string) =>
  (await call("GET", `/workspaces/${(await workspace(name)).id}/${what}`)).data.map(
    ({ attributes }: { attributes: object }) => attributes,
  );
const readers = () => listed(CLUSTER, "relationships/remote-state-consumers");
const triggers = () => listed(KUBE, "run-triggers?filter[run-trigger][type]=inbound");

test("it makes, pins and links both workspaces, and a second run writes nothing", async () => {
  const first = await setup(EVERYTHING);
  expect(first.exitCode).toBe(0);
  expect(first.stdout).toContain(`"organization:acme:project:Platform:workspace:${KUBE}:run_phase:plan"`);
  const [project] = (await call("GET", "/organizations/acme/projects?filter[names]=Platform")).data;
  for (const name of [CLUSTER, KUBE]) {
    expect(await workspace(name)).toMatchObject({
      attributes: { "terraform-version": "1.15.5", "global-remote-state": false },
      relationships: { project: { data: { id: project.id } } },
    });
    expect(await listed(name, "vars")).toMatchObject([
      { key: "TFC_AWS_PLAN_ROLE_ARN", value: role("plan"), category: "env" },
      { key: "TFC_AWS_APPLY_ROLE_ARN", value: role("apply"), category: "env" },
      { key: "TFC_AWS_PROVIDER_AUTH", value: "true", category: "env" },
    ]);
  }
  expect(await readers()).toMatchObject([{ name: KUBE }]);
  expect(await triggers()).toMatchObject([{ "sourceable-name": CLUSTER }]);

  const second = await setup(EVERYTHING, { args: ["--json"] });
  expect(JSON.parse(second.stdout)).toMatchObject({ changes: [], applied: false, terraform: `${first.stdout}\n` });
  expect(writes).toEqual([]);
});

test.each([
  [[], 2],
  [["--dry-run"], 0],
])("with %j and no terminal it shows what it would do, and does nothing", async (args, exitCode) => {
  const result = await setup({}, { args });
  expect(result.stderr).toContain(`- share the state of ${CLUSTER} with ${KUBE} alone`);
  expect([result.exitCode, writes]).toEqual([exitCode, []]);
});

test("with tfe_outputs nothing is shared, and nothing optional is set unasked", async () => {
  expect((await setup({ outputs: "tfe_outputs" })).stderr).toContain("TFE_TOKEN");
  expect([await readers(), await triggers(), await listed(KUBE, "vars")]).toEqual([[], [], []]);
});

test("it corrects workspaces that exist, and keeps variables that are not its own", async () => {
  const { id } = await create(CLUSTER, { "terraform-version": "1.9.0", "global-remote-state": true });
  for (const attributes of [
    { key: "TFC_AWS_PLAN_ROLE_ARN", value: role("old"), category: "env" },
    { key: "TFC_AWS_APPLY_ROLE_ARN", value: "hidden", category: "env", sensitive: true },
    { key: "TFC_AWS_PROVIDER_AUTH", value: "theirs", category: "terraform" },
  ]) {
    await call("POST", `/workspaces/${id}/vars`, { type: "vars", attributes });
  }
  const { stderr } = await setup(EVERYTHING);
  expect(stderr).toContain(`version of ${CLUSTER} from 1.9.0 to 1.15.5`);
  expect(stderr).toContain(`move ${CLUSTER} to project Platform`);
  expect(await readers()).toMatchObject([{ name: KUBE }]);
  const values = (await listed(CLUSTER, "vars")).map(({ value }: { value: string }) => value);
  expect(values).toEqual([role("plan"), "theirs", role("apply"), "true"]);
  expect((await setup(EVERYTHING)).stderr).toContain("Nothing to change");
});

test("it reads every page of a list", async () => {
  const cluster = await create(CLUSTER);
  const kube = await create(KUBE);
  const other = await create("other");
  await call("POST", `/workspaces/${cluster.id}/relationships/remote-state-consumers`, [kube, other]);
  for (const data of [other, cluster]) {
    await call("POST", `/workspaces/${kube.id}/run-triggers`, { relationships: { sourceable: { data } } });
  }
  trouble = (request, _response, next) => {
    request.url = request.url.replace(/(size%5D=)\d+/, (_, name) => `${name}1`);
    next();
  };
  const { exitCode, stderr } = await setup({ runTrigger: true });
  expect(stderr).toContain("alone, and no longer with other");
  expect(stderr).not.toContain("queue a run");
  expect([exitCode, await readers()]).toMatchObject([0, [{ name: KUBE }]]);
});

describe("a server that says no", () => {
  test("401 names where the token came from", async () => {
    const { exitCode, stderr } = await setup({}, { files: signedIn(WRONG) });
    expect(stderr).toMatch(/refused the token from .*credentials.tfrc.json \(401\)/);
    expect([exitCode, writes]).toEqual([2, []]);
  });

  test("404 for the organization stops before any change", async () => {
    trouble = (_request, response) => void response.status(404).json({ errors: [{ title: "not found" }] });
    const { exitCode, stderr } = await setup();
    expect(stderr).toContain("no organization acme that this token may see");
    expect([exitCode, writes]).toEqual([2, []]);
  });

  test("404 midway says how far it came, and the next run does the rest", async () => {
    const working = trouble;
    trouble = ({ path, headers }, response, next) =>
      path.endsWith("/run-triggers") ? void response.status(404).json({ errors: [headers.authorization] }) : next();
    const { exitCode, stderr } = await setup({ runTrigger: true });
    expect(stderr).toMatch(/^Could not queue a run.*\n.*404.*\n3 of 4 changes were made.*\nFix: use a token that may/m);
    expect(exitCode).toBe(2);
    trouble = working;
    expect((await setup({ runTrigger: true })).exitCode).toBe(0);
    expect(writes).toEqual([expect.stringMatching(/^POST .*run-triggers$/)]);
  });

  test("429 is waited out, for reads and writes", async () => {
    let count = 0;
    trouble = (_request, response, next) =>
      count++ % 2 ? next() : void response.status(429).set("X-RateLimit-Reset", "0.01").end();
    expect((await setup()).exitCode).toBe(0);
    trouble = (_request, _response, next) => next();
    expect(await readers()).toMatchObject([{ name: KUBE }]);
  });

  test("429 for an hour is reported", async () => {
    trouble = (_request, response) => void response.status(429).set("Retry-After", "3600").end();
    expect(await setup()).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("answered 429") });
  });

  test("a write that meets a server error is not sent again", async () => {
    trouble = ({ method }, response, next) => (method === "GET" ? next() : void response.status(502).send("<html>"));
    expect([(await setup()).exitCode, writes.length]).toEqual([2, 1]);
  });

  test("a page that is not the API, and an unknown certificate, are each named", async () => {
    trouble = (_request, response) => void response.send("<html>Sign in</html>");
    expect((await setup()).stderr).toContain("this is not the Terraform Cloud API");
    expect((await setup({}, { env: { NODE_EXTRA_CA_CERTS: "" } })).stderr).toContain("in NODE_EXTRA_CA_CERTS");
  });
});

describe("the token is found as Terraform finds it", () => {
  const works = async (files: Files, env = {}) =>
    expect(await setup({}, { args: ["--dry-run"], files, env })).toMatchObject({ exitCode: 0 });
  const block = () => `# credentials "x" {}\ncredentials "${cloud.hostname}" {\n  token = "${TOKEN}"\n}\n`;

  test("in TF_TOKEN_* before any file", () =>
    works(signedIn(WRONG), { [`TF_TOKEN_${cloud.hostname.replaceAll(".", "_")}`]: TOKEN }));

  test("in ~/.terraformrc", () => works({ ".terraformrc": block() }));

  test("from a credentials helper", () =>
    works({
      ".terraformrc": 'credentials_helper "vault" {\n  args = ["-q"]\n}\n',
      ".terraform.d/plugins/terraform-credentials-vault": `#!/bin/sh\n[ "$*" = "-q get ${cloud.hostname}" ] && echo '{"token": "${TOKEN}"}'`,
    }));

  test("in TF_CLI_CONFIG_FILE, which hides the user's files", async () => {
    const env = { TF_CLI_CONFIG_FILE: "own.tfrc" };
    await works({ ...signedIn(WRONG), "own.tfrc": block() }, env);
    const { stderr } = await setup({}, { files: { ...signedIn(), "own.tfrc": "" }, env });
    expect(stderr).toContain(`There is no Terraform token for ${cloud.hostname}`);
  });

  test("a broken file is named, and not quoted", async () => {
    const { exitCode, stderr } = await setup({}, { files: { ".terraformrc": block().replace(/"\n\}/, "") } });
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining(".terraformrc cannot be read")]);
  });
});

test("a plan role alone does not turn dynamic credentials on, which would fail every apply", async () => {
  const { stderr } = await setup({ planRole: role("plan") });
  expect(await listed(CLUSTER, "vars")).toEqual([]);
  expect(stderr).toContain("state.applyRole");
});
