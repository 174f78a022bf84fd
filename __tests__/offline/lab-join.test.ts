import { gzipSync } from "node:zlib";
import type { Cluster, Nodegroup } from "@aws-sdk/client-eks";
import type { NodeImage } from "../../lab/aws/images";
import { buildLaunchTemplateData } from "../../lab/eks/node-groups/launch-template-data";
import { type JoinFacts, joinFailureReason } from "../../lab/join/decision";
import { type BootstrapSettings, decodeUserData, parseBootstrapSettings } from "../../lab/join/user-data";
import { nodeDetailsOf } from "../../lab/kube/instances/node-details";
import { type InstanceType, findInstanceType } from "../../src/eks/instance-types";

const cluster: Cluster = {
  name: "demo",
  version: "1.35",
  endpoint: "https://demo.example",
  certificateAuthority: { data: "Q0E=" },
  kubernetesNetworkConfig: { serviceIpv4Cidr: "172.20.0.0/16" },
  resourcesVpcConfig: { vpcId: "vpc-1", subnetIds: ["subnet-1"], clusterSecurityGroupId: "sg-cluster" },
};
const image: NodeImage = {
  id: "ami-1",
  family: "al2023",
  arch: "amd64",
  variant: "standard",
  version: "1.35",
  release: "1.35.0-20261102",
};
const bootstrap: BootstrapSettings = {
  name: "demo",
  endpoint: cluster.endpoint,
  certificateAuthority: "Q0E=",
  serviceCidr: "172.20.0.0/16",
  dnsAddresses: [],
  labels: {},
  taints: [],
};
const anywhere = [{ IpProtocol: "-1", IpRanges: [{ CidrIp: "0.0.0.0/0" }] }];
const tcp = (port: number, GroupId: string) => ({
  IpProtocol: "tcp",
  FromPort: port,
  ToPort: port,
  UserIdGroupPairs: [{ GroupId }],
});

/** A node with a security group of its own, opened no further than it must be, behind NAT. */
function world() {
  const controlPlane = { GroupId: "sg-cluster", IpPermissions: [tcp(443, "sg-node")], IpPermissionsEgress: anywhere };
  const node = { GroupId: "sg-node", IpPermissions: [tcp(10250, "sg-cluster")], IpPermissionsEgress: anywhere };
  const table = {
    VpcId: "vpc-1",
    Associations: [{ Main: true }],
    Routes: [{ DestinationCidrBlock: "0.0.0.0/0" }] as { DestinationCidrBlock: string; GatewayId?: string }[],
  };
  const role = {
    arn: "arn:aws:iam::123456789012:role/nodes",
    id: "AROA1",
    policyArns: [],
    trust: { Statement: { Effect: "Allow", Action: "sts:AssumeRole", Principal: { Service: "ec2.amazonaws.com" } } },
    statements: [{ Effect: "Allow", Action: ["ec2:Describe*", "eks:DescribeCluster", "ecr:*"] }],
  };
  const facts: JoinFacts = {
    cluster: structuredClone(cluster),
    role,
    entryType: "EC2_LINUX",
    instance: {
      VpcId: "vpc-1",
      SubnetId: "subnet-1",
      PrivateIpAddress: "10.0.0.9",
      SecurityGroups: [{ GroupId: "sg-node" }],
      Tags: [{ Key: "kubernetes.io/cluster/demo", Value: "owned" }],
    },
    paths: {
      subnets: [{ SubnetId: "subnet-1", VpcId: "vpc-1", CidrBlock: "10.0.0.0/24" }],
      securityGroups: [controlPlane, node],
      routeTables: [table],
      endpoints: [],
    },
  };
  return { facts, role, controlPlane, node, table, image: { ...image }, bootstrap: { ...bootstrap } };
}
type World = ReturnType<typeof world>;

const faultAfter = (change: (given: World) => unknown) => {
  const given = world();
  change(given);
  return joinFailureReason(given, given.facts);
};
const throughGateway = ({ table }: World) =>
  (table.Routes = [{ DestinationCidrBlock: "0.0.0.0/0", GatewayId: "igw-1" }]);
