import { join } from "node:path";
import { mergedConfig } from "../../src/project/merged-config";
import { readProject } from "../../src/project/project";
import { config, object } from "../support/builders";
import { type Files, folderWith } from "../support/files";
import { EKSTACK, runnerIn } from "../support/lab";
import { objectsOf, synth, synthIn } from "../support/synth";

function read(files: Files, file = "eks.yaml") {
  const dir = folderWith(files);
  const { value, findings } = readProject({ config: join(dir, file), today: "2026-01-01" });
  const said = findings.map(({ file, line, severity, message, fix }) =>
    `${file}:${line} ${severity} ${message} ${fix}`.replaceAll(`${dir}/`, ""),
  );
  return { ...(value as NonNullable<typeof value>), said };
}

describe("extends", () => {
  const base = config({
    tags: { a: "1", b: "2" },
    logging: { types: ["api", "audit"] },
    nodeGroups: { web: { size: 2 }, batch: {} },
  });

  test("merges mappings, replaces lists and scalars, and removes on null", () => {
    const { source, said } = read({
      "base.yaml": base,
      "eks.yaml":
        "extends: base.yaml\nname: prod\nversion: 1.35\ntags: {b: null, c: 3}\nlogging: {types: [audit]}\nnodeGroups: {batch: ~, web: {ssm: true}}\naddons: {metrics-server: null}",
    });
    expect(said).toEqual([]);
    expect(mergedConfig(source)).toEqual(
      config({
        name: "prod",
        version: "1.35",
        tags: { a: "1", c: "3" },
        logging: { types: ["audit"] },
        nodeGroups: { web: { size: 2, ssm: true } },
        addons: {},
      }),
    );
  });

  test("takes nothing away for a key with only comments under it", () => {
    const { config } = read({
      "base.yaml": base,
      "eks.yaml": "extends: base.yaml\nnodeGroups:\n  # web: {}\naddons:\n  metrics-server:\n",
    });
    expect([Object.keys(config.nodeGroups), Object.keys(config.addons)]).toEqual([
      ["web", "batch"],
      ["metrics-server"],
    ]);
  });

  test("names the file that set a value, and reads a path from there", () => {
    const { said, manifests, source } = read(
      {
        "base.yaml": "name: a\nregion: eu-west-1\nversion: '1.36'\nmanifests: [shared]\nlogging: {retentionDays: 2}",
        "shared/a.yaml": object("v1", "Namespace", "a"),
        "other.yaml": "extends: base.yaml\nprotect: maybe",
        "envs/prod.yaml": "extends: [../base.yaml, ../other.yaml]\nlogging: {types: [nope]}",
      },
      "envs/prod.yaml",
    );
    expect(said.map((each) => each.split(" ")[0]).sort()).toEqual(["base.yaml:5", "envs/prod.yaml:2", "other.yaml:2"]);
    expect([manifests.length, mergedConfig(source)]).toMatchObject([1, { manifests: ["../shared"] }]);
  });

  test.each([
    [
      { "eks.yaml": "name: a\nextends: b.yaml", "b.yaml": "\nextends: eks.yaml" },
      /^b.yaml:2 error extends forms a cycle: eks.yaml → b.yaml → eks.yaml\. remove/,
    ],
    [{ "eks.yaml": "name: a\nextends: [b.yaml]" }, /^eks.yaml:2 error b.yaml does not exist\. correct/],
    [{ "eks.yaml": "extends: b.yaml", "b.yaml": "a: [" }, /^b.yaml:\d error/],
  ])("%j is refused", (files, says) => expect(read(files).said).toEqual([expect.stringMatching(says)]));

  test("a second --config is an error", async () => {
    const run = runnerIn(folderWith({ "a.yaml": config(), "b.yaml": config() }), {});
    const result = await run(process.execPath, [EKSTACK, "config", "--config", "a.yaml", "--config", "b.yaml"]);
    expect(result).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("extends") });
  });
});

