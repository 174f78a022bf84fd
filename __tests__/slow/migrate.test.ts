// The whole migration, on its example. Kills, a rollback and a self-managed group are in full/migrate.
import { type BudgetWatch, watchBudget } from "../support/budget-watch";
import { object, pod } from "../support/builders";
import { Checkout, ok } from "../support/checkout";
import { startLab, until } from "../support/lab";
import { budget, configText, deployment, expectMigrated, migrate, nodesOf, oldVolume } from "../support/migration";

// A test here is several deploys in a row, so its ceiling for hangs is higher.
jest.setTimeout(40 * 60_000);

const NAME = "migrate-to-auto-mode";
let checkout: Checkout;
let watch: BudgetWatch;
const describeCluster = async () => (await checkout.aws("eks", "describe-cluster", "--name", NAME)).cluster;

beforeAll(async () => {
  checkout = new Checkout(await startLab(), `examples/${NAME}`);
  await checkout.deploy("cluster", "kube");
  ok(await checkout.run("kubectl", ["apply", "-f", "nginx.yaml"]));
  watch = await watchBudget(checkout, "nginx", 2);
});
afterAll(async () => {
  watch?.stop();
  await checkout?.lab.stop();
});

test("with a blocker of each kind, even --yes changes nothing", async () => {
  const example = configText(checkout);
  const risky = example.replace(
    "  workers:\n",
    "  workers:\n    policies: [arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess]\n",
  );
  const mounting = (name: string, source: object, replicas = 1) =>
    deployment(name, { volumes: [{ name, ...source }] }, { volumeMounts: [{ name, mountPath: "/data" }] }, replicas);
  const planted = [
    deployment("pinned", { nodeSelector: { "ekstack/node-group": "workers" } }),
    ...oldVolume("data"),
    mounting("database", { persistentVolumeClaim: { claimName: "data" } }, 0),
    mounting("cache", { hostPath: { path: "/var/cache" } }),
    object("v1", "Service", "front", { spec: { type: "LoadBalancer", ports: [{ port: 80 }] } }),
    deployment("uploader", { hostNetwork: true }),
    deployment("curious", {}, { args: ["http://169.254.169.254/latest/meta-data"] }, 0),
    budget("pinned", { minAvailable: 1 }),
    pod("bare"),
    deployment("karpenter", {}, { image: "karpenter/controller:1.0.8" }),
    deployment("autoscaler", {}, { image: "autoscaling/cluster-autoscaler:v1.36.0" }),
    object("v1", "ConfigMap", "proxy", { data: { conf: "resolver kube-dns.kube-system.svc.cluster.local;" } }),
  ];
  const setCorefile = async (Corefile: string | null) => {
    const patch = JSON.stringify({ data: { Corefile } });
    ok(await checkout.run("kubectl", ["patch", "-n", "kube-system", "cm/coredns", "--type=merge", "-p", patch]));
  };
  const cni = ["--cluster-name", NAME, "--addon-name", "vpc-cni"];
  const describeCni = async () => (await checkout.aws("eks", "describe-addon", ...cni)).addon;
  const setCni = async (version: string) => {
    await checkout.aws("eks", "update-addon", ...cni, "--addon-version", version, "--resolve-conflicts", "OVERWRITE");
    await until(`vpc-cni ${version}`, async () => (await describeCni()).addonVersion === version);
  };
  const { addonVersion } = await describeCni();

  checkout.write({ "eks.yaml": risky });
  await checkout.apply(...planted);
  await setCorefile("corp.example:53 {\n  forward . 10.0.0.2\n}\n");
  await setCni("v1.18.0-eksbuild.1");
  const pods = async () =>
    (await checkout.get("pods")).items.map(({ metadata, spec }: never) => [metadata["uid"], spec["nodeName"]]);
  await until(
    "the planted pods to have nodes",
    async () => (await pods()).filter(([, node]: string[]) => node).length === 8,
  );
  const everything = async () => [configText(checkout), await describeCluster(), await nodesOf(checkout), await pods()];
  const before = await everything();

  const { exitCode, findings, workloads } = await migrate(checkout, "--yes");
  expect(exitCode).toBe(1);
  expect(findings.map(({ severity, rule }: Record<string, string>) => `${severity} ${rule}`).sort()).toEqual([
    "error migrate-addon-version",
    "error migrate-bare-pod",
    "error migrate-budget",
    "error migrate-cluster-autoscaler",
    "error migrate-dns-settings",
    "error migrate-karpenter",
    "error migrate-load-balancer",
    "error migrate-local-data",
    "error migrate-metadata",
    "error migrate-no-fit",
    "error migrate-node-role",
    "error migrate-volume",
    "warning migrate-kube-dns",
  ]);
  expect(workloads).toContainEqual(expect.objectContaining({ name: "nginx", verdict: "moves", on: "general-purpose" }));
  expect(await everything()).toEqual(before);

  checkout.write({ "eks.yaml": example });
  await setCorefile(null);
  await setCni(addonVersion);
  const input = JSON.stringify({ apiVersion: "v1", kind: "List", items: planted });
  ok(await checkout.run("kubectl", ["delete", "--wait=false", "-f", "-"], { input }));
  await until("the planted pods to end", async () => (await pods()).length === 2);
});

test("one command ends on Auto Mode alone, within the budget, and keeps the file's comments", async () => {
  const before = await describeCluster();
  const example = configText(checkout);
  const { exitCode, statuses } = await migrate(checkout, "--yes");
  expect([exitCode, statuses]).toEqual([0, Array(5).fill("done")]);
  expect(await watch.fewest()).toBe(1);
  expect(configText(checkout)).toBe(example.replace(/autoMode: false.*/s, "autoMode: true\n"));
  await expectMigrated(checkout, before);
});
