// Edits of one group, in a row, under a disruption budget. The whole matrix is in full/node-group-changes.
import { ok, unwrapped } from "../support/checkout";
import { GroupCluster } from "../support/group-cluster";

const READ_S3 = "arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess";
const cluster = new GroupCluster();
beforeAll(() => cluster.start());
afterAll(() => cluster.stop());

test("a policy, a tag, a label, a new AMI and an autoscaler's node replace nothing", async () => {
  const { addons } = await cluster.checkout.aws("eks", "list-addons", "--cluster-name", "change-node-group");
  expect(addons.sort()).toEqual(["coredns", "kube-proxy", "vpc-cni"]);
  await cluster.growTo(3);
  await cluster.control("images");
  const before = await cluster.nodeNames();

  cluster.editGroup({ policies: [READ_S3], tags: { team: "shop" }, labels: { role: "web", tier: "front" } });
  await cluster.checkout.deploy("cluster");

  expect(await cluster.nodeNames()).toEqual(before);
  expect((await cluster.nodes()).map(({ metadata }) => metadata.labels.tier)).toEqual(Array(3).fill("front"));
  const role = ["--role-name", "change-node-group-ap-northeast-1-group-web"];
  const { AttachedPolicies } = await cluster.checkout.aws("iam", "list-attached-role-policies", ...role);
  expect(AttachedPolicies).toContainEqual(expect.objectContaining({ PolicyArn: READ_S3 }));
  expect(await cluster.watch.fewest()).toBe(3);
});

describe("to self-managed nodes of another architecture", () => {
  let old: string[];

  test("a budget that blocks the drain stops the deploy, is named, and keeps the old nodes", async () => {
    old = await cluster.nodeNames();
    await cluster.setBudget(3);
    cluster.edit({ drain: { timeoutSeconds: 45 } });
    cluster.editGroup({ type: "selfManaged", instanceTypes: ["t4g.medium"] });

    const result = await cluster.checkout.tryDeploy("cluster");
    expect(result.exitCode).toBe(1);
    expect(unwrapped(result)).toMatch(
      /The old nodes are kept.*Pod default\/web-\S+ cannot be evicted\. The disruption budget web /,
    );
    expect(await cluster.nodeNames()).toEqual(expect.arrayContaining(old));
    expect(await cluster.watch.fewest()).toBe(3);
  });

  test("the next deploy resumes, within the budget, and ends at the old live size", async () => {
    await cluster.setBudget(2);
    cluster.edit({ drain: true });
    ok(await cluster.checkout.cdktf(["deploy", "cluster", "kube", "--auto-approve"]));

    const nodes = await cluster.nodesAfter(old);
    expect(nodes.map(({ metadata }) => metadata.labels["kubernetes.io/arch"])).toEqual(Array(3).fill("arm64"));
    expect(await cluster.watch.fewest()).toBe(2);
    expect(await cluster.checkout.plan("cluster")).toEqual([]);
  });
});
