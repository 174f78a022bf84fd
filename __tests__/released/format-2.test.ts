// A cluster with charts, custom objects and a resource of the app's own, deployed with state of format 2, and today's code.
import { ok } from "../support/checkout";
import { ROOT } from "../support/files";
import { releasedCode } from "../support/released";
import { offered, StatefulCluster } from "../support/stateful-cluster";
import { projectHistory } from "../support/walk-project";

/** The commit whose configs, manifests and state are format 2. */
const FORMAT_2 = "058cfa0";

let cluster: StatefulCluster;
beforeAll(async () => {
  cluster = await StatefulCluster.start(await releasedCode(FORMAT_2));
  cluster.use(ROOT);
});
afterAll(() => cluster?.checkout.lab.stop());

test("its very first deploy keeps custom objects and the objects of charts, under plain Terraform", async () => {
  cluster.edit({ "manifests/widget.yaml": null });
  expect(offered("allowLoss", await cluster.checkout.refusal("kube"))).toEqual(["Widget/shop/ledger"]);
  cluster.edit({ "values/front.yaml": { workers: 3 } });
  expect(offered("allowLoss", await cluster.checkout.refusal("kube"))).toEqual([
    "Ingress/shop/front",
    "Service/shop/front",
  ]);
});

test("ekstack deploy keeps the app's own resources, of which the stack has no record yet", async () => {
  cluster.edit({ "main.ts": projectHistory(ROOT)[0]["main.ts"] });
  const { exitCode, stderr } = await cluster.checkout.ekstack(["deploy", "--yes"]);
  expect([exitCode, offered("retain", stderr)]).toEqual([1, ["aws_efs_file_system.uploads"]]);
});

test("the first deploy replaces nothing that runs, and the next plan is empty", async () => {
  const { checkout } = cluster;
  const running = () => cluster.uids("nodes,pods,pvc,services,ingresses,widgets,regions");
  cluster.edit();
  const before = await running();
  const { changes } = JSON.parse(ok(await checkout.ekstack(["plan", "--json"])).stdout);
  expect(changes.filter(({ fields }: { fields: object[] }) => fields.length > 0)).toEqual([]);
  await checkout.deploy("cluster", "kube");
  expect(await running()).toEqual(before);
  expect([await checkout.plan("cluster"), await checkout.plan("kube")]).toEqual([[], []]);
});
