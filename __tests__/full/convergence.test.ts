// A deploy that exits with 0 leaves the cluster as the files say, whatever the providers believe.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { object, widgetCrd } from "../support/builders";
import { chartFiles } from "../support/charts";
import { type Checkout, ok, unwrapped } from "../support/checkout";
import { ConvergingCluster, settingsMap } from "../support/converging-cluster";
import { until } from "../support/lab";
import type { ShownChange } from "../support/plans";

let cluster: ConvergingCluster;
let checkout: Checkout;
beforeAll(async () => {
  cluster = await ConvergingCluster.start();
  checkout = cluster.checkout;
});
afterEach(() => cluster.faults.clear());
afterAll(() => cluster?.stop());

const deploy = async (...flags: string[]) => ok(await cluster.ekstack("deploy", "--yes", ...flags));
const drift = async (): Promise<ShownChange[]> =>
  JSON.parse((await cluster.ekstack("plan", "--drift", "--json")).stdout).changes;
const dataOf = async (name: string) => (await checkout.get(name)).data;
const patch = async (name: string, body: object) =>
  ok(await checkout.kubectl(["patch", name, "--type=merge", "--patch", JSON.stringify(body)]));
const helm = async (...args: string[]) => ok(await checkout.run("helm", args));
const RELEASE_RECORDS = { path: /\/secrets/, userAgent: /helm/i };

test("a claim in a namespace that a chart makes is applied, and a chart's random value is no drift", async () => {
  await deploy();
  expect((await checkout.get("pvc/data", "--namespace=made-by-chart")).kind).toBe("PersistentVolumeClaim");
  expect(await drift()).toEqual([]);
});

test("an update that fails once is applied by the next deploy, under plain Terraform", async () => {
  checkout.write({ "manifests/settings.yaml": settingsMap("green") });
  cluster.faults.fail({ status: 403, method: "PATCH", path: /configmaps\/settings$/, times: Infinity });
  expect((await checkout.tryDeploy("kube")).failed).toBe(true);
  cluster.faults.clear();
  await checkout.deploy("kube");
  expect(await dataOf("configmap/settings")).toEqual({ colour: "green" });
});

test("edits by hand, inside a chart too, are shown and put back, and the generated password stays", async () => {
  const password = await dataOf("secret/site");
  ok(await checkout.kubectl(["delete", "deployment/extra", "secret/site"]));
  ok(await checkout.kubectl(["scale", "deployment/site", "--replicas=0"]));
  ok(await checkout.kubectl(["set", "image", "deployment/site", "main=other"]));
  await patch("service/site", { spec: { ports: [{ name: "http", port: 81 }] } });
  await patch("configmap/settings", { data: { colour: "black" } });
  await patch("secret/db", { stringData: { token: "by-hand" } });
  const found = await drift();
  expect(found.map(({ name }) => name).sort()).toEqual([
    'ConfigMap "default/settings"',
    'Deployment "default/extra"',
    'Deployment "default/site"',
    'Secret "default/db"',
    'Secret "default/site"',
    'Service "default/site"',
  ]);
  expect(JSON.stringify(found)).not.toMatch(new RegExp(`${password.password}|${atob(password.password)}|by-hand`));

  await deploy();
  const { spec } = await checkout.get("deployment/site");
  expect([spec.replicas, spec.template.spec.containers[0].image]).toEqual([1, "site:1.0.0"]);
  expect((await checkout.get("service/site")).spec.ports).toMatchObject([{ port: 80 }]);
  expect([await dataOf("secret/site"), await dataOf("secret/db")]).toEqual([password, { token: btoa("from-aws") }]);
  expect(await drift()).toEqual([]);
});

test("what a controller sets is no difference, and a role that may only read sees an edit too", async () => {
  const replicas = JSON.stringify({ spec: { replicas: 2 } });
  ok(await checkout.kubectl(["patch", "deployment/site", "--field-manager=keda-operator", "--patch", replicas]));
  await patch("configmap/site", { data: { colour: "black" } });
  cluster.faults.fail({ status: 403, dryRun: true, times: Infinity });
  expect(await drift()).toMatchObject([
    { name: 'ConfigMap "default/site"', fields: [{ path: "data.colour", before: "blue", after: "black" }] },
  ]);
});

