// The project that the random walk starts from, and the commits that led to it.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { claim, config, namespace, object, widgetCrd, workloadSpec } from "./builders";
import type { Checkout } from "./checkout";
import { ROOT } from "./files";
import { until } from "./lab";

/** The text of every file that a user edits, by path. */
export type Snapshot = Record<string, string>;

const IN_SHOP = { namespace: "shop" };

const yaml = (...documents: object[]) =>
  documents.map((document) => stringify(document, { version: "1.1", aliasDuplicateObjects: false })).join("---\n");

const mounting = (claimName: string) => ({ volumes: [{ name: "data", persistentVolumeClaim: { claimName } }] });

const deployment = (name: string, podSpec: object = {}, metadata: object = {}) =>
  object("apps/v1", "Deployment", name, { spec: workloadSpec(name, podSpec, { replicas: 1 }) }, metadata);

function starterManifests(): Snapshot {
  const paths = readdirSync(join(ROOT, "manifests")).map((name) => `manifests/${name}`);
  return Object.fromEntries(paths.map((path) => [path, readFileSync(join(ROOT, path), "utf8")]));
}

const ORDINARY_MANIFESTS: Snapshot = {
  "manifests/namespace.yaml": yaml(namespace("shop")),
  "manifests/web.yaml": yaml(deployment("web", {}, IN_SHOP)),
  "manifests/settings.yaml": yaml(
    object("v1", "ConfigMap", "settings", { data: { colour: "blue", workers: "4", debug: "false" } }, IN_SHOP),
  ),
  "manifests/viewers.yaml": yaml(
    object(
      "rbac.authorization.k8s.io/v1",
      "RoleBinding",
      "viewers",
      {
        roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "view" },
        subjects: [{ apiGroup: "rbac.authorization.k8s.io", kind: "Group", name: "support" }],
      },
      IN_SHOP,
    ),
  ),
};

const DATABASE = workloadSpec(
  "db",
  {},
  {
    replicas: 2,
    serviceName: "db",
    persistentVolumeClaimRetentionPolicy: { whenScaled: "Delete", whenDeleted: "Delete" },
    volumeClaimTemplates: [claim("data", { storageClassName: "gp3" })],
  },
);

const STATEFUL_MANIFESTS: Snapshot = {
  "manifests/data/orders.yaml": yaml(claim("orders", {}, IN_SHOP), deployment("orders", mounting("orders"), IN_SHOP)),
  "manifests/data/db.yaml": yaml(object("apps/v1", "StatefulSet", "db", { spec: DATABASE }, IN_SHOP)),
};

const CUSTOM_MANIFESTS: Snapshot = {
  "manifests/widget-crd.yaml": yaml(widgetCrd()),
  "manifests/widget.yaml": yaml(object("example.com/v1", "Widget", "ledger", { spec: { size: 1 } }, IN_SHOP)),
};

/** A chart with a Deployment, and a value for each of a claim, a CRD, a LoadBalancer Service and an Ingress. */
function chart(name: string): Snapshot {
  const when = (value: string, text: string) => `{{- if .Values.${value} }}\n${text}{{- end }}\n`;
  const service = (type: string) => ({ spec: { type, selector: { app: name }, ports: [{ port: 80 }] } });
  const crd = {
    ...widgetCrd({ group: `${name}.example.com`, names: { kind: "Gadget", plural: "gadgets" } }),
    metadata: { name: `gadgets.${name}.example.com` },
  };
  const ingress = object("networking.k8s.io/v1", "Ingress", name, {
    spec: { ingressClassName: "alb", defaultBackend: { service: { name, port: { number: 80 } } } },
  });
  const files = {
    "Chart.yaml": yaml({ apiVersion: "v2", name, version: "1.0.0" }),
    "values.yaml": yaml({ persistence: false, installCRDs: false, loadBalancer: false, ingress: false, workers: 2 }),
    "templates/deployment.yaml": yaml(deployment(name)),
    "templates/settings.yaml": yaml(object("v1", "ConfigMap", name, { data: { workers: "{{ .Values.workers }}" } })),
    "templates/storage.yaml": when("persistence", yaml(claim(name), deployment(`${name}-writer`, mounting(name)))),
    "templates/crd.yaml": when("installCRDs", yaml(crd)),
    "templates/service.yaml": when("loadBalancer", yaml(object("v1", "Service", name, service("LoadBalancer")))),
    "templates/ingress.yaml": when("ingress", yaml(ingress)),
  };
  return Object.fromEntries(Object.entries(files).map(([path, text]) => [`charts/${name}/${path}`, text]));
}

