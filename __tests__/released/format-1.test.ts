// A cluster with node groups and pools that was deployed with state of format 1, and today's code.
import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { claim, config, namespace, object, podOn, role, widgetCrd, workloadSpec } from "../support/builders";
import { Checkout, linkCode, ok } from "../support/checkout";
import { ROOT } from "../support/files";
import { startLab } from "../support/lab";
import { releasedCode } from "../support/released";
import { loadBalancerService, vpcsOf } from "../support/shop";

const settings = (more: object = {}) =>
  config({
    network: { zones: 2 },
    autoMode: { builtInPools: ["system"] },
    nodeGroups: {
      web: { size: { min: 1, desired: 1, max: 3 } },
      own: { type: "selfManaged", size: 1, ssh: { publicKey: KEY } },
    },
    serviceAccounts: { "shop/api": { policies: [READ_S3] }, "shop/old": { identity: "irsa", policies: [READ_S3] } },
    ...more,
  });
const KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl test";
const READ_S3 = "arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess";

const shop = (metadata: object) => [
  namespace("shop"),
  widgetCrd(),
  claim("data", {}, { namespace: "shop", ...metadata }),
  { ...loadBalancerService("front"), metadata: { name: "front", ...metadata } },
  object(
    "apps/v1",
    "Deployment",
    "web",
    {
      spec: workloadSpec("web", {
        nodeSelector: { workload: "general" },
        containers: [{ name: "main", image: "nginx", env: [{ name: "PORT", value: 80 }] }],
        volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }],
      }),
    },
    { namespace: "shop", ...metadata },
  ),
];

let checkout: Checkout;
let released: string;
function use(code: string) {
  linkCode(checkout.lab.dir, code);
  return checkout.initAgain();
}
const running = async () =>
  (await checkout.get("nodes,pods,pvc,services", "--all-namespaces")).items
    .map(({ metadata }: { metadata: { uid: string } }) => metadata.uid)
    .sort();

beforeAll(async () => {
  released = await releasedCode();
  checkout = new Checkout(await startLab(), ".");
  use(released);
  checkout.write({ "eks.yaml": settings(), "manifests/shop.yaml": shop({}) });
  await checkout.deploy("cluster");
  await checkout.lab.propagate();
  await checkout.deploy("kube");
  // An update made that release a manager of every field, those that the server had filled in too.
  checkout.write({ "manifests/shop.yaml": shop({ labels: { edited: "once" } }) });
  await checkout.deploy("kube");
  await checkout.apply(podOn("system", "on-system"));
  await checkout.running("on-system");
  ok(await checkout.kubectl(["rollout", "status", "deployment/web", "-n", "shop"]));
  use(ROOT);
});
afterAll(() => checkout?.lab.stop());

test("its very first deploy is guarded", async () => {
  const [here, there] = ["manifests", "manifest"].map((name) => join(checkout.lab.dir, name));
  renameSync(here, there);
  const refusal = await checkout.refusal("kube").finally(() => renameSync(there, here));
  expect(refusal).toContain(
    "allowLoss: [CustomResourceDefinition/widgets.example.com, Namespace/shop, NodePool/general, PersistentVolumeClaim/shop/data, Service/default/front]",
  );
  for (const [edit, said] of [
    [{ autoMode: { builtInPools: [] } }, "allowLoss: [NodePool/system]"],
    [{ iam: { nodeRoleName: "other" } }, "cannot become /other"],
    [
      { creatorAdmin: false, access: [{ principal: role("typo"), policy: "cluster-admin" }] },
      "take cluster-admin from",
    ],
  ] as const) {
    checkout.write({ "eks.yaml": settings(edit) });
    expect(await checkout.refusal("cluster")).toContain(said);
  }
});

test("it changes no AWS resource, replaces nothing that runs, and plans empty afterwards", async () => {
  checkout.write({ "eks.yaml": settings() });
  const before = await running();
  expect((await checkout.plan("cluster")).filter((line) => !/^terraform_data\..* will be created$/.test(line))).toEqual(
    [],
  );
  const { changes } = JSON.parse(ok(await checkout.ekstack(["plan", "--json"])).stdout);
  expect(changes.filter(({ effect }: { effect: string }) => effect !== "harmless")).toEqual([]);

  ok(await checkout.cdktf(["deploy", "cluster", "kube", "--auto-approve"]));
  expect(await running()).toEqual(before);
  expect(ok(await checkout.ekstack(["plan"])).stdout).toMatch(/No changes\.$/);
});

test("with all state deleted, recover brings back groups, roles and add-ons", async () => {
  rmSync(String(checkout.lab.env.EKSTACK_STATE_DIR), { recursive: true });
  ok(await checkout.ekstack(["recover", "--yes"]));
  expect([await checkout.plan("cluster"), await checkout.plan("kube")]).toEqual([[], []]);
});

test("a second network, which that release made on a lost state, goes with recover and one deploy", async () => {
  const before = [await running(), await vpcsOf(checkout)];
  rmSync(String(checkout.lab.env.EKSTACK_STATE_DIR), { recursive: true });
  // That release cannot start from lock files that have today's provider.
  rmSync(checkout.outdir, { recursive: true });
  use(released);
  expect((await checkout.tryDeploy("cluster")).all).toContain("EntityAlreadyExists");
  expect(await vpcsOf(checkout)).toHaveLength(2);

  use(ROOT);
  ok(await checkout.ekstack(["recover", "--yes"]));
  ok(await checkout.ekstack(["deploy", "--yes"]));
  expect([await running(), await vpcsOf(checkout)]).toEqual(before);
  expect(ok(await checkout.ekstack(["plan"])).stdout).toMatch(/No changes\.$/);
});
