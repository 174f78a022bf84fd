import { findMetadataProblems, parseEksctl } from "../../src/commands/convert/eksctl/read";
import { readConfig } from "../../src/config/read";
import { clusterConfig, imported } from "../support/eksctl";
import { folderWith } from "../support/files";

const managed = (group: object, settings: object = {}, options = {}) => {
  const result = imported(clusterConfig({ managedNodeGroups: [{ name: "web", ...group }], ...settings }), options);
  return { ...result, group: result.written.nodeGroups?.web };
};
const selfManaged = (group: object) => managed({}, { managedNodeGroups: [], nodeGroups: [{ name: "web", ...group }] });
const ROLE = "arn:aws:iam::111122223333:role/ops";
const HEAD = "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\n";

test("eksctl's defaults are written where ours differ", () => {
  const { written, warnings } = managed({});
  expect(written).toEqual({
    ...clusterConfig().metadata,
    manifests: false,
    autoMode: false,
    secretsEncryption: false,
    logging: { types: [] },
    network: { cidr: "192.168.0.0/16" },
    nodeGroups: { web: { instanceTypes: ["m5.large"], size: 2, subnets: "public", metadataHopLimit: 2, ssm: true } },
    addons: { "metrics-server": {} },
  });
  expect(warnings[0]).toContain("does not adopt a running cluster");
});

test("anchors and merge keys are followed, and numbers stay as they were typed", () => {
  const { written, unsupported } = imported(`${HEAD}metadata: {name: demo, region: eu-west-1, version: 1.40}
nodeGroups:
  - &base {name: a, instanceType: c5.large, labels: {build: 1.10, gpu: false}, privateNetworking: yes}
  - {<<: *base, name: b}`);
  expect(written.version).toBe("1.40");
  expect(written.nodeGroups.b).toMatchObject({ instanceTypes: ["c5.large"], subnets: "private" });
  expect([written.nodeGroups.b.labels, unsupported]).toEqual([{ build: "1.10", gpu: "false" }, []]);
});

test("several clusters need a choice, and another kind of document is reported", () => {
  const two = ["a", "b"].map((name) => `${HEAD}metadata: {name: ${name}}`).join("\n---\n");
  expect(() => parseEksctl(two, "f")).toThrow("documents 1 (a), 2 (b)");
  expect(parseEksctl(two, "f", 2).chosen.value).toMatchObject({ metadata: { name: "b" } });
  expect(imported(`${JSON.stringify(clusterConfig())}\n---\nkind: Pod`).unsupported).toEqual(["document 2.kind"]);
});

test.each([
  ["", {}, ["The file has no metadata.version."]],
  ["version: latest", {}, ['metadata.version is "latest".']],
  ["version: 1.30", {}, ["metadata.version is 1.30, which EKS no longer offers."]],
  ["version: 1.31", {}, ["metadata.version is 1.31, which EKS no longer offers."]],
  ["version: 1.32", {}, []],
  ["version: 1.30", { version: "1.36" }, []],
  ["", { existingCluster: true }, []],
])("with %j and %j, it asks %j", (version, given, problems) => {
  const file = parseEksctl(`${HEAD}metadata: {name: a, region: eu-west-1, ${version}}`, "f");
  expect(findMetadataProblems(file, given, "2026-12-01").map(({ problem }) => problem)).toEqual(problems);
});

test("EFA, Fargate and Windows carry over, and a misspelt key is unsupported", () => {
  const selectors = [{ namespace: "jobs" }];
  const { group, written, unsupported, noteOf } = managed(
    { efaEnabled: true, instanceType: "p5.48xlarge", desiredCapcity: 3 },
    {
      nodeGroups: [{ name: "win", amiFamily: "WindowsServer2019FullContainer" }],
      fargateProfiles: [{ name: "f", selectors }],
    },
  );
  expect(unsupported).toEqual(["managedNodeGroups[0].desiredCapcity"]);
  expect(noteOf("managedNodeGroups[0].desiredCapcity")).toContain('Did you mean "desiredCapacity"?');
  expect(group).toMatchObject({ efa: true, instanceTypes: ["p5.48xlarge"] });
  expect(written.nodeGroups.win).toMatchObject({ amiType: "WINDOWS_FULL_2019_x86_64" });
  expect(written.fargateProfiles).toEqual({ f: { selectors } });
});

test("two groups of one name both stay", () => {
  expect(Object.keys(managed({}, { nodeGroups: [{ name: "web" }] }).written.nodeGroups)).toEqual(["web", "web-2"]);
});

test("spot carries over, and so does a mix", () => {
  const distribution = (share: number) =>
    selfManaged({ instancesDistribution: { instanceTypes: ["c5.large"], onDemandPercentageAboveBaseCapacity: share } });
  expect([managed({ spot: true }).group.capacityType, distribution(0).group.capacityType]).toEqual(["spot", "spot"]);
  expect(distribution(50).group.capacityType).toBeUndefined();
  expect(distribution(50).group.instancesDistribution).toMatchObject({ onDemandPercentageAboveBaseCapacity: 50 });
});

