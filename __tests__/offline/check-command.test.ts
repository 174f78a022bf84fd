import { join } from "node:path";
import execa from "execa";
import { stringify } from "yaml";
import { formatGithubAnnotation } from "../../src/diagnostics/github-annotation";
import { checkPaths } from "../../src/project/check-paths";
import { config, nodeClass, nodePool, object } from "../support/builders";
import { folderWith } from "../support/files";
import { EKSTACK } from "../support/lab";

const HEAD = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n";

const dir = folderWith({
  "eks.yaml": config({ autoMode: { builtInPools: [] }, network: { cidr: "10.0.0.0/22" } }),
  "manifests/class.yaml": nodeClass(),
  "manifests/pool.yaml": nodePool("general", "general", { expireAfter: "720h" }),
  "loose/good.yml": nodePool("general"),
  "loose/lost, 100%.json": JSON.stringify(nodePool("lost", "default")),
  "loose/notes.txt": "not: [yaml",
  "app/secret.yaml": object("v1", "Secret", "a", { stringData: { a: "b" } }),
  "app/values.yaml": "replicas: 2\n",
  "app/script.yaml": `${HEAD}data: {run: "echo \${i}"}\n`,
  "empty/readme.md": "",
});

const verdicts = (paths: string[], configFile?: string) =>
  checkPaths(
    paths.map((path) => join(dir, path)),
    { config: configFile && join(dir, configFile) },
  ).findings.map(({ severity, rule }) => `${severity} ${rule}`);

const run = (args: string[], options: execa.Options = {}) =>
  execa(process.execPath, [EKSTACK, "check", ...args], { cwd: dir, reject: false, ...options });

test("without a config, what is unseen or not ours only warns", () => {
  expect(verdicts(["loose", "app"]).sort()).toEqual([
    "warning manifest-invalid",
    "warning nodeclass-missing",
    "warning placeholder-unknown",
  ]);
});

test("with a config, its manifests are context and are not judged", () => {
  expect(verdicts(["loose/good.yml"], "eks.yaml")).toEqual([]);
  expect(verdicts(["loose"], "eks.yaml")).toEqual(["error nodeclass-missing"]);
  expect(verdicts(["app/secret.yaml"], "eks.yaml")).toEqual([]);
});

test("a file of the project that is named is judged once, as the project's", () => {
  expect(verdicts(["manifests", "manifests/pool.yaml", "eks.yaml"], "eks.yaml")).toEqual(["error node-lifetime"]);
});

test("stdin is read, and neither eks.yaml nor EKSTACK_CONFIG judges it", async () => {
  const input = stringify({ apiVersion: "v1", kind: "List", items: [nodePool("a", "unseen")] });
  const { exitCode, stdout } = await run(["-", "--json"], { input, env: { EKSTACK_CONFIG: "eks.yaml" } });
  expect(exitCode).toBe(0);
  expect(JSON.parse(stdout)).toEqual({
    findings: [
      {
        severity: "warning",
        rule: "nodeclass-missing",
        file: "<stdin>",
        line: 17,
        message: expect.any(String),
        fix: expect.any(String),
      },
    ],
  });
});

test.each([
  ["empty", "nothing to check"],
  ["eks.yaml", "A config goes after --config"],
  ["absent.yaml", "absent.yaml does not exist"],
])("check %s exits with 2", async (path, words) => {
  expect(await run([path])).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(words) });
});

test("GitHub annotations name the file from the repository's root", async () => {
  const { exitCode, stdout } = await run([".", "--config", "../eks.yaml", "--format", "github"], {
    cwd: join(dir, "loose"),
    env: { GITHUB_WORKSPACE: dir },
  });
  expect(exitCode).toBe(1);
  expect(stdout).toMatch(
    /^::error file=loose\/lost%2C 100%25.json,line=1,title=nodeclass-missing::NodePool.*%0AFix: .*\nChecked: 1 error.$/,
  );
});

test("a user's text cannot start a workflow command of its own", () => {
  const message = "a\r\n::error::100%0A";
  expect(formatGithubAnnotation({ severity: "note", rule: "r", file: "a:b\n", line: 2, message, fix: "x" })).toBe(
    "::notice file=a%3Ab%0A,line=2,title=r::a%0D%0A::error::100%250A%0AFix: x",
  );
});

describe("templates", () => {
  const found = (text: string) => checkPaths([folderWith({ "t.yaml": text })], {}).findings;

  test.each([
    [`{{- if .Values.on }}\n${HEAD}{{- end }}\n`, 1],
    [`${HEAD}data:\n  a: {{ .Values.a }}\n`, 6],
    [`${HEAD}  labels:\n    {{- include "labels" . | nindent 4 }}\n`, 6],
    [HEAD.replace("name: a", "name: a-{{ .Release.Name }}"), 4],
    [stringify(nodeClass("a", { role: "nodes-{{ .Values.cluster }}" })), 6],
    [`${HEAD}data:\n%{ if on ~}\n  a: b\n%{ endif ~}\n`, 6],
  ])("an unrendered one gets one finding (%#)", (text, line) => {
    expect(found(text)).toMatchObject([
      { severity: "error", rule: "template-unrendered", line, fix: expect.stringContaining("render this first") },
    ]);
  });

  test("braces that belong to the object are left alone", () => {
    expect(found(`# {{ .Values.a }}\n${HEAD}data:\n  a: "{{ .Values.a }}"\n  b: |\n    {{ range .Alerts }}\n`)).toEqual(
      [],
    );
  });
});