const CHART_FILES: Snapshot = {
  ...chart("store"),
  ...chart("front"),
  "values/front.yaml": yaml({ loadBalancer: true, ingress: true, workers: 3 }),
};

const CHARTS = {
  store: {
    chart: "charts/store",
    namespace: "shop",
    timeoutSeconds: 30,
    values: { persistence: true, installCRDs: true, workers: 3 },
  },
  front: { chart: "charts/front", namespace: "shop", timeoutSeconds: 30, valuesFiles: ["values/front.yaml"] },
};

const FILE_SYSTEM = `new EfsFileSystem(cluster, "uploads", {
  encrypted: true,
  creationToken: "uploads",
  tags: {
    team: "shop",
  },
});
`;

const mainWith = (code: string, resources: string) => `import { App } from "cdktf";
import { EfsFileSystem } from "@cdktf/provider-aws/lib/efs-file-system";
import { ClusterStack, KubeStack, loadProjectOrExit } from ${JSON.stringify(join(code, "index"))};

const project = loadProjectOrExit();
const app = new App();
const cluster = new ClusterStack(app, project);
const kube = new KubeStack(app, project, cluster);
${resources}app.synth();
`;

/** The project's commits, oldest first. The walk deploys the last one. `code` is the folder of the product. */
export function projectHistory(code: string): Snapshot[] {
  const settings = (network: object, more: object = {}) =>
    yaml(config({ network: { zones: 2, ...network }, autoMode: { builtInPools: [] }, ...more }));
  const additions: Snapshot[] = [
    { "eks.yaml": settings({}), "main.ts": mainWith(code, ""), ...starterManifests(), ...ORDINARY_MANIFESTS },
    STATEFUL_MANIFESTS,
    { "eks.yaml": settings({}, { charts: CHARTS }), ...CHART_FILES },
    CUSTOM_MANIFESTS,
    { "eks.yaml": settings({ flowLogs: { retentionDays: 30 } }, { charts: CHARTS }) },
    { "main.ts": mainWith(code, FILE_SYSTEM) },
  ];
  return additions.map((_, index) => Object.assign({}, ...additions.slice(0, index + 1)));
}

/** Does what a database's operator would: gives a custom object a claim and a workload that it owns. */
async function addOwnedClaim(checkout: Checkout, owner: string) {
  const { apiVersion, kind, metadata } = await checkout.get(owner, "--namespace=shop");
  const { name, uid } = metadata;
  const owned = { ...IN_SHOP, ownerReferences: [{ apiVersion, kind, name, uid, controller: true }] };
  await checkout.apply(claim(name, {}, owned), deployment(name, mounting(name), owned));
}

/** After the first deploy, adds what no file holds, and waits until every volume and load balancer exists. */
export async function startWorkloads(checkout: Checkout) {
  await checkout.apply(object("store.example.com/v1", "Gadget", "archive", {}, IN_SHOP));
  await addOwnedClaim(checkout, "widgets.example.com/ledger");
  await addOwnedClaim(checkout, "gadgets.store.example.com/archive");
  await until("six claims to be bound", async () => {
    const { items } = await checkout.get("persistentvolumeclaims", "--namespace=shop");
    return items.filter(({ status }: { status: { phase: string } }) => status.phase === "Bound").length === 6;
  });
  for (const name of ["service/front", "ingress/front"]) {
    await until(`${name} to have an address`, async () => {
      const { status } = await checkout.get(name, "--namespace=shop");
      return status.loadBalancer.ingress;
    });
  }
}
