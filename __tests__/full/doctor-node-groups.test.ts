// A cluster with a group of each kind. Groups that are made with the AWS CLI copy the self-managed one, but for one thing.
import type { Finding } from "../../src/diagnostics/finding";
import { config, pod } from "../support/builders";
import { Checkout } from "../support/checkout";
import { about, doctor, followFix, trusting } from "../support/doctor";
import { startLab, until } from "../support/lab";

const POLICIES = ["AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryPullOnly", "AmazonEKS_CNI_Policy"];
const group = (type: string) => ({ type, instanceTypes: ["t3.large"], size: 1, labels: { kind: type } });

let checkout: Checkout;
const aws = (words: string, ...more: string[]) => checkout.aws(...words.split(" "), ...more);
const nodes = async () => (await checkout.get("nodes")).items;

beforeAll(async () => {
  checkout = new Checkout(await startLab());
  const nodeGroups = { web: group("managed"), own: group("selfManaged") };
  checkout.write({
    "eks.yaml": config({ autoMode: false, secretsEncryption: false, network: { zones: 2 }, nodeGroups }),
  });
  await checkout.deploy("cluster", "kube");
});
afterAll(() => checkout?.lab.stop());

test("healthy groups have no findings", async () => {
  expect(await nodes()).toHaveLength(2);
  expect(await doctor(checkout)).toEqual([]);
});

describe("instances that never joined", () => {
  let findings: Finding[];

  async function profile(name: string, policies: string[]) {
    await aws(`iam create-role --role-name ${name} --assume-role-policy-document`, trusting("ec2.amazonaws.com"));
    for (const each of policies)
      await aws(`iam attach-role-policy --role-name ${name} --policy-arn arn:aws:iam::aws:policy/${each}`);
    await aws(`iam create-instance-profile --instance-profile-name ${name}`);
    await aws(`iam add-role-to-instance-profile --instance-profile-name ${name} --role-name ${name}`);
    return { IamInstanceProfile: { Name: name } };
  }

  beforeAll(async () => {
    const id = (await checkout.get("nodes", "--selector=kind=selfManaged")).items[0].spec.providerID.split("/").at(-1);
    const model = await aws(`ec2 describe-instances --instance-ids ${id} --query Reservations[0].Instances[0]`);
    const { UserData } = await aws(`ec2 describe-instance-attribute --instance-id ${id} --attribute userData`);
    const text = Buffer.from(UserData.Value, "base64").toString();
    const userData = (edited: string) => ({ UserData: Buffer.from(edited).toString("base64") });
    const closed = await aws(
      `ec2 create-security-group --group-name closed --description closed --vpc-id ${model.VpcId}`,
    );

    const faults = {
      "other-name": userData(text.replace('name: "demo"', 'name: "prod"')),
      "old-script": userData("#!/bin/bash\n/etc/eks/bootstrap.sh demo\n"),
      "no-profile": { IamInstanceProfile: undefined },
      "no-rights": await profile("no-rights", []),
      "no-entry": await profile("no-entry", POLICIES),
      closed: { SecurityGroupIds: [closed.GroupId] },
    };
    for (const [name, fault] of Object.entries(faults)) {
      const data = {
        ImageId: model.ImageId,
        InstanceType: "t3.large",
        IamInstanceProfile: { Arn: model.IamInstanceProfile.Arn },
        SecurityGroupIds: model.SecurityGroups.map(({ GroupId }: { GroupId: string }) => GroupId),
        ...userData(text),
        ...fault,
      };
      await aws(
        `ec2 create-launch-template --launch-template-name ${name} --launch-template-data`,
        JSON.stringify(data),
      );
      await aws(
        `autoscaling create-auto-scaling-group --auto-scaling-group-name ${name} --min-size 1 --max-size 1`,
        "--launch-template",
        `LaunchTemplateName=${name},Version=1`,
        "--vpc-zone-identifier",
        model.SubnetId,
        "--tags",
        "Key=kubernetes.io/cluster/demo,Value=owned,PropagateAtLaunch=true",
      );
    }
    findings = await doctor(checkout);
  });

  test.each([
    ["other-name", "user-data", 'spec.cluster.name "prod", but this cluster\'s is "demo"'],
    ["old-script", "user-data", "bootstrap.sh, which AL2023 does not have"],
    ["no-profile", "role-missing", "no instance profile"],
    ["no-rights", "role-rights", "AmazonEKSWorkerNodePolicy"],
    ["no-entry", "access-entry-missing", 'role "no-entry"'],
    ["closed", "security-groups-closed", "port 443"],
  ])("%s: %s", (name, rule, detail) => {
    const finding = about(findings, `node group "${name}" never joined`);
    expect(finding).toMatchObject({ severity: "error", rule, message: expect.stringContaining(detail) });
  });

  test("nothing else is blamed, and the lab too keeps them all out", async () => {
    expect(findings).toHaveLength(6);
    expect(await nodes()).toHaveLength(2);
  });

  test("the command of a fix lets the instance in", async () => {
    await followFix(checkout, about(findings, 'node group "no-entry"'));
    await until("a third node", async () => (await nodes()).length === 3);
  });
});

test("a pod that suits a group, but finds it full, is told so", async () => {
  const containers = [{ name: "web", image: "nginx", resources: { requests: { cpu: "1200m" } } }];
  const large = (name: string) => pod(name, { containers, nodeSelector: { kind: "managed" } });
  await checkout.apply(large("first"));
  await checkout.running("first");
  await checkout.apply(large("second"));
  await checkout.condition("pod/second", "PodScheduled", "False");
  expect(about(await doctor(checkout), "Pod default/second")).toMatchObject({ rule: "pod-no-room" });
});

test("a managed group's health issue comes with its cause", async () => {
  const [name] = (await aws("eks list-nodegroups --cluster-name demo")).nodegroups;
  const { nodeRole } = (await aws(`eks describe-nodegroup --cluster-name demo --nodegroup-name ${name}`)).nodegroup;
  await aws(`eks delete-access-entry --cluster-name demo --principal-arn ${nodeRole}`);

  const findings = await doctor(checkout);
  expect(about(findings, 'node group "web" as DEGRADED')).toMatchObject({
    rule: "node-group-unhealthy",
    file: "eks.yaml",
    message: expect.stringContaining("AccessDenied"),
  });
  await followFix(checkout, findings.find(({ message }) => /"web".*has no access entry/s.test(message)) as Finding);
});

test("nodes without a CNI are named together", async () => {
  await aws("eks delete-addon --cluster-name demo --addon-name vpc-cni");
  const lacksCni = (node: object) => JSON.stringify(node).includes("cni plugin not initialized");
  await until("the nodes to lose their CNI", async () => (await nodes()).every(lacksCni));
  const { rule, message, fix } = about(await doctor(checkout), "has no CNI");
  expect(rule).toBe("node-no-cni");
  expect(message).toMatch(/^Nodes .*, .* and .* are not Ready/);
  expect(fix).toContain("vpc-cni");
});
