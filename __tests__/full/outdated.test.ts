// A cluster two minor versions behind is brought current by `outdated --write` and `deploy` alone.
import { parse } from "yaml";
import { chartFiles, packaged, serveRepository } from "../support/charts";
import { ok } from "../support/checkout";
import { GroupCluster } from "../support/group-cluster";
import { configText } from "../support/migration";

const cluster = new GroupCluster();
let repository: Awaited<ReturnType<typeof serveRepository>>;

const shopChart = (version: string, kubeVersion: string) => ({
  ...chartFiles("", "shop", version),
  "Chart.yaml": { apiVersion: "v2", name: "shop", version, kubeVersion },
});

beforeAll(async () => {
  // The lab's API server reports 1.34.3 to Helm, whatever the cluster's version.
  const charts = [
    shopChart("1.0.0", "<1.35.0-0"),
    shopChart("1.1.0", "<1.36.0-0"),
    shopChart("1.2.0", ">=1.36.0-0 || 1.34.3"),
  ];
  repository = await serveRepository(await packaged(...charts));
  const config = `# The shop's cluster.
name: change-node-group
region: ap-northeast-1
version: "1.34" # reviewed monthly
autoMode: false
network: {zones: 2}
addons:
  kube-proxy: {version: v1.34.0-eksbuild.1}
nodeGroups:
  web:
    size: {min: 1, desired: 2, max: 5}
    labels: {role: web}
  own: {type: selfManaged, size: 1}
charts:
  shop:
    chart: shop
    repository: ${repository.url}
    version: 1.0.0 # pinned
`;
  await cluster.start({ "eks.yaml": config });
});
afterAll(() => {
  repository?.stop();
  return cluster.stop();
});

async function outdated(...flags: string[]) {
  const result = await cluster.checkout.ekstack(["outdated", "--json", ...flags]);
  if (!result.stdout) ok(result);
  const { items } = JSON.parse(result.stdout);
  expect(result.exitCode).toBe(items.length ? 1 : 0);
  return Object.fromEntries(items.map(({ name, ...item }) => [name, item]));
}
const settings = () => parse(configText(cluster.checkout));

async function deploy() {
  const { all } = ok(await cluster.checkout.ekstack(["deploy", "--yes"]));
  expect(await cluster.watch.fewest()).toBeGreaterThanOrEqual(2);
  return all;
}

test("while an insight blocks the upgrade, nothing that needs it is wanted", async () => {
  const insight = { cluster: "change-node-group", name: "Deprecated APIs" };
  await cluster.control("insights", insight);
  expect(await outdated()).toMatchObject({
    Kubernetes: { wanted: "1.34", latest: "1.36", note: expect.stringMatching(/on 2026-12-02.*Deprecated APIs/) },
    "chart/shop": { wanted: "1.1.0", latest: "1.2.0", note: expect.stringMatching(/^1.2.0 fails on Kubernetes 1.34/) },
  });
  await cluster.control("insights", { ...insight, status: "PASSING" });
});

test("the first step is one minor version, however often it is written", async () => {
  expect(await outdated("--write")).toMatchObject({
    Kubernetes: { current: "1.34", wanted: "1.35" },
    "addon/kube-proxy": { wanted: expect.stringMatching(/^v1.35/) },
    "nodeGroup/web": { wanted: expect.stringMatching(/^1.35/) },
    "chart/shop": { wanted: "1.1.0" },
  });
  const written = configText(cluster.checkout);
  expect(written).toMatch(/version: "1.35" # reviewed monthly[^]*version: 1.1.0 # pinned/);
  await outdated("--write");
  expect(configText(cluster.checkout)).toBe(written);
  await deploy();
});

test("the second step reaches the newest Kubernetes and the newest chart", async () => {
  await outdated("--write");
  expect(settings()).toMatchObject({ version: "1.36", charts: { shop: { version: "1.2.0" } } });
  await deploy();
});

test("new images are rolled out with amiRefresh, and then nothing is outdated", async () => {
  await cluster.control("images");
  const items = await outdated("--write");
  expect(settings().nodeGroups).toMatchObject({
    web: { amiRefresh: items["nodeGroup/web"].latest },
    own: { amiRefresh: items["nodeGroup/own"].latest },
  });
  expect(await deploy()).toContain(`amiRefresh: (none) → ${items["nodeGroup/own"].latest}`);
  expect(ok(await cluster.checkout.ekstack(["outdated"])).stdout).toBe("Nothing is outdated.");
});

test("a repository that is down is an error, and not a current chart", async () => {
  repository.stop();
  const { exitCode, stderr } = await cluster.checkout.ekstack(["outdated"]);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining("The versions of chart shop could not be listed.")]);
});