function isolate({ table, facts }: World, endpoints: string[]) {
  table.Routes = [];
  facts.cluster.resourcesVpcConfig = { ...cluster.resourcesVpcConfig, endpointPrivateAccess: true };
  facts.paths.endpoints = endpoints.map((name) => ({ VpcId: "vpc-1", ServiceName: `com.amazonaws.eu-west-1.${name}` }));
}

test.each<[string, (given: World) => unknown]>([
  ["behind NAT", () => undefined],
  ["with a public address", (given) => throughGateway(given) && (given.facts.instance.PublicIpAddress = "192.0.2.1")],
  ["through VPC endpoints", (given) => isolate(given, ["ec2", "ecr.api", "ecr.dkr", "s3"])],
  ["with its own DNS addresses", (given) => (given.bootstrap.dnsAddresses = ["169.254.20.10", "172.20.0.10"])],
  ["three minors behind", (given) => (given.image.version = "1.32")],
  ["with a label that a kubelet may set", (given) => (given.bootstrap.labels = { "node.kubernetes.io/role": "web" })],
])("an instance joins %s", (_, change) => {
  expect(faultAfter(change)).toBeUndefined();
});

test.each<[string, (given: World) => unknown]>([
  ["gives other as the cluster's name", (given) => (given.bootstrap.name = "other")],
  ["gives nothing as the endpoint", (given) => (given.bootstrap.endpoint = undefined)],
  ["gives 10.0.0.0/16 as the service CIDR", (given) => (given.bootstrap.serviceCidr = "10.0.0.0/16")],
  ["certificate authority", (given) => (given.bootstrap.certificateAuthority = "CA")],
  ["10.100.0.10 as the DNS address", (given) => (given.bootstrap.dnsAddresses = ["10.100.0.10"])],
  ["fd00::a as the DNS address", (given) => (given.bootstrap.dnsAddresses = ["fd00::a"])],
  ["label node-role.kubernetes.io/web", (given) => (given.bootstrap.labels = { "node-role.kubernetes.io/web": "" })],
  ["its kubelet, 1.36", (given) => (given.image.version = "1.36")],
  ["its kubelet, 1.31", (given) => (given.image.version = "1.31")],
  ["does not have the tag", ({ facts }) => (facts.instance.Tags = [])],
  ["no instance profile", ({ facts }) => (facts.role = undefined)],
  ["does not trust", ({ role }) => (role.trust.Statement.Principal.Service = "eks.amazonaws.com")],
  ["rights of AmazonEC2ContainerRegistryPullOnly", ({ role }) => role.statements[0]?.Action.pop()],
  ["no access entry", ({ facts }) => (facts.entryType = undefined)],
  ["has type EC2, not EC2_LINUX", ({ facts }) => (facts.entryType = "EC2")],
  ["not in the cluster's VPC", ({ facts }) => (facts.instance.VpcId = "vpc-2")],
  ["port 443", ({ controlPlane }) => (controlPlane.IpPermissions = [tcp(443, "sg-other")])],
  ["port 443", ({ node }) => (node.IpPermissionsEgress = [])],
  ["port 10250", ({ node }) => (node.IpPermissions = [tcp(22, "sg-cluster")])],
  ["no public address", throughGateway],
  ["no default route, and the cluster's endpoint is public only", ({ table }) => (table.Routes = [])],
  ["no endpoint for ecr.dkr, s3", (given) => isolate(given, ["ec2", "ecr.api"])],
])("an instance stays out: %s", (reason, change) => {
  expect(faultAfter(change)).toContain(reason);
});

const config = (spec: object) => JSON.stringify({ apiVersion: "node.eks.aws/v1alpha1", kind: "NodeConfig", spec });
const mime = (...parts: [string, string][]) =>
  `Content-Type: multipart/mixed; boundary="B"\r\nMIME-Version: 1.0\r\n\r\n` +
  `${parts.map(([type, body]) => `--B\r\nContent-Type: ${type}\r\n\r\n${body}\r\n`).join("")}--B--\r\n`;

