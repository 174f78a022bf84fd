// With default settings, plain Terraform deletes nothing that is not known to be disposable.
import { ok } from "../support/checkout";
import { ROOT } from "../support/files";
import { offered, region, StatefulCluster } from "../support/stateful-cluster";
import { projectHistory } from "../support/walk-project";

let cluster: StatefulCluster;
beforeAll(async () => void (cluster = await StatefulCluster.start()));
afterAll(() => cluster?.checkout.lab.stop());

test("an earlier commit loses neither the app's file system nor the flow logs", async () => {
  const { checkout } = cluster;
  const config = cluster.config();
  delete config.network.flowLogs;
  cluster.edit({ "eks.yaml": config, "main.ts": projectHistory(ROOT)[0]["main.ts"] });
  const refusal = await checkout.refusal("cluster");
  const lost = ["aws_cloudwatch_log_group.flow_logs", "aws_efs_file_system.uploads"];
  expect([offered("allowLoss", refusal), offered("retain", refusal)]).toEqual([lost, lost]);
  expect(refusal).toContain(`--allow-loss ${lost.join(" --allow-loss ")}`);
  expect(refusal).not.toContain("prevent_destroy");
  expect(await checkout.planUnguarded("cluster")).toEqual(
    expect.arrayContaining(lost.map((address) => `${address} will be destroyed`)),
  );
});

test("a custom object whose file was renamed is kept", async () => {
  cluster.edit({ "manifests/widget.yaml": null, "manifests/widget.yaml.bak": cluster.file("manifests/widget.yaml") });
  expect(offered("allowLoss", await cluster.checkout.refusal("kube"))).toEqual(["Widget/shop/ledger"]);
  expect(await cluster.checkout.planUnguarded("kube")).toContain(
    "kubectl_manifest.widget_shop_ledger__deletion will be destroyed",
  );
});

test("values that turn a chart's objects off are refused", async () => {
  const config = cluster.config();
  config.charts.store.values = {};
  cluster.edit({ "eks.yaml": config, "values/front.yaml": { workers: 3 } });
  expect(offered("retain", await cluster.checkout.refusal("kube"))).toEqual([
    "CustomResourceDefinition/gadgets.store.example.com",
    "Ingress/shop/front",
    "PersistentVolumeClaim/shop/store",
    "Service/shop/front",
  ]);
  expect(await cluster.checkout.planUnguarded("kube")).toContain("helm_release.chart_store will be updated in-place");
});

test("so is a scale-down that deletes a claim", async () => {
  cluster.edit({
    "manifests/data/db.yaml": cluster.file("manifests/data/db.yaml").replace("replicas: 2", "replicas: 1"),
  });
  expect(offered("allowLoss", await cluster.checkout.refusal("kube"))).toEqual([
    "PersistentVolumeClaim/shop/data-db-1",
  ]);
  expect(await cluster.checkout.planUnguarded("kube")).toContain(
    "kubectl_manifest.statefulset_shop_db will be updated in-place",
  );
});

test("what is retained, or moves from a chart to the manifests, stays, and ordinary objects go unasked", async () => {
  const { checkout } = cluster;
  const staying = [
    "crd/gadgets.store.example.com",
    "gadgets.store.example.com/archive",
    "pvc/archive",
    "configmap/front",
    "pvc/store",
    "widgets.example.com/ledger",
    "pvc/ledger",
    "regions.example.com/east",
    "ingress/front",
  ];
  const before = await cluster.uids(...staying);
  const config = cluster.config();
  config.charts.store.values = {};
  delete config.charts.front;
  config.retain = [
    "PersistentVolumeClaim/shop/store",
    "Widget/shop/ledger",
    "chart/front",
    "aws_efs_file_system.uploads",
  ];
  cluster.keep({
    "eks.yaml": config,
    "manifests/gadget-crd.yaml": cluster.file("charts/store/templates/crd.yaml").replace(/^\{\{.*$/gm, ""),
    "manifests/region.yaml": region(),
    "manifests/widget.yaml": null,
    "manifests/viewers.yaml": null,
    "manifests/web.yaml": null,
  });
  await checkout.deploy("cluster", "kube");

  expect(await cluster.uids(...staying)).toEqual(before);
  expect((await checkout.aws("efs", "describe-file-systems")).FileSystems).toHaveLength(1);
  expect((await checkout.kubectl(["get", "deployment/web", "--namespace=shop"])).stderr).toContain("not found");
  const addresses = await Promise.all(["cluster", "kube"].map((stack) => checkout.terraform(stack, ["state", "list"])));
  expect(addresses.map((listed) => ok(listed).stdout).join("\n")).not.toMatch(/efs_file|chart_front|ledger/);
});
