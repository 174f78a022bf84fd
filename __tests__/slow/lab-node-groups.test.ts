import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { RequestLaunchTemplateData } from "@aws-sdk/client-ec2";
import type { Update } from "@aws-sdk/client-eks";
import type { V1Node, V1Pod } from "@kubernetes/client-node";
import { type Lab, startLab, until } from "../support/lab";
import { createCluster, type NodeGroupCluster } from "../support/node-group-cluster";

const clusterName = "groups";
const web = { clusterName, nodegroupName: "web" };
const AL2023 = "/aws/service/eks/optimized-ami/1.35/amazon-linux-2023/x86_64/standard/recommended";

let lab: Lab;
let cluster: NodeGroupCluster;
let nodeRole: string | undefined;

beforeAll(async () => {
  lab = await startLab();
  cluster = await createCluster(lab, clusterName);
  nodeRole = (await cluster.role("managed")).arn;
});
afterAll(() => lab?.stop());

const list = async <T>(what: string) => JSON.parse(await cluster.kubectl(`get ${what} -o json`)).items as T[];
const nodes = (role: string) => list<V1Node>(`nodes -l role=${role}`);
const names = (objects: (V1Node | V1Pod)[]) => objects.map(({ metadata }) => metadata?.name).sort();
const isReady = ({ status }: V1Node | V1Pod) =>
  status?.conditions?.some((each) => each.type === "Ready" && each.status === "True");
const parameter = async (Name: string) => (await cluster.ssm.getParameter({ Name })).Parameter?.Value;
const base64 = (text: string) => Buffer.from(text).toString("base64");
const group = async (nodegroupName = "web") =>
  (await cluster.eks.describeNodegroup({ clusterName, nodegroupName })).nodegroup;
const logged = (text: string) =>
  until(`"${text}" in the log`, () =>
    readFileSync(join(lab.dir, ".ekstack/lab/logs/daemon.log"), "utf8").includes(text),
  );
const control = (path: string, body = {}) =>
  fetch(`${lab.env.AWS_ENDPOINT_URL_EKS}/_lab/${path}`, { method: "POST", body: JSON.stringify(body) });

const created = (name: string) =>
  until(`group ${name} to settle`, async () => {
    const found = await group(name);
    return found?.status === "CREATING" ? undefined : found;
  });

const ended = ({ update }: { update?: Update }, meanwhile?: () => Promise<unknown>) =>
  until("the update to end", async () => {
    await meanwhile?.();
    const found = await cluster.eks.describeUpdate({ name: clusterName, nodegroupName: "web", updateId: update?.id });
    return found.update?.status === "InProgress" ? undefined : found.update;
  });

const webTemplate = (InstanceType: RequestLaunchTemplateData["InstanceType"]) => ({
  LaunchTemplateName: "web",
  LaunchTemplateData: {
    InstanceType,
    UserData: base64(
      'MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="B"\n\n--B\nContent-Type: application/node.eks.aws\n\n' +
        "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec: {kubelet: {config: {maxPods: 42}}}\n--B--\n",
    ),
  },
});

async function setBudget(minAvailable: number) {
  await cluster.kubectl(`patch pdb shop --type merge -p {"spec":{"minAvailable":${minAvailable}}}`);
  await until("the budget to count", async () =>
    (await cluster.kubectl("get pdb shop -o jsonpath={.status.desiredHealthy}")).startsWith(`${minAvailable}`),
  );
}

