import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DataAwsIamPolicyDocument } from "@cdktf/provider-aws/lib/data-aws-iam-policy-document";
import { IamRole } from "@cdktf/provider-aws/lib/iam-role";
import { IamRolePolicyAttachment } from "@cdktf/provider-aws/lib/iam-role-policy-attachment";
import { SecurityGroup } from "@cdktf/provider-aws/lib/security-group";
import { TerraformHclModule } from "cdktf";
import execa from "execa";
import fc from "fast-check";
import { explain, type Explanation } from "../../src/commands/explain/explain";
import { evaluateTemplate } from "../../src/commands/explain/expression";
import { explanationDiagram } from "../../src/commands/explain/mermaid";
import { evaluateResources } from "../../src/commands/explain/resources";
import { explanationText } from "../../src/commands/explain/text";
import { UnknownValue } from "../../src/commands/explain/value";
import { escapeTerraformTemplate, quoteTerraformString } from "../../src/data/terraform-escaping";
import { AWKWARD, config, nodeClass, nodePool, role } from "../support/builders";
import { linkProject } from "../support/checkout";
import { folderWith, ROOT } from "../support/files";
import { EKSTACK } from "../support/lab";
import { addresses, synth, synthIn } from "../support/synth";

const S3 = "arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess";
const THEIR_VPC = {
  vpcId: "vpc-0123456789abcdef0",
  privateSubnets: ["subnet-0000000a", "subnet-0000000b"],
  publicSubnets: ["subnet-0000000c"],
};
const EVERYTHING = {
  network: { zones: ["ap-northeast-1a", "ap-northeast-1d"], nat: "perZone", endpoints: true },
  endpoint: { privateCidrs: ["192.168.0.0/16"] },
  nodeGroups: {
    web: { ssh: "my-key", ssm: true },
    batch: {
      type: "selfManaged",
      ssh: { keyName: "my-key", cidrs: ["203.0.113.0/24"] },
      securityGroups: ["sg-0000000a"],
    },
    old: { launchTemplate: false, ssh: "my-key", roleArn: role("theirs") },
  },
  serviceAccounts: {
    "default/api": { statements: [{ Action: "s3:GetObject", Resource: AWKWARD }] },
    "default/legacy": { identity: "irsa", policies: [S3] },
  },
  addons: { "aws-ebs-csi-driver": {} },
};

const named = <T extends { name: string }>(all: T[], part: string) => all.find(({ name }) => name.includes(part));

