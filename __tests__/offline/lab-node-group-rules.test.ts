import type { ResponseLaunchTemplateData } from "@aws-sdk/client-ec2";
import type { Cluster, Nodegroup } from "@aws-sdk/client-eks";
import { addonVersions, validateAddonVersion } from "../../lab/eks/rules/addons";
import { type NodeGroupConfigRequest, validateNodeGroupConfigUpdate } from "../../lab/eks/rules/node-group-settings";
import {
  checkNodeGroupVersions,
  type NodeGroupFacts,
  type NodeGroupCreateRequest,
  validateNodeGroupCreate,
  validateNodeGroupVersionUpdate,
  type NodeGroupVersionRequest,
} from "../../lab/eks/rules/node-groups";

const cluster: Cluster = { name: "demo", version: "1.35", status: "ACTIVE", resourcesVpcConfig: { vpcId: "vpc-1" } };
const role = {
  arn: "arn:aws:iam::123456789012:role/nodes",
  id: "AROA1",
  policyArns: [],
  trust: { Statement: { Effect: "Allow", Action: "sts:AssumeRole", Principal: { Service: "ec2.amazonaws.com" } } },
  statements: [{ Effect: "Allow", Action: "*" }],
};
const subnets = [
  { SubnetId: "subnet-1", VpcId: "vpc-1" },
  { SubnetId: "subnet-2", VpcId: "vpc-2" },
];
const templateOf = (LaunchTemplateData?: ResponseLaunchTemplateData) =>
  LaunchTemplateData && { LaunchTemplateId: "lt-1", LaunchTemplateData };
const script = Buffer.from("#!/bin/bash\necho hello").toString("base64");

const create = (
  request: Partial<NodeGroupCreateRequest>,
  data?: ResponseLaunchTemplateData,
  facts: Partial<NodeGroupFacts> = {},
) =>
  validateNodeGroupCreate(
    { nodegroupName: "web", nodeRole: role.arn, subnets: ["subnet-1"], ...request },
    { cluster, role, paths: { subnets }, template: templateOf(data), ...facts },
  );

test("CreateNodegroup fills in EKS's defaults, and leaves to a template what is the template's", () => {
  expect(create({})).toMatchObject({
    amiType: "AL2023_x86_64_STANDARD",
    instanceTypes: ["t3.medium"],
    diskSize: 20,
    version: "1.35",
    updateConfig: { maxUnavailable: 1 },
  });
  expect(create({}, { ImageId: "ami-1", InstanceType: "m7g.large", UserData: script })).toMatchObject({
    amiType: "CUSTOM",
    instanceTypes: undefined,
    diskSize: undefined,
  });
});

test.each<[string, ...Parameters<typeof create>]>([
  ["1 to 63 characters", { nodegroupName: "a".repeat(64) }],
  ["reserved prefixes", { labels: { "eks.amazonaws.com/team": "shop" } }],
  ["Label role= is not valid", { labels: { role: "" } }],
  ["effect of a taint", { taints: [{ key: "a", effect: "NoSchedule" as never }] }],
  ["can't be greater than desired size", { scalingConfig: { minSize: 3, desiredSize: 2, maxSize: 4 } }],
  ["can't be greater than max size", { scalingConfig: { minSize: 1, desiredSize: 5, maxSize: 4 } }],
  ["maxSize from 1", { scalingConfig: { minSize: 0, desiredSize: 0, maxSize: 0 } }],
  ["needs all of", { scalingConfig: { maxSize: 4 } }],
  ["Only one of maxUnavailable", { updateConfig: { maxUnavailable: 1, maxUnavailablePercentage: 10 } }],
  ["'subnet-9' does not exist", { subnets: ["subnet-9"] }],
  ["the cluster's VPC", { subnets: ["subnet-2"] }],
  ["equal to Cluster kubernetes version", { version: "1.34" }],
  ["1.32 or earlier", { amiType: "AL2_x86_64" }],
  ["[m7g.large] is not a valid instance type", { instanceTypes: ["m5.large", "m7g.large"] }],
  ["[m5.large] is not a valid instance type", { amiType: "BOTTLEROCKET_ARM_64" }, { InstanceType: "m5.large" }],
  ["do not exist: [m5.huge]", { instanceTypes: ["m5.huge"] }],
  ["both the launch template and", { instanceTypes: ["m5.large"] }, { InstanceType: "m5.large" }],
  ["disk size and remote access", { diskSize: 50 }, {}],
  ["disk size and remote access", { remoteAccess: { ec2SshKey: "key" } }, {}],
  ["an instance profile", {}, { IamInstanceProfile: { Name: "nodes" } }],
  ["a subnet", {}, { NetworkInterfaces: [{ SubnetId: "subnet-1" }] }],
  ["MIME multipart", {}, { UserData: script }],
  ["TOML", { amiType: "BOTTLEROCKET_x86_64" }, { UserData: script }],
  ["other than CUSTOM", { amiType: "AL2023_x86_64_STANDARD" }, { ImageId: "ami-1" }],
  ["cannot specify version", { version: "1.35" }, { ImageId: "ami-1" }],
  ["CUSTOM needs a launch template", { amiType: "CUSTOM" }],
  ["role/nodes does not exist", {}, undefined, { role: undefined }],
  ["Missing: AmazonEKSWorkerNodePolicy", {}, undefined, { role: { ...role, statements: [] } }],
  ["not in ACTIVE status", {}, undefined, { cluster: { ...cluster, status: "CREATING" } }],
])("CreateNodegroup refuses with: %s", (message, ...given) => {
  expect(() => create(...given)).toThrow(message);
});