describe("placeholders in the config", () => {
  const allowing = (Resource: string) => ({
    serviceAccounts: { "default/a": { statements: [{ Action: "s3:*", Resource }] } },
  });

  test("are filled, apart from IAM's own and those of user data", () => {
    const nodeGroups = { web: { size: "${size}", userData: "echo ${region}" } };
    const settings = {
      ...allowing("arn:${partition}:s3:::${cluster_name}-${account_id}/${aws:userid}"),
      nodeGroups,
      tags: { size: "${size}" },
    };
    const { config: filled, said } = read({
      "eks.yaml": config({ ...settings, accountId: "111122223333", variables: { size: 3 } }),
    });
    expect([said, filled]).toMatchObject([
      [],
      {
        ...allowing("arn:aws:s3:::demo-111122223333/${aws:userid}"),
        tags: { size: "3" },
        nodeGroups: { web: { size: 3, userData: "echo ${region}" } },
      },
    ]);
  });

  test("take the caller's account where the config names none", () => {
    const { cluster } = synth({ access: [{ principal: "arn:aws:iam::${account_id}:role/a", policy: "view" }] });
    expect(cluster.locals.grants).toContain('"arn:aws:iam::${data.aws_caller_identity.current.account_id}:role/a ');
  });

  test.each([
    [allowing("arn:aws:s3:::${acount_id}"), /error .*write \$\{account_id\}/],
    [allowing("arn:aws:s3:::${bucket}"), /warning .*would reach AWS as it is/],
    [{ assumeRole: "arn:aws:iam::${account_id}:role/a" }, /error .*set accountId/],
  ])("%j", (settings, says) =>
    expect(read({ "eks.yaml": config(settings) }).said).toEqual([expect.stringMatching(says)]),
  );
});

describe("charts", () => {
  const chart = (more = {}) => ({ chart: "a", repository: "https://charts.example.com", version: "1.0.0", ...more });
  test.each([
    [
      { a: chart({ after: ["b"] }), b: chart({ after: ["a"] }) },
      /^eks.yaml:16 error after forms a cycle: a → b → a\. remove/,
    ],
    [{ alpha: chart({ after: ["alphb"] }) }, /no chart "alphb"\. write "alpha"/],
    [{ a: chart({ version: "^1.0.0" }) }, /^eks.yaml:8 .*exact version/],
    [{ a: chart({ version: undefined }) }, /pinned/],
    [{ a: { chart: "bitnami/nginx" } }, /^eks.yaml:6 .*neither a folder.*`repository`/],
    [{ a: chart({ valuesFiles: ["gone.yaml"] }) }, /gone.yaml does not exist/],
    [{ a: chart({ values: { a: "${nope}" } }) }, /^eks.yaml:10 .*write \$\$\{nope\}/],
  ])("%j is refused", (charts, says) =>
    expect(read({ "eks.yaml": config({ charts }) }).said).toEqual([expect.stringMatching(says)]),
  );

  test("a project without one has no Helm provider", () => {
    const providersOf = (settings: object) => Object.keys(synth(settings).kube.terraform.required_providers);
    expect([providersOf({}).includes("helm"), providersOf({ charts: { a: chart() } }).includes("helm")]).toEqual([
      false,
      true,
    ]);
  });
});

test("a value typed under secrets is refused, and not repeated", () => {
  const { said } = read({ "eks.yaml": config({ secrets: { "a/b": { data: { password: "hunter2" } } } }) });
  expect(said).toEqual([expect.stringContaining("secretsManager")]);
  expect(said.join()).not.toContain("hunter2");
});

test("a folder's namespace goes to the objects that name none", () => {
  const objects = [
    object("v1", "ConfigMap", "a"),
    object("v1", "ConfigMap", "b", {}, { namespace: "own" }),
    object("v1", "Namespace", "shop"),
    object("example.com/v1", "Widget", "c"),
  ];
  const { kube } = synthIn(
    folderWith({ "eks.yaml": config({ manifests: [{ path: "shop", namespace: "shop" }] }), "shop/all.yaml": objects }),
  );
  expect(Object.values(objectsOf(kube)).map(({ metadata }) => metadata.namespace)).toEqual([
    "own",
    "shop",
    undefined,
    "shop",
  ]);
});

test("cost tags join an object's own, which win, and the annotation is not sent", () => {
  const asking = { annotations: { "ekstack/cost-tags": "true" } };
  const { kube } = synth({ tags: { team: "shop", env: "prod" } }, [
    object(
      "storage.k8s.io/v1",
      "StorageClass",
      "a",
      { provisioner: "ebs.csi.eks.amazonaws.com", parameters: { tagSpecification_1: "team=own" } },
      asking,
    ),
    object(
      "eks.amazonaws.com/v1",
      "IngressClassParams",
      "a",
      { spec: { tags: [{ key: "team", value: "own" }] } },
      asking,
    ),
  ]);
  const { storageclass_a: storage, ingressclassparams_a: params } = objectsOf(kube);
  expect(storage).toMatchObject({ parameters: { tagSpecification_1: "team=own", tagSpecification_2: "env=prod" } });
  expect([params.metadata, params.spec.tags]).toEqual([
    { name: "a" },
    [
      { key: "team", value: "own" },
      { key: "env", value: "prod" },
    ],
  ]);
});