test.each([
  ["the defaults", {}],
  ["everything at once", EVERYTHING],
  ["IPv6 without Auto Mode", { ipFamily: "ipv6", autoMode: false, nodeGroups: { web: {} } }],
  ["someone else's VPC", { network: THEIR_VPC, nodeGroups: { web: { ssh: "my-key" } } }],
  ["someone else's cluster", { version: undefined, existingCluster: true, nodeGroups: { web: { ssh: "my-key" } } }],
])("every role, security group and rule that is synthesized is explained: %s", async (_, settings) => {
  const stacks = synth(settings);
  const { roles, securityGroups } = await explain(stacks);
  const synthesized = [stacks.cluster, stacks.kube].flatMap(addresses).filter((address) => {
    // With Auto Mode off, this one stays only where it was made earlier.
    if (address === "aws_iam_role.builtin_nodes") return !("autoMode" in settings);
    return /^aws_(iam_role|(default_)?security_group)\./.test(address);
  });
  const explained = [...roles, ...securityGroups].filter(({ address, reason }) => address && reason);
  expect(explained.map(({ address }) => address?.replace("[0]", "")).sort()).toEqual(synthesized.sort());

  for (const { assumedBy, policies } of roles.filter(({ address }) => address)) {
    expect(assumedBy).toEqual([
      expect.stringMatching(/^\w+(\.eks)?\.amazonaws\.com$|^the cluster's OIDC provider, if/),
    ]);
    expect(policies).not.toEqual([]);
    const unexplained = policies.filter(({ reason }) => reason.startsWith("Your config")).map(({ name }) => name);
    expect(["statements", "AmazonS3ReadOnlyAccess"]).toEqual(expect.arrayContaining(unexplained));
  }
  const made = securityGroups.filter(({ address }) => address?.startsWith("aws_security_group."));
  for (const { attachedTo, rules } of made) {
    expect(attachedTo).not.toEqual([]);
    expect(rules).toEqual([
      expect.objectContaining({ peer: expect.not.stringContaining("("), reason: expect.stringMatching(/\w/) }),
    ]);
  }
});

describe("a cluster with everything", () => {
  let found: Explanation;
  beforeAll(async () => (found = await explain(synth(EVERYTHING, [nodeClass(), nodePool()]))));

  test("each role is tied to what runs as it, in either stack", () => {
    expect(
      Object.fromEntries(found.roles.map(({ name, usedBy }) => [name.replace("demo-ap-northeast-1-", ""), usedBy])),
    ).toEqual({
      cluster: ["the control plane"],
      "builtin-nodes": ["the built-in pools"],
      nodes: ["NodeClass general"],
      "group-web": ["node group web"],
      "group-batch": ["node group batch"],
      "pod-default_api": ["service account default/api"],
      "pod-default_legacy": ["service account default/legacy"],
      "addon-aws-ebs-csi-driver": ["add-on aws-ebs-csi-driver"],
      theirs: ["node group old"],
    });
    expect(named(found.roles, "legacy")?.assumedBy[0]).toContain(
      "OIDC:sub StringEquals system:serviceaccount:default:legacy",
    );
    expect(named(found.roles, "default_api")?.policies).toMatchObject([{ statements: [{ Resource: AWKWARD }] }]);
  });

  test("each security group has its rules and what it is attached to, EKS's own too", () => {
    const group = (part: string) => named(found.securityGroups, part);
    expect(group("eks-cluster-sg")?.attachedTo.toSorted()).toEqual([
      "NodeClass general",
      "node group batch",
      "node group old",
      "node group web",
      "the built-in pools",
      "the control plane",
    ]);
    expect(group("demo-api")).toMatchObject({
      attachedTo: ["the control plane"],
      rules: [{ traffic: "tcp 443", peer: "192.168.0.0/16" }],
    });
    expect(group("web-ssh")).toMatchObject({
      attachedTo: ["node group web"],
      rules: [{ traffic: "tcp 22", peer: "10.0.0.0/16" }],
    });
    expect(group("remoteAccess")).toMatchObject({ madeBy: "eks", rules: [{ traffic: "tcp 22", peer: "0.0.0.0/0" }] });
    expect(group("sg-0000000a")).toMatchObject({ madeBy: "you", attachedTo: ["node group batch"] });
  });

  test("a subnet has its range, and the routes of its own zone", () => {
    expect(named(found.network.subnets, "private-ap-northeast-1d")).toMatchObject({
      cidr: "10.0.96.0/19",
      usedBy: expect.arrayContaining(["the control plane", "node group web", "node group batch"]),
      routes: [
        { destination: "0.0.0.0/0", target: "NAT gateway demo-ap-northeast-1d" },
        { destination: "com.amazonaws.ap-northeast-1.s3", target: "endpoint demo-s3" },
      ],
    });
    expect(found.network.notes).toEqual([]);
  });
});

test("in someone else's VPC, each subnet says what uses it", async () => {
  const { subnets } = (await explain(synth({ network: THEIR_VPC, nodeGroups: { web: {} } }))).network;
  const nodes = ["the control plane", "node group web"];
  expect(subnets.map(({ usedBy }) => usedBy)).toEqual([nodes, nodes, []]);
});

test("resources of main.ts appear too, and what cannot be explained says so", async () => {
  const stacks = synthIn(folderWith({ "eks.yaml": config() }), "eks.yaml", (cluster, kube) => {
    const statement = [
      { actions: ["sts:AssumeRole"], principals: [{ type: "Service", identifiers: ["lambda.amazonaws.com"] }] },
    ];
    const trust = new DataAwsIamPolicyDocument(kube, "trust", { statement });
    const job = new IamRole(kube, "job", { namePrefix: "job-", assumeRolePolicy: trust.json });
    new IamRolePolicyAttachment(kube, "read", { role: job.name, policyArn: S3 });
    const nodes = [cluster.controlPlane.securityGroupId.text];
    const ingress = [{ protocol: "tcp", fromPort: 5432, toPort: 5432, securityGroups: nodes }];
    new SecurityGroup(cluster, "db", { name: 'db"]<b>', description: "Postgres", ingress });
    new TerraformHclModule(cluster, "queue", { source: "./queue", skipAssetCreationFromLocalModules: true });
  });
  const found = await explain(stacks);
  expect(named(found.roles, "job")).toMatchObject({
    reason: "",
    assumedBy: ["lambda.amazonaws.com"],
    policies: [{ arn: S3 }],
  });
  const text = explanationText(found);
  expect(text).toContain("No reason is given");
  expect(text).toContain("tcp 5432 from eks-cluster-sg-demo-*");
  expect(text).toContain("Not shown: what is inside module.queue.");
  expect(explanationDiagram(found)).toContain("db#34;#93;#60;b#62;");
});

test("text comes back from Terraform's syntax as it went in", async () => {
  const pieces = fc.constantFrom("$", "%", "{", "}", '"', "\\", "\n", "\r", "n", " ", "é", "${", "%{");
  const scope = (name: string) => new UnknownValue(name);
  await fc.assert(
    fc.asyncProperty(fc.string({ unit: pieces }), async (text) => {
      expect(await evaluateTemplate(escapeTerraformTemplate(text), scope)).toBe(text);
      expect(
        await evaluateTemplate(
          `\${{a = ${quoteTerraformString(text)}, ${quoteTerraformString(`k${text}`)} = 1}}`,
          scope,
        ),
      ).toEqual({
        a: text,
        [`k${text}`]: 1,
      });
    }),
  );
});

test("the command draws the default cluster as the page shows it, with no credentials", async () => {
  const cwd = folderWith({});
  linkProject(cwd, ".");
  const env = { PATH: process.env.PATH };
  const { stdout } = await execa(process.execPath, [EKSTACK, "explain", "--mermaid"], { cwd, env, extendEnv: false });
  expect(readFileSync(join(ROOT, "docs/security.md"), "utf8")).toContain(`\`\`\`mermaid\n${stdout}\n\`\`\``);
});

test.each([
  ["ap-northeast-1", "aws"],
  ["cn-north-1", "aws-cn"],
  ["us-gov-west-1", "aws-us-gov"],
])("in %s, the placeholder for a role's ARN is in the partition %s", async (region, partition) => {
  const { cluster, kube } = synth({ region, autoMode: false, nodeGroups: { web: {} } });
  const resources = await evaluateResources({ cluster, kube });
  const controlPlane = resources.find(({ type }) => type === "aws_eks_cluster");
  expect(controlPlane?.values.role_arn).toBe(`arn:${partition}:iam::ACCOUNT:role/demo-${region}-cluster`);
});
