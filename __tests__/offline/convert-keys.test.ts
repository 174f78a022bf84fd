// A key that is added to the config fails here, until the converters carry it or say why not.
import fc from "fast-check";
import { ARGO_CD, config, role } from "../support/builders";
import { keysBeyond, keysIn } from "../support/config-keys";
import { expectRoundTrip, exported, imported } from "../support/eksctl";
import { sayableConfigs } from "../support/sayable-configs";

const group = (settings: object) => ({ nodeGroups: { a: settings } });
const SUBNETS = ["subnet-0000000a", "subnet-0000000b"];

/** Settings that the generated configs of `convert-properties.test.ts` lack. */
const RARE = [
  { ipFamily: "ipv6" },
  { addons: { a: { role: { serviceAccount: "a", statements: [{ Action: "s3:*", Resource: "*" }] } } } },
  { zonalShift: true, controlPlaneTier: "tier-xl", iam: { clusterRoleArn: role("a") } },
  { network: { ipv6: true, hostnameType: "resource-name" }, addons: { a: { tags: { a: "b" }, namespace: "a" } } },
  { access: [{ principal: role("a"), type: "EC2_LINUX" }] },
  { serviceAccounts: { "a/b": { identity: "irsa", roleArn: role("a"), labels: { a: "b" }, annotations: { c: "d" } } } },
  { serviceAccounts: { "a/b": { roleArn: role("a"), targetRoleArn: role("b"), disableSessionTags: true } } },
  { fargateProfiles: { a: { selectors: [{ namespace: "a", labels: { a: "b" } }], tags: { a: "b" } } } },
  {
    network: { vpcId: "vpc-0000000a", privateSubnets: SUBNETS },
    fargateProfiles: { a: { selectors: [{ namespace: "a" }], subnets: SUBNETS, roleArn: role("a") } },
    hybridNodes: { remoteNodeNetworks: ["10.80.0.0/16"], roleArn: role("a") },
  },
  {
    hybridNodes: {
      remoteNodeNetworks: ["10.80.0.0/16"],
      remotePodNetworks: ["10.85.0.0/16"],
      gatewayId: "tgw-0000000a",
    },
  },
  {
    identityProviders: {
      a: {
        issuerUrl: "https://a.example",
        clientId: "a",
        requiredClaims: { a: "b" },
        usernameClaim: "a",
        usernamePrefix: "a:",
        groupsClaim: "b",
        groupsPrefix: "b:",
      },
    },
    capabilities: {
      a: { type: "KRO", roleArn: role("a"), accessPolicies: [{ policy: "edit", namespaces: ["a"] }], tags: { a: "b" } },
      c: ARGO_CD,
      b: { type: "ACK", policies: ["arn:aws:iam::aws:policy/a"], statements: [{ Action: "s3:*", Resource: "*" }] },
    },
  },
  group({ instanceTypes: ["p5.48xlarge"], efa: true, placementGroup: "a", capacityReservation: "open" }),
  group({ instanceTypes: ["p5.48xlarge"], capacityType: "capacityBlock", capacityReservation: "cr-0000000a" }),
  group({ os: "windows" }),
  group({ instanceTypes: ["m6id.large"], localNvme: true }),
  group({ ami: "ami-0000000a", bootstrapCommand: "/etc/eks/bootstrap.sh demo\n" }),
  group({ nodeRepair: { maxUnhealthyNodeThresholdPercentage: 9, maxParallelNodesRepairedPercentage: 9 } }),
  group({
    nodeRepair: {
      maxUnhealthyNodeThresholdCount: 1,
      maxParallelNodesRepairedCount: 1,
      nodeRepairConfigOverrides: [
        { nodeMonitoringCondition: "a", nodeUnhealthyReason: "b", minRepairWaitTimeMins: 10, repairAction: "Reboot" },
      ],
    },
  }),
  group({
    type: "selfManaged",
    instancesDistribution: {
      onDemandBaseCapacity: 1,
      onDemandPercentageAboveBaseCapacity: 50,
      spotAllocationStrategy: "lowest-price",
      spotInstancePools: 3,
      spotMaxPrice: 0.5,
    },
  }),
].map((settings) => config({ secretsEncryption: false, ...settings }));

test.each(RARE)("%j survives the round trip", (settings) => expectRoundTrip(settings));

/** What the export writes, and the import leaves to the user. */
const ONE_WAY = {
  "endpoint.private": { endpoint: { private: false } },
  serviceAccountRoleArn: { addons: { a: { serviceAccountRoleArn: role("a") } } },
  podIdentityRoles: { addons: { a: { podIdentityRoles: { a: role("a") } } } },
};

