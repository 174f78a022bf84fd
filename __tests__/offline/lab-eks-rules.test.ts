import type { Cluster, CreateClusterRequest } from "@aws-sdk/client-eks";
import type { NetworkFacts, RoleFacts } from "../../lab/aws/facts";
import { type ClusterCreateFacts, validateClusterCreate } from "../../lab/eks/rules/cluster-create";
import {
  type ClusterConfigRequest,
  validateClusterConfigUpdate,
  validateEncryptionUpdate,
} from "../../lab/eks/rules/cluster-update";
import { validateClusterVersionUpdate } from "../../lab/eks/rules/version";

const role = (name: string, service: string, actions: string[], policies: string[] = []): RoleFacts => ({
  arn: `arn:aws:iam::123456789012:role/${name}`,
  id: name,
  trust: { Statement: [{ Effect: "Allow", Principal: { Service: service }, Action: actions }] },
  policyArns: policies.map((policy) => `arn:aws:iam::aws:policy/AmazonEKS${policy}`),
});

const POLICIES = ["ClusterPolicy", "ComputePolicy", "LoadBalancingPolicy", "NetworkingPolicy", "BlockStoragePolicyV2"];
const clusterRole = role("cluster", "eks.amazonaws.com", ["sts:AssumeRole", "sts:TagSession"], POLICIES);
const nodeRole = role("nodes", "ec2.amazonaws.com", ["sts:AssumeRole"]);

const subnet = (SubnetId: string, zone: string, zoneId: number, VpcId = "vpc-1", AvailableIpAddressCount = 200) => ({
  SubnetId,
  VpcId,
  AvailableIpAddressCount,
  AvailabilityZone: `us-east-1${zone}`,
  AvailabilityZoneId: `use1-az${zoneId}`,
});

const network: NetworkFacts = {
  vpcs: [{ VpcId: "vpc-1", CidrBlockAssociationSet: [{ CidrBlock: "10.0.0.0/16" }] }],
  subnets: [
    subnet("a", "a", 6),
    subnet("a2", "a", 6),
    subnet("b", "b", 1),
    subnet("c", "c", 2),
    subnet("e", "e", 3),
    subnet("full", "b", 1, "vpc-1", 5),
    subnet("foreign", "b", 1, "vpc-2"),
  ],
  securityGroups: [{ GroupId: "sg-foreign", VpcId: "vpc-2" }],
};

const date = "2026-12-01";
const facts = { clusterRole, nodeRole, network, date, zones: ["us-east-1a", "us-east-1b"] };

const autoMode = (enabled: boolean, nodePools: string[] = [], nodeRoleArn?: string) => ({
  computeConfig: { enabled, nodePools, nodeRoleArn },
  kubernetesNetworkConfig: { elasticLoadBalancing: { enabled } },
  storageConfig: { blockStorage: { enabled } },
});
const withPools = autoMode(true, ["system"], nodeRole.arn);
const subnets = (...subnetIds: string[]) => ({ resourcesVpcConfig: { subnetIds } });
const services = (serviceIpv4Cidr: string) => ({ kubernetesNetworkConfig: { serviceIpv4Cidr } });

function create(request: Partial<CreateClusterRequest> = {}, other: Partial<ClusterCreateFacts> = {}): Cluster {
  const base = { name: "demo", version: "1.35", roleArn: clusterRole.arn, ...subnets("a", "b") };
  return validateClusterCreate(
    { ...base, accessConfig: { authenticationMode: "API" }, ...request },
    { ...facts, ...other },
  );
}

const update = (cluster: Cluster, request: ClusterConfigRequest): Cluster => ({
  ...cluster,
  ...validateClusterConfigUpdate(cluster, request, facts).fields,
});

