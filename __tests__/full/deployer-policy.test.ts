// Each example is deployed, changed and destroyed by a role that has the printed policy and nothing else.
import { parse } from "yaml";
import { role } from "../support/builders";
import { Checkout, ok } from "../support/checkout";
import { consoleCluster } from "../support/console-cluster";
import { Deployer } from "../support/deployer";
import { startLab } from "../support/lab";
import { ownersNetwork, withRealIds } from "../support/owners-network";
import { vpcsOf } from "../support/shop";

let checkout: Checkout;
afterEach(() => checkout?.lab.stop());

async function start(source: string, file?: string) {
  checkout = new Checkout(await startLab(), source);
  return new Deployer(checkout, file);
}

const asItIs = async () => {};

test.each([
  ["custom-pools", "eks.yaml", asItIs],
  ["change-node-group", "eks.yaml", asItIs],
  ["migrate-to-auto-mode", "eks.yaml", asItIs],
  ["dev-and-prod", "dev.yaml", asItIs],
  ["dev-and-prod", "prod.yaml", asItIs],
  [
    "existing-vpc",
    "eks.yaml",
    async ({ text }: Deployer) => checkout.write({ "eks.yaml": withRealIds(text, await ownersNetwork(checkout.lab)) }),
  ],
  [
    "existing-cluster",
    "eks.yaml",
    async () => {
      const { active } = await consoleCluster(checkout, "from-the-console");
      const mode = "--access-config=authenticationMode=API_AND_CONFIG_MAP";
      await checkout.aws("eks", "update-cluster-config", "--name=from-the-console", mode);
      await active();
    },
  ],
])("%s/%s", async (example, file, prepare) => {
  const deployer = await start(`examples/${example}`, file);
  await prepare(deployer);
  const before = await vpcsOf(checkout);
  await deployer.takePolicy();
  if (example === "existing-cluster") {
    // Its owner lets the deployer in.
    const entry = ["--cluster-name=from-the-console", `--principal-arn=${role("deployer")}`];
    const policy = "--policy-arn=arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy";
    await checkout.aws("eks", "create-access-entry", ...entry);
    await checkout.aws("eks", "associate-access-policy", ...entry, policy, "--access-scope=type=cluster");
  }
  ok(await deployer.run("deploy"));

  const groups = Object.entries(parse(deployer.text).nodeGroups ?? {});
  const nodeGroups = groups.map(([key, group]) => [key, { ...(group as object), instanceTypes: ["m7g.large"] }]);
  deployer.edit({ protect: false, tags: { team: "platform" }, nodeGroups: Object.fromEntries(nodeGroups) });
  ok(await deployer.run("deploy"));
  ok(await deployer.run("destroy"));
  expect(await vpcsOf(checkout)).toEqual(before);
  expect(deployer.denied).toEqual([]);
});

test(
  "without any one of a sample of its actions, the deploy or the destroy fails",
  async () => {
    const deployer = await start(".");
    deployer.edit({ protect: false, network: { zones: 2 } });
    await deployer.takePolicy();
    for (const action of [
      "ec2:DescribeAvailabilityZones",
      "ec2:CreateSubnet",
      "iam:PassRole",
      "iam:CreateServiceLinkedRole",
      "kms:CreateGrant",
      "eks:AssociateAccessPolicy",
    ]) {
      await deployer.failsWithout("deploy", action);
    }
    ok(await deployer.run("deploy"));
    for (const action of ["elasticloadbalancing:DescribeLoadBalancers", "eks:DeleteCluster", "iam:DetachRolePolicy"]) {
      await deployer.failsWithout("destroy", action);
    }
    ok(await deployer.run("destroy"));
    expect(await vpcsOf(checkout)).toEqual([]);
  },
  30 * 60_000,
);
