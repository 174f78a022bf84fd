// A running cluster with a Linux, an EFA and a Windows group is given a pod range, new groups, Fargate and hybrid nodes.
import { toMerged } from "es-toolkit/object/toMerged";
import { type BudgetWatch, watchBudget } from "../support/budget-watch";
import { config, object, pod, workloadSpec } from "../support/builders";
import { Checkout, ok } from "../support/checkout";
import { doctor } from "../support/doctor";
import { transitGateway } from "../support/examples";
import { startLab, until } from "../support/lab";
import { budget, deployment } from "../support/migration";

const ANY = [{ operator: "Exists" }];
const daemonSet = (name: string, nodeSelector: object) =>
  object("apps/v1", "DaemonSet", name, {
    spec: workloadSpec(name, { hostNetwork: true, tolerations: ANY, nodeSelector }),
  });

let settings = config({
  autoMode: false,
  secretsEncryption: false,
  network: { zones: 2 },
  nodeGroups: {
    web: { size: 2, labels: { role: "web" } },
    hpc: { size: 2, instanceTypes: ["c5n.9xlarge"], efa: true, labels: { role: "hpc" } },
    win: { size: 2, os: "windows", taints: [{ key: "os", value: "windows", effect: "NoSchedule" }] },
  },
});
let checkout: Checkout;
const watches: Record<string, BudgetWatch> = {};

const edit = (more: object) => checkout.write({ "eks.yaml": (settings = toMerged(settings, more)) });
const fewest = () => Promise.all(Object.values(watches).map((watch) => watch.fewest()));
const addressesOf = async (app: string) =>
  (await checkout.get("pods", `--selector=app=${app}`)).items.map(({ status }) => status.podIP);
const describeCluster = async () => (await checkout.aws("eks", "describe-cluster", "--name", "demo")).cluster;

beforeAll(async () => {
  checkout = new Checkout(await startLab());
  edit({});
  checkout.write({
    "manifests/daemons.yaml": [
      daemonSet("efa-plugin", { role: "hpc" }),
      daemonSet("cilium", { "eks.amazonaws.com/compute-type": "hybrid" }),
    ],
  });
  await checkout.deploy("cluster", "kube");
  await checkout.apply(
    deployment("web", { nodeSelector: { role: "web" } }, {}, 2),
    deployment("hpc", {}, { resources: { limits: { "vpc.amazonaws.com/efa": 1 } } }, 2),
    deployment("win", { nodeSelector: { "kubernetes.io/os": "windows" }, tolerations: ANY }, {}, 2),
    ...["web", "hpc", "win"].map((app) => budget(app, { minAvailable: 1 })),
  );
  for (const app of ["web", "hpc", "win"]) watches[app] = await watchBudget(checkout, app, 2);
});
afterAll(async () => {
  for (const watch of Object.values(watches)) watch.stop();
  await checkout?.lab.stop();
});

test("a pod range is added in one deploy: Linux pods move into it, and every budget holds", async () => {
  const windowsNodes = watches.win.nodes();
  edit({ network: { podCidr: "100.64.0.0/16", flowLogs: true }, zonalShift: true });
  await checkout.deploy("cluster", "kube");
  expect(Math.min(...(await fewest()))).toBeGreaterThanOrEqual(1);
  for (const address of [...(await addressesOf("web")), ...(await addressesOf("hpc"))])
    expect(address).toMatch(/^100\.64\./);
  expect(watches.win.nodes()).toEqual(windowsNodes);
});

test("the range can then neither change nor go", async () => {
  for (const podCidr of ["100.65.0.0/16", undefined]) {
    checkout.write({ "eks.yaml": { ...settings, network: { zones: 2, flowLogs: true, podCidr } } });
    expect(await checkout.refusal("cluster")).toMatch(/podCidr.*100\.64\.0\.0\/16/);
  }
});

test("the EFA and the Windows group are replaced in one deploy, and every budget holds", async () => {
  const old = [...watches.hpc.nodes(), ...watches.win.nodes()];
  edit({ nodeGroups: { hpc: { instanceTypes: ["c6in.32xlarge", "m6in.32xlarge"] }, win: { capacityType: "spot" } } });
  const { stdout } = await checkout.deploy("cluster");
  expect(stdout.match(/aws_eks_node_group.group\["(hpc|win)"\] must be replaced/g)).toHaveLength(2);
  expect(Math.min(...(await fewest()))).toBeGreaterThanOrEqual(1);
  expect([...watches.hpc.nodes(), ...watches.win.nodes()].filter((node) => old.includes(node))).toEqual([]);
  // One on each of the type's two network cards.
  const { status } = await checkout.get("node", String(watches.hpc.nodes()[0]));
  expect(status.allocatable["vpc.amazonaws.com/efa"]).toBe("2");
});

test("Fargate and hybrid nodes are added to the same cluster, and each runs a pod", async () => {
  const { endpoint } = await describeCluster();
  edit({
    fargateProfiles: { jobs: { selectors: [{ namespace: "default", labels: { on: "fargate" } }] } },
    hybridNodes: {
      remoteNodeNetworks: ["10.80.0.0/16"],
      remotePodNetworks: ["10.85.0.0/16"],
      gatewayId: await transitGateway(checkout),
    },
    waivers: [{ rule: "hybrid-endpoint-ambiguous", reason: "The machines reach the public one." }],
  });
  await checkout.deploy("cluster");
  expect((await describeCluster()).endpoint).toBe(endpoint);
  ok(await checkout.ekstack(["lab", "join", "10.80.0.11"]));
  const hybrid = { "eks.amazonaws.com/compute-type": "hybrid" };
  await checkout.apply(
    toMerged(pod("job"), { metadata: { labels: { on: "fargate" } } }),
    pod("far", { nodeSelector: hybrid }),
  );
  expect(await checkout.running("job")).toMatchObject({ "eks.amazonaws.com/compute-type": "fargate" });
  expect(await checkout.running("far")).toMatchObject(hybrid);
  expect(await doctor(checkout)).toEqual([]);
});

test("a profile that runs pods is not deleted unasked", async () => {
  checkout.write({ "eks.yaml": { ...settings, fargateProfiles: {} } });
  expect(await checkout.refusal("cluster")).toContain("FargateProfile/jobs");
  edit({});
});

test("doctor names what was broken by hand, and a pod that Fargate refuses", async () => {
  const { RouteTables } = await checkout.aws("ec2", "describe-route-tables");
  for (const { RouteTableId, Routes } of RouteTables) {
    const route = ["--route-table-id", RouteTableId, "--destination-cidr-block", "10.85.0.0/16"];
    if (Routes.some(({ TransitGatewayId }) => TransitGatewayId)) await checkout.aws("ec2", "delete-route", ...route);
  }
  ok(await checkout.kubectl(["delete", "eniconfigs", "--all"]));
  const off = JSON.stringify({ data: { "enable-windows-ipam": "false" } });
  ok(await checkout.kubectl(["patch", "-n", "kube-system", "configmap/amazon-vpc-cni", "--patch", off]));
  await checkout.apply(toMerged(pod("host", { hostNetwork: true }), { metadata: { labels: { on: "fargate" } } }));
  await until("Fargate to refuse it", async () =>
    (await checkout.get("events")).items.some(({ message }) => /HostNetwork/.test(message)),
  );

  const findings = await doctor(checkout);
  expect(findings.map(({ rule }) => rule)).toEqual(
    expect.arrayContaining(["remote-network-no-route", "eni-config-missing", "windows-no-addresses"]),
  );
  expect(findings.map(({ message }) => message).join()).toMatch(/Fargate.*host ?network/is);
});
