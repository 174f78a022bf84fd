// The custom pools example, healthy at first. Then faults are planted side by side, each under its own class and pool.
import { EC2 } from "@aws-sdk/client-ec2";
import { EKS } from "@aws-sdk/client-eks";
import { IAM } from "@aws-sdk/client-iam";
import type { Finding } from "../../src/diagnostics/finding";
import { config, nodeClass, nodePool, object, pod, podOn } from "../support/builders";
import { Checkout, ok } from "../support/checkout";
import { about, doctor, followFix, trusting } from "../support/doctor";
import { clientSettings, startLab, until } from "../support/lab";

const clusterName = "demo";
const AUTO_NODE_POLICY = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSAutoNodePolicy";
const PULL_POLICY = "arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryPullOnly";

let checkout: Checkout;
let ec2: EC2;
let eks: EKS;
let iam: IAM;

beforeAll(async () => {
  checkout = new Checkout(await startLab(), "examples/custom-pools");
  checkout.write({
    "eks.yaml": config({ autoMode: { builtInPools: [] }, secretsEncryption: false, network: { zones: 2 } }),
  });
  await checkout.deploy("cluster", "kube");
  const at = (endpoint?: string) => clientSettings(checkout.lab, "ap-northeast-1", endpoint);
  ec2 = new EC2(at());
  iam = new IAM(at());
  eks = new EKS(at(checkout.lab.env.AWS_ENDPOINT_URL_EKS));
});
afterAll(() => checkout?.lab.stop());

async function role(RoleName: string, { trusts = "ec2.amazonaws.com", canPull = true } = {}) {
  const { Role } = await iam.createRole({ RoleName, AssumeRolePolicyDocument: trusting(trusts) });
  if (canPull) await iam.attachRolePolicy({ RoleName, PolicyArn: PULL_POLICY });
  return Role?.Arn;
}

async function admit(principalArn: string | undefined, type: string, policyArn?: string) {
  const { accessEntry } = await eks.createAccessEntry({ clusterName, principalArn, type });
  if (policyArn)
    await eks.associateAccessPolicy({ clusterName, principalArn, policyArn, accessScope: { type: "cluster" } });
  return accessEntry;
}

test("a healthy cluster has no findings", async () => {
  await checkout.apply(podOn("general", "healthy"));
  await checkout.running("healthy");
  expect(ok(await checkout.ekstack(["doctor"])).stdout).toBe('Examined "demo": no findings.');
});

