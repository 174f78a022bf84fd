// One cluster, on which Auto Mode and its built-in pools are turned on and off.
import { config, nodeClass, nodePool, podOn } from "../support/builders";
import { Checkout, ok, unwrapped } from "../support/checkout";
import { startLab } from "../support/lab";

let checkout: Checkout;
beforeAll(async () => {
  checkout = new Checkout(await startLab());
});
afterAll(() => checkout?.lab.stop());

const settings = (autoMode: unknown, more: object = {}) =>
  config({ autoMode, protect: false, secretsEncryption: false, network: { zones: 2 }, ...more });

/** Deploys an edit, which must update the cluster in place and leave nothing to plan. */
async function change(autoMode: unknown) {
  checkout.write({ "eks.yaml": settings(autoMode) });
  const { stdout } = await checkout.deploy("cluster");
  expect(stdout).toContain("aws_eks_cluster.this will be updated in-place");
  expect(await checkout.plan("cluster")).toEqual([]);
}

let pods = 0;
async function launches(pool: string) {
  await checkout.apply(podOn(pool, `pod-${++pods}`));
  expect(await checkout.running(`pod-${pods}`)).toMatchObject({ "karpenter.sh/nodepool": pool });
}

test("a cluster without Auto Mode gets it in place", async () => {
  checkout.write({ "eks.yaml": settings(false) });
  await checkout.deploy("cluster");

  checkout.write({ "eks.yaml": settings({ builtInPools: [] }), "manifests/pool.yaml": [nodeClass(), nodePool()] });
  expect(unwrapped(await checkout.tryPlan("kube"))).toContain("Auto Mode is not on yet");
  await change({ builtInPools: [] });
  await checkout.deploy("kube");
  await launches("general");
});

test("built-in pools go on, off and on again, and every pool launches nodes", async () => {
  await change({ builtInPools: ["system"] });
  await launches("system");

  await change({ builtInPools: [] });
  expect((await checkout.get("nodepools")).items).toHaveLength(1);
  await launches("general");

  await change({ builtInPools: ["system"] });
  await launches("system");
});

test("another config in the same checkout starts from empty state, and the first is still there", async () => {
  checkout.write({ "other.yaml": settings(false, { name: "other", manifests: false }) });
  checkout.env = { EKSTACK_CONFIG: "other.yaml" };
  checkout.initAgain();
  const other = await checkout.plan("cluster");
  expect(other).toContain("aws_eks_cluster.this will be created");
  expect(other.filter((line) => !line.endsWith("will be created"))).toEqual([]);

  checkout.env = {};
  checkout.initAgain();
  expect(await checkout.plan("cluster")).toEqual([]);
});

test("the plan says what turning Auto Mode off takes away, and its pools work when it is back", async () => {
  checkout.remove("manifests");
  await checkout.deploy("kube");
  checkout.write({ "eks.yaml": settings(false) });
  const plan = await checkout.ekstack(["plan", "--json"]);
  expect(plan.exitCode).toBe(1);
  expect(JSON.parse(plan.stdout).changes).toContainEqual(
    expect.objectContaining({
      stack: "cluster",
      address: "aws_eks_cluster.this",
      effect: "destroys",
      why: expect.stringMatching(/nodes are terminated and its load balancers deleted/),
    }),
  );

  const { stdout } = await checkout.deploy("cluster");
  expect(stdout).toMatch(/aws_eks_cluster\.this: Modifications complete[^]*AmazonEKSComputePolicy"\]: Destroying/);
  expect((await checkout.get("nodes")).items).toEqual([]);
  expect(await checkout.plan("cluster")).toEqual([]);

  checkout.write({ "eks.yaml": settings({ builtInPools: ["general-purpose"] }) });
  ok(await checkout.tryDeploy("cluster"));
  await launches("general-purpose");
});