test("an instance selector becomes a list", () => {
  const { instanceTypes } = managed({ instanceSelector: { vCPUs: 2, memory: "4", cpuArchitecture: "arm64" } }).group;
  expect(instanceTypes).toEqual(expect.arrayContaining(["c7g.large", "t4g.medium"]));
  expect(instanceTypes).not.toContain("m7g.large");
});

test("withAddonPolicies becomes policies, statements, and the autoscaler's tags", () => {
  const { group } = selfManaged({ iam: { withAddonPolicies: { autoScaler: true, ebs: true, xRay: false } } });
  expect(group.policies).toEqual(["arn:aws:iam::aws:policy/service-role/AmazonEBSCSIDriverPolicy"]);
  expect(group.statements).toMatchObject([{ Action: expect.arrayContaining(["autoscaling:SetDesiredCapacity"]) }]);
  expect(group.tags).toEqual({
    "k8s.io/cluster-autoscaler/enabled": "true",
    "k8s.io/cluster-autoscaler/demo": "owned",
  });
});

test("bootstrap commands keep their text, and one that exits does not stop the next", () => {
  const { group, unsupported } = managed({
    preBootstrapCommands: ["test -d /x || exit 0", 'echo "${HOSTNAME}" %{x} \\n'],
    overrideBootstrapCommand: "/etc/eks/bootstrap.sh demo --kubelet-extra-args --max-pods=9",
    ami: "ami-0123456789abcdef0",
  });
  expect(group.userData).toBe('#!/bin/bash\n(\ntest -d /x || exit 0\n)\necho "${HOSTNAME}" %{x} \\n\n');
  expect([unsupported, group.bootstrapCommand]).toEqual([[], expect.stringMatching(/demo .* --max-pods=9/)]);
});

describe("an SSH key file", () => {
  const publicKey = "ssh-ed25519 AAAAC3Nz ops@example.com";
  const withKey = (publicKeyPath: string) =>
    managed(
      { ssh: { publicKeyPath } },
      {},
      { folder: folderWith({ "id.pub": `${publicKey}\n`, id: "-----BEGIN\nsecret" }) },
    );

  test("is written into the config, as open as eksctl has it", () => {
    expect(withKey("id.pub").group.ssh).toEqual({ publicKey, cidrs: ["0.0.0.0/0"] });
    expect(withKey("id.pub").warnings.join()).toContain("open to the internet");
  });

  test.each(["absent.pub", "id"])("that is %s only warns", (path) => {
    const { group, unsupported, warnings, files } = withKey(path);
    expect([group.ssh, unsupported]).toEqual([undefined, []]);
    expect(warnings.join()).toContain(`No public key is at ${path}`);
    expect(files["eks.yaml"]).not.toContain("secret\n");
  });
});

test("zones of another region are dropped, and the network has the zones that groups name", () => {
  const zones = { availabilityZones: ["ap-northeast-1d"] };
  expect(managed(zones).written.network.zones).toEqual(["ap-northeast-1d", "ap-northeast-1a"]);
  const moved = managed(zones, {}, { region: "eu-west-1" });
  expect([moved.group.zones, moved.written.network.zones]).toEqual([undefined, undefined]);
  expect(moved.changed).toEqual(["metadata.region", "managedNodeGroups[0].availabilityZones"]);
});

test("--existing-cluster leaves the control plane to its owner, and gives groups the file's subnets", () => {
  const subnets = {
    public: { "ap-northeast-1a": { id: "subnet-0000000a" }, "ap-northeast-1c": { id: "subnet-0000000c" } },
  };
  const vpc = { id: "vpc-0000000a", securityGroup: "sg-0000000a", subnets };
  const result = managed({ availabilityZones: ["ap-northeast-1c"] }, { vpc }, { existingCluster: true });
  expect(Object.keys(result.written)).toEqual(["name", "region", "existingCluster", "manifests", "nodeGroups"]);
  expect([result.group.subnets, result.group.zones, result.unsupported]).toEqual([["subnet-0000000c"], undefined, []]);
});

test("service accounts keep their kind of identity, and get their namespaces", () => {
  const { written, files } = managed(
    {},
    {
      iam: {
        withOIDC: true,
        serviceAccounts: [{ metadata: { name: "dns", namespace: "edge" }, wellKnownPolicies: { externalDNS: true } }],
        podIdentityAssociations: [{ namespace: "shop", serviceAccountName: "api", roleARN: ROLE }],
      },
    },
  );
  expect(written.serviceAccounts).toMatchObject({
    "edge/dns": { identity: "irsa", statements: [{ Resource: "arn:aws:route53:::hostedzone/*" }, { Resource: "*" }] },
    "shop/api": { roleArn: ROLE, create: false },
  });
  expect(files[`${written.manifests}/namespaces.yaml`]).toBe(
    "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: edge\n",
  );
});

test("system:masters in an identity mapping becomes cluster-admin", () => {
  const iamIdentityMappings = [{ arn: ROLE, groups: ["system:masters", "ops"], username: "ops" }, { account: "1" }];
  const { written, unsupported } = managed({}, { iamIdentityMappings });
  expect(written.access).toEqual([{ principal: ROLE, policy: "cluster-admin", groups: ["ops"], username: "ops" }]);
  expect(unsupported).toEqual(["iamIdentityMappings[1].account"]);
});

