// A described cluster, and what `import cluster` makes of it.
import type { Nodegroup } from "@aws-sdk/client-eks";
import { parse } from "yaml";
import type {
  ClusterResources,
  DescribedRole,
  ImportSnapshot,
} from "../../src/commands/convert/cluster/cluster-resources";
import { importCluster } from "../../src/commands/convert/cluster/import";
import { role } from "./builders";

export const SUBNETS = ["subnet-0000000a", "subnet-0000000b", "subnet-0000000c"];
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

/** Imports a plain cluster with one group, with `more` over what is found of it. */
export function imported({ cluster, ...more }: Partial<ClusterResources> = {}, around: Partial<ImportSnapshot> = {}) {
  const resources: ClusterResources = {
    cluster: {
      name: "shop",
      version: "1.36",
      endpoint: "https://shop.example",
      roleArn: role("service-role/control"),
      accessConfig: { authenticationMode: "API" },
      resourcesVpcConfig: {
        vpcId: "vpc-0000000a",
        subnetIds: SUBNETS,
        endpointPublicAccess: true,
        securityGroupIds: ["sg-0000000a"],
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
  const result = importCluster({
    region: "ap-northeast-1",
    caller: { account: "123456789012", arn: role("me") },
    resources,
    subnets: SUBNETS.map((id, index) => ({ id, isPublic: index === 2 })),
    vpcTags: {},
    templates: {},
    profiles: {},
    rolesOfOthers: [],
    unread: [],
    ...around,
  });
  const lost = result.fields.filter(({ status }) => status === "unsupported");
  return { ...result, lost, written: parse(result.files["eks.yaml"] ?? ""), said: result.warnings.join("\n") };
}
