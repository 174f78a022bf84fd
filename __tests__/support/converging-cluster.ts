// A small cluster with a chart, a Secret and custom objects, whose Kubernetes API can be made to fail.
import { type ApiFaults, startApiFaults } from "./api-faults";
import { claim, config, namespace, object, widgetCrd } from "./builders";
import { chartFiles } from "./charts";
import { Checkout, linkCode } from "./checkout";
import type { Files } from "./files";
import { startLab } from "./lab";

export const settingsMap = (colour: string) => object("v1", "ConfigMap", "settings", { data: { colour } });
export const widget = (version: string) => object(`example.com/${version}`, "Widget", "old", { spec: { size: 1 } });

const TEMPLATES = {
  "settings.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: site}, data: {{ toJson .Values.data }} }`,
  "password.yaml": `{apiVersion: v1, kind: Secret, metadata: {name: site}, stringData: {password: "{{ randAlphaNum 16 }}"} }`,
  "service.yaml": object("v1", "Service", "site", { spec: { ports: [{ name: "http", port: 80 }] } }),
  "namespace.yaml": namespace("made-by-chart"),
};

export class ConvergingCluster {
  readonly settings = config({
    network: { zones: 2 },
    secretsEncryption: false,
    autoMode: { builtInPools: [] },
    secrets: { "default/db": { data: { token: { ssm: "/prod/token" } } } },
    charts: {
      site: { chart: "charts/site", values: { data: { colour: "blue" } } },
      extra: { chart: "charts/extra" },
    },
  }) as Record<string, object>;

  private constructor(
    readonly checkout: Checkout,
    readonly faults: ApiFaults,
  ) {}

  /** Writes the files, and deploys stack `cluster` alone. EKSTACK_CODE names the folder of another release to test. */
  static async start() {
    const checkout = new Checkout(await startLab(), ".");
    if (process.env.EKSTACK_CODE) linkCode(checkout.lab.dir, process.env.EKSTACK_CODE);
    const cluster = new ConvergingCluster(checkout, await startApiFaults(checkout.lab));
    await checkout.aws("ssm", "put-parameter", "--name", "/prod/token", "--type", "String", "--value", "from-aws");
    cluster.use(
      {},
      {
        ...chartFiles("charts/site", "site", "1.0.0", TEMPLATES),
        ...chartFiles("charts/extra", "extra", "1.0.0"),
        "manifests/settings.yaml": settingsMap("red"),
        "manifests/widget.yaml": [widgetCrd(), widget("v1beta1")],
        "manifests/claim.yaml": claim("data", {}, { namespace: "made-by-chart" }),
      },
    );
    await checkout.deploy("cluster");
    return cluster;
  }

  use(settings: object, files: Files = {}) {
    this.checkout.write({ "eks.yaml": Object.assign(this.settings, settings), ...files });
  }

  useSiteValues(values: object) {
    this.use({ charts: { ...this.settings.charts, site: { chart: "charts/site", values } } });
  }

  /** Runs the linked command, which may be that of another release. */
  ekstack(...args: string[]) {
    return this.checkout.run("node", ["bin/ekstack.js", ...args]);
  }

  async stop() {
    this.faults.stop();
    await this.checkout.lab.stop();
  }
}