test("a helm upgrade by hand is shown, and undone", async () => {
  const password = await dataOf("secret/site");
  ok(await checkout.ekstack(["kubeconfig"]));
  await helm("upgrade", "site", join(checkout.lab.dir, "charts/site"), "--reuse-values", "--set=data.extra=1x");
  expect((await drift()).find(({ name }) => name === "Chart site")?.fields).toEqual([
    { path: "charts.site.values.data.extra", before: null, after: "1x" },
  ]);
  await deploy();
  expect([await dataOf("configmap/site"), await dataOf("secret/site")]).toEqual([{ colour: "blue" }, password]);
});

test("a release that cannot be read is not taken for one that has gone", async () => {
  const password = await dataOf("secret/site");
  cluster.faults.fail({ status: 403, method: "GET", ...RELEASE_RECORDS, times: Infinity });
  const { exitCode, stderr } = await cluster.ekstack("deploy", "--yes");
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining("Terraform could not read helm_release.chart_")]);
  expect(await dataOf("secret/site")).toEqual(password);
});

test("an upgrade goes on when the token expires in the middle of it", async () => {
  // The API server remembers a token for ten seconds. The quota keeps Helm waiting for its pod until that time is over.
  ok(await checkout.kubectl(["create", "quota", "no-pods", "--hard=pods=0"]));
  cluster.useSiteValues({ data: { colour: "white" }, image: "site:next" });
  const deploying = cluster.ekstack("deploy", "--yes");
  const pendingRevisionUid = async () =>
    (await checkout.get("secrets", "-l", "status=pending-upgrade")).items[0]?.metadata.uid;
  const interruptedUid = await until("the upgrade", pendingRevisionUid);
  await checkout.lab.moveClock(16 * 60);
  await until("the upgrade to be rolled back", async () => (await pendingRevisionUid()) !== interruptedUid);
  ok(await checkout.kubectl(["delete", "quota", "no-pods"]));
  expect(ok(await deploying).all).toContain("no longer accepts Terraform's token");
  expect(await dataOf("configmap/site")).toEqual({ colour: "white" });
});

test("after an upgrade was killed, recover takes back the field that it had applied", async () => {
  const args = [
    "upgrade",
    "site",
    join(checkout.lab.dir, "charts/site"),
    "--reuse-values",
    "--set=nodeSelector.pool=none",
  ];
  const upgrade = checkout.run("sh", ["-c", 'helm "$@" --wait & echo $! > helm.pid; wait', "sh", ...args]);
  const selector = async () => (await checkout.get("deployment/site")).spec.template.spec.nodeSelector?.pool;
  await until("the field to be applied", selector);
  ok(await checkout.run("sh", ["-c", "kill -9 $(cat helm.pid)"]));
  await upgrade;
  ok(await cluster.ekstack("recover", "--yes"));
  await deploy();
  expect(await selector()).toBeUndefined();
});

test("an object whose API version was retired is deleted", async () => {
  const { versions } = widgetCrd().spec;
  checkout.write({
    "manifests/widget.yaml": widgetCrd({ versions: [{ ...versions[0], served: false }, versions[1]] }),
  });
  await patch("crd/widgets.example.com", { spec: { versions: [{ ...versions[0], served: false }, versions[1]] } });
  await deploy("--allow-loss", "Widget/old");
  expect((await checkout.get("widgets.v1.example.com")).items).toEqual([]);
});

test("a Secret that exists is taken over, and its other keys go only if that is permitted", async () => {
  await checkout.apply(object("v1", "Secret", "api", { stringData: { token: "by-hand-7731", other: "by-hand-9917" } }));
  const { uid } = (await checkout.get("secret/api")).metadata;
  cluster.use({ secrets: { ...cluster.settings.secrets, "default/api": { data: { token: { ssm: "/prod/token" } } } } });
  const refused = await cluster.ekstack("deploy", "--yes");
  expect(refused.stderr).toContain("Secret/default/api: it has keys that are not in the config: other");

  const { all } = await deploy("--allow-loss", "Secret/default/api");
  expect(all).toContain("taken over");
  expect(all).not.toContain("not in the first plan");
  expect(await checkout.get("secret/api")).toMatchObject({ metadata: { uid } });
  expect(await dataOf("secret/api")).toEqual({ token: btoa("from-aws") });
  const { stdout: state } = ok(await checkout.terraform("kube", ["state", "pull"]));
  expect(state).toContain("default/api");
  expect(state + all).not.toMatch(new RegExp(`by-hand|${btoa("by-hand-7731")}`));
});

