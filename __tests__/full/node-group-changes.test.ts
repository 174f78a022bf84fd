// Each edit that replaces nodes, deployed as users deploy it, while the budget is watched from outside.
import { AWKWARD } from "../support/builders";
import { ok } from "../support/checkout";
import { GroupCluster } from "../support/group-cluster";

const SCRIPT = `#!/bin/sh\necho '${AWKWARD}'\n`;
const cluster = new GroupCluster();
beforeAll(async () => {
  await cluster.start();
  await cluster.growTo(3);
});
afterAll(() => cluster.stop());

const deploy = async () => ok(await cluster.checkout.cdktf(["deploy", "cluster", "kube", "--auto-approve"]));

test.each<[string, () => void, object]>([
  [
    "another instance type",
    () => cluster.editGroup({ instanceTypes: ["m6i.large"] }),
    { "node.kubernetes.io/instance-type": "m6i.large" },
  ],
  [
    "another architecture",
    () => cluster.editGroup({ instanceTypes: ["m7g.large"] }),
    { "kubernetes.io/arch": "arm64" },
  ],
  ["new user data", () => cluster.editGroup({ userData: SCRIPT }), {}],
  ["managed to self-managed", () => cluster.editGroup({ type: "selfManaged" }), {}],
  ["a changed self-managed group", () => cluster.editGroup({ labels: { role: "web", a: "b" } }), { a: "b" }],
  [
    "a rename",
    () => cluster.edit({ nodeGroups: { shop: { ...cluster.settings.nodeGroups.web, renamedFrom: "web" } } }),
    { "ekstack/node-group": "shop" },
  ],
])("%s: new nodes at the old live size, and the budget holds", async (_edit, edit, labels) => {
  const old = await cluster.nodeNames();
  edit();
  await deploy();
  const nodes = await cluster.nodesAfter(old);
  expect(nodes.map(({ metadata }) => metadata.labels)).toMatchObject(Array(3).fill(labels));
  expect(await cluster.watch.fewest()).toBe(2);
});

test("the script reached the instances byte for byte", async () => {
  const { LaunchTemplates } = await cluster.checkout.aws("ec2", "describe-launch-templates");
  expect(LaunchTemplates).toHaveLength(1);
  const flags = ["--launch-template-id", LaunchTemplates[0].LaunchTemplateId, "--versions", "$Latest"];
  const { LaunchTemplateVersions } = await cluster.checkout.aws("ec2", "describe-launch-template-versions", ...flags);
  expect(Buffer.from(LaunchTemplateVersions[0].LaunchTemplateData.UserData, "base64").toString()).toContain(SCRIPT);
});

test("a tag and a new AMI replace no self-managed node, and a higher minimum applies", async () => {
  const old = await cluster.nodeNames();
  await cluster.control("images");
  cluster.editGroup({ tags: { team: "shop" }, size: { min: 4, max: 5 } }, "shop");
  await cluster.checkout.deploy("cluster");
  expect(await cluster.scalingGroups()).toMatchObject([{ DesiredCapacity: 4 }]);
  expect(await cluster.nodeNames()).toEqual(expect.arrayContaining(old));
  expect(await cluster.checkout.plan("cluster")).toEqual([]);
});

test("a group that was removed joins when it is added again", async () => {
  const old = await cluster.nodeNames();
  cluster.edit({ nodeGroups: { web: { labels: { role: "web" }, size: 1, instanceTypes: ["m6i.large", "m5.large"] } } });
  await cluster.checkout.deploy("cluster");
  expect(await cluster.nodesAfter(old)).toHaveLength(1);
  expect(await cluster.watch.fewest()).toBe(2);
});

test("without the drain and protect, the same watch sees the budget broken, as the plan says", async () => {
  const old = await cluster.nodeNames();
  cluster.edit({ drain: false, protect: false });
  cluster.editGroup({ instanceTypes: ["m6i.large"] });
  expect((await cluster.plan()).risky).toEqual([
    expect.objectContaining({ effect: "replaces", why: expect.stringMatching(/undrained.*`ekstack drain web`/) }),
  ]);
  await deploy();
  await cluster.nodesAfter(old);
  expect(await cluster.watch.fewest()).toBeLessThan(2);
});

test("the safe order that the plan gives keeps it", async () => {
  const old = await cluster.nodeNames();
  const { web } = cluster.settings.nodeGroups;
  cluster.editGroup(web, "next");
  await cluster.checkout.deploy("cluster");
  ok(await cluster.checkout.ekstack(["drain", "web", "--yes"]));
  cluster.edit({ nodeGroups: { next: web } });
  await cluster.checkout.deploy("cluster");
  await cluster.nodesAfter(old);
  expect(await cluster.watch.fewest()).toBe(2);
});
