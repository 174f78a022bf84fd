// Raising `version`, while a disruption budget is watched from outside.
import { EKS } from "@aws-sdk/client-eks";
import { nodeClass, nodePool, podOn } from "../support/builders";
import { ok, unwrapped } from "../support/checkout";
import { GroupCluster } from "../support/group-cluster";
import { clientSettings, until } from "../support/lab";

const NAME = ["--cluster-name", "change-node-group"];
const cluster = new GroupCluster();
beforeAll(() => cluster.start());
afterAll(() => cluster.stop());

const addonVersion = async (name: string) =>
  (await cluster.checkout.aws("eks", "describe-addon", ...NAME, "--addon-name", name)).addon.addonVersion;
const allOn = (version: string) =>
  until(`every node to run ${version}`, async () =>
    (await cluster.nodes()).every(({ status }) => status.nodeInfo.kubeletVersion.startsWith(`v${version}.`)),
  );

test("a skipped minor is refused at plan", async () => {
  cluster.edit({ version: "1.37" });
  expect(unwrapped(await cluster.checkout.tryPlan("cluster"))).toMatch(
    /cannot go from 1.35 to 1.37.*Deploy 1.36 first/,
  );
});

test("the plan first reports insights, and pinned add-ons that do not support the version", async () => {
  await cluster.control("insights", { cluster: "change-node-group", name: "Deprecated APIs" });
  const flags = ["--addon-name", "kube-proxy", "--kubernetes-version", "1.33"];
  const { addons } = await cluster.checkout.aws("eks", "describe-addon-versions", ...flags);
  const { addonVersion: version } = addons[0].addonVersions.at(-1);
  cluster.edit({ version: "1.36", addons: { "kube-proxy": { version } } });
  const { stdout, exitCode } = await cluster.checkout.ekstack(["plan"]);
  expect(exitCode).toBe(1);
  expect(stdout).toMatch(/^Before the upgrade to 1.36:\n {2}EKS insight \(ERROR\): Deprecated APIs/);
  expect(stdout).toContain(`Add-on kube-proxy is pinned to ${version}, which does not support 1.36. Pin v1.36.`);
  expect(stdout).toContain("Node group web: 1.35 → 1.36");
  await cluster.control("insights", { cluster: "change-node-group", name: "Deprecated APIs", status: "PASSING" });
});

test("managed, self-managed and Auto Mode nodes share one security group, open to itself", async () => {
  const { checkout } = cluster;
  cluster.edit({ version: "1.35", addons: {}, autoMode: { builtInPools: [] } });
  cluster.editGroup({ type: "selfManaged", os: "bottlerocket", size: 1, labels: { role: "web" } }, "rocket");
  checkout.write({ "manifests/pool.yaml": [nodeClass(), nodePool()] });
  await checkout.deploy("cluster", "kube");
  await checkout.apply(podOn("general", "auto-pod"));
  await checkout.running("auto-pod");

  const described = await checkout.aws("eks", "describe-cluster", "--name", "change-node-group");
  const GroupId = described.cluster.resourcesVpcConfig.clusterSecurityGroupId;
  const { Reservations } = await checkout.aws("ec2", "describe-instances");
  const instances = Reservations.flatMap(({ Instances }: { Instances: object[] }) => Instances);
  expect(instances.length).toBeGreaterThanOrEqual(3);
  for (const instance of instances) expect(instance).toMatchObject({ SecurityGroups: [{ GroupId }] });
  expect((await checkout.get("nodeclass/general")).status.securityGroups).toMatchObject([{ id: GroupId }]);
  const { SecurityGroups } = await checkout.aws("ec2", "describe-security-groups", "--group-ids", GroupId);
  expect(SecurityGroups[0].IpPermissions).toMatchObject([{ IpProtocol: "-1", UserIdGroupPairs: [{ GroupId }] }]);
  ok(await checkout.kubectl(["delete", "pod/auto-pod"]));
});

test("one minor upgrades the control plane, the add-ons and both kinds of group", async () => {
  const before = await addonVersion("coredns");
  cluster.edit({ version: "1.36" });
  ok(await cluster.checkout.cdktf(["deploy", "cluster", "kube", "--auto-approve"]));
  await allOn("1.36");
  expect(await addonVersion("kube-proxy")).toMatch(/^v1\.36\./);
  expect(await addonVersion("coredns")).not.toBe(before);
  expect(await cluster.watch.fewest()).toBe(2);
  expect((await cluster.plan()).changes).toEqual([]);
});

test("after EKS appends a certificate authority, a deploy gives it to the self-managed nodes and to `kube`", async () => {
  const { checkout } = cluster;
  const eks = new EKS(clientSettings(checkout.lab, "ap-northeast-1", checkout.lab.env.AWS_ENDPOINT_URL_EKS));
  await eks.createCertificateAuthority({ clusterName: "change-node-group" });
  const { risky } = await cluster.plan();
  expect(risky.flatMap(({ fields }) => fields)).toMatchObject([
    { path: "certificateAuthority", after: expect.stringMatching(/^2 certificates/) },
  ]);
  const nodes = (await cluster.nodes()).filter(({ metadata }) => metadata.labels["ekstack/node-group"] === "rocket");
  await checkout.deploy("cluster", "kube");
  await cluster.nodesAfter(nodes.map(({ metadata }) => metadata.name));
  expect(await cluster.watch.fewest()).toBeGreaterThanOrEqual(2);
  expect((await cluster.plan()).changes).toEqual([]);
});
