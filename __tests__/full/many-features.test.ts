// One cluster with what the examples leave out, deployed and destroyed under the deployer policy.
import { rmSync } from "node:fs";
import { config, role } from "../support/builders";
import { Checkout, ok } from "../support/checkout";
import { Deployer } from "../support/deployer";
import { capacityBlock, holdings, reservation, transitGateway } from "../support/examples";
import { startLab } from "../support/lab";

const ZONE = { size: 1, zones: ["ap-northeast-1a"] };
const NETWORK = { zones: 2, podCidr: "100.64.0.0/16", ipv6: true, hostnameType: "resource-name" };

let checkout: Checkout;
let deployer: Deployer;
let before: string[];
const describeCluster = async () => (await checkout.aws("eks", "describe-cluster", "--name", "demo")).cluster;

async function expectEmptyPlans() {
  for (const stack of ["cluster", "kube"]) expect(ok(await checkout.tryPlan(stack)).stdout).toContain("No changes.");
}

beforeAll(async () => {
  checkout = new Checkout(await startLab());
  deployer = new Deployer(checkout);
  const block = { capacityType: "capacityBlock", capacityReservation: await capacityBlock(checkout) };
  checkout.write({
    "eks.yaml": config({
      manifests: false,
      autoMode: false,
      protect: false,
      zonalShift: true,
      controlPlaneTier: "tier-xl",
      access: [{ principal: (await checkout.aws("sts", "get-caller-identity")).Arn, policy: "cluster-admin" }],
      network: { ...NETWORK, flowLogs: true },
      nodeGroups: {
        web: { size: 1, nodeRepair: { maxParallelNodesRepairedCount: 1 } },
        block: { ...ZONE, ...block, instanceTypes: ["p5.48xlarge"], efa: true, localNvme: true },
        reserved: {
          ...ZONE,
          instanceTypes: ["m6i.large"],
          capacityReservation: await reservation(checkout, "m6i.large", 1),
        },
        hpc: { type: "selfManaged", size: 1, instanceTypes: ["c5n.9xlarge"], efa: true },
        win: { type: "selfManaged", size: 1, os: "windows", taints: [{ key: "os", effect: "NoSchedule" }] },
      },
      fargateProfiles: { jobs: { selectors: [{ namespace: "jobs" }], tags: { a: "b" } } },
      hybridNodes: { remoteNodeNetworks: ["10.80.0.0/16"], gatewayId: await transitGateway(checkout) },
      identityProviders: { sso: { issuerUrl: "https://sso.example.com", clientId: "eks" } },
      capabilities: { kro: { type: "KRO", accessPolicies: [{ policy: "edit", namespaces: ["a"] }] } },
      serviceAccounts: { "default/api": { targetRoleArn: role("target"), disableSessionTags: true } },
    }),
  });
  await deployer.takePolicy();
  before = await holdings(checkout);
});
afterAll(() => checkout?.lab.stop());

test("it deploys, every node joins, and the plans are empty", async () => {
  ok(await deployer.run("deploy"));
  ok(await checkout.kubectl(["wait", "nodes", "--all", "--for=condition=Ready", "--timeout=300s"]));
  expect((await checkout.get("nodes")).items).toHaveLength(5);
  await expectEmptyPlans();
});

test("with the state deleted, recover leaves empty plans", async () => {
  rmSync(String(checkout.lab.env.EKSTACK_STATE_DIR), { recursive: true });
  const { stdout } = ok(await deployer.run("recover"));
  await expectEmptyPlans();
  expect(stdout).toContain("nothing is left");
});

test("what can be turned off is, in the same cluster", async () => {
  const { endpoint } = await describeCluster();
  deployer.edit({
    zonalShift: undefined,
    controlPlaneTier: "standard",
    hybridNodes: undefined,
    network: NETWORK,
    identityProviders: {},
    capabilities: {},
  });
  ok(await deployer.run("deploy"));
  const cluster = await describeCluster();
  expect(cluster).toMatchObject({ endpoint, zonalShiftConfig: { enabled: false } });
  expect(cluster.remoteNetworkConfig?.remoteNodeNetworks ?? []).toEqual([]);
  await expectEmptyPlans();
});

test("it is destroyed, and IAM has refused nothing", async () => {
  ok(await deployer.run("destroy"));
  expect(await holdings(checkout)).toEqual(before);
  expect(deployer.denied).toEqual([]);
});
