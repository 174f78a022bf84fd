// The random walk's project, with a hook and a cluster-scoped custom object, for tests that edit it by design.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import { claim, object, widgetCrd } from "./builders";
import { Checkout, linkCode } from "./checkout";
import { type Files, ROOT } from "./files";
import { startLab } from "./lab";
import { projectHistory, startWorkloads } from "./walk-project";

const asHook = { annotations: { "helm.sh/hook": "pre-install,pre-upgrade" } };
const when = (value: string, manifest: object) => `{{- if .Values.${value} }}\n${stringify(manifest)}{{- end }}\n`;

export const adminBinding = (metadata: object) =>
  object(
    "rbac.authorization.k8s.io/v1",
    "ClusterRoleBinding",
    "installer",
    {
      roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "cluster-admin" },
      subjects: [{ kind: "ServiceAccount", name: "installer", namespace: "shop" }],
    },
    metadata,
  );

export const region = (metadata: object = {}) => object("example.com/v1", "Region", "east", {}, metadata);

/** As controller-gen writes one. Terraform can read an object's name only if the schema has `metadata`. */
const generatedCrd = widgetCrd();
Object.assign(generatedCrd.spec.versions[0].schema.openAPIV3Schema.properties, { metadata: { type: "object" } });

const MORE_FILES: Files = {
  "manifests/widget-crd.yaml": generatedCrd,
  "charts/store/templates/hook-claim.yaml": when("hooks", claim("scratch", {}, asHook)),
  "charts/store/templates/hook-binding.yaml": when("hooks", adminBinding(asHook)),
  "charts/store/templates/orders.yaml": when("orders", claim("orders")),
  "manifests/region-crd.yaml": {
    ...widgetCrd({ scope: "Cluster", names: { kind: "Region", plural: "regions" } }),
    metadata: { name: "regions.example.com" },
  },
  "manifests/region.yaml": region({ namespace: "shop" }),
};

/** A deployed cluster, and its files as they were last kept. */
export class StatefulCluster {
  private kept: Files = {};

  private constructor(readonly checkout: Checkout) {}

  /** Deploys with plain Terraform and the product in the folder `code`. */
  static async start(code = ROOT) {
    const cluster = new StatefulCluster(new Checkout(await startLab()));
    cluster.use(code, { ...projectHistory(code).at(-1), ...MORE_FILES });
    try {
      await cluster.checkout.deploy("cluster", "kube");
      await startWorkloads(cluster.checkout);
    } catch (error) {
      await cluster.checkout.lab.stop();
      throw error;
    }
    return cluster;
  }

  /** Switches to the product in another folder. */
  use(code: string, files = this.kept) {
    linkCode(this.checkout.lab.dir, code);
    this.checkout.remove("main.ts");
    this.checkout.initAgain();
    this.keep({ ...files, "main.ts": projectHistory(code).at(-1)?.["main.ts"] ?? "" });
  }

  /** The text of a kept file. */
  file(path: string) {
    return String(this.kept[path]);
  }

  /** The kept config, to change and to give to `edit` or `keep`. */
  config() {
    const config = this.kept["eks.yaml"];
    return typeof config === "string" ? parse(config) : structuredClone(config);
  }

  /** Writes the kept files with these changes. A file that is null is deleted. */
  edit(changes: Record<string, Files[string] | null> = {}) {
    for (const folder of ["manifests", "charts", "values"])
      rmSync(join(this.checkout.lab.dir, folder), { recursive: true, force: true });
    const files = Object.fromEntries(Object.entries({ ...this.kept, ...changes }).filter(([, content]) => content));
    this.checkout.write(files as Files);
    return files as Files;
  }

  /** The same, for changes that later edits build on. */
  keep(changes: Record<string, Files[string] | null>) {
    this.kept = this.edit(changes);
  }

  /** The uids of these objects of the namespace `shop`. An object that is being deleted has none. */
  async uids(...names: string[]) {
    const found = await this.checkout.get(...names, "--namespace=shop");
    return (found.items ?? [found]).map(({ metadata }: { metadata: Record<string, string> }) =>
      metadata.deletionTimestamp ? undefined : metadata.uid,
    );
  }
}

/** Everything that a refusal offers to list under this key. */
export const offered = (key: "allowLoss" | "retain", refusal: string) =>
  [...refusal.matchAll(new RegExp(`${key}: \\[(.*?)\\](?= |$)`, "gm"))].flatMap(([, list]) => list.split(", ")).sort();
