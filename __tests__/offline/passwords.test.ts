import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { applyOrDestroy } from "../../src/clients/terraform/apply";
import { Terraform } from "../../src/clients/terraform/terraform";
import { labelChanges } from "../../src/commands/plan/changes";
import { planMarkdown } from "../../src/commands/plan/markdown";
import { planAsJson } from "../../src/commands/plan/combined-plan";
import { planText } from "../../src/commands/plan/report";
import { maskSecrets, registerPasswordsForMasking } from "../../src/diagnostics/mask";
import { passwordsIn } from "../../src/diagnostics/passwords";
import { config, object, workloadSpec } from "../support/builders";
import { folderWith } from "../support/files";
import { findingsOf } from "../support/findings";

const LIVE = btoa("generated-by-the-chart");
const secret = { apiVersion: "v1", data: { admin: LIVE }, kind: "Secret", stringData: { note: "two words}", port: 1 } };
const REJECTED = `cannot patch "db" with kind Secret:  "" is invalid: patch: Invalid\nvalue: ${JSON.stringify(JSON.stringify(secret))}: json: cannot unmarshal number`;

test.each<object>([
  { auth: { password: "postgres" } },
  { adminPassword: 123456 },
  { datadog: { apiKey: "abc" } },
  { oidc: { client_secret: "abc" } },
  { secretKey: "wJalrXUtnFEMI/K7MDENG" },
  { env: [{ name: "PGPASSWORD", value: "abc" }] },
  { args: ["--db-password", "abc"] },
  { args: ["--set=token=abc"] },
  { url: "postgres://app:abc@db:5432/app" },
  { config: "[db]\npassword = abc\n" },
])("%j holds a password", (values) => expect(passwordsIn(values)).toHaveLength(1));

test.each<object>([
  { existingSecret: "Db1", secretName: "db", passwordKey: "password", tlsSecret: "web-tls", secretKey: "api-key" },
  { existingSecretPassword: "key", secretKeys: { password: "key" }, secretKeyRef: { name: "db", key: "password" } },
  { usePassword: true, automountServiceAccountToken: "false", password: "", token: null, maxToken: 4096 },
  { password: { secretsManager: "prod/db", jsonKey: "password" }, token: { ssm: "/prod/token" } },
  { password: "${db_password}", token: "{{ .Values.global.token }}", apiKey: "$API_KEY", clientSecret: "$oidc.secret" },
  { bearerToken: "/var/run/secrets/token", url: "postgres://app:$(PASSWORD)@db", image: "oci://host:5000/a@sha256:0" },
  { args: ["--password", "--verbose", "--tls-secret=kube-system/web"] },
])("%j holds none", (values) => expect(passwordsIn(values)).toEqual([]));

describe("in a text", () => {
  test.each([
    [REJECTED, /Invalid\nvalue: \(sensitive\): json: cannot unmarshal number$/],
    [JSON.stringify(secret), /"data":\(sensitive\),"kind":"Secret","stringData":\(sensitive\)\}$/],
    [JSON.stringify(JSON.stringify(secret)), /data\\":\(sensitive\),.*stringData\\":\(sensitive\)\}"$/],
    [`map[data:map[admin:${LIVE}] kind:Secret]`, /^map\[data:\(sensitive\) kind:Secret\]$/],
    ['~ password = "old" -> "new"', /^~ password = "\(sensitive\)" -> "\(sensitive\)"$/],
    [String.raw`"{\"token\" = \"a b\"}"`, /^"\{\\"token\\" = \\"\(sensitive\)\\"\}"$/],
    ["GET https://me:p@ss@example.com/a failed", /^GET https:\/\/me:\(sensitive\)@example.com\/a failed$/],
  ])("%s is masked", (text, expected) => {
    expect(maskSecrets(text)).toMatch(expected);
    expect(maskSecrets(maskSecrets(text))).toBe(maskSecrets(text));
  });

  test.each([
    "getting token: AccessDenied for arn:aws:secretsmanager:eu-west-1:123456789012:secret:prod/db-AbC123",
    'Secret "shop/db": secret: not found',
    "write password: {secretsManager: NAME, jsonKey: KEY}",
  ])("%s stays", (text) => expect(maskSecrets(text)).toBe(text));

  test("a password of the values is masked without its key, and encoded, unless it is a plain word", () => {
    registerPasswordsForMasking({ password: "s3cr<t&x", admin: { password: "postgres" } });
    const spellings = ["s3cr<t&x", "s3cr\\u003ct\\u0026x", "s3cr%3Ct%26x", btoa("me:s3cr<t&x")];
    expect(maskSecrets(`${spellings.join(" ")} postgres:16`)).toBe(`${"(sensitive) ".repeat(4)}postgres:16`);
  });
});

