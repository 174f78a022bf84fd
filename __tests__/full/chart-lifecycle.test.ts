// Charts from state of format 2 to a destroy: values, secret references, passwords, CRDs, and repositories that fail.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse } from "yaml";
import { programPathOf } from "../../lab/host/install";
import { object, widgetCrd } from "../support/builders";
import { packaged, serveRegistry, serveRepository } from "../support/charts";
import { Checkout, linkCode, ok, unwrapped } from "../support/checkout";
import { ROOT } from "../support/files";
import { startLab } from "../support/lab";
import { firstConfig, IGNORED_TEXT, LOCAL_CHART, settingsChart } from "../support/lifecycle-project";
import { planOf } from "../support/plans";
import { releasedCode } from "../support/released";

const FORMAT_2 = "058cfa0";
const PASSWORD = String.raw`{7731-zq-first,a.b\,=[0]\ "$1"`;
const ROTATED = "9917-zq-rotated";
const DIGITS = "40771234567890123";
const LOGIN = "6604-zq-login-wx";
const REFERENCE = { secretsManager: "prod/db", jsonKey: "password" };

let checkout: Checkout;
let repository: Awaited<ReturnType<typeof serveRepository>>;
let privateRepository: typeof repository;
let registry: Awaited<ReturnType<typeof serveRegistry>>;
let output = "";

function edit(change: (config: ReturnType<typeof parse>) => unknown) {
  const config = parse(readFileSync(join(checkout.lab.dir, "eks.yaml"), "utf8"));
  change(config);
  checkout.write({ "eks.yaml": config });
}
async function ekstack(...args: string[]) {
  const result = await checkout.ekstack(args);
  output += result.all;
  return result;
}
const valuesOf = async (release: string) => JSON.parse(atob((await checkout.get(`secret/${release}`)).data.values));
const revisions = async () =>
  (await checkout.get("secrets", "--selector=owner=helm")).items.map(({ metadata }) => metadata.name);
const putPassword = (command: string, id: string, password: string) =>
  checkout.aws("secretsmanager", command, id, "prod/db", "--secret-string", JSON.stringify({ password }));
const filesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .map((file) => join(folder, file))
    .filter((file) => !file.includes("/providers/") && statSync(file).isFile());

/** The spellings of planted secrets that are in a state, a saved plan, a log, the Markdown, a stack or the cache. */
async function leaks() {
  await ekstack("plan", "--markdown");
  ok(await checkout.terraform("kube", ["plan", "-out=saved"]));
  const unzip = "import zipfile; z = zipfile.ZipFile('saved'); print([z.read(n) for n in z.namelist()])";
  const cwd = join(checkout.outdir, "stacks/kube");
  const plan = ok(await checkout.run(programPathOf("moto", "python"), ["-c", unzip], { cwd }));
  const folders = [String(checkout.lab.env.EKSTACK_STATE_DIR), checkout.outdir, join(checkout.lab.dir, "cache")];
  const texts = folders.flatMap(filesIn).map((file) => readFileSync(file, "latin1"));
  const all = [...texts, output, plan.stdout].join();
  // What lies beside the values is there, so the search reads the right files.
  expect(["set_wo_revision", "Apply complete"].filter((each) => !all.includes(each))).toEqual([]);
  const spellings = ["7731-zq-first", ROTATED, DIGITS, LOGIN, IGNORED_TEXT].flatMap((value) => [
    value,
    ...[0, 1, 2].map((skip) => btoa(value.slice(skip)).slice(0, 12)),
  ]);
  return spellings.filter((each) => all.includes(each));
}

beforeAll(async () => {
  const archives = await packaged(settingsChart("web", "1.0.0"), settingsChart("web", "1.1.0"));
  privateRepository = await serveRepository(archives, { login: `deployer:${LOGIN}` });
  registry = await serveRegistry(archives, "web", "1.0.0", `deployer:${LOGIN}`);
  repository = await serveRepository(archives);
  checkout = new Checkout(await startLab());
  linkCode(checkout.lab.dir, await releasedCode(FORMAT_2));
  checkout.write({ "eks.yaml": firstConfig(repository.url), ...LOCAL_CHART });
  await checkout.deploy("cluster", "kube");
  linkCode(checkout.lab.dir, ROOT);
  checkout.initAgain();
  checkout.env = { SSL_CERT_DIR: dirname(registry.certificate), XDG_CACHE_HOME: join(checkout.lab.dir, "cache") };
});
afterAll(async () => {
  for (const server of [repository, privateRepository, registry]) server?.stop();
  await checkout?.lab.stop();
});

test("the first deploy on state of format 2 upgrades no release, although .helmignore now counts", async () => {
  const before = await revisions();
  await checkout.deploy("cluster", "kube");
  expect(await checkout.plan("kube")).toEqual([]);
  expect(await revisions()).toEqual(before);
});

