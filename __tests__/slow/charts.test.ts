// Charts, their CRDs' objects and Secrets, from an empty lab to a destroyed one.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { programPathOf } from "../../lab/host/install";
import { claim, config, object, pod, widgetCrd, workloadSpec } from "../support/builders";
import { chartFiles, packaged, serveRegistry, serveRepository } from "../support/charts";
import { Checkout, ok, unwrapped } from "../support/checkout";
import { startLab, until } from "../support/lab";
import { planOf } from "../support/plans";

const VALUES = ["first-pass-7731", "second-pass-9917", "plain-token-4242"];
const service = { name: "operator", namespace: "operators" };
const OPERATOR = {
  "crd.yaml": widgetCrd(),
  "service.yaml": object("v1", "Service", "operator", {
    spec: { selector: { app: "operator" }, ports: [{ port: 443 }] },
  }),
  "api.yaml": object("apiregistration.k8s.io/v1", "APIService", "v1.metrics.example.com", {
    spec: { group: "metrics.example.com", version: "v1", service, groupPriorityMinimum: 100, versionPriority: 100 },
  }),
  "webhook.yaml": object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "widgets", {
    webhooks: [
      {
        name: "widgets.example.com",
        clientConfig: { service },
        sideEffects: "None",
        admissionReviewVersions: ["v1"],
        rules: [{ apiGroups: ["example.com"], apiVersions: ["*"], resources: ["*"], operations: ["*"] }],
      },
    ],
  }),
  "hook.yaml": object(
    "batch/v1",
    "Job",
    "check",
    { spec: { template: workloadSpec("check", { restartPolicy: "Never" }).template } },
    { annotations: { "helm.sh/hook": "post-install" } },
  ),
};
const SETTINGS_TEMPLATE = {
  "settings.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: site}, data: {{ toJson .Values.data }} }",
};

let checkout: Checkout;
let repository: Awaited<ReturnType<typeof serveRepository>>;
let registry: Awaited<ReturnType<typeof serveRegistry>>;
let settings: Record<string, Record<string, object | undefined>>;
let said = "";

const use = (more: object = {}) => checkout.write({ "eks.yaml": Object.assign(settings, more) });
const useOperator = (more: object) =>
  use({ charts: { ...settings.charts, operator: { ...settings.charts.operator, ...more } } });
const putPassword = (command: string, id: string, password: string) =>
  checkout.aws("secretsmanager", command, id, "prod/db", "--secret-string", JSON.stringify({ password, port: 5432 }));
const secretData = async () =>
  Object.fromEntries(
    Object.entries((await checkout.get("secret/db", "-n", "shop")).data).map(([key, value]) => [
      key,
      atob(String(value)),
    ]),
  );
const operatorImage = async () =>
  (await checkout.get("deployment/operator", "-n", "operators")).spec.template.spec.containers[0].image;
async function ekstack(...args: string[]) {
  const result = await checkout.ekstack(args);
  said += result.all;
  return result;
}

beforeAll(async () => {
  checkout = new Checkout(await startLab(), ".");
  const role = object("rbac.authorization.k8s.io/v1", "ClusterRole", "operator", {
    rules: [{ apiGroups: [""], resources: ["secrets"], verbs: ["get"] }],
  });
  const archives = await packaged(
    chartFiles("", "operator", "1.0.0", OPERATOR),
    chartFiles("", "operator", "1.1.0", { ...OPERATOR, "role.yaml": role }),
    chartFiles("", "agent", "2.0.0"),
  );
  repository = await serveRepository(archives);
  registry = await serveRegistry(archives, "agent", "2.0.0");
  checkout.env = { SSL_CERT_DIR: dirname(registry.certificate), XDG_CACHE_HOME: join(checkout.lab.dir, "cache") };
  settings = config({
    autoMode: { builtInPools: [] },
    tags: { team: "shop" },
    access: [{ permissionSet: "Admin", policy: "cluster-admin" }],
    serviceAccounts: {
      "operators/api": {
        statements: [{ Action: "sqs:*", Resource: "arn:${partition}:sqs:${region}:${account_id}:${cluster_name}" }],
      },
    },
    charts: {
      operator: { chart: "operator", repository: repository.url, version: "1.0.0", namespace: "operators" },
      agent: { chart: `${registry.url}/agent`, version: "2.0.0" },
      site: {
        chart: "charts/site",
        namespace: "shop",
        after: ["operator"],
        values: { data: { vpc: "${vpc_id}", text: "{{ x }} $${y} %{z}" } },
      },
    },
    secrets: {
      "shop/db": {
        data: {
          password: { secretsManager: "prod/db", jsonKey: "password" },
          port: { secretsManager: "prod/db", jsonKey: "port" },
          token: { ssm: "/prod/token" },
        },
      },
    },
  }) as never;
  use();
  checkout.write({
    ...chartFiles("charts/site", "site", "0.1.0", SETTINGS_TEMPLATE),
    "manifests/widget.yaml": object(
      "example.com/v1",
      "Widget",
      "first",
      { spec: { size: 1 } },
      { namespace: "operators" },
    ),
  });
  const sso = [
    "--role-name",
    "AWSReservedSSO_Admin_0123456789abcdef",
    "--path",
    "/aws-reserved/sso.amazonaws.com/eu-west-1/",
  ];
  await checkout.aws("iam", "create-role", ...sso, "--assume-role-policy-document", '{"Statement": []}');
  await checkout.aws("ssm", "put-parameter", "--name", "/prod/token", "--type", "String", "--value", VALUES[2]);
});
afterAll(async () => {
  repository?.stop();
  registry?.stop();
  await checkout?.lab.stop();
});

