import { hash } from "node:crypto";
import { Agent, request } from "undici";
import { redactPlan } from "../../lab/cloud/runs/redact";
import { startCloud } from "../../lab/cloud/server";
import { cloudCaller, StandInRunner } from "../support/cloud";
import { until } from "../support/lab";

let cloud: Awaited<ReturnType<typeof startCloud>>;
let call: ReturnType<typeof cloudCaller>;
let runner: StandInRunner;

beforeEach(async () => {
  cloud = await startCloud((runner = new StandInRunner()));
  call = cloudCaller(cloud);
});
afterEach(() => cloud.server.close());

async function create(name: string) {
  const { data } = await call("POST", "/organizations/acme/workspaces", { type: "workspaces", attributes: { name } });
  return { type: "workspaces", id: data.id, path: `/workspaces/${data.id}` };
}

async function push(path: string, serial: number, lineage = "one") {
  const text = JSON.stringify({ serial, lineage, outputs: { key: { value: "k", type: "string", sensitive: true } } });
  const attributes = { serial, lineage, md5: hash("md5", text), state: btoa(text) };
  return (await call("POST", `${path}/state-versions`, { type: "state-versions", attributes })).status;
}

test("another token is refused", async () => {
  expect((await cloudCaller({ ...cloud, token: "other" })("GET", "/organizations/acme")).status).toBe(401);
});

test("lists come 20 at a time", async () => {
  for (let index = 0; index < 21; index++) await create(`w${index}`);
  const first = await call("GET", "/organizations/acme/workspaces");
  expect([first.data.length, first.meta.pagination["next-page"]]).toEqual([20, 2]);
  expect(await call("GET", "/organizations/acme/workspaces?page[number]=2")).toMatchObject({
    data: [{ attributes: { name: "w20" } }],
    meta: { pagination: { "next-page": null } },
  });
});

test("state is taken only under the lock, in order, and from one lineage", async () => {
  const { path } = await create("a");
  expect(await push(path, 2)).toBe(409);
  const lock = async () => (await call("POST", `${path}/actions/lock`)).status;
  expect([await lock(), await lock()]).toEqual([200, 409]);
  expect([await push(path, 2), await push(path, 1), await push(path, 3, "two")]).toEqual([201, 409, 409]);

  const [output] = (await call("GET", `${path}/current-state-version-outputs`)).data;
  expect(output.attributes.value).toBeNull();
  expect((await call("GET", `/state-version-outputs/${output.id}`)).data.attributes.value).toBe("k");
});

type Workspace = Awaited<ReturnType<typeof create>>;

/** Uploads a configuration and queues a run of it, as Terraform does. */
async function queue({ path, id }: Workspace, attributes: object = {}, version: object = {}) {
  const type = "configuration-versions";
  const made = await call("POST", `${path}/${type}`, { type, attributes: { "auto-queue-runs": false, ...version } });
  const dispatcher = new Agent({ connect: { ca: cloud.certificate }, pipelining: 0 });
  await (await request(made.data.attributes["upload-url"], { method: "PUT", body: "tar", dispatcher })).body.dump();
  const relationships = { workspace: { data: { id } }, "configuration-version": { data: { id: made.data.id } } };
  return (await call("POST", "/runs", { attributes, relationships })).data;
}

const statuses = async ({ path }: Workspace) =>
  (await call("GET", `${path}/runs`)).data
    .map((run: { attributes: { status: string } }) => run.attributes.status)
    .reverse();
const reach = (workspace: Workspace, ...wanted: string[]) =>
  until(wanted.join(), async () => (await statuses(workspace)).join() === wanted.join(), 20);
const act = async (run: { id: string }, action: string, caller = call) =>
  (await caller("POST", `/runs/${run.id}/actions/${action}`)).status;

test("a run that waits for its confirmation holds up the next, but no speculative plan", async () => {
  const workspace = await create("a");
  const first = await queue(workspace);
  await queue(workspace, { "auto-apply": true });
  const speculative = await queue(workspace, {}, { speculative: true });
  await reach(workspace, "planned", "pending", "planned_and_finished");
  expect([await act(speculative, "apply"), await act(first, "discard")]).toEqual([409, 202]);
  await reach(workspace, "discarded", "applied", "planned_and_finished");
});

test("a saved plan can be applied until the state changes", async () => {
  const workspace = await create("a");
  const save = () => queue(workspace, { "save-plan": true }, { provisional: true });
  const first = await save();
  const second = await save();
  await reach(workspace, "planned_and_saved", "planned_and_saved");
  runner.during = async () => void (await push(workspace.path, 1));
  await act(first, "apply");
  await reach(workspace, "applied", "discarded");
  expect(await act(second, "apply")).toBe(409);
});

test("an apply triggers a run of the last configuration, which waits for its confirmation", async () => {
  const source = await create("source");
  const target = await create("target");
  await queue(target, { "auto-apply": true });
  await call("POST", `${target.path}/run-triggers`, { relationships: { sourceable: { data: source } } });
  await queue(source, { "auto-apply": true });
  await reach(target, "applied", "planned");
});

test("a token that may only plan reads the redacted plan, and neither applies nor locks nor changes settings", async () => {
  const workspace = await create("a");
  const { token } = (await call("POST", "/_lab/tokens", { access: "plan" })).data;
  const planner = cloudCaller({ ...cloud, token });
  const run = await queue(workspace);
  await reach(workspace, "planned");
  const plan = `/plans/${run.relationships.plan.data.id}`;
  const answers = [
    await planner("GET", `${plan}/json-output-redacted`),
    await planner("GET", `${plan}/json-output`),
    await planner("POST", `${workspace.path}/actions/lock`),
    await planner("PATCH", workspace.path, { type: "workspaces", attributes: { "auto-apply": true } }),
    await call("GET", `${plan}/json-output`),
  ];
  expect([...answers.map(({ status }) => status), await act(run, "apply", planner)]).toEqual([
    307, 404, 404, 404, 200, 404,
  ]);
});

test("a redacted plan has no sensitive value", () => {
  const after = { name: "shown", list: ["secret"], map: { key: "secret" } };
  const after_sensitive = { list: [true], map: true };
  const change = { before: null, before_sensitive: false, after, after_sensitive };
  const plan = { format_version: "1.2", resource_changes: [{ type: "a", change }], output_changes: { b: change } };
  expect(JSON.stringify(redactPlan(plan, { format_version: "1.0" })).match(/shown|secret/g)).toEqual([
    "shown",
    "shown",
  ]);
});

test("a run reads only state that is shared with its workspace", async () => {
  const source = await create("source");
  const friend = await create("friend");
  const stranger = await create("stranger");
  await call("POST", `${source.path}/actions/lock`);
  await push(source.path, 1);
  const readAs = (workspace: Workspace) =>
    new Promise((resolve) => {
      runner.during = async (_, token) =>
        resolve((await cloudCaller({ ...cloud, token })("GET", `${source.path}/current-state-version`)).status);
      void queue(workspace, {}, { speculative: true });
    });
  expect([await readAs(friend), await readAs(source)]).toEqual([403, 200]);
  await call("POST", `${source.path}/relationships/remote-state-consumers`, [friend]);
  expect([await readAs(friend), await readAs(stranger)]).toEqual([200, 403]);
  await call("PATCH", source.path, { type: "workspaces", attributes: { "global-remote-state": true } });
  expect(await readAs(stranger)).toBe(200);
});
