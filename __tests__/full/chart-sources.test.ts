// Charts that are archives, that have subcharts, or whose values only the deploy can know.
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { config, object, widgetCrd } from "../support/builders";
import { packaged } from "../support/charts";
import { Checkout, ok } from "../support/checkout";
import { startLab } from "../support/lab";
import { appWith, asMain } from "../support/library-apps";
import { inFolder, settingsChart } from "../support/lifecycle-project";

const APP = `
import { Lazy } from "cdktf";
import { SqsQueue } from "@cdktf/provider-aws/lib/sqs-queue";
const variables = { queue: Lazy.stringValue({ produce: () => queue.url }) };
const kube = new KubeStack(app, project, new ClusterStack(app, project), { variables });
const queue: SqsQueue = new SqsQueue(kube, "orders");`;

const colours = (name: string, colour: string) => object("v1", "ConfigMap", name, { data: { colour } });
const charts = { archive: { chart: "archive.tgz" }, parent: { chart: "parent" } };

let checkout: Checkout;

/** Writes both charts under the same versions, whatever the colour. */
async function writeCharts(colour: string) {
  const archive = settingsChart("archive", "1.0.0", { "templates/colours.yaml": colours("of-archive", colour) });
  cpSync(join(await packaged(archive), "archive-1.0.0.tgz"), join(checkout.lab.dir, "archive.tgz"));
  checkout.write({
    ...inFolder("parent", settingsChart("parent", "1.0.0")),
    "parent/charts/child/Chart.yaml": { apiVersion: "v2", name: "child", version: "1.0.0" },
    "parent/charts/child/templates/colours.yaml": colours("of-child", colour),
  });
}

async function loseStateAndRecover() {
  rmSync(join(String(checkout.lab.env.EKSTACK_STATE_DIR), "demo-ap-northeast-1/kube.tfstate"));
  return ok(await checkout.ekstack(["recover", "--yes"])).all;
}

beforeAll(async () => {
  checkout = new Checkout(await startLab());
  checkout.write({ "eks.yaml": config({ network: { zones: 2 }, charts }) });
  await writeCharts("red");
  await checkout.deploy("cluster", "kube");
});
afterAll(() => checkout?.lab.stop());

test("recover brings back an archive and a chart with a subchart, unless they were edited", async () => {
  expect(await loseStateAndRecover()).toContain("2 helm_release");
  await writeCharts("green");
  expect(await loseStateAndRecover()).not.toContain("helm_release");
  await checkout.deploy("kube");
  const { items } = await checkout.get("configmap/of-archive", "configmap/of-child");
  expect(items.map(({ data }) => data.colour)).toEqual(["green", "green"]);
});

test("the CRDs of a chart are upgraded although a value is unknown at plan", async () => {
  const crd = (shortName: string) =>
    widgetCrd({ names: { kind: "Widget", plural: "widgets", shortNames: [shortName] } });
  checkout.write({ "parent/crds/widget.yaml": crd("first") });
  await checkout.deploy("kube");

  asMain(checkout, appWith(APP));
  const parent = { chart: "parent", values: { auth: "${queue}" } };
  checkout.write({
    "eks.yaml": config({ network: { zones: 2 }, variables: { queue: "sample" }, charts: { ...charts, parent } }),
    "parent/crds/widget.yaml": crd("second"),
  });
  await checkout.deploy("kube");
  expect((await checkout.get("configmap/parent")).data.auth).toMatch(/^"http/);
  expect((await checkout.get("crd/widgets.example.com")).spec.names.shortNames).toEqual(["second"]);
  expect(await checkout.plan("kube")).toEqual([]);
});
