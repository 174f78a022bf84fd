// What `check` and `fit` make of charts and kustomizations, with the real helm and kustomize and no cluster.
import { join } from "node:path";
import { claim, config, nodeClass, nodePool, object } from "../support/builders";
import { chartFiles, labPrograms, packaged, serveRepository } from "../support/charts";
import { type Files, folderWith } from "../support/files";
import { EKSTACK, runnerIn } from "../support/lab";

let programs: string;
let archives: string;
let repository: Awaited<ReturnType<typeof serveRepository>>;
beforeAll(async () => {
  programs = await labPrograms();
  archives = await packaged(chartFiles("", "web", "1.0.0"));
  repository = await serveRepository(archives);
});
afterAll(() => repository?.stop());

function project(files: Files) {
  const dir = folderWith(files);
  return async (args: string[], PATH = programs) => {
    const result = await runnerIn(dir, { PATH, HOME: dir })(process.execPath, [EKSTACK, ...args, "--json"]);
    return { ...JSON.parse(result.stdout || "{}"), exitCode: result.exitCode, stderr: result.stderr };
  };
}
const withChart = (web: object, files: Files = {}, more = {}) =>
  project({ "eks.yaml": config({ charts: { web }, ...more }), ...files });
const remote = (more = {}) => ({ chart: "web", repository: repository.url, version: "1.0.0", ...more });

test.each([
  ["a chart that is not there", () => remote({ chart: "wbe" }), 6, /has no chart "wbe"/],
  ["a version that is not there", () => remote({ version: "1.0.1" }), 8, /no version 1.0.1.*newest is 1.0.0/],
  ["a URL that is no repository", () => remote({ repository: `${repository.url}/other` }), 7, /not a chart repository/],
])("%s is an error on its line", async (_name, chart, line, says) => {
  const { findings, exitCode } = await withChart(chart())(["check"]);
  expect([exitCode, findings]).toMatchObject([1, [{ rule: "chart-invalid", file: "eks.yaml", line }]]);
  expect(`${findings[0].message} ${findings[0].fix}`).toMatch(says);
});

test("a number in a chart's Secret is an error that names the key, and not the value", async () => {
  const templates = { "secret.yaml": object("v1", "Secret", "db", { stringData: { pin: 40771 } }) };
  const { findings } = await withChart({ chart: "web" }, chartFiles("web", "web", "1.0.0", templates))(["check"]);
  expect(findings).toMatchObject([{ rule: "chart-invalid", message: expect.stringContaining("stringData.pin") }]);
  expect(JSON.stringify(findings)).not.toContain("40771");
});

test("pods that tolerate no pool, a StorageClass that is missing and a removed API are found inside a chart", async () => {
  const volumes = [{ name: "a", persistentVolumeClaim: { claimName: "data" } }];
  const templates = {
    "claim.yaml": claim("data", { storageClassName: "fast" }),
    "pod.yaml": object("v1", "Pod", "db", {
      spec: { containers: [{ name: "a", image: "a" }], volumes, tolerations: [{ operator: "Exists" }] },
    }),
    "budget.yaml": object("policy/v1beta1", "PodDisruptionBudget", "web"),
  };
  const pool = {
    "manifests/pool.yaml": [
      nodeClass(),
      nodePool("gpu", "general", { taints: [{ key: "gpu", effect: "NoSchedule" }] }),
    ],
  };
  const ekstack = withChart(
    { chart: "web" },
    { ...chartFiles("web", "web", "1.0.0", templates), ...pool },
    { autoMode: { builtInPools: [] } },
  );
  const { findings } = await ekstack(["check"]);
  expect(
    findings
      .filter(({ severity }) => severity === "error")
      .map(({ message }) => message)
      .sort(),
  ).toEqual([
    expect.stringMatching(/PodDisruptionBudget "default\/web" is on policy\/v1beta1/),
    expect.stringMatching(/Deployment "default\/web" would stay Pending[^]*gpu/),
    expect.stringMatching(/Pod "default\/db" would stay Pending[^]*"fast"/),
  ]);
});

test.each(["apiregistration.k8s.io/v1", "policy/v1/PodDisruptionBudget"])(
  "a chart that asks is told that %s is served",
  async (api) => {
    const templates = {
      "ask.yaml": `{{ if not (.Capabilities.APIVersions.Has "${api}") }}{{ fail "too old" }}{{ end }}`,
    };
    expect(await withChart({ chart: "web" }, chartFiles("web", "web", "1.0.0", templates))(["check"])).toMatchObject({
      findings: [],
    });
  },
);

test("fit judges the project's charts, from a .tgz too, with the values of files and of the config", async () => {
  const chart = {
    chart: join(archives, "web-1.0.0.tgz"),
    valuesFiles: ["values.yaml"],
    values: { nodeSelector: { workload: "${pool}" } },
  };
  const files = {
    "values.yaml": "nodeSelector: {workload: none, kubernetes.io/arch: amd64}",
    "manifests/pool.yaml": [nodeClass(), nodePool()],
  };
  const { workloads } = await withChart(chart, files, { variables: { pool: "general" } })(["fit"]);
  expect(workloads).toMatchObject([{ name: "web", verdict: "fits", on: "general", file: "eks.yaml" }]);
});

test("without helm or the repository it says what was not judged, unless the chart was rendered before", async () => {
  const own = await serveRepository(archives);
  const ekstack = withChart(remote({ repository: own.url }));
  const unjudged = { exitCode: 0, findings: [{ rule: "chart-not-judged", severity: "warning" }] };
  expect(await ekstack(["check"], "")).toMatchObject(unjudged);
  expect(await ekstack(["check"])).toMatchObject({ findings: [] });
  own.stop();
  expect(await ekstack(["check"])).toMatchObject({ findings: [] });
  expect(await withChart(remote({ repository: own.url }))(["check"])).toMatchObject(unjudged);
});

describe("a folder with a kustomization", () => {
  const files = {
    "eks.yaml": config({ manifests: ["prod"], autoMode: { builtInPools: [] } }),
    "base/kustomization.yaml": { resources: ["all.yaml"] },
    "base/all.yaml": [
      nodeClass(),
      nodePool(),
      object("v1", "Pod", "web", {
        spec: { containers: [{ name: "a", image: "a" }], nodeSelector: { workload: "prod" } },
      }),
    ],
    "prod/kustomization.yaml": {
      resources: ["../base"],
      namespace: "shop",
      patches: [{ path: "patch.yaml", target: { kind: "NodePool" } }],
    },
    "prod/patch.yaml": "- {op: replace, path: /spec/template/metadata/labels/workload, value: prod}",
  };

  test("is built, and its patches are not taken for objects", async () => {
    expect((await project(files)(["fit"])).workloads).toMatchObject([
      { name: "web", namespace: "shop", verdict: "fits", file: "prod/kustomization.yaml" },
    ]);
  });

  test("is an error if it does not build, or nothing can build it", async () => {
    const broken = await project({ ...files, "base/kustomization.yaml": { resources: ["gone.yaml"] } })(["check"]);
    expect(broken.findings).toContainEqual(
      expect.objectContaining({ rule: "kustomization-invalid", message: expect.stringContaining("gone.yaml") }),
    );
    expect(await project(files)(["check"], "")).toMatchObject({
      exitCode: 1,
      findings: expect.arrayContaining([expect.objectContaining({ message: expect.stringContaining("on PATH") })]),
    });
  });
});