describe("a managed group", () => {
  test("is ACTIVE once its nodes are Ready, on the cluster's own aws-node", async () => {
    await cluster.ec2.createLaunchTemplate(webTemplate("t3.medium"));
    await cluster.eks.createNodegroup({
      ...web,
      nodeRole,
      subnets: cluster.subnets,
      launchTemplate: { name: "web" },
      scalingConfig: { minSize: 1, desiredSize: 2, maxSize: 2 },
      labels: { role: "web", stage: "one" },
    });
    const made = await created("web");
    expect(made).toMatchObject({ status: "ACTIVE", releaseVersion: await parameter(`${AL2023}/release_version`) });
    const found = await nodes("web");
    expect(found.map(isReady)).toEqual([true, true]);
    expect(found[0]?.metadata?.labels).toMatchObject({
      "eks.amazonaws.com/nodegroup": "web",
      "eks.amazonaws.com/capacityType": "ON_DEMAND",
      "node.kubernetes.io/instance-type": "t3.medium",
    });
    expect(found[0]?.status?.allocatable).toMatchObject({ pods: "42", cpu: "1930m" });

    const AutoScalingGroupNames = made.resources?.autoScalingGroups?.map(({ name = "" }) => name);
    const { AutoScalingGroups } = await cluster.autoScaling.describeAutoScalingGroups({ AutoScalingGroupNames });
    const ids = AutoScalingGroups?.[0]?.Instances?.map((each) => `aws:///${each.AvailabilityZone}/${each.InstanceId}`);
    expect(found.map(({ spec }) => spec?.providerID).sort()).toEqual(ids?.sort());
    expect((await cluster.eks.listAddons({ clusterName })).addons).toEqual([]);
    await expect(cluster.eks.deleteCluster({ name: clusterName })).rejects.toThrow("Cluster has nodegroups attached");
  });

  test("takes labels and taints in place, one update at a time", async () => {
    const before = names(await nodes("web"));
    const update = await cluster.eks.updateNodegroupConfig({
      ...web,
      labels: { addOrUpdateLabels: { team: "shop" }, removeLabels: ["stage"] },
      taints: { addOrUpdateTaints: [{ key: "busy", effect: "PREFER_NO_SCHEDULE" }] },
    });
    await expect(cluster.eks.updateNodegroupVersion(web)).rejects.toThrow("in progress");
    expect((await ended(update)).status).toBe("Successful");
    const after = await list<V1Node>("nodes -l team=shop,!stage");
    expect(names(after)).toEqual(before);
    expect(after[0]?.spec?.taints).toEqual([{ key: "busy", effect: "PreferNoSchedule" }]);
  });

  test("keeps its old nodes while a budget blocks a roll, and then rolls within it", async () => {
    await cluster.kubectl("create deployment shop --image shop --replicas 2");
    await cluster.kubectl("create pdb shop --selector app=shop --min-available 1");
    await cluster.kubectl("rollout status deployment shop");
    await setBudget(2);
    const pods = await list<V1Pod>("pods");
    await cluster.ec2.createLaunchTemplateVersion(webTemplate("m5.large"));
    const roll = () => cluster.eks.updateNodegroupVersion({ ...web, launchTemplate: { name: "web", version: "2" } });

    const blocked = await roll();
    await until("a cordon", async () => (await nodes("web")).some(({ spec }) => spec?.unschedulable));
    expect((await nodes("web")).map(isReady)).toEqual([true, true, true, true]);
    const hurry = () => lab.moveClock(30);
    expect((await ended(blocked, hurry)).errors).toMatchObject([{ errorCode: "PodEvictionFailure" }]);
    expect(names(await list<V1Pod>("pods"))).toEqual(names(pods));
    expect(await group()).toMatchObject({ launchTemplate: { version: "1" }, scalingConfig: { desiredSize: 2 } });

    await setBudget(1);
    const serving: number[] = [];
    const watch = async () => serving.push((await list<V1Pod>("pods")).filter(isReady).length);
    expect((await ended(await roll(), watch)).status).toBe("Successful");
    expect(Math.min(...serving)).toBeGreaterThanOrEqual(1);
    const types = (await nodes("web")).map(({ metadata }) => metadata?.labels?.["node.kubernetes.io/instance-type"]);
    expect(types).toEqual(["m5.large", "m5.large"]);
  });

  test("loses nodes to a lower size, whatever the budget", async () => {
    await setBudget(2);
    await ended(await cluster.eks.updateNodegroupConfig({ ...web, scalingConfig: { desiredSize: 1, maxSize: 2 } }));
    await until("one node", async () => (await nodes("web")).length === 1);
    await cluster.kubectl("rollout status deployment shop");
  });

  test("moves to a newer AMI and version only when asked, by force if need be", async () => {
    const release = await parameter(`${AL2023}/release_version`);
    await control("images");
    expect(await parameter(`${AL2023}/release_version`)).not.toBe(release);
    await cluster.eks.updateClusterVersion({ name: clusterName, version: "1.36" });
    await cluster.active();
    expect(await group()).toMatchObject({ version: "1.35", releaseVersion: release });
    await expect(cluster.eks.updateClusterVersion({ name: clusterName, version: "1.37" })).rejects.toThrow(
      "Nodegroups web must be at version 1.36",
    );

    expect((await ended(await cluster.eks.updateNodegroupVersion({ ...web, force: true }))).status).toBe("Successful");
    expect((await nodes("web")).map(({ status }) => status?.nodeInfo?.kubeletVersion)).toEqual(["v1.36.0-eks-lab"]);
    expect(await group()).toMatchObject({
      releaseVersion: await parameter(`${AL2023.replace("1.35", "1.36")}/release_version`),
      scalingConfig: { minSize: 1, desiredSize: 1, maxSize: 2 },
    });
  });

  test("is deleted with its pods, although EKS's own template has gone, and leaves its role's entry", async () => {
    const { LaunchTemplates } = await cluster.ec2.describeLaunchTemplates({});
    const own = LaunchTemplates?.find(({ LaunchTemplateName }) => LaunchTemplateName?.startsWith("eks-"));
    await cluster.ec2.deleteLaunchTemplate({ LaunchTemplateId: own?.LaunchTemplateId });
    await cluster.eks.deleteNodegroup(web);
    await until("the group to go", async () => !(await cluster.eks.listNodegroups(web)).nodegroups?.length);
    expect(await nodes("web")).toEqual([]);
    expect((await list<V1Pod>("pods")).filter(isReady)).toEqual([]);
    expect((await cluster.autoScaling.describeAutoScalingGroups({})).AutoScalingGroups).toEqual([]);
    const { accessEntry } = await cluster.eks.describeAccessEntry({ clusterName, principalArn: nodeRole });
    expect(accessEntry?.type).toBe("EC2_LINUX");
  });

  test("fails to come up in a public subnet without addresses, or with a CNI that has no rights", async () => {
    const policies = ["AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryReadOnly"];
    const { arn } = await cluster.role("no-cni", "ec2.amazonaws.com", policies);
    const create = (nodegroupName: string, subnets: string[]) =>
      cluster.eks.createNodegroup({
        clusterName,
        nodegroupName,
        subnets,
        nodeRole: arn,
        amiType: "BOTTLEROCKET_x86_64",
      });
    await create("dark", [cluster.subnetWithoutAddresses]);
    expect((await created("dark")).health?.issues).toMatchObject([{ code: "Ec2SubnetInvalidConfiguration" }]);

    await create("no-cni", cluster.subnets);
    await logged("may not call ec2:AssignPrivateIpAddresses");
    await lab.moveClock(120);
    expect(await created("no-cni")).toMatchObject({
      status: "CREATE_FAILED",
      health: { issues: [{ code: "NodeCreationFailure" }] },
    });
    await cluster.eks.deleteNodegroup({ clusterName, nodegroupName: "no-cni" });
  });
});

