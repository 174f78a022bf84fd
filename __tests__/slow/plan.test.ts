// What a reviewer is told, on a cluster with a pool of its own, two add-ons and a running workload.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { config, nodeClass, nodePool, object, role, workloadSpec } from "../support/builders";
import { Checkout, linkCode, ok, unwrapped } from "../support/checkout";
import { ROOT } from "../support/files";
import { startLab, until } from "../support/lab";
import { appWith, asMain } from "../support/library-apps";
import { planOf } from "../support/plans";

const FOREIGN = "arn:aws:iam::999999999999:role/outsider";
const NAME = ["--cluster-name", "demo"];
const statements = (Action: string) => ({ "default/api": { statements: [{ Action, Resource: "*" }] } });
const SETTINGS = config({
  version: "1.35",
  autoMode: { builtInPools: [] },
  endpoint: { public: ["203.0.113.0/24"] },
  access: [{ principal: role("dev"), policy: "edit" }],
  serviceAccounts: statements("s3:GetObject"),
  addons: { "aws-guardduty-agent": {} },
});
const pool = (cpu = 200, labels = { workload: "general" }) => {
  const { template } = nodePool().spec;
  return nodePool("general", "general", {}, { limits: { cpu }, template: { ...template, metadata: { labels } } });
};

let checkout: Checkout;
const use = (settings: object = {}, objects: object[] = [pool()]) =>
  checkout.write({ "eks.yaml": { ...SETTINGS, ...settings }, "manifests/general.yaml": [nodeClass(), ...objects] });
const withMain = (code: string) =>
  asMain(checkout, appWith(`const cluster = new ClusterStack(app, project);\n${code}`));
const insight = (status: string) =>
  fetch(`${checkout.lab.env.AWS_ENDPOINT_URL_EKS}/_lab/insights`, {
    method: "POST",
    body: JSON.stringify({ cluster: "demo", name: "Deprecated APIs", status }),
  });

beforeAll(async () => {
  checkout = new Checkout(await startLab());
  await checkout.lab.credentialsOf("dev");
  use();
  await checkout.deploy("cluster", "kube");
  const spec = workloadSpec("web", { nodeSelector: { workload: "general" } }, { replicas: 2 });
  await checkout.apply(object("apps/v1", "Deployment", "web", { spec }));
  await checkout.condition("deployment/web", "Available", "True");
});
afterEach(() => {
  use();
  linkCode(checkout.lab.dir, ROOT);
});
afterAll(() => checkout?.lab.stop());

describe("six risky edits at once", () => {
  beforeEach(() =>
    use(
      {
        access: [...SETTINGS.access, { principal: FOREIGN, policy: "cluster-admin" }],
        endpoint: { public: true },
        logging: { types: ["api", "authenticator"] },
        protect: false,
        serviceAccounts: statements("*"),
        waivers: ["workload-stranded", "no-capacity"].map((rule) => ({ rule, reason: "a limit of 1 leaves no node" })),
      },
      [pool(1)],
    ),
  );

  test("are each a risk, with the old and the new value", async () => {
    const { fields, exitCode } = await planOf(checkout);
    const risk = (name: string, path: string, before: unknown, after: unknown) => ({
      path,
      before,
      after,
      risks: expect.arrayContaining([name]),
    });
    expect(fields).toEqual(
      expect.arrayContaining([
        risk("access", "access.principal", null, FOREIGN),
        risk("access", "access.policy", null, "cluster-admin"),
        risk("exposure", "endpoint.public", ["203.0.113.0/24"], true),
        risk("audit", "logging.types", ["api", "audit", "authenticator"], ["api", "authenticator"]),
        risk("protection", "protect", true, false),
        risk("access", "serviceAccounts.default/api.statements[0].Action", "s3:GetObject", "*"),
        risk("capacity", "spec.limits.cpu", "200", "1"),
      ]),
    );
    expect([fields.length, exitCode]).toEqual([7, 0]);
  });

  test("read in Markdown as the manual shows them, and fail where CI asks for that", async () => {
    const { stdout, exitCode } = await checkout.ekstack(["plan", "--markdown", "--fail-on", "audit"]);
    expect([exitCode, stdout]).toEqual([1, expect.stringContaining("**audit**")]);
    expect(stdout).not.toMatch(/<details>|harmless/);
    expect(readFileSync(join(ROOT, "docs/plan.md"), "utf8")).toContain(stdout.replace("### ekstack plan\n\n", ""));
  });
});

