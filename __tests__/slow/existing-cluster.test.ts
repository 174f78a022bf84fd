// A self-managed node on a cluster that someone made with the AWS CLI.
import { pod } from "../support/builders";
import { Checkout, ok, unwrapped } from "../support/checkout";
import { consoleCluster } from "../support/console-cluster";
import { startLab, until } from "../support/lab";

let checkout: Checkout;
let cluster: Awaited<ReturnType<typeof consoleCluster>>;
let before: object;
beforeAll(async () => {
  checkout = new Checkout(await startLab(), "examples/existing-cluster");
  cluster = await consoleCluster(checkout, "from-the-console");
});
afterAll(() => checkout?.lab.stop());

test("CONFIG_MAP mode is refused at plan, with a command that fixes it", async () => {
  const said = unwrapped(await checkout.tryPlan("cluster"));
  expect(said).toContain("Everyone in aws-auth keeps their access");
  const [, command = ""] = /aws (eks update-cluster-config .*API_AND_CONFIG_MAP)/.exec(said) ?? [];
  ok(await checkout.run("aws", command.split(" ")));
  await until("the new mode", async () => (await cluster.active()).accessConfig.authenticationMode !== "CONFIG_MAP");
  before = await cluster.everything();
});

test("the name and the region are enough for a node to join, and the cluster's add-ons are left alone", async () => {
  await checkout.deploy("cluster", "kube");
  await checkout.apply(pod("test-pod"));
  expect(await checkout.running("test-pod")).toMatchObject({
    "ekstack/node-group": "extra",
    "node.kubernetes.io/instance-type": "t3.medium",
  });
  expect((await checkout.aws("eks", "list-addons", "--cluster-name", "from-the-console")).addons).toEqual([]);
  expect(await checkout.plan("cluster")).toEqual([]);
});

test("its user data is plain text, and SSH is open to the VPC alone", async () => {
  const [{ Instances }] = (await checkout.aws("ec2", "describe-instances")).Reservations;
  const flags = ["--instance-id", Instances[0].InstanceId, "--attribute", "userData"];
  const { UserData } = await checkout.aws("ec2", "describe-instance-attribute", ...flags);
  expect(Buffer.from(UserData.Value, "base64").toString()).toMatch(/^ {4}name: "from-the-console"$/m);

  const filter = "Name=tag:Name,Values=from-the-console-extra-ssh";
  const { SecurityGroups } = await checkout.aws("ec2", "describe-security-groups", "--filters", filter);
  expect(SecurityGroups[0].IpPermissions).toMatchObject([{ FromPort: 22, IpRanges: [{ CidrIp: "172.31.0.0/16" }] }]);
});

test("a destroy leaves the cluster as it was", async () => {
  for (const stack of ["kube", "cluster"] as const) ok(await checkout.terraform(stack, ["destroy", "-auto-approve"]));
  expect(await cluster.everything()).toEqual(before);
  await until("the node to go", async () => (await checkout.get("nodes")).items.length === 0);
});
