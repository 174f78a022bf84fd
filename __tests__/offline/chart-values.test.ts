// What a project makes of a chart's files, values and credentials, with neither Helm nor a cluster.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { createSecretMasker } from "../../src/commands/charts/secret-masks";
import { isAlreadyApproved } from "../../src/commands/deploy/approved-changes";
import { type LabelledChange, REASON_NEW } from "../../src/commands/plan/label";
import { secretSourcesOf } from "../../src/config/secrets";
import { readProject } from "../../src/project/project";
import { config } from "../support/builders";
import { type Files, folderWith } from "../support/files";
import { synthFiles, synthIn } from "../support/synth";

const REMOTE = { chart: "db", repository: "http://127.0.0.1", version: "1.0.0" };
const withChart = (more: object) => ({ "eks.yaml": config({ charts: { db: { ...REMOTE, ...more } } }) });

function read(files: Files) {
  const { value, findings } = readProject({ config: join(folderWith(files), "eks.yaml"), today: "2026-01-01" });
  const said = findings.map(({ line, message, fix }) => `${line}: ${message} ${fix}`);
  return { project: value, chart: value?.charts[0], said };
}

describe(".helmignore", () => {
  const files = {
    "eks.yaml": config({ charts: { db: { chart: "db" } } }),
    "db/Chart.yaml": { apiVersion: "v2", name: "db", version: "1.0.0" },
    "db/.helmignore": "# Local files\n  .env \nnotes/\n/*.md\n",
    "db/files/kept.md": "a",
  };
  const ignored = { "db/.env": "a", "db/files/.env": "a", "db/notes/a.txt": "a", "db/README.md": "a" };

  test("keeps what it lists out of the hash", () => {
    const hashOf = (more: Files) => read({ ...files, ...more }).chart?.local?.hash;
    expect(hashOf(ignored)).toBe(hashOf({}));
    expect(hashOf({ "db/files/kept.md": "b" })).not.toBe(hashOf({}));
  });

  test("keeps what it lists out of the stack", () => {
    const dir = folderWith({ ...files, ...ignored });
    const { chart } = synthIn(dir).kube.data.helm_template.chart_db;
    const isCopied = (file: string) => existsSync(join(dir, "cdktf.out/stacks/kube", chart, file.slice("db/".length)));
    expect(["db/files/kept.md", ...Object.keys(ignored)].filter(isCopied)).toEqual(["db/files/kept.md"]);
  });
});

test("an unquoted no under values is an error on its line, and a quoted one is text", () => {
  const text = (value: string) =>
    `name: demo\nregion: eu-west-1\nversion: "1.34"\ncharts:\n  db:\n    chart: oci://127.0.0.1/db\n    version: 1.0.0\n    values:\n      a: [{enabled: ${value}}]\n`;
  expect(read({ "eks.yaml": text("no") }).said).toEqual([
    expect.stringMatching(/^9: charts.db.values.a\[0\].enabled is no without quotes.*write false, or "no"/),
  ]);
  expect(read({ "eks.yaml": text('"no"') })).toMatchObject({ said: [], chart: { values: { a: [{ enabled: "no" }] } } });
});

describe("a secret reference", () => {
  const values = { auth: { password: { secretsManager: "${cluster_name}/db", jsonKey: "a" } }, own: { ssm: true } };

  test("becomes a placeholder, and the deployer may read it", () => {
    const { chart, project } = read(withChart({ values }));
    const source = { secretsManager: "demo/db", jsonKey: "a" };
    expect(chart?.secretValues).toEqual([{ path: ["auth", "password"], source }]);
    expect(chart?.values).toEqual({ ...values, auth: { password: expect.stringMatching(/^secret-reference-\w+$/) } });
    expect(project && secretSourcesOf(project.config)).toEqual([source]);
  });

  test("reaches the release through its write-only argument alone", () => {
    const { resource, data, locals, output } = synthFiles(withChart({ values })).kube;
    const { set_wo: writeOnly, ...release } = resource.helm_release.chart_db;
    expect(writeOnly).toContain("ephemeral.aws_secretsmanager_secret_version");
    expect(JSON.stringify([release, data, locals, output])).not.toContain("ephemeral.");
  });

  test("is masked in the objects of the release that runs", () => {
    const placeholder = "secret-reference-1a2b3c4d";
    const mask = createSecretMasker({ a: 'p"@ss', pin: "4077" }, [{ a: placeholder, pin: placeholder }]);
    const spelt = (text: string, pin: unknown) => [
      text,
      JSON.stringify({ text }),
      encodeURIComponent(text),
      btoa(text),
      pin,
    ];
    expect(mask(spelt('p"@ss', 4077))).toEqual(spelt(placeholder, placeholder));
  });

  test.each([
    [{ a: { ssm: "/a", jsonkey: "b" } }, /values.a is not a valid secret reference/],
    [{ a: { ssm: "/a", secretsManager: "b" } }, /values.a is not a valid secret reference/],
    [{ a: [{ b: { ssm: "/a" }, weight: 0.5 }] }, /cannot express a\[0\].weight/],
    [{ a: [{ ssm: "/a" }, {}] }, /cannot express a\[1\]/],
  ])("%j is refused", (given, says) => {
    expect(read(withChart({ values: given })).said).toEqual([expect.stringMatching(says)]);
  });
});

test("a first deploy does not ask again about the CRDs of a chart that it has shown", () => {
  const creation = (address: string): LabelledChange[] => [
    { stack: "kube", address, name: address, effect: "harmless", why: REASON_NEW, risks: [], fields: [] },
  ];
  const crd = creation('kubectl_manifest.chart_db__crds["CustomResourceDefinition/a.example.com 1a2b3c4d"]');
  expect(isAlreadyApproved(crd, creation("helm_release.chart_db"))).toBe(true);
  expect(isAlreadyApproved(crd, creation("helm_release.chart_web"))).toBe(false);
});

describe("credentials", () => {
  test("are in no block of the stack", () => {
    const { kube } = synthFiles(withChart({ credentials: { username: "deployer", password: { ssm: "/login" } } }));
    expect(kube.resource.helm_release.chart_db.chart).toMatch(/^\.\/charts\/downloaded\/\w+\/db\.tgz$/);
    expect(JSON.stringify(kube)).not.toMatch(/deployer|\/login|127\.0\.0\.1/);
  });

  test("take no literal password, and the error does not repeat it", () => {
    const { said } = read(withChart({ credentials: { username: "deployer", password: "hunter2" } }));
    expect(said).toEqual([expect.stringContaining("credentials.password")]);
    expect(said[0]).not.toContain("hunter2");
  });
});
