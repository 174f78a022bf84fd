// A second group joins with a security group of its own, and its pods cannot reach those of the first.
import { pod } from "../support/builders";
import { unwrapped } from "../support/checkout";
import { about, doctor } from "../support/doctor";
import { GroupCluster } from "../support/group-cluster";
import { until } from "../support/lab";

const cluster = new GroupCluster();
let groupId: string;
let rulesToJoin: object[];
const unreachableEvents = async () =>
  (await cluster.checkout.get("events", "--field-selector=reason=NetworkUnreachable")).items;

beforeAll(async () => {
  await cluster.start();
  const { checkout } = cluster;
  const { vpcId } = (await checkout.aws("eks", "describe-cluster", "--name", "change-node-group")).cluster
    .resourcesVpcConfig;
  const flags = ["--vpc-id", vpcId, "--group-name", "apart", "--description", "apart"];
  groupId = (await checkout.aws("ec2", "create-security-group", ...flags)).GroupId;
  const selfRule = ["--group-id", groupId, "--source-group", groupId, "--protocol", "-1"];
  await checkout.aws("ec2", "authorize-security-group-ingress", ...selfRule);
  rulesToJoin = [
    { from: groupId, to: "cluster", protocol: "tcp", ports: 443 },
    { from: "cluster", to: groupId, protocol: "tcp", ports: 10250 },
  ];
  cluster.edit({ securityGroupRules: rulesToJoin });
  const settings = { size: 2, labels: { role: "web" }, securityGroups: [groupId], clusterSecurityGroup: false };
  cluster.editGroup(settings, "apart");
});
afterAll(() => cluster.stop());

test("`ekstack deploy` stops, and prints the missing rules", async () => {
  const result = await cluster.checkout.ekstack(["deploy", "--yes"]);
  expect(result.all).toContain(`- {from: ${groupId}, to: cluster}`);
  expect(result.exitCode).toBe(1);
  expect(await cluster.nodes()).toHaveLength(2);
});

test("once plain Terraform has added the group, the lab and `doctor` both see the fault", async () => {
  const { checkout } = cluster;
  await checkout.deploy("cluster");
  expect(await unreachableEvents()).toEqual([]);
  await checkout.apply(pod("apart", { nodeSelector: { "ekstack/node-group": "apart" } }));
  await until("the lab to report the nodes", async () => (await unreachableEvents()).length > 0);
  expect(about(await doctor(checkout), "from node group apart to node group web").rule).toBe("nodes-unreachable");
});

test("the drain moves no pod there, even under plain Terraform", async () => {
  const before = cluster.watch.nodes();
  cluster.edit({ nodeGroups: { apart: cluster.settings.nodeGroups.apart } });
  const result = await cluster.checkout.tryDeploy("cluster");
  expect(unwrapped(result)).toMatch(/Security groups block .* from node group web to node group apart/);
  expect(result.exitCode).toBe(1);
  expect(await cluster.watch.fewest()).toBe(3);
  expect(cluster.watch.nodes()).toEqual(before);
});

test("with the rules, one deploy adds them and then moves the pods", async () => {
  const before = cluster.watch.nodes() as string[];
  const rules = [
    { from: groupId, to: "cluster" },
    { from: "cluster", to: groupId },
  ];
  cluster.edit({ securityGroupRules: rules });
  await cluster.checkout.deploy("cluster");
  await cluster.nodesAfter(before);
  expect(await cluster.watch.fewest()).toBe(2);
  expect(await doctor(cluster.checkout)).toEqual([]);
});