test("a policy for no namespace does not become one for the whole cluster", () => {
  const policyARN = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSAdminPolicy";
  const accessEntries = [{ principalARN: ROLE, accessPolicies: [{ policyARN, accessScope: { type: "namespace" } }] }];
  const { written, unsupported } = managed({}, { accessConfig: { accessEntries } });
  expect([written.access, unsupported.length]).toEqual([undefined, 3]);
});

test.each([
  { vpc: { publicAccessCIDRs: ["203.0.113.7"] } },
  { vpc: { id: "vpc-xxx" } },
  { secretsEncryption: { keyARN: "alias/mine" } },
  { iam: { serviceRolePermissionsBoundary: "limit" } },
  { managedNodeGroups: [{ name: "a", iam: { attachPolicy: { Statement: [{ Effect: "Deny", Action: "*" }] } } }] },
  { managedNodeGroups: [{ name: "a", instanceType: "${TYPE}" }] },
])("a wrong safeguard or a placeholder stays in the config, for check to refuse: %j", (settings) => {
  expect(readConfig(imported(clusterConfig(settings)).source).findings).not.toEqual([]);
});

test("add-ons keep their configuration and rights, but not a version chosen for another Kubernetes", () => {
  const addons = [
    { name: "vpc-cni", version: "v1.19.0-eksbuild.1", configurationValues: '{"env": {"A": "true"}}' },
    { name: "aws-ebs-csi-driver", version: "latest", wellKnownPolicies: { ebsCSIController: true } },
  ];
  expect(managed({}, { addons }).written.addons).toMatchObject({
    "vpc-cni": { version: "v1.19.0-eksbuild.1", configuration: { env: { A: "true" } } },
    "aws-ebs-csi-driver": { role: { policies: [expect.stringContaining("AmazonEBSCSIDriverPolicy")] } },
  });
  expect(managed({}, { addons }, { version: "1.35" }).written.addons["vpc-cni"].version).toBeUndefined();
});

test("add-ons with no node to run on are turned off, and that is said", () => {
  const { written, warnings } = managed({ desiredCapacity: 0 });
  expect(written.addons).toEqual({ "metrics-server": false, coredns: false });
  expect(warnings.join()).toContain("The add-on coredns is off");
});

test("logs of every type are kept for ever, and a private cluster has no way out", () => {
  const settings = { cloudWatch: { clusterLogging: { enableTypes: ["*"] } }, privateCluster: { enabled: true } };
  expect(imported(clusterConfig(settings)).written).toMatchObject({
    logging: { types: ["api", "audit", "authenticator", "controllerManager", "scheduler"], retentionDays: 0 },
    network: { nat: "none", endpoints: true },
    endpoint: { public: false },
  });
});

test.each([
  ["API", undefined, []],
  ["API_AND_CONFIG_MAP", "API_AND_CONFIG_MAP", []],
  ["CONFIG_MAP", "API_AND_CONFIG_MAP", ["accessConfig.authenticationMode"]],
])("a file that asks for the authentication mode %s gets %s", (authenticationMode, mode, changed) => {
  const result = imported(clusterConfig({ accessConfig: { authenticationMode } }));
  expect([result.written.authenticationMode, result.changed]).toEqual([mode, changed]);
});

test("a NodeConfig counts as carried over only if nothing follows it", () => {
  const nodeConfig = "kind: NodeConfig\nspec: {kubelet: {config: {maxPods: 5}}}\n";
  expect(managed({ overrideBootstrapCommand: nodeConfig }).unsupported).toEqual([]);
  const { group, unsupported } = managed({
    overrideBootstrapCommand: `${nodeConfig}---\nkind: NodeConfig\nspec: {containerd: {config: x}}\n`,
  });
  expect([group.kubelet, unsupported]).toEqual([{ maxPods: 5 }, ["managedNodeGroups[0].overrideBootstrapCommand"]]);
});

const account = (more: object) => ({ iam: { serviceAccounts: [{ metadata: { name: "a" }, ...more }] } });

test.each([
  [{ vpc: { nat: { gateway: "single" } } }, '"Single", "HighlyAvailable" or "Disable"'],
  [{ vpc: { controlPlaneSecurityGroupIDs: ["sg-0000000a"] } }, "endpoint.securityGroups"],
  [{ vpc: { controlPlaneSubnetIDs: ["subnet-0000000a"] } }, "network.controlPlaneSubnets"],
  [{ addons: [{ name: "vpc-cni", serviceAccountRoleARN: ROLE }] }, "serviceAccountRoleArn"],
  [account({ attachPolicy: "{}" }), "This should be a mapping"],
  [account({ attachRoleARN: ROLE, roleName: "b" }), "The role exists"],
])("the note on %j says what to do", (settings, advice) => {
  const { unsupported, noteOf } = imported(clusterConfig(settings));
  expect(unsupported.map(noteOf)).toEqual([expect.stringContaining(advice)]);
});
