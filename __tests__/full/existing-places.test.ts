// Node groups in a VPC, and on an Auto Mode cluster, that are managed elsewhere.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { config, nodeClass, nodePool, pod, podOn } from "../support/builders";
import { Checkout, ok, unwrapped } from "../support/checkout";
import { startLab } from "../support/lab";
import { ownersNetwork, withRealIds } from "../support/owners-network";

let checkout: Checkout;
beforeEach(async () => {
  checkout = new Checkout(await startLab(), "examples/existing-vpc");
});
afterEach(() => checkout?.lab.stop());

const aws = (command: string) => checkout.aws(...command.split(" "));

test("the example of an existing VPC runs a pod on a private node, and misplaced groups are refused at plan", async () => {
  const network = await ownersNetwork(checkout.lab);
  const privateIds = network.subnets.slice(0, 2);
  const example = withRealIds(readFileSync(join(checkout.lab.dir, "eks.yaml"), "utf8"), network);
  checkout.write({ "eks.yaml": example });
  await checkout.deploy("cluster", "kube");
  await checkout.apply(pod("test-pod"));
  expect(await checkout.running("test-pod")).toMatchObject({
    role: "worker",
    "node.kubernetes.io/instance-type": "t2.small",
  });
  const { Reservations } = await aws("ec2 describe-instances");
  const instances = Reservations.flatMap(({ Instances }: { Instances: object[] }) => Instances);
  expect(instances).toHaveLength(2);
  for (const { SubnetId, KeyName } of instances)
    expect([privateIds.includes(SubnetId), KeyName]).toEqual([true, "my-key"]);
  expect(await checkout.plan("cluster")).toEqual([]);

  checkout.write({ "eks.yaml": `${example}  open: {subnets: public}\n  far: {zones: [ap-northeast-1d]}\n` });
  const said = unwrapped(await checkout.tryPlan("cluster"));
  expect(said).toContain(
    "nodeGroups.open: EKS refuses a managed group in a public subnet that assigns no public addresses",
  );
  expect(said).toContain("nodeGroups.far.zones: there is no private subnet in ap-northeast-1d");
});

test("a guest on an Auto Mode cluster brings the add-ons that its group needs, and a pool of its own", async () => {
  checkout.write({ "eks.yaml": config({ secretsEncryption: false, iam: { nodeRoleName: "owners-nodes" } }) });
  await checkout.deploy("cluster");

  const guest = { name: "demo", region: "ap-northeast-1", existingCluster: true, protect: false };
  checkout.write({ "eks.yaml": guest });
  expect(unwrapped(await checkout.tryPlan("cluster"))).toContain("existingCluster: true would delete it");

  checkout.env = { EKSTACK_STATE_DIR: join(checkout.lab.dir, "guest-state") };
  checkout.initAgain();
  checkout.write({
    "eks.yaml": { ...guest, nodeGroups: { extra: { size: 1 } } },
    "manifests/pool.yaml": [nodeClass(), nodePool()],
  });
  await checkout.deploy("cluster", "kube");
  await checkout.apply(
    pod("on-group", { nodeSelector: { "ekstack/node-group": "extra" } }),
    podOn("general", "on-pool"),
  );
  await checkout.running("on-group");
  await checkout.running("on-pool");
  const addons = async () => (await aws("eks list-addons --cluster-name demo")).addons.sort();
  expect(await addons()).toEqual(["coredns", "kube-proxy", "vpc-cni"]);
  expect([await checkout.plan("cluster"), await checkout.plan("kube")]).toEqual([[], []]);

  for (const stack of ["kube", "cluster"] as const) ok(await checkout.terraform(stack, ["destroy", "-auto-approve"]));
  expect(await addons()).toEqual([]);
});