const group: Nodegroup = { ...create({ labels: { a: "1" } }, {}), version: "1.34", launchTemplate: { id: "lt-1" } };

describe("UpdateNodegroupVersion", () => {
  const update = (request: NodeGroupVersionRequest, data: ResponseLaunchTemplateData = {}, changed: Nodegroup = {}) =>
    validateNodeGroupVersionUpdate({ ...group, ...changed }, request, { cluster, template: templateOf(data) });

  test("goes to the cluster's version, unless a version or a release says otherwise", () => {
    const requests = [{}, { version: "1.34" }, { releaseVersion: "1.34.0-20261102" }];
    expect(requests.map((request) => update(request))).toEqual(["1.35", "1.34", "1.34"]);
  });

  test.each<[string, ...Parameters<typeof update>]>([
    ["should be equal to Cluster", { version: "1.36" }],
    ["should be equal to Cluster", { version: "1.33" }],
    ["added or swapped", {}, {}, { launchTemplate: undefined }],
    ["continue to not specify an instance type", {}, { InstanceType: "m5.large" }],
    ["continue to specify an instance type", {}, {}, { instanceTypes: undefined }],
    ["continue to not specify an image id", {}, { ImageId: "ami-1" }],
    ["not a valid instance type", {}, { InstanceType: "m7g.large" }, { instanceTypes: undefined }],
  ])("refuses with: %s", (message, ...given) => {
    expect(() => update(...given)).toThrow(message);
  });
});

test.each<[string, NodeGroupConfigRequest]>([
  ["Minimum capacity 3 can't be greater than desired size 2", { scalingConfig: { minSize: 3, maxSize: 5 } }],
  ["both added and removed", { labels: { addOrUpdateLabels: { a: "2" }, removeLabels: ["a"] } }],
  ["nothing to update", {}],
])("UpdateNodegroupConfig refuses with: %s", (message, changes) => {
  expect(() => validateNodeGroupConfigUpdate(group, changes)).toThrow(message);
});

test("a cluster is upgraded only when its groups have caught up, and rolled back only to theirs", () => {
  const current = { ...group, version: "1.35" };
  expect(() => checkNodeGroupVersions(cluster, "1.36", [group])).toThrow("web must be at version 1.35");
  expect(() => checkNodeGroupVersions(cluster, "1.34", [current])).toThrow("web must be at version 1.34");
  expect(() => checkNodeGroupVersions(cluster, "1.36", [current])).not.toThrow();
  expect(() => checkNodeGroupVersions(cluster, "1.34", [group])).not.toThrow();
});

test.each(["vpc-cni", "kube-proxy", "coredns"])(
  "an upgrade moves the default of %s, and strands its oldest pin",
  (name) => {
    const before = addonVersions(name, "1.35");
    const after = addonVersions(name, "1.36");
    expect(after.standard).not.toBe(before.standard);
    expect(after.versions).toEqual(expect.arrayContaining([after.standard, before.standard]));
    expect(() => validateAddonVersion(name, "1.36", before.versions.at(-1))).toThrow("not supported");
  },
);