test("a self-managed instance joins once it has an entry, and goes with its pods", async () => {
  const { ec2, iam, autoScaling, description } = cluster;
  const { RoleName, arn } = await cluster.role("own");
  await iam.createInstanceProfile({ InstanceProfileName: RoleName });
  await iam.addRoleToInstanceProfile({ InstanceProfileName: RoleName, RoleName });
  const SecurityGroupIds = [description.resourcesVpcConfig?.clusterSecurityGroupId ?? ""];
  const UserData = base64(
    `[settings.kubernetes]\ncluster-name = "${clusterName}"\napi-server = "${description.endpoint}"\n` +
      `cluster-certificate = "${description.certificateAuthority?.data}"\nnode-labels = { role = "own" }\n`,
  );
  const ImageId = await parameter("/aws/service/bottlerocket/aws-k8s-1.35/arm64/latest/image_id");
  const data = { ImageId, UserData, SecurityGroupIds, IamInstanceProfile: { Name: RoleName } };
  await ec2.createLaunchTemplate({
    LaunchTemplateName: "own",
    LaunchTemplateData: { ...data, InstanceType: "m5.large" },
  });
  const start = (Version: string) =>
    autoScaling.createAutoScalingGroup({
      AutoScalingGroupName: "own",
      MinSize: 1,
      MaxSize: 1,
      VPCZoneIdentifier: cluster.subnets.join(),
      LaunchTemplate: { LaunchTemplateName: "own", Version },
      Tags: [{ Key: `kubernetes.io/cluster/${clusterName}`, Value: "owned", PropagateAtLaunch: true }],
    });
  await expect(start("1")).rejects.toThrow("does not match the architecture");
  const LaunchTemplateData = { InstanceType: "m7g.large" } as const;
  await ec2.createLaunchTemplateVersion({ LaunchTemplateName: "own", SourceVersion: "1", LaunchTemplateData });
  await start("2");

  await logged(`cannot join: no access entry is bound to role ${arn}`);
  expect(await nodes("own")).toEqual([]);
  await cluster.eks.createAccessEntry({ clusterName, principalArn: arn, type: "EC2_LINUX" });
  const node = await until("a Ready node", async () => (await nodes("own")).find(isReady));
  const { Reservations } = await ec2.describeInstances({ InstanceIds: node.spec?.providerID?.split("/").slice(-1) });
  expect(Reservations?.[0]?.Instances?.[0]).toMatchObject({
    PrivateDnsName: node.metadata?.name,
    IamInstanceProfile: { Arn: expect.stringContaining(RoleName) },
    SecurityGroups: [{ GroupId: SecurityGroupIds[0] }],
    Tags: expect.arrayContaining([{ Key: "aws:ec2launchtemplate:version", Value: "2" }]),
  });
  await cluster.kubectl("rollout status deployment shop");

  await cluster.eks.deleteAccessEntry({ clusterName, principalArn: arn });
  await until("the node to be cut off", async () => !(await nodes("own")).some(isReady));
  await autoScaling.deleteAutoScalingGroup({ AutoScalingGroupName: "own", ForceDelete: true });
  await until("its pods to go", async () => (await list<V1Pod>("pods")).every(({ spec }) => !spec?.nodeName));
  expect(await nodes("own")).toEqual([]);
});

test("a planted insight is listed for the next version", async () => {
  await control("insights", { cluster: clusterName, name: "Deprecated APIs", recommendation: "Update the chart." });
  const listed = async (version: string) =>
    (await cluster.eks.listInsights({ clusterName, filter: { kubernetesVersions: [version] } })).insights;
  expect(await listed("1.36")).toEqual([]);
  const { insight } = await cluster.eks.describeInsight({ clusterName, id: (await listed("1.37"))?.[0]?.id });
  expect(insight).toMatchObject({ insightStatus: { status: "ERROR" }, recommendation: "Update the chart." });
});
