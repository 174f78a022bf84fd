// What a careless edit would lose with `protect` on, under plain Terraform, and the way back from lost state.
import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { claim, config, namespace, object, role, widgetCrd, workloadSpec } from "../support/builders";
import { Checkout, ok } from "../support/checkout";
import { startLab, until } from "../support/lab";
import { loadBalancerService, vpcsOf } from "../support/shop";
import { offered } from "../support/stateful-cluster";

const inShop = { namespace: "shop" };
const volumes = [{ name: "data", persistentVolumeClaim: { claimName: "data" } }];
const shop = [
  namespace("shop"),
  claim("data", { storageClassName: "gp3" }, inShop),
  object("apps/v1", "StatefulSet", "db", { spec: workloadSpec("db", { volumes }) }, inShop),
  widgetCrd(),
  loadBalancerService("front"),
  object("v1", "Service", "inner", { spec: { ports: [{ port: 80 }] } }, inShop),
  object("networking.k8s.io/v1", "Ingress", "front", {
    spec: { ingressClassName: "alb", defaultBackend: { service: { name: "front", port: { number: 80 } } } },
  }),
];
const PROTECTED = [
  "CustomResourceDefinition/widgets.example.com",
  "Ingress/default/front",
  "Namespace/shop",
  "NodePool/general",
  "PersistentVolumeClaim/shop/data",
  "Service/default/front",
  "StatefulSet/shop/db",
];

let checkout: Checkout;
const edit = (more: object = {}) =>
  checkout.write({ "eks.yaml": config({ network: { zones: 2 }, autoMode: { builtInPools: ["system"] }, ...more }) });
const rename = (from: string, to: string) => renameSync(join(checkout.lab.dir, from), join(checkout.lab.dir, to));

beforeAll(async () => {
  checkout = new Checkout(await startLab(), ".");
  edit();
  checkout.write({ "manifests/shop.yaml": shop });
  await checkout.deploy("cluster", "kube");
  await until("the claim's volume", async () => (await checkout.get("pv")).items.length);
});
beforeEach(() => edit());
afterAll(() => checkout?.lab.stop());

describe("with manifests/ renamed by mistake", () => {
  beforeAll(() => rename("manifests", "manifest"));
  afterAll(() => rename("manifest", "manifests"));

  test("the plan refuses, and names each thing that holds data or carries workloads", async () => {
    expect(offered("allowLoss", await checkout.refusal("kube"))).toEqual(PROTECTED);
    expect(await checkout.planUnguarded("kube")).toContain("kubectl_manifest.namespace_shop will be destroyed");
  });

  test("ekstack deploy prints the line that would permit it", async () => {
    const { exitCode, stderr } = await checkout.ekstack(["deploy", "--yes"]);
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining(`allowLoss: [${PROTECTED.join(", ")}]`)]);
  });
});

test("Auto Mode is not turned off, with its manifests removed in the same edit", async () => {
  edit({ autoMode: false, manifests: false });
  expect(await checkout.refusal("cluster")).toMatch(/Turning Auto Mode off .* allowLoss: \[autoMode\]/);
  expect(await checkout.planUnguarded("cluster")).toContain("aws_eks_cluster.this will be updated in-place");
});

test("a built-in pool is not dropped, nor the role of running nodes renamed", async () => {
  edit({ autoMode: { builtInPools: [] } });
  expect(await checkout.refusal("cluster")).toContain("allowLoss: [NodePool/system]");
  // Listing the role changes nothing while a class uses it.
  edit({ iam: { nodeRoleName: "renamed" }, allowLoss: ["nodeRole"] });
  expect(await checkout.refusal("cluster")).toMatch(
    /demo-ap-northeast-1-nodes cannot become \/renamed.*iam\.nodeRoleName/,
  );
});

describe("admins", () => {
  const admin = (name: string) => ({ principal: role(name), policy: "cluster-admin" });

  test("a mistyped successor costs no one their entry, whoever deploys", async () => {
    edit({ creatorAdmin: false, access: [admin("platfrom")] });
    expect(await checkout.refusal("cluster")).toContain("take cluster-admin from arn:aws:iam::123456789012:user/dev");
    expect(await checkout.planUnguarded("cluster")).toContainEqual(
      expect.stringMatching(/access_entry.*user\/dev.* destroyed/),
    );

    checkout.env = await checkout.lab.credentialsOf("pipeline");
    const refusal = await checkout.refusal("cluster").finally(() => (checkout.env = {}));
    expect(refusal).toMatch(/remove every admin \(.*user\/dev\) before a new one is known to exist/);
  });

  test("the successor may deploy the hand-over", async () => {
    edit({ creatorAdmin: false, access: [admin("platform")] });
    const changes = await checkout.plan("cluster", await checkout.lab.credentialsOf("platform"));
    expect(changes).toContainEqual(expect.stringMatching(/access_entry.*user\/dev.* destroyed/));
  });
});

test("a new name builds a second cluster only if the config says so", async () => {
  edit({ name: "prod" });
  checkout.initAgain();
  expect(await checkout.refusal("cluster")).toContain("formerClusters: [ap-northeast-1/demo]");
  edit({ name: "prod", formerClusters: ["ap-northeast-1/demo"] });
  expect(await checkout.plan("cluster")).toContain("aws_eks_cluster.this will be created");
  checkout.initAgain();
});

describe("with the state deleted", () => {
  beforeAll(() => rmSync(String(checkout.lab.env.EKSTACK_STATE_DIR), { recursive: true }));

  test("a deploy is refused before it makes anything, and points to recover", async () => {
    expect(await checkout.refusal("cluster")).toContain("Run `npx ekstack recover`");
    expect(await checkout.planUnguarded("cluster")).toContain("aws_vpc.this will be created");
    expect(await vpcsOf(checkout)).toHaveLength(1);
  });

  test("recover leaves empty plans", async () => {
    expect(ok(await checkout.ekstack(["recover", "--yes"])).stdout).toContain("nothing is left");
    expect([await checkout.plan("cluster"), await checkout.plan("kube")]).toEqual([[], []]);
  });
});

test("allowLoss lets go of what it names, and of nothing else", async () => {
  checkout.write({ "manifests/shop.yaml": [widgetCrd()] });
  const allowed = PROTECTED.filter((name) => !/^(NodePool|Custom)/.test(name));
  edit({ allowLoss: allowed.filter((name) => name !== "Namespace/shop") });
  expect(offered("allowLoss", await checkout.refusal("kube"))).toEqual(["Namespace/shop"]);

  edit({ allowLoss: allowed });
  await checkout.deploy("kube");
  expect((await checkout.kubectl(["get", "namespace/shop"])).stderr).toContain("not found");
  edit();
  expect(await checkout.plan("kube")).toEqual([]);
});

test("so does Auto Mode go, with its pools, in one deploy", async () => {
  checkout.remove("manifests");
  checkout.write({ "manifests/crd.yaml": [widgetCrd()] });
  edit({ autoMode: false, allowLoss: ["autoMode"] });
  expect(ok(await checkout.ekstack(["deploy", "--yes"])).stdout).toMatch(
    /destroys.* The control plane\n[^]*Auto Mode is turned off/,
  );
  expect((await checkout.get("nodes")).items).toEqual([]);
});