describe("CreateCluster", () => {
  test("fills in the defaults of EKS", () => {
    expect(create({ accessConfig: undefined })).toMatchObject({
      accessConfig: { authenticationMode: "CONFIG_MAP" },
      computeConfig: { enabled: false },
      kubernetesNetworkConfig: { ipFamily: "ipv4", serviceIpv4Cidr: "172.20.0.0/16" },
      resourcesVpcConfig: { vpcId: "vpc-1", endpointPublicAccess: true, publicAccessCidrs: ["0.0.0.0/0"] },
      upgradePolicy: { supportType: "EXTENDED" },
    });
  });

  test.each<[string, Partial<CreateClusterRequest>]>([
    ["and match", { name: "-demo" }],
    ["reserved prefix", { tags: { "aws:team": "x" } }],
    ["at most 256", { tags: { team: "x".repeat(257) } }],
    ["at most 50 tags", { tags: Object.fromEntries(Array.from({ length: 51 }, (_, index) => [index, ""])) }],
    ["unsupported Kubernetes version", { version: "1.31" }],
    ["unsupported Kubernetes version", { version: "1.99" }],
    ["must be true if", { accessConfig: { bootstrapClusterCreatorAdminPermissions: false } }],
    ["two different AZs", subnets("a", "a2")],
    ["'gone' does not exist", subnets("a", "gone")],
    ["same VPC", subnets("a", "foreign")],
    ["6 free IP addresses", subnets("a", "full")],
    ["control plane instances in us-east-1e", subnets("a", "e")],
    ["not in the VPC", { resourcesVpcConfig: { subnetIds: ["a", "b"], securityGroupIds: ["sg-foreign"] } }],
    ["cannot both be false", { resourcesVpcConfig: { subnetIds: ["a", "b"], endpointPublicAccess: false } }],
    ["no IPv6 CIDR block", { kubernetesNetworkConfig: { ipFamily: "ipv6" } }],
    ["must lie within", services("100.64.0.0/16")],
    ["between /24 and /12", services("172.20.0.0/25")],
    ["overlaps with the VPC", services("10.0.0.0/12")],
    ["fully enabled or fully disabled", { computeConfig: { enabled: true } }],
    ["bootstrapSelfManagedAddons must be set to false", { ...autoMode(true), bootstrapSelfManagedAddons: true }],
    ["nodePool value(s) must be provided", autoMode(true, [], nodeRole.arn)],
    ["nodePool list cannot be populated", autoMode(true, ["system"])],
    ["Invalid nodePool gpu", autoMode(true, ["gpu"], nodeRole.arn)],
    ["requires authentication mode", { ...autoMode(true), accessConfig: undefined }],
  ])("refuses with: %s", (message, request) => {
    expect(() => create(request)).toThrow(message);
  });

  test.each<[string, Partial<ClusterCreateFacts>]>([
    ["does not exist", { clusterRole: undefined }],
    ["trusted entity is not correct", { clusterRole: nodeRole }],
    ["sts:TagSession", { clusterRole: role("cluster", "eks.amazonaws.com", ["sts:AssumeRole"], POLICIES) }],
    ["Missing: AmazonEKSBlock", { clusterRole: role("cluster", "eks.amazonaws.com", ["sts:*"], POLICIES.slice(0, 4)) }],
    ["Node role with arn", { nodeRole: undefined }],
    ["to ec2.amazonaws.com", { nodeRole: clusterRole }],
  ])("refuses an Auto Mode role with: %s", (message, roles) => {
    expect(() => create(withPools, roles)).toThrow(message);
  });

  test.each(["STS:assumerole", "sts:*Role"])("reads %s in a trust policy as IAM does", (action) => {
    expect(() => create({}, { clusterRole: role("cluster", "eks.amazonaws.com", [action], POLICIES) })).not.toThrow();
  });
});