describe("with faults planted", () => {
  let findings: Finding[];

  beforeAll(async () => {
    const { vpcId: VpcId } = (await eks.describeCluster({ name: clusterName })).cluster?.resourcesVpcConfig ?? {};
    const subnet = async (CidrBlock: string) => (await ec2.createSubnet({ VpcId, CidrBlock })).Subnet?.SubnetId;
    const isolated = await subnet("10.0.255.0/28");
    const full = await subnet("10.0.255.16/28");
    for (let taken = 0; taken < 11; taken++) await ec2.createNetworkInterface({ SubnetId: full });
    const closed = await ec2.createSecurityGroup({ VpcId, GroupName: "closed", Description: "No rules" });

    const earlier = await admit(await role("stale"), "EC2", AUTO_NODE_POLICY);
    await role("no-entry");
    await admit(await role("wrong-type"), "EC2_LINUX");
    await admit(await role("no-policy"), "EC2");
    await admit(await role("no-pull", { canPull: false }), "EC2", AUTO_NODE_POLICY);
    await role("no-trust", { trusts: "lambda.amazonaws.com" });
    // IAM dates a role to the second.
    await until("the next second", () => Date.now() > Number(earlier?.createdAt) + 1000);
    await iam.detachRolePolicy({ RoleName: "stale", PolicyArn: PULL_POLICY });
    await iam.deleteRole({ RoleName: "stale" });
    await role("stale");

    const healthy = (await checkout.get("nodeclass/general")).spec;
    const classes = {
      "no-subnets": { subnetSelectorTerms: [{ tags: { tier: "privat" } }] },
      "full-subnet": { subnetSelectorTerms: [{ id: full }] },
      "no-route": { subnetSelectorTerms: [{ id: isolated }] },
      "no-groups": { securityGroupSelectorTerms: [{ name: "nodes-*" }] },
      "closed-group": { securityGroupSelectorTerms: [{ id: closed.GroupId }] },
      "two-faults": { subnetSelectorTerms: [{ id: "subnet-0123456789" }], role: "no-entry" },
      ...Object.fromEntries(
        ["no-role", "no-trust", "no-pull", "no-entry", "stale", "wrong-type", "no-policy"].map((role) => [
          role,
          { role },
        ]),
      ),
    };
    const tiny = [{ key: "node.kubernetes.io/instance-type", operator: "In", values: ["t3.small"] }];
    const claim = {
      storageClassName: "fast",
      accessModes: ["ReadWriteOnce"],
      resources: { requests: { storage: "1Gi" } },
    };
    await checkout.apply(
      ...Object.entries(classes).flatMap(([name, spec]) => [
        nodeClass(name, { ...healthy, ...spec }),
        nodePool(name, name),
      ]),
      nodePool("classless", "default"),
      nodePool("tiny", "general", { requirements: tiny }),
      nodePool("capped", "general", {}, { limits: { cpu: 1 } }),
      object("v1", "PersistentVolumeClaim", "data", { spec: claim }),
      ...["classless", "no-entry", "capped"].map((pool) => podOn(pool, `on-${pool}`)),
      pod("mistyped", { nodeSelector: { workload: "genral" } }),
      pod("with-claim", { volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }] }),
    );
    for (const name of ["on-classless", "on-no-entry", "on-capped", "mistyped", "with-claim"]) {
      await checkout.condition(`pod/${name}`, "PodScheduled", "False");
    }
    await until(
      "the claim to fail",
      async () => (await checkout.get("events", "--field-selector=reason=ProvisioningFailed")).items[0],
    );
    findings = await doctor(checkout);
  });

  test("a pool names the default class, which is not there", () => {
    const { rule, message, fix } = about(findings, 'NodePool "classless" launches');
    expect(rule).toBe("nodeclass-missing");
    expect(message).toContain("only when a built-in pool is on");
    expect(message).toContain("Pending because of it: default/on-classless.");
    expect(fix).toContain("autoMode.builtInPools");
  });

  test("a class's role has no access entry", () => {
    const { rule, message } = about(findings, 'NodeClass "no-entry"');
    expect(rule).toBe("access-entry-missing");
    expect(message).toContain("Pending because of it: default/on-no-entry.");
  });

  test.each([
    ['NodeClass "no-subnets"', "subnets-not-found", "tag tier=privat"],
    ['NodeClass "full-subnet"', "subnets-full", "no free addresses"],
    ['NodeClass "no-route"', "subnet-no-route", "no working default route"],
    ['NodeClass "no-groups"', "security-groups-not-found", "nodes-*"],
    ['NodeClass "closed-group"', "security-groups-closed", "port 443"],
    ['NodeClass "no-role"', "role-missing", "does not exist"],
    ['NodeClass "no-trust"', "role-trust", "ec2.amazonaws.com"],
    ['NodeClass "no-pull"', "role-rights", "AmazonEC2ContainerRegistryPullOnly"],
    ['NodeClass "stale"', "access-entry-stale", "earlier role"],
    ['NodeClass "wrong-type"', "access-entry-type", "EC2_LINUX"],
    ['NodeClass "no-policy"', "access-policy-missing", "AmazonEKSAutoNodePolicy"],
    ['NodeClass "two-faults"', "subnets-not-found", "subnet-0123456789"],
    ['NodePool "tiny" launches', "nodepool-no-instance-type", "t3.small"],
    ["Pod default/on-capped", "pod-fits-nowhere", "limit"],
    ["Pod default/mistyped", "pod-fits-nowhere", "genral"],
    ["default/with-claim", "claim-not-bound", 'StorageClass "fast"'],
  ])("%s: %s", (subject, rule, detail) => {
    expect(about(findings, subject)).toMatchObject({
      severity: "error",
      rule,
      message: expect.stringContaining(detail),
    });
  });

  test("each fault is named once, and the healthy pool is not blamed", () => {
    expect(findings).toHaveLength(18);
  });

  test("the commands of a fix bring the pod its node", async () => {
    await followFix(checkout, about(findings, 'NodeClass "no-entry"'));
    expect(await checkout.running("on-no-entry")).toMatchObject({ "karpenter.sh/nodepool": "no-entry" });
  });
});

test("a role that may only read is enough, and a finding has the line of the object's manifest", async () => {
  const principalArn = "arn:aws:iam::123456789012:role/reader";
  checkout.env = await checkout.lab.credentialsOf("reader");
  const stranger = await checkout.ekstack(["doctor"]);
  expect(stranger).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("has no access entry") });

  await admit(principalArn, "STANDARD");
  await checkout.lab.propagate();
  const powerless = await checkout.ekstack(["doctor"]);
  expect(powerless).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("your rights fall short") });

  const policyArn = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSAdminViewPolicy";
  await eks.associateAccessPolicy({ clusterName, principalArn, policyArn, accessScope: { type: "cluster" } });
  await eks.deleteAccessEntry({
    clusterName,
    principalArn: "arn:aws:iam::123456789012:role/demo-ap-northeast-1-nodes",
  });
  await iam.detachRolePolicy({
    RoleName: "demo-ap-northeast-1-cluster",
    PolicyArn: "arn:aws:iam::aws:policy/AmazonEKSComputePolicy",
  });
  const findings = await until("the new rights to count", () => doctor(checkout));
  expect(about(findings, 'NodeClass "general"')).toMatchObject({
    rule: "access-entry-missing",
    file: "manifests/nodeclass-general.yaml",
    line: 6,
  });
  expect(about(findings, "AmazonEKSComputePolicy").rule).toBe("cluster-role");
});