test("a secret that does not exist is refused before the cluster is built, with its line", async () => {
  const { all, failed } = await ekstack("deploy", "--yes");
  const line = readFileSync(join(checkout.lab.dir, "eks.yaml"), "utf8").split("\n").indexOf("      password:") + 1;
  expect([failed, all]).toEqual([
    true,
    expect.stringMatching(new RegExp(`eks.yaml:${line}: [^]*Fix: check that prod/db exists`)),
  ]);
  expect((await checkout.aws("eks", "list-clusters")).clusters).toEqual([]);
});

test("one deploy brings the charts, an object of their CRD and the Secret, and the next plan is empty", async () => {
  await putPassword("create-secret", "--name", VALUES[0]);
  expect(ok(await ekstack("plan")).stdout).toMatch(
    /Chart operator[^]*Secret "shop\/db"|Secret "shop\/db"[^]*Chart operator/,
  );
  said += ok(await checkout.cdktf(["deploy", "cluster", "kube", "--auto-approve"])).all;
  expect((await checkout.get("widget/first", "-n", "operators")).spec).toEqual({ size: 1 });
  expect((await checkout.get("configmap/site", "-n", "shop")).data).toEqual({
    vpc: expect.stringMatching(/^vpc-(?!0{17})/),
    text: "{{ x }} ${y} %{z}",
  });
  expect((await checkout.get("deployment/agent")).status.readyReplicas).toBe(1);
  expect(await secretData()).toEqual({ password: VALUES[0], port: "5432", token: VALUES[2] });
  await checkout.condition("apiservice/v1.metrics.example.com", "Available", "True");
  expect(ok(await ekstack("plan")).stdout).toMatch(/^No changes\.$/);
});

test("the account's id, the permission set's role and the cost tags have reached their places", async () => {
  const { PolicyDocument } = await checkout.aws(
    "iam",
    "get-role-policy",
    "--role-name",
    "demo-ap-northeast-1-pod-operators_api",
    "--policy-name",
    "statements",
  );
  expect(PolicyDocument.Statement[0].Resource).toBe("arn:aws:sqs:ap-northeast-1:123456789012:demo");
  expect((await checkout.aws("eks", "list-access-entries", "--cluster-name", "demo")).accessEntries).toContain(
    "arn:aws:iam::123456789012:role/aws-reserved/sso.amazonaws.com/eu-west-1/AWSReservedSSO_Admin_0123456789abcdef",
  );
  expect((await checkout.get("nodeclass/general")).spec.tags).toEqual({ team: "shop" });
  const backend = { service: { name: "web", port: { number: 80 } } };
  await checkout.apply(
    object("networking.k8s.io/v1", "Ingress", "web", { spec: { ingressClassName: "alb", defaultBackend: backend } }),
    claim("data"),
    pod("writer", { volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }] }),
  );
  await checkout.running("writer");
  const { volumeHandle } = (await checkout.get("persistentvolumes")).items[0].spec.csi;
  const { Volumes } = await checkout.aws("ec2", "describe-volumes", "--volume-ids", volumeHandle);
  expect(Volumes[0].Tags).toContainEqual({ Key: "team", Value: "shop" });
  const { LoadBalancerArn } = await until(
    "the load balancer",
    async () => (await checkout.aws("elbv2", "describe-load-balancers")).LoadBalancers[0],
  );
  const [{ Tags }] = (await checkout.aws("elbv2", "describe-tags", "--resource-arns", LoadBalancerArn)).TagDescriptions;
  expect(Tags).toContainEqual({ Key: "team", Value: "shop" });
  ok(await checkout.kubectl(["delete", "pod/writer", "pvc/data"]));
});

test("an edit of the tags replaces no node, until the class is told to follow them", async () => {
  use({ tags: { team: "other" } });
  await checkout.synth();
  expect(await checkout.plan("kube")).not.toContainEqual(expect.stringContaining("nodeclass"));
  const file = "manifests/nodeclass-general.yaml";
  const text = readFileSync(join(checkout.lab.dir, file), "utf8");
  checkout.write({ [file]: text.replace('"true"', '"follow"') });
  expect(await checkout.plan("kube")).toContain("kubectl_manifest.nodeclass_general will be updated in-place");
  checkout.write({ [file]: text });
  use({ tags: { team: "shop" } });
});