describe("UpdateClusterConfig", () => {
  test("keeps the node role when the pools are emptied, and forgets it with Auto Mode", () => {
    const emptied = update(create(withPools), autoMode(true));
    expect(emptied.computeConfig).toEqual({ enabled: true, nodePools: [], nodeRoleArn: nodeRole.arn });
    expect(update(emptied, withPools).computeConfig?.nodePools).toEqual(["system"]);
    expect(update(emptied, autoMode(false)).computeConfig).toEqual({ enabled: false, nodePools: [] });
  });

  test("moves the authentication mode one step forward at a time", () => {
    const to = (authenticationMode: "API" | "API_AND_CONFIG_MAP") => ({ accessConfig: { authenticationMode } });
    const oldest = create({ accessConfig: undefined });
    expect(() => update(oldest, to("API"))).toThrow("Unsupported authentication mode update from CONFIG_MAP to API");
    const newest = update(update(oldest, to("API_AND_CONFIG_MAP")), to("API"));
    expect(() => update(newest, to("API"))).toThrow("from API to API");
    expect(() => update(newest, to("API_AND_CONFIG_MAP"))).toThrow("from API to API_AND_CONFIG_MAP");
  });

  test("takes other subnets in the same zones", () => {
    expect(update(create(), subnets("a2", "b")).resourcesVpcConfig?.subnetIds).toEqual(["a2", "b"]);
  });

  test("leaves alone the log types that a request omits", () => {
    const audited = create({ logging: { clusterLogging: [{ enabled: true, types: ["audit"] }] } });
    const { logging } = update(audited, { logging: { clusterLogging: [{ enabled: true, types: ["api"] }] } });
    expect(logging?.clusterLogging?.[0]).toEqual({ enabled: true, types: ["api", "audit"] });
  });

  test.each<[string, ClusterConfigRequest]>([
    ["Only one type of update", { deletionProtection: true, upgradePolicy: { supportType: "STANDARD" } }],
    ["nothing to update", {}],
    ["already at the desired configuration", { resourcesVpcConfig: { endpointPublicAccess: true } }],
    ["exactly the AZs", subnets("a", "b", "c")],
    ["fully enabled or fully disabled", { computeConfig: { enabled: false } }],
    ["No changes needed for EKS Auto Mode", withPools],
    ["nodeRoleArn cannot be changed", autoMode(true, ["general-purpose"], clusterRole.arn)],
    ["must be empty", autoMode(false, ["system"], nodeRole.arn)],
  ])("refuses with: %s", (message, request) => {
    expect(() => update(create(withPools), request)).toThrow(message);
  });

  test("refuses to turn off Auto Mode where it is off", () => {
    expect(() => update(create(), autoMode(false))).toThrow("Auto Mode is not enabled on this cluster");
  });
});

test("a key for secrets can be given only once", () => {
  const config = [{ resources: ["secrets"], provider: { keyArn: "arn:aws:kms:us-east-1:123456789012:key/1" } }];
  expect(validateEncryptionUpdate(create(), config).fields).toEqual({ encryptionConfig: config });
  expect(() => validateEncryptionUpdate(create({ encryptionConfig: config }), config)).toThrow("already enabled");
});

describe("UpdateClusterVersion", () => {
  const days = (count: number) => ({ date, msSinceUpgrade: count * 86_400_000 });

  test("goes up one minor", () => {
    expect(validateClusterVersionUpdate({ version: "1.34" }, "1.35", { date })).toBe("VersionUpdate");
    for (const target of ["1.33", "1.34", "1.36"]) {
      expect(() => validateClusterVersionUpdate({ version: "1.34" }, target, { date })).toThrow(
        `from 1.34 to ${target}`,
      );
    }
  });

  test("goes back one minor for a week after an upgrade", () => {
    expect(validateClusterVersionUpdate({ version: "1.36" }, "1.35", days(6))).toBe("VersionRollback");
    expect(() => validateClusterVersionUpdate({ version: "1.36" }, "1.35", days(8))).toThrow("from 1.36 to 1.35");
    const standard: Cluster = { version: "1.34", upgradePolicy: { supportType: "STANDARD" } };
    expect(() => validateClusterVersionUpdate(standard, "1.33", days(1))).toThrow("must be EXTENDED");
  });
});
