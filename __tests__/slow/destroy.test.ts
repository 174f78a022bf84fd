// One cluster with load balancers, a volume and a disruption budget, and its end.
import { join, relative } from "node:path";
import { config } from "../support/builders";
import { Checkout, ok } from "../support/checkout";
import { startLab } from "../support/lab";
import { loadBalancersOf, openShop, vpcsOf } from "../support/shop";

const settings = (more: object = {}) =>
  config({ protect: false, secretsEncryption: false, network: { zones: 2 }, autoMode: { builtInPools: [] }, ...more });

let checkout: Checkout;
beforeAll(async () => {
  checkout = new Checkout(await startLab(), ".");
  checkout.write({ "eks.yaml": settings() });
  await checkout.deploy("cluster", "kube");
  await openShop(checkout);
});
afterAll(() => checkout?.lab.stop());

test("it says what would go, and deletes nothing without an answer", async () => {
  const { exitCode, stderr } = await checkout.ekstack(["destroy"]);
  expect(stderr).toContain('This deletes cluster "demo" in ap-northeast-1');
  expect(stderr.match(/load balancer k8s-defaultshop-/g)).toHaveLength(2);
  expect(stderr).toContain("add --yes");
  expect(exitCode).toBe(2);
});

test("protect stops it before the load balancers go", async () => {
  checkout.write({ "eks.yaml": settings({ protect: true }) });
  const { exitCode, stderr } = await checkout.ekstack(["destroy", "--yes"]);
  expect(stderr).toContain('Cluster "demo" is protected. Nothing was deleted.');
  expect(exitCode).toBe(1);
  expect(await loadBalancersOf(checkout)).toEqual(["internal application", "internet-facing network"]);
});

test("so does prevent_destroy on a resource of stack kube", async () => {
  const override = relative(checkout.lab.dir, join(checkout.outdir, "stacks/kube/keep_override.tf.json"));
  const keep = { resource: { terraform_data: { guard: { lifecycle: { prevent_destroy: true } } } } };
  checkout.write({ "eks.yaml": settings(), [override]: JSON.stringify(keep) });
  const { exitCode, stderr } = await checkout.ekstack(["destroy", "--yes"]);
  checkout.remove(override);
  expect(stderr).toMatch(/failed in stack kube.*Instance cannot be destroyed/s);
  expect(exitCode).toBe(2);
  expect(await loadBalancersOf(checkout)).toEqual(["internal application", "internet-facing network"]);
});

test("with a LoadBalancer Service and a claim, the VPC goes and the volume is listed", async () => {
  checkout.write({ "eks.yaml": settings() });
  const [volume] = (await checkout.get("pv")).items;
  const id = volume.spec.csi.volumeHandle;

  const { stdout } = ok(await checkout.ekstack(["destroy", "--yes", "--json"]));
  expect(JSON.parse(stdout)).toEqual({
    destroyed: true,
    leftovers: [
      {
        kind: "volume",
        id,
        detail: "4 GiB gp3, of claim default/orders",
        remove: `aws ec2 delete-volume --volume-id ${id} --region ap-northeast-1`,
      },
    ],
    warnings: [],
  });
  expect(await vpcsOf(checkout)).toEqual([]);
  expect(await loadBalancersOf(checkout)).toEqual([]);
  expect((await checkout.aws("eks", "list-clusters")).clusters).toEqual([]);
  expect((await checkout.aws("ec2", "describe-volumes", "--volume-ids", id)).Volumes).toHaveLength(1);
});