test("a release that is taken over with no values loses those that it had", async () => {
  for (const name of ["first", "second"]) {
    checkout.write(chartFiles(`charts/${name}`, name, "1.0.0"));
    await helm("install", name, join(checkout.lab.dir, "charts", name), "--set=image=by-hand");
  }
  const imageOf = async (name: string) =>
    (await checkout.get(`deployment/${name}`)).spec.template.spec.containers[0].image;
  const takeOver = (name: string) =>
    cluster.use({ charts: { ...cluster.settings.charts, [name]: { chart: `charts/${name}` } } });

  takeOver("first");
  expect(unwrapped(await checkout.tryDeploy("kube"))).toContain("Helm reused those of the release");
  await checkout.deploy("kube");
  expect(await imageOf("first")).toBe("first:1.0.0");

  takeOver("second");
  expect((await deploy()).all).not.toContain("not in the first plan");
  expect(await imageOf("second")).toBe("second:1.0.0");
});

test("an edit by hand of a CRD from a chart's crds/ is shown and put back", async () => {
  const crd = widgetCrd({ names: { kind: "Gadget", plural: "gadgets", shortNames: ["gd"] } });
  checkout.write({ "charts/first/crds/gadget.yaml": { ...crd, metadata: { name: "gadgets.example.com" } } });
  await deploy();
  await patch("crd/gadgets.example.com", { spec: { names: { shortNames: ["other"] } } });
  expect((await drift()).map(({ name }) => name)).toEqual(['CustomResourceDefinition "gadgets.example.com"']);
  await deploy();
  expect((await checkout.get("crd/gadgets.example.com")).spec.names.shortNames).toEqual(["gd"]);
});

test("a release that cannot be read as it is deleted does not run on", async () => {
  const { second, ...charts } = cluster.settings.charts as Record<string, object>;
  cluster.use({ charts });
  // The plan reads the release, and only the apply must fail to.
  const logCount = () => readdirSync(join(checkout.outdir, "logs")).length;
  const earlierLogs = logCount();
  cluster.faults.fail({ status: 403, method: "GET", ...RELEASE_RECORDS, when: () => logCount() > earlierLogs });
  await deploy("--allow-loss", "chart/second");
  expect(cluster.faults.clear()).toHaveLength(1);
  expect((await checkout.get("deployments")).items.map(({ metadata }) => metadata.name)).not.toContain("second");
});

test("the first secret value of a release stays out of the state when its upgrade is killed", async () => {
  cluster.useSiteValues({ data: { colour: "white" }, nodeSelector: { pool: "none" }, token: { ssm: "/prod/token" } });
  await checkout.synth();
  const script = "setsid terraform apply -auto-approve -lock=false > /dev/null & echo $! > terraform.pid; wait";
  const options = { cwd: join(checkout.outdir, "stacks/kube") };
  const apply = checkout.run("sh", ["-c", script], options);
  await until("the upgrade", async () => (await checkout.get("secrets", "-l", "status=pending-upgrade")).items.length);
  ok(await checkout.run("sh", ["-c", "kill -9 -$(cat terraform.pid)"], options));
  await apply;

  cluster.useSiteValues({ data: { colour: "white" }, token: { ssm: "/prod/token" } });
  expect(await checkout.refusal("kube")).toContain("An upgrade of chart site did not finish");
  const state = async () => ok(await checkout.terraform("kube", ["state", "pull"])).stdout;
  expect(await state()).not.toContain("from-aws");
  ok(await cluster.ekstack("recover", "--yes"));
  await deploy();
  expect(await state()).not.toContain("from-aws");
  expect((await helm("get", "values", "site")).stdout).toContain("from-aws");
});
