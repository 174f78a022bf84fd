// What `ekstack` shows and keeps when objects and releases change hands.
import { join } from "node:path";
import { ok } from "../support/checkout";
import { until } from "../support/lab";
import { planOf, type ShownChange } from "../support/plans";
import { offered, StatefulCluster } from "../support/stateful-cluster";

let cluster: StatefulCluster;
beforeAll(async () => void (cluster = await StatefulCluster.start()));
afterAll(() => cluster?.checkout.lab.stop());

const named = (changes: ShownChange[], name: string) => changes.find((change) => change.name === name);

test("a release that was installed by hand is shown as a takeover, and keeps its claim", async () => {
  const { checkout } = cluster;
  ok(await checkout.ekstack(["kubeconfig"]));
  const chart = join(checkout.lab.dir, "charts/front");
  const rename = (text: string) => text.replaceAll("front", "blog");
  const files = ["Chart.yaml", "values.yaml", "templates/settings.yaml", "templates/storage.yaml"];
  cluster.keep(
    Object.fromEntries(files.map((file) => [`charts/blog/${file}`, rename(cluster.file(`charts/front/${file}`))])),
  );
  ok(await checkout.run("helm", ["install", "blog", rename(chart), "--namespace=shop", "--set=persistence=true"]));

  const config = cluster.config();
  config.charts.blog = { chart: "charts/blog", namespace: "shop", values: { workers: 5 } };
  cluster.edit({ "eks.yaml": config });
  expect(offered("allowLoss", await checkout.refusal("kube"))).toEqual(["PersistentVolumeClaim/shop/blog"]);
  expect(await checkout.planUnguarded("kube")).toContain("helm_release.chart_blog will be created");

  const { changes, exitCode } = await planOf(checkout, "--allow-loss", "PersistentVolumeClaim/shop/blog");
  expect(exitCode).toBe(1);
  expect(named(changes, "Chart blog")).toMatchObject({
    why: expect.stringContaining("taken over"),
    risks: ["takeover"],
    fields: expect.arrayContaining([{ path: "charts.blog.values.persistence", before: true, after: null }]),
  });
  expect(named(changes, 'PersistentVolumeClaim "shop/blog"')?.effect).toBe("destroys");
});

test("hooks are shown, and the claim of a hook is not made anew", async () => {
  const { checkout } = cluster;
  const config = cluster.config();
  config.charts.store.values.hooks = true;
  cluster.keep({ "eks.yaml": config });
  const { changes } = await planOf(checkout);
  expect(named(changes, 'ClusterRoleBinding "installer"')).toMatchObject({
    why: expect.stringContaining("hook"),
    risks: ["access"],
  });
  await checkout.deploy("kube");

  const next = cluster.config();
  next.charts.store.values.workers = 9;
  cluster.edit({ "eks.yaml": next });
  expect(offered("allowLoss", await checkout.refusal("kube"))).toEqual(["PersistentVolumeClaim/shop/scratch"]);
  expect(await checkout.planUnguarded("kube")).toContain("helm_release.chart_store will be updated in-place");
});

test("a claim that moves from the manifests into a chart is kept, in one deploy", async () => {
  const before = await cluster.uids("pvc/orders");
  const config = cluster.config();
  Object.assign(config.charts.store.values, { hooks: false, orders: true });
  const [, workload] = cluster.file("manifests/data/orders.yaml").split("---\n");
  cluster.keep({ "eks.yaml": config, "manifests/data/orders.yaml": workload });
  ok(await cluster.checkout.ekstack(["deploy", "--yes"]));
  expect(await cluster.uids("pvc/orders")).toEqual(before);
  const { metadata } = await cluster.checkout.get("pvc/orders", "--namespace=shop");
  expect(metadata.annotations["meta.helm.sh/release-name"]).toBe("store");
  expect(await cluster.checkout.plan("kube")).toEqual([]);
});

test("a claim is not deleted with a disposable object that owns it", async () => {
  const { checkout } = cluster;
  const { apiVersion, kind, metadata } = await checkout.get("configmap/settings", "--namespace=shop");
  const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: metadata.uid }];
  const patch = JSON.stringify({ metadata: { ownerReferences } });
  ok(await checkout.kubectl(["patch", "pvc/blog", "--namespace=shop", "--patch", patch]));
  cluster.edit({ "manifests/settings.yaml": null });
  const { exitCode, stderr } = await checkout.ekstack(["deploy", "--yes"]);
  expect(exitCode).toBe(1);
  expect(stderr).toContain("PersistentVolumeClaim/shop/blog: it is deleted with ConfigMap/shop/settings");
});

test("--allow-loss permits a loss for one run, and a line of allowLoss that is spent is pointed out", async () => {
  const { checkout } = cluster;
  cluster.keep({
    "eks.yaml": { ...cluster.config(), allowLoss: ["Namespace/old"] },
    "manifests/data/db.yaml": cluster.file("manifests/data/db.yaml").replace("replicas: 2", "replicas: 1"),
  });
  const { all } = ok(
    await checkout.ekstack(["deploy", "--yes", "--allow-loss", "PersistentVolumeClaim/shop/data-db-1"]),
  );
  expect(all).toMatch(/destroys.* StatefulSet "shop\/db"[^]*this deletes PersistentVolumeClaim\/shop\/data-db-1/);
  expect(all).toContain("allowLoss lists Namespace/old, which this plan does not delete");
  await until("the claim to go", async () => (await checkout.kubectl(["get", "pvc/data-db-1", "-n", "shop"])).failed);
});

test("the prompt of destroy names each volume that goes, those of charts too", async () => {
  const { checkout } = cluster;
  const config = { ...cluster.config(), protect: false };
  config.charts.front = { ...config.charts.front, namespace: "edge", values: { persistence: true } };
  config.allowLoss = ["chart/front"];
  cluster.keep({ "eks.yaml": config });
  await checkout.deploy("cluster", "kube");
  const { stderr } = await checkout.ekstack(["destroy"]);
  for (const name of ["edge/front", "shop/data-db-0", "shop/ledger"])
    expect(stderr).toContain(`the volume of PersistentVolumeClaim/${name}, with its data`);
  expect(stderr).toContain("aws_efs_file_system.uploads");
});