describe("user data", () => {
  test("has its NodeConfigs merged in order, and may be gzipped", async () => {
    const first = { cluster: { name: "demo" }, kubelet: { config: { maxPods: 10 }, flags: ["--node-labels=a=1"] } };
    const second = {
      kubelet: { config: { maxPods: 20 }, flags: ["--node-labels=b=2", "--register-with-taints=x:NoExecute"] },
    };
    const whole = mime(
      ["application/node.eks.aws", config(first)],
      ["text/x-shellscript", "echo hello"],
      ["application/node.eks.aws", config(second)],
    );
    expect(await parseBootstrapSettings("al2023", decodeUserData(gzipSync(whole).toString("base64")))).toMatchObject({
      name: "demo",
      maxPods: 20,
      labels: { a: "1", b: "2" },
      taints: [{ key: "x", effect: "NoExecute" }],
    });
  });

  test.each<[NodeImage["family"], string, string]>([
    ["al2023", "no part of type", "#!/bin/bash\n/etc/eks/bootstrap.sh demo"],
    ["al2023", "no part of type", mime(["text/yaml", config({})])],
    ["al2023", "spec.kubelet.config.maxPods", config({ kubelet: { config: { maxPods: "20" } } })],
    ["bottlerocket", "not TOML", mime(["application/node.eks.aws", config({})])],
  ])("for %s is refused: %s", async (family, reason, userData) => {
    expect(await parseBootstrapSettings(family, userData)).toContain(reason);
  });

  test.each<[Nodegroup["amiType"], NodeImage["family"], string]>([
    ["AL2023_x86_64_STANDARD", "al2023", mime(["text/x-shellscript", "echo '$&'"])],
    ["BOTTLEROCKET_x86_64", "bottlerocket", "[settings]\nmotd = \"echo '$&'\""],
  ])("of a managed %s group keeps the user's part, and lets its nodes join", async (amiType, family, own) => {
    const group: Nodegroup = {
      nodegroupName: "web",
      amiType,
      capacityType: "SPOT",
      instanceTypes: ["m5.large", "t3.medium"],
      taints: [{ key: "x", value: "y", effect: "NO_SCHEDULE" }],
    };
    const template = { LaunchTemplateData: { UserData: Buffer.from(own).toString("base64") } };
    const merged = decodeUserData(buildLaunchTemplateData(cluster, group, { imageId: "ami-1", template }).UserData);
    expect(merged).toContain("echo '$&'");
    const read = (await parseBootstrapSettings(family, merged)) as BootstrapSettings;
    expect(read).toMatchObject({
      maxPods: 17,
      labels: { "eks.amazonaws.com/capacityType": "SPOT" },
      taints: [{ key: "x", value: "y", effect: "NoSchedule" }],
    });
    expect(joinFailureReason({ image: { ...image, family }, bootstrap: read }, world().facts)).toBeUndefined();
  });
});

test("a security group in a managed group's template keeps the cluster's off its nodes", () => {
  const groupsWith = (SecurityGroupIds?: string[]) =>
    buildLaunchTemplateData(
      cluster,
      { amiType: "CUSTOM" },
      { imageId: "ami-1", template: { LaunchTemplateData: { SecurityGroupIds } } },
    ).NetworkInterfaces?.[0]?.Groups;
  expect(groupsWith()).toEqual(["sg-cluster"]);
  expect(groupsWith(["sg-own"])).toEqual(["sg-own"]);
});

test("a node has a GPU for its device plugin only on an image with the driver", () => {
  const hardware = { type: findInstanceType("g5.xlarge") as InstanceType, region: "eu-west-1", diskGiB: 20 };
  const gpusOn = (variant: string) =>
    nodeDetailsOf({}, { image: { ...image, variant }, bootstrap }, hardware).devices?.["nvidia.com/gpu"];
  expect([gpusOn("nvidia"), gpusOn("standard")]).toEqual([1, undefined]);
});