test("narrowing has no risk, except that a narrower endpoint may shut the deployer out", async () => {
  const access = [{ principal: role("dev"), policy: "view", namespaces: ["shop"] }];
  use({ access, endpoint: { public: ["203.0.113.8/29"] }, logging: { retentionDays: 0 } }, [pool(400)]);
  const { changes } = await planOf(checkout);
  expect(changes).toHaveLength(5);
  expect(changes.filter(({ risks }) => risks.length)).toMatchObject([
    { name: "The control plane", risks: ["lockout"] },
  ]);
});

test("a label that a running workload selects is renamed: the plan names the workload, and a deploy stops", async () => {
  use({}, [pool(200, { workload: "other" })]);
  const { stranded, changes, exitCode } = await planOf(checkout);
  expect(stranded).toMatchObject([{ kind: "Deployment", namespace: "default", name: "web" }]);
  const [nodes, pods] = await Promise.all([checkout.get("nodes"), checkout.get("deployments", "--all-namespaces")]);
  const replicas = pods.items.reduce((sum: number, { spec }) => sum + spec.replicas, 0);
  expect(changes).toMatchObject([
    {
      name: 'NodePool "general"',
      place: expect.stringMatching(/^manifests\/general.yaml:\d+$/),
      roll: { nodes: nodes.items.length, pods: replicas },
    },
  ]);
  expect(exitCode).toBe(1);

  const result = await checkout.ekstack(["deploy", "--yes"]);
  expect([result.exitCode, result.all]).toEqual([
    1,
    expect.stringContaining('Deployment "default/web" would have nowhere to run'),
  ]);
  expect((await checkout.get("nodepool/general")).spec.template.metadata.labels).toEqual({ workload: "general" });
});

describe("an app with resources of its own", () => {
  const queue = (attributes: string) => `
    const { TerraformResource } = require("cdktf");
    const queue = new TerraformResource(cluster, "queue", { terraformResourceType: "aws_sqs_queue" });
    Object.entries(${attributes}).forEach(([key, value]) => queue.addOverride(key, value));`;
  const kube = (variables = "{}") => `new KubeStack(app, project, cluster, { variables: ${variables} });`;

  test("a new reference from kube to cluster is planned, and deployed", async () => {
    withMain(queue('{ name: "jobs" }') + kube('{ url: queue.getStringAttribute("url") }'));
    use({}, [pool(), object("v1", "ConfigMap", "jobs", { data: { url: "${url}" } })]);
    const { changes, warnings } = await planOf(checkout);
    expect(changes).toMatchObject([
      { name: 'aws_sqs_queue "queue" of your app', risks: ["unknown"] },
      { name: 'ConfigMap "default/jobs"', fields: [{ path: "data.url", after: "(known after deploy)" }] },
    ]);
    expect(warnings).toEqual([]);
    ok(await checkout.ekstack(["deploy", "--yes"]));
    expect((await checkout.get("configmap/jobs")).data.url).toMatch(/\/jobs$/);
  });

  test("an update of a type that is not known is not harmless, and a sensitive value is hidden", async () => {
    const secret = `const { TerraformVariable } = require("cdktf");
      const secretIn = (stack) => new TerraformVariable(stack, "secret", { sensitive: true, default: "hunter2222" }).stringValue;`;
    withMain(secret + queue('{ name: "jobs", delay_seconds: 5, tags: { a: secretIn(cluster) } }') + kube());
    const { stdout } = await checkout.ekstack(["plan"]);
    expect(stdout).toMatch(
      /^unknown +aws_sqs_queue "queue" of your app\n +delay_seconds: 0 → 5\n +tags.a: \(none\) → \(sensitive\)/m,
    );
    expect(stdout).not.toMatch(/hunter|harmless +aws/);
  });

  test("an expression that Terraform rejects is placed", async () => {
    withMain(queue('{ name: "${jobs?`}" }') + kube());
    const { exitCode, stderr } = await checkout.ekstack(["plan"]);
    expect([exitCode, stderr]).toEqual([
      2,
      expect.stringMatching(/aws_sqs_queue\.queue.*Invalid character\nat .*cdk\.tf\.json:\d+/),
    ]);
    linkCode(checkout.lab.dir, ROOT);
    use({ allowLoss: ["aws_sqs_queue.queue"] });
    await checkout.deploy("kube", "cluster");
  });
});