test("a plan shows no password: of the values, of the objects that they are rendered into, or in a warning", () => {
  const update = (address: string, before: object, after: object) => ({
    address,
    mode: "managed" as const,
    type: address.includes(" ") ? "kubectl_manifest" : "helm_release",
    name: "chart_db",
    change: { actions: ["update"], before, after },
  });
  const release = (n: number) => {
    const values = {
      auth: { password: `hunter-${n}`, existingSecret: `db${n}` },
      env: [{ name: "TOKEN", value: `hunt${n}` }],
    };
    return { name: "db", chart: "db", values: [JSON.stringify(values)] };
  };
  const deployment = (n: number) => {
    const env = [
      { name: "LOGIN", value: `app/hunter-${n}` },
      { name: "URL", value: `redis://:hunt${n}@cache${n}` },
      { name: "API_TOKEN", value: `hunt${n}` },
    ];
    const spec = workloadSpec("db", { containers: [{ name: "main", env }] });
    return { yaml_body: JSON.stringify(object("apps/v1", "Deployment", "db", { spec })) };
  };
  const changes = labelChanges("kube", {
    changes: [
      update("helm_release.chart_db", release(1), release(2)),
      update("helm_release.chart_db apps/Deployment/default/db", deployment(1), deployment(2)),
    ],
  });
  const plan = { changes, warnings: ["Helm cannot render hunter-2."], stranded: [], inUse: [] };
  for (const output of [planText(plan), planMarkdown(plan), JSON.stringify(planAsJson(plan))]) {
    expect(output).not.toContain("hunt");
    expect(output).toMatch(/auth.password.*sensitive[^]*db1.*db2[^]*cache1.*cache2/);
  }
});

test("the error of an apply is masked, on the terminal and in the log", async () => {
  const dir = folderWith({
    terraform: "#!/bin/sh\ncat ../../printed\nexit 1\n",
    printed: `helm_release.chart_db: Modifying...\n\nError: Error upgrading chart\n\n${REJECTED}\n`,
    "stacks/kube/cdk.tf.json": "{}",
  });
  chmodSync(join(dir, "terraform"), 0o700);
  process.env.TERRAFORM_BINARY_NAME = join(dir, "terraform");
  const terraform = new Terraform({ name: "kube", id: "kube", folder: join(dir, "stacks/kube") });
  delete process.env.TERRAFORM_BINARY_NAME;
  const progress = { status() {}, log() {}, outcome() {} };
  const said = await applyOrDestroy(terraform, (_title, work) => work(progress), ["apply"]).catch(({ text }) => text);
  const log = readFileSync(/full log is in (.*)/.exec(said)?.[1] ?? "", "utf8");
  expect(log).toContain("Modifying...");
  for (const text of [said, log]) {
    expect(text).toContain("cannot unmarshal number");
    expect(text).not.toContain(LIVE);
  }
});

describe("check", () => {
  const project = (more: object = {}) => ({
    "eks.yaml": config({
      variables: { given: "hunter-3" },
      charts: { db: { chart: "db", valuesFiles: ["db.yaml"], values: { password: "hunter-4", token: "${given}" } } },
      ...more,
    }),
    "db/Chart.yaml": { name: "db", version: "1.0.0" },
    "db.yaml": "existingSecret: db\nurl: postgres://app:hunter-5@db\ntoken: '{{ .Values.a }}'\n",
  });

  test("warns of each literal password at its line, without printing it", () => {
    const found = findingsOf(project());
    const warning = {
      severity: "warning",
      rule: "password-in-values",
      fix: expect.stringContaining("{secretsManager:"),
    };
    expect(found).toMatchObject([
      { ...warning, file: "db.yaml", line: 2, message: expect.stringMatching(/^url of chart db/) },
      { ...warning, file: "eks.yaml", line: 12, message: expect.stringMatching(/^password of chart db/) },
    ]);
    expect(JSON.stringify(found)).not.toContain("hunter");
  });

  test("takes a waiver for one chart", () => {
    const waivers = [{ rule: "password-in-values", object: "Chart/db", reason: "a test cluster" }];
    expect(findingsOf(project({ waivers }))).toEqual([]);
  });
});
