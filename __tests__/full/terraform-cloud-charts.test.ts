// A hosted runner has only the stack's folder, and the run roles.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { object } from "../support/builders";
import { chartFiles } from "../support/charts";
import { ok } from "../support/checkout";
import { HostedCheckout } from "../support/hosted";
import { startLab } from "../support/lab";
import type { ShownChange } from "../support/plans";

const PASSWORD = "pass-7731-zq";
const TOKEN = "token-9917-zq";
const IGNORED = "ignored-5521-zq";

let checkout: HostedCheckout;
let output = "";
beforeAll(async () => void (checkout = new HostedCheckout(await startLab())));
afterAll(() => checkout?.lab.stop());

async function ekstack(...args: string[]) {
  const result = await checkout.ekstack(args);
  output += result.all;
  return result;
}

function configure(values: object) {
  checkout.configure({
    charts: { site: { chart: "charts/site", namespace: "shop", values: { token: { ssm: "/token" }, ...values } } },
    secrets: { "shop/db": { data: { password: { secretsManager: "prod/db" } } } },
  });
}

test("a local chart and a Secret are deployed by hosted runs, and the next plan is empty", async () => {
  await checkout.aws("secretsmanager", "create-secret", "--name", "prod/db", "--secret-string", PASSWORD);
  await checkout.aws("ssm", "put-parameter", "--name", "/token", "--type", "SecureString", "--value", TOKEN);
  const secret = "{apiVersion: v1, kind: Secret, metadata: {name: site}, stringData: {token: {{ .Values.token }} } }";
  const service =
    "{apiVersion: v1, kind: Service, metadata: {name: site}, spec: {ports: [{port: {{ .Values.port }} }]} }";
  checkout.write({
    ...chartFiles("charts/site", "site", "0.1.0", { "secret.yaml": secret, "service.yaml": service }),
    "charts/site/.helmignore": ".env\n",
    "charts/site/.env": IGNORED,
    "manifests/settings.yaml": object("v1", "ConfigMap", "settings", { data: { colour: "red" } }),
  });
  configure({ port: 80 });
  await checkout.setUp();
  ok(await ekstack("deploy", "--yes"));
  expect((await checkout.get("deployment/site", "-n", "shop")).status.readyReplicas).toBe(1);
  expect((await checkout.get("secret/db", "-n", "shop")).data).toEqual({ password: btoa(PASSWORD) });
  expect((await checkout.get("secret/site", "-n", "shop")).data).toEqual({ token: btoa(TOKEN) });
  expect(ok(await ekstack("plan")).stdout).toMatch(/No changes\.$/);
});

test("--drift finds edits by hand, although a hosted plan hides the fields of objects", async () => {
  ok(await checkout.kubectl(["patch", "configmap/settings", "--patch", '{"data": {"colour": "black"}}']));
  ok(await checkout.kubectl(["set", "image", "deployment/site", "main=other", "-n", "shop"]));
  const changes: ShownChange[] = JSON.parse((await ekstack("plan", "--drift", "--json")).stdout).changes;
  expect(changes.map(({ name }) => name).sort()).toEqual(['ConfigMap "default/settings"', 'Deployment "shop/site"']);
});

test("after a failed upgrade too, no secret is in an uploaded folder, a run's log, a state or the output", async () => {
  configure({ port: 99999 });
  await ekstack("plan", "--markdown");
  expect((await ekstack("deploy", "--yes")).stderr).toContain("has been rolled back");

  const files = ["runs", "logs"]
    .map((name) => join(checkout.lab.dir, ".ekstack/lab", name))
    .flatMap((folder) => readdirSync(folder, { recursive: true, encoding: "utf8" }).map((file) => join(folder, file)))
    .filter((file) => /\/run-/.test(file) && !file.includes("/providers/") && statSync(file).isFile());
  expect(files).toContainEqual(expect.stringMatching(/runs\/.*templates\/secret\.yaml$/));
  const { stdout: state } = ok(await checkout.terraform("kube", ["state", "pull"]));
  const spellings = [PASSWORD, TOKEN, IGNORED].flatMap((each) => [each, btoa(each).slice(0, 16)]);
  const hasSecret = (content: string | Buffer) => spellings.some((each) => content.includes(each));
  expect([hasSecret(output), hasSecret(state)]).toEqual([false, false]);
  expect(files.filter((file) => hasSecret(readFileSync(file)))).toEqual([]);
});