test("what was changed by hand is drift, also where Terraform cannot see it", async () => {
  expect(await planOf(checkout, "--drift")).toMatchObject({ changes: [], exitCode: 0 });
  const admin = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy";
  const attachment = [
    "--role-name",
    "demo-ap-northeast-1-nodes",
    "--policy-arn",
    "arn:aws:iam::aws:policy/AdministratorAccess",
  ];
  const limits = JSON.stringify({ spec: { limits: { cpu: "5000", memory: "1Ti" } } });
  ok(await checkout.kubectl(["patch", "nodepool/general", "--type=merge", "--patch", limits]));
  await checkout.aws(
    "eks",
    "update-cluster-config",
    "--name",
    "demo",
    "--resources-vpc-config",
    "publicAccessCidrs=0.0.0.0/0",
  );
  await checkout.aws("eks", "wait", "cluster-active", "--name", "demo");
  await checkout.aws("eks", "create-access-entry", ...NAME, "--principal-arn", FOREIGN);
  await checkout.aws(
    "eks",
    "associate-access-policy",
    ...NAME,
    "--principal-arn",
    FOREIGN,
    "--policy-arn",
    admin,
    "--access-scope",
    "type=cluster",
  );
  await checkout.aws("iam", "attach-role-policy", ...attachment);
  // An edit of the files is no drift.
  use({ logging: { retentionDays: 365 } });

  const drift = await planOf(checkout, "--drift");
  expect(drift.changes).toMatchObject([
    { risks: ["exposure"], fields: [{ path: "endpoint.public", before: ["203.0.113.0/24"], after: true }] },
    { risks: ["access"], fields: [{ after: FOREIGN }, { after: "cluster-admin" }] },
    { risks: ["access"], fields: [{ after: attachment[3] }] },
    { fields: [{ path: "spec.limits.cpu", before: "200", after: "5000" }] },
    { fields: [{ path: "spec.limits.memory", before: null, after: "1Ti" }] },
  ]);
  expect(drift.exitCode).toBe(1);
  const marks = (await planOf(checkout)).changes.map(({ name, drift }) => [name, drift]);
  expect(marks).toEqual([
    ["The control plane's log group", undefined],
    ["The control plane", true],
    ['NodePool "general"', true],
  ]);
});

describe("an upgrade", () => {
  const version = async () => (await checkout.aws("eks", "describe-cluster", "--name", "demo")).cluster.version;
  beforeAll(async () => {
    Object.assign(SETTINGS.addons, { "metrics-server": {} });
    use();
    await checkout.deploy("kube");
    const spec = { maxUnavailable: 0, selector: { matchLabels: { app: "web" } } };
    await checkout.apply(object("policy/v1", "PodDisruptionBudget", "web", { spec }));
  });

  test("names the budget that can never be met, and every move", async () => {
    use({ version: "1.36" });
    const { upgrade, changes, exitCode } = await planOf(checkout);
    expect(upgrade.obstacles).toEqual([
      expect.stringContaining('PodDisruptionBudget "default/web" allows no eviction'),
    ]);
    expect(upgrade.moves).toEqual([
      { name: "Add-on aws-guardduty-agent", before: "v1.11.0-eksbuild.1", after: "v1.12.0-eksbuild.1" },
      { name: "Add-on metrics-server", before: "v0.7.0-eksbuild.1", after: "v0.8.0-eksbuild.1" },
      { name: expect.stringMatching(/^Auto Mode's \d nodes?$/), before: "1.35", after: "1.36" },
    ]);
    expect(changes.find(({ name }) => name === "The control plane")?.roll?.blockedBy).toHaveLength(1);
    expect(exitCode).toBe(0);
  });

  test("is stopped by an insight in error and by a stranded add-on, under plain Terraform too", async () => {
    await insight("ERROR");
    use({ version: "1.36", addons: { ...SETTINGS.addons, "aws-guardduty-agent": { version: "v1.6.0-eksbuild.1" } } });
    const said = unwrapped(await checkout.tryDeploy("cluster"));
    expect(said).toMatch(/was not upgraded to 1.36.*Insight\/Deprecated APIs.*Addon\/aws-guardduty-agent/);
    expect(await checkout.ekstack(["deploy", "--yes"])).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining("upgrade is stopped"),
    });
    expect(await version()).toBe("1.35");
  });

  test("goes on once that is waived, and doctor then says why a node stays behind", async () => {
    use({
      version: "1.36",
      waivers: [{ rule: "upgrade-insight", object: "Insight/Deprecated APIs", reason: "checked" }],
    });
    await checkout.deploy("cluster", "kube");
    expect(await version()).toBe("1.36");
    const said = await until("doctor's finding", async () => {
      const { stdout } = await checkout.ekstack(["doctor"]);
      return stdout.includes("node-version-behind") && stdout;
    });
    expect(said).toMatch(
      /of NodePool "general" still runs? 1.35.*\n +PodDisruptionBudget "default\/web" allows no eviction/,
    );
  });
});
