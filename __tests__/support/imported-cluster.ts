// A described cluster, and what `import cluster` makes of it.
import type { Nodegroup } from "@aws-sdk/client-eks";
import { parse } from "yaml";
import type {
  ClusterResources,
  DescribedRole,
  ImportSnapshot,
  UserDataPart,
} from "../../src/commands/convert/cluster/cluster-resources";
import { importCluster } from "../../src/commands/convert/cluster/import";
import type { ImportResult } from "../../src/commands/convert/report";
import { role } from "./builders";
import { KEY } from "./key-edits";
import { CLUSTER_GROUP, networkWith, NODE_GROUP } from "./security-groups";

export const SUBNETS = ["subnet-0000000a", "subnet-0000000b", "subnet-0000000c"];
export const CLUSTER_ARN = "arn:aws:eks:ap-northeast-1:123456789012:cluster/shop";
export const ADMIN = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy";
export const awsPolicy = (name: string) => `arn:aws:iam::aws:policy/${name}`;
export const OURS_ONLY = { StringEquals: { "aws:SourceAccount": "123456789012" } };

export const foundRole = (Service: string, policy: string, path = "/"): DescribedRole => ({
  path,
  trust: [{ Effect: "Allow", Principal: { Service }, Action: "sts:AssumeRole", Condition: OURS_ONLY }],
  policies: [awsPolicy(policy)],
  inlinePolicies: [],
  tags: {},
});

export const group = (more: Nodegroup = {}): Nodegroup => ({
  status: "ACTIVE",
  version: "1.36",
  amiType: "AL2023_x86_64_STANDARD",
  instanceTypes: ["m5.large"],
  diskSize: 20,
  nodeRole: role("workers"),
  subnets: SUBNETS.slice(0, 2),
  scalingConfig: { minSize: 1, desiredSize: 2, maxSize: 4 },
  ...more,
});

/** The facts of a launch template whose running version has this data. */
export const template = (data: object = {}, userData: UserDataPart[] = [], latestData = data) => ({
  running: { data, userData },
  latest: { data: latestData, userData },
});

/** Describes a plain cluster with one group, with `more` over what is found of it. */
export function snapshotOf(
  { cluster, ...more }: Partial<ClusterResources> = {},
  around: Partial<ImportSnapshot> = {},
): ImportSnapshot {
  const resources: ClusterResources = {
    cluster: {
      name: "shop",
      arn: CLUSTER_ARN,
      version: "1.36",
      endpoint: "https://shop.example",
      roleArn: role("service-role/control"),
      accessConfig: { authenticationMode: "API" },
      resourcesVpcConfig: {
        vpcId: "vpc-0000000a",
        subnetIds: SUBNETS,
        endpointPublicAccess: true,
        securityGroupIds: ["sg-0000000a"],
        clusterSecurityGroupId: CLUSTER_GROUP,
      },
      ...cluster,
    },
    roles: {
      control: foundRole("eks.amazonaws.com", "AmazonEKSClusterPolicy", "/service-role/"),
      workers: foundRole("ec2.amazonaws.com", "AmazonEKSWorkerNodePolicy"),
    },
    accessEntries: {
      [role("creator")]: {
        type: "STANDARD",
        username: "kubernetes-admin",
        policies: [{ policyArn: ADMIN, accessScope: { type: "cluster" } }],
      },
      [role("workers")]: { type: "EC2_LINUX", policies: [] },
    },
    nodeGroups: { web: group() },
    addons: {
      coredns: { status: "ACTIVE", addonVersion: "v1.12.1-eksbuild.2", configurationValues: "replicaCount: 3" },
    },
    podIdentities: {},
    fargateProfiles: {},
    identityProviders: [],
    selfManagedGroups: [],
    ...more,
  };
  return {
    region: "ap-northeast-1",
    caller: { account: "123456789012", arn: role("me") },
    resources,
    subnets: SUBNETS.map((id, index) => ({ id, isPublic: index === 2 })),
    vpc: networkWith().vpc,
    vpcTags: {},
    templates: {},
    profiles: {},
    rolesOfOthers: [],
    unread: [],
    ...around,
  };
}

export const imported = (...args: Parameters<typeof snapshotOf>) => readable(importCluster(snapshotOf(...args)));

export function readable<T extends ImportResult>(result: T) {
  const lost = result.fields.filter(({ status }) => status === "unsupported");
  return { ...result, lost, written: parse(result.files["eks.yaml"] ?? ""), said: result.warnings.join("\n") };
}

/** A launch template with everything that the import turns into keys. */
export const CONVERTED_TEMPLATE = {
  KeyName: "ops",
  SecurityGroupIds: [NODE_GROUP],
  MetadataOptions: { HttpTokens: "required", HttpPutResponseHopLimit: 2 },
  BlockDeviceMappings: [
    {
      DeviceName: "/dev/xvda",
      Ebs: { VolumeSize: 200, VolumeType: "gp3", Iops: 4000, Throughput: 250, Encrypted: true, KmsKeyId: KEY },
    },
  ],
};
export const CONVERTED_USER_DATA = [
  { type: "application/node.eks.aws", content: "spec: {kubelet: {config: {maxPods: 30, cpuManagerPolicy: static}}}" },
  { type: "text/x-shellscript", content: "#!/bin/bash\necho ${HOSTNAME}\n" },
];