test("values that are all removed are gone, and a changed CRD is shown and upgraded", async () => {
  const crd = widgetCrd({ names: { kind: "Widget", plural: "widgets", shortNames: ["wd"] } });
  checkout.write({ "charts/site/crds/widget.yaml": crd });
  edit(({ charts }) => delete charts.web.values);
  const { changes, fields } = await planOf(checkout);
  expect(changes.map(({ name, effect }) => `${name}: ${effect}`).sort()).toEqual([
    "Chart site: harmless",
    "Chart web: harmless",
    'CustomResourceDefinition "widgets.example.com": harmless',
    'Secret "default/site": harmless',
    'Secret "default/web": harmless',
  ]);
  expect(fields).toContainEqual(expect.objectContaining({ path: "spec.names.shortNames" }));
  await checkout.deploy("kube");
  expect(await valuesOf("web")).toEqual({ size: 1 });
  expect((await checkout.get("crd/widgets.example.com")).spec.names.shortNames).toEqual(["wd"]);
  expect(await checkout.plan("kube")).toEqual([]);
});

test("secret references arrive as text, repositories take their password, and neither gets out", async () => {
  await putPassword("create-secret", "--name", PASSWORD);
  for (const [name, value] of Object.entries({ "/pin": DIGITS, "/login": LOGIN }))
    await checkout.aws("ssm", "put-parameter", "--name", name, "--type", "SecureString", "--value", value);
  const credentials = { username: "deployer", password: { ssm: "/login" } };
  const valuesWith = (password: unknown, pin: unknown) => ({
    auth: { "a.b,c": password, user: "app" },
    env: [{ name: "PIN", value: pin, port: 80, empty: "", isSet: true }, ["a,b"]],
  });
  edit(({ charts }) => {
    charts.web.values = valuesWith(REFERENCE, { ssm: "/pin" });
    charts.private = { chart: "web", repository: privateRepository.url, version: "1.1.0", credentials };
    charts.registry = { chart: `${registry.url}/web`, version: "1.0.0", credentials };
  });
  ok(await ekstack("deploy", "--yes"));
  expect(await valuesOf("web")).toEqual({ size: 1, ...valuesWith(PASSWORD, DIGITS) });
  expect([await valuesOf("private"), await valuesOf("registry")]).toEqual([{ size: 1 }, { size: 1 }]);
  expect(await leaks()).toEqual([]);
  expect(output).toContain("No changes.");
});

test("a rotated value upgrades the release, and a failed upgrade neither shows nor drops it", async () => {
  await putPassword("put-secret-value", "--secret-id", ROTATED);
  output += (await checkout.deploy("kube")).all;
  expect((await valuesOf("web")).auth["a.b,c"]).toBe(ROTATED);
  edit(({ charts }) => (charts.web.values.broken = true));
  const failed = await checkout.tryDeploy("kube");
  output += failed.all;
  expect(unwrapped(failed)).toContain("has been rolled back");
  expect(await leaks()).toEqual([]);
  edit(({ charts }) => delete charts.web.values.broken);
  await checkout.deploy("kube");
  expect((await valuesOf("web")).auth["a.b,c"]).toBe(ROTATED);
});

test("the upgrade that undoes one by hand never installs a placeholder", async () => {
  ok(await ekstack("kubeconfig"));
  const upgrade = ["upgrade", "web", "web", "--repo", repository.url, "--version=1.1.0", "--set=size=3"];
  ok(await checkout.run("helm", upgrade));
  expect(await checkout.refusal("kube")).toContain("-replace=terraform_data.chart_revision_web");
  ok(await ekstack("deploy", "--yes"));
  expect(await valuesOf("web")).toMatchObject({ size: 1, auth: { "a.b,c": ROTATED } });
});

test("a chart that would print a secret value in its notes is refused", async () => {
  checkout.write({ "charts/site/templates/NOTES.txt": "Log in with {{ .Values.password }}" });
  edit(({ charts }) => (charts.site.values = { password: REFERENCE }));
  expect(await checkout.refusal("kube")).toContain("prints the secret value password in its NOTES.txt");
  checkout.remove("charts/site/templates/NOTES.txt");
  edit(({ charts }) => delete charts.site.values);
});

test("after a lost state, recover brings the releases back and none is upgraded", async () => {
  const before = await revisions();
  const [state] = filesIn(String(checkout.lab.env.EKSTACK_STATE_DIR)).filter((file) => file.endsWith("kube.tfstate"));
  checkout.remove(state.replace(checkout.lab.dir, ""));
  expect(ok(await ekstack("recover", "--yes")).all).toContain("4 helm_release");
  expect(await checkout.plan("kube")).toEqual([]);
  await checkout.deploy("kube");
  expect(await checkout.plan("kube")).toEqual([]);
  expect(await revisions()).toEqual(before);
});

test("with every repository down and nothing cached, other edits deploy, and a CRD that leaves a chart stays", async () => {
  for (const server of [repository, privateRepository, registry]) server.stop();
  checkout.remove("cache", "charts/site/crds");
  checkout.write({ "manifests/settings.yaml": object("v1", "ConfigMap", "settings") });
  edit((config) => (config.protect = false));
  expect(ok(await ekstack("deploy", "--yes")).all).toContain("Chart web could not be downloaded");
  await checkout.get("configmap/settings", "crd/widgets.example.com");

  edit(({ charts }) => (charts.web.values.size = 4));
  expect((await ekstack("deploy", "--yes")).failed).toBe(true);
  edit(({ charts }) => delete charts.web.values.size);
  expect((await valuesOf("web")).size).toBe(1);
});

test("so does a destroy", async () => {
  ok(await ekstack("destroy", "--yes"));
  expect((await checkout.aws("eks", "list-clusters")).clusters).toEqual([]);
});