test("an upgrade shows its versions and objects, and a rotated value arrives with it", async () => {
  useOperator({ version: "1.1.0" });
  await putPassword("put-secret-value", "--secret-id", VALUES[1]);
  const db = settings.secrets["shop/db"] as { data: Record<string, unknown> };
  delete db.data.port;
  use();
  const { changes, fields } = await planOf(checkout);
  said += JSON.stringify(changes);
  expect(changes.map(({ name }) => name).sort()).toEqual([
    "Chart operator",
    'ClusterRole "operator"',
    'Deployment "operators/operator"',
    'Secret "shop/db"',
  ]);
  expect(fields).toEqual(
    expect.arrayContaining([
      { path: "charts.operator.version", before: "1.0.0", after: "1.1.0", risks: [] },
      { path: "spec.template.spec.containers[0].image", before: "operator:1.0.0", after: "operator:1.1.0", risks: [] },
      expect.objectContaining({ path: "rules", risks: ["access"] }),
    ]),
  );
  ok(await ekstack("deploy", "--yes"));
  expect([await operatorImage(), await secretData()]).toEqual([
    "operator:1.1.0",
    { password: VALUES[1], token: VALUES[2] },
  ]);
});

test("a bad upgrade is refused by ekstack, and under plain Terraform leaves the old release running", async () => {
  useOperator({ values: { image: "bad", nodeSelector: { pool: "none" } }, timeoutSeconds: 20 });
  expect(await ekstack("deploy", "--yes")).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("chart-pods-pending"),
  });
  expect(unwrapped(await checkout.tryDeploy("kube"))).toContain("has been rolled back");
  expect(await operatorImage()).toBe("operator:1.1.0");
  useOperator({ values: { image: "good" }, timeoutSeconds: undefined });
  checkout.write({ "charts/site/values.yaml": { image: "site:edited", nodeSelector: {} } });
  said += (await checkout.deploy("kube")).all;
  expect(await operatorImage()).toBe("good");
  expect((await checkout.get("deployment/site", "-n", "shop")).spec.template.spec.containers[0].image).toBe(
    "site:edited",
  );
});

test("a lost state of kube is recovered, and deploys", async () => {
  const state = readdirSync(String(checkout.lab.env.EKSTACK_STATE_DIR), { recursive: true, encoding: "utf8" }).filter(
    (file) => /kube\.tfstate$/.test(file),
  );
  expect(state).toHaveLength(1);
  checkout.remove(join(".ekstack/lab/state", state[0]));
  await ekstack("recover", "--yes");
  said += (await checkout.deploy("kube")).all;
  expect(await checkout.plan("kube")).toEqual([]);
});

test("no value is in a state, a plan, a log or a synthesized file", async () => {
  await putPassword("put-secret-value", "--secret-id", VALUES[0]);
  ok(await checkout.terraform("kube", ["plan", "-out=saved"]));
  const plan = ok(
    await checkout.run(
      programPathOf("moto", "python"),
      ["-c", "import zipfile; z = zipfile.ZipFile('saved'); print([z.read(n) for n in z.namelist()])"],
      { cwd: join(checkout.outdir, "stacks/kube") },
    ),
  );
  const texts = [String(checkout.lab.env.EKSTACK_STATE_DIR), checkout.outdir, join(checkout.lab.dir, "cache")]
    .flatMap((folder) => readdirSync(folder, { recursive: true, encoding: "utf8" }).map((file) => join(folder, file)))
    .filter((file) => !file.includes("/providers/") && statSync(file).isFile())
    .map((file) => readFileSync(file, "latin1"));
  const all = [...texts, said, plan.stdout].join();
  // What lies beside the values is there, so the search reads the right files.
  expect(all).toMatch(/data_wo_revision[^]*Deploying kube/);
  const spellings = VALUES.flatMap((value) => [
    value,
    ...[0, 1, 2].map((skip) => btoa(value.slice(skip)).slice(0, 16)),
  ]);
  expect(spellings.filter((each) => all.includes(each))).toEqual([]);
});

test("removing a chart falls under allowLoss", async () => {
  use({ charts: { ...settings.charts, agent: undefined } });
  expect(await ekstack("plan")).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("allowLoss: [chart/agent]"),
  });
  use({ allowLoss: ["chart/agent"], protect: false });
  await checkout.deploy("cluster", "kube");
  expect((await checkout.get("deployments")).items).toEqual([]);
});

test("the last charts have to be listed even without protect, since nothing else would bring their provider", async () => {
  checkout.write({ "eks.yaml": { ...settings, charts: {}, allowLoss: [] } });
  checkout.initAgain();
  expect(unwrapped(await checkout.tryPlan("kube"))).toContain(
    'protected_chart_until_listed_under_allowLoss["chart/operator"]',
  );
  use();
});

test("a destroy deletes the object before the chart that has its CRD, and leaves nothing", async () => {
  await checkout.synth();
  checkout.initAgain();
  const { stdout } = ok(await checkout.terraform("kube", ["destroy", "-auto-approve"]));
  expect(stdout).toMatch(
    /widget\S+__deletion: Destruction complete[^]*chart_operator: Destroying[^]*nodepool_general: Destroying/,
  );
  ok(await checkout.kubectl(["delete", "namespace/operators", "--timeout=120s"]));
  ok(await ekstack("destroy", "--yes"));
  expect((await checkout.aws("eks", "list-clusters")).clusters).toEqual([]);
});