test.each(Object.entries(ONE_WAY))("%s is exported, and named by the import", (key, settings) => {
  const { text, unsupported } = exported(config(settings));
  expect(unsupported).toEqual([]);
  expect(imported(text).fields.filter(({ note }) => note.includes(key))).not.toEqual([]);
});

/** What eksctl's file cannot hold, each with a config that sets it. */
const NO_ROUND_TRIP: Record<string, object> = {
  protect: { protect: true },
  allowLoss: { allowLoss: ["autoMode"] },
  retain: { retain: ["chart/old"] },
  formerClusters: { formerClusters: ["eu-west-1/a"] },
  accountId: { accountId: "123456789012" },
  assumeRole: { assumeRole: role("a") },
  manifests: { manifests: "a" },
  charts: { charts: { a: { chart: "oci://127.0.0.1/a", version: "1.0.0" } } },
  secrets: { secrets: { "a/b": { data: { a: { ssm: "a" } } } } },
  variables: { variables: { a: 1 } },
  state: { state: { backend: "local" } },
  waivers: { waivers: [{ rule: "a", reason: "b" }] },
  drain: { drain: true },
  adopted: { adopted: { endpoint: "a" } },
  securityGroupRules: { securityGroupRules: [{ from: "cluster", to: "sg-0000000a" }] },
  "iam.path": { iam: { path: "/a/" } },
  "iam.clusterRoleName": { iam: { clusterRoleName: "a" } },
  "iam.builtInNodeRoleName": { iam: { builtInNodeRoleName: "a" } },
  "iam.nodeRoleName": { iam: { nodeRoleName: "a" } },
  "endpoint.privateCidrs": { endpoint: { privateCidrs: ["10.0.0.0/8"] } },
  "endpoint.securityGroups": { endpoint: { securityGroups: ["sg-0000000a"] } },
  "network.controlPlaneSubnets": {
    network: { vpcId: "vpc-0000000a", controlPlaneSubnets: ["subnet-0000000a", "subnet-0000000b"] },
  },
  "network.podCidr": { network: { podCidr: "100.64.0.0/16" } },
  "network.podSubnets": { network: { vpcId: "vpc-0000000a", privateSubnets: SUBNETS, podSubnets: SUBNETS } },
  "network.flowLogs": { network: { flowLogs: true } },
  "nodeGroups.*.version": group({ version: "1.35" }),
  "nodeGroups.*.renamedFrom": group({ renamedFrom: "old" }),
  "nodeGroups.*.amiRefresh": group({ amiRefresh: "a" }),
  "nodeGroups.*.amiType": group({ amiType: "AL2023_x86_64_STANDARD" }),
  "nodeGroups.*.update.force": group({ update: { force: true } }),
  "nodeGroups.*.update.updateStrategy": group({ update: { updateStrategy: "MINIMAL" } }),
  "nodeGroups.*.clusterSecurityGroup": group({ clusterSecurityGroup: false, securityGroups: ["sg-0000000a"] }),
  "nodeGroups.*.launchTemplate": group({ launchTemplate: false }),
};

test("every key survives the round trip through eksctl's file, or is listed", () => {
  const carried = keysIn(
    ...RARE,
    ...Object.values(ONE_WAY),
    ...fc.sample(sayableConfigs, { seed: 20261225, numRuns: 60 }),
  );
  // The export reads the merged config, which has no `extends`.
  expect(keysBeyond(carried, [...Object.keys(NO_ROUND_TRIP), "extends", "access.permissionSet"])).toEqual([]);
});

test("the export reports a permission set, and writes no ARN for it", () => {
  const { fields, text } = exported(config({ access: [{ permissionSet: "Admin", policy: "view" }] }));
  expect(fields).toContainEqual(
    expect.objectContaining({ status: "unsupported", path: expect.stringMatching(/^access/) }),
  );
  expect(text).not.toContain("AWSReservedSSO");
});

test.each(Object.entries(NO_ROUND_TRIP))("the export has something of its own to say of %s", (key, settings) => {
  const path = key.replace("*", "a");
  const own = exported(config(settings)).fields.filter((field) => field.path.startsWith(path));
  expect(own).not.toEqual([]);
  expect(own.filter(({ status, note }) => status === "mapped" || note === "eksctl has no such setting.")).toEqual([]);
});

test("a deployed VPC is exported without its gateway, which eksctl would refuse there", () => {
  const settings = config({ hybridNodes: { remoteNodeNetworks: ["10.80.0.0/16"], gatewayId: "tgw-0000000a" } });
  const deployed = { vpcId: "vpc-1", subnets: { private: [], public: [] }, securityGroup: "sg-1" };
  expect(exported(settings).text).toContain("tgw-0000000a");
  expect(exported(settings, deployed).text).not.toContain("tgw-");
});
