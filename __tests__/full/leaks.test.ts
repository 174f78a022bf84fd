// What a plan, a failed deploy and the local state give away, and what a failed chart says, on one cluster.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { config, object, workloadSpec } from "../support/builders";
import { Checkout, ok } from "../support/checkout";
import { startLab } from "../support/lab";

const PASSWORDS = ["first-pass-7731", "second-pass-9917"];
/** It is in no value, so only its place in an error can give it away. */
const GENERATED = "made-by-chart-4242";
const SPELLINGS = [...PASSWORDS, GENERATED].flatMap((each) => [each, btoa(each)]);

const env = [
  { name: "LOGIN", value: "app/{{ .Values.auth.password }}" },
  { name: "DATABASE_URL", value: "postgres://app:{{ .Values.auth.password }}@db" },
];
const podSpec = { serviceAccountName: "{{ .Values.account }}", containers: [{ name: "main", image: "db", env }] };
const CHART = {
  "db/Chart.yaml": { apiVersion: "v2", name: "db", version: "1.0.0" },
  "db/values.yaml": { account: "default" },
  "db/templates/deployment.yaml": object("apps/v1", "Deployment", "db", { spec: workloadSpec("db", podSpec) }),
  "db/templates/secret.yaml": [
    "apiVersion: v1",
    "kind: Secret",
    "metadata: {name: db}",
    `data: {admin: ${btoa(GENERATED)}, app: {{ b64enc .Values.auth.password }} }`,
    // Only the real upgrade finds the namespace, so no check can refuse this ahead of it.
    '{{ if and .Values.port (lookup "v1" "Namespace" "" "default") }}stringData: {port: {{ .Values.port }} }{{ end }}',
  ].join("\n"),
};

let checkout: Checkout;
function use(values: object, timeoutSeconds = 300) {
  const db = { chart: "db", timeoutSeconds, values: { auth: { password: PASSWORDS[0] }, ...values } };
  checkout.write({ "eks.yaml": config({ network: { zones: 2 }, charts: { db } }) });
}
const leaksIn = (text: string) => SPELLINGS.filter((each) => text.includes(each));

beforeAll(async () => {
  checkout = new Checkout(await startLab());
  checkout.env = { XDG_CACHE_HOME: join(checkout.lab.dir, "cache") };
  checkout.write(CHART);
  use({});
  await checkout.deploy("cluster", "kube");
});
afterAll(() => checkout?.lab.stop());

test("after a first deploy with plain Terraform, only the owner can read the state", () => {
  const folder = join(String(checkout.lab.env.EKSTACK_STATE_DIR), "demo-ap-northeast-1");
  const modeOf = (name: string) => (statSync(join(folder, name)).mode & 0o777).toString(8);
  expect(readFileSync(join(folder, "kube.tfstate"), "utf8")).toContain("helm_release");
  expect([".", ...readdirSync(folder)].map(modeOf)).toEqual(["700", "600", "600", "600", "600"]);
});

test("a new password is warned of, and is in the Markdown neither as a value nor where the chart renders it", async () => {
  use({ auth: { password: PASSWORDS[1] } });
  const { all } = ok(await checkout.ekstack(["plan", "--markdown"]));
  expect(all).toMatch(/password-in-values[^]*env\[0\]\.value/);
  expect(all).toMatch(/charts\.db\.values\.auth\.password.*\(sensitive\)/);
  expect(leaksIn(all)).toEqual([]);
});

test("a Secret that cannot be patched shows its data neither on the terminal nor in the log", async () => {
  use({ port: 5432 });
  const { all, failed } = await checkout.ekstack(["deploy", "--yes"]);
  const folder = join(checkout.outdir, "logs");
  const logs = readdirSync(folder).map((name) => readFileSync(join(folder, name), "utf8"));
  expect([failed, all]).toEqual([true, expect.stringContaining("stringData")]);
  expect(leaksIn([all, ...logs].join())).toEqual([]);
});

test("an upgrade whose pods lack their ServiceAccount says so, although it was rolled back", async () => {
  use({ account: "absent" }, 15);
  const { stderr, failed } = await checkout.ekstack(["deploy", "--yes"]);
  expect([failed, stderr]).toEqual([
    true,
    expect.stringMatching(/Deployment "default\/db": FailedCreate: .*serviceaccount "absent" not found/),
  ]);
  expect((await checkout.get("deployment/db")).spec.template.spec.serviceAccountName).toBe("default");
});
