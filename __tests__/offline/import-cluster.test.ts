import { reportText } from "../../src/commands/convert/report";
import { role } from "../support/builders";
import { keysBeyond, keysIn } from "../support/config-keys";
import {
  ADMIN,
  OURS_ONLY,
  SUBNETS,
  awsPolicy,
  foundRole,
  CONVERTED_TEMPLATE,
  CONVERTED_USER_DATA,
  group,
  imported,
  template,
} from "../support/imported-cluster";
import { synth, synthFiles } from "../support/synth";

const synthOf = (settings: object) => synthFiles({ "eks.yaml": settings });
const importsOf = (stack: { import?: { to: string; id: string }[] }) =>
  Object.fromEntries((stack.import ?? []).map(({ to, id }) => [to, id]));

test("each stack imports what it holds, and the control plane keeps its network", () => {
  const { files, lost } = imported();
  expect(lost).toEqual([]);
  const { cluster, kube } = synthFiles(files);
  expect(importsOf(cluster)).toEqual({
    "aws_eks_cluster.this": "shop",
    "aws_iam_role.cluster": "control",
    [`aws_iam_role_policy_attachment.cluster["${awsPolicy("AmazonEKSClusterPolicy")}"]`]: `control/${awsPolicy("AmazonEKSClusterPolicy")}`,
    "aws_iam_role.role_workers": "workers",
    [`aws_iam_role_policy_attachment.role_workers["${awsPolicy("AmazonEKSWorkerNodePolicy")}"]`]: `workers/${awsPolicy("AmazonEKSWorkerNodePolicy")}`,
    "aws_eks_access_entry.role_workers": `shop:${role("workers")}`,
    [`aws_eks_access_entry.principal["${role("creator")}"]`]: `shop:${role("creator")}`,
    [`aws_eks_access_policy_association.principal["${role("creator")} AmazonEKSClusterAdminPolicy"]`]: `shop#${role("creator")}#${ADMIN}`,
    'aws_eks_node_group.group["web"]': "shop:web",
  });
  expect(importsOf(kube)).toEqual({ "aws_eks_addon.coredns": "shop:coredns" });
  expect(cluster.resource.aws_eks_addon).toBeUndefined();
  const { vpc_config } = cluster.resource.aws_eks_cluster.this;
  expect(vpc_config).toMatchObject({ endpoint_private_access: false, security_group_ids: ["sg-0000000a"] });
  expect(vpc_config.subnet_ids).toContain(SUBNETS[2]);
});

test("what leaves the config is not imported, and a cluster that was not adopted imports only a log group that EKS left", () => {
  const { cluster } = synthOf({ ...imported().written, nodeGroups: {}, addons: {} });
  expect(Object.keys(importsOf(cluster)).filter((to) => /workers|node_group/.test(to))).toEqual([]);
  expect(Object.keys(importsOf(synth().cluster))).toEqual(["aws_cloudwatch_log_group.cluster"]);
});

test("a role keeps its trust and policies, and Auto Mode adds to them without loosening a condition", () => {
  const roleWith = (autoMode: boolean) => {
    const { resource } = synthOf({ ...imported().written, autoMode }).cluster;
    const { path, assume_role_policy } = resource.aws_iam_role.cluster;
    return { path, trust: JSON.parse(assume_role_policy).Statement, attached: resource.aws_iam_role_policy_attachment };
  };
  const before = roleWith(false);
  const after = roleWith(true);
  expect(before).toMatchObject({ path: "/service-role/", trust: [{ Action: "sts:AssumeRole", Condition: OURS_ONLY }] });
  expect(before.attached.role_workers.for_each).not.toContain("CNI");
  expect(after.trust).toMatchObject([{ Action: ["sts:AssumeRole", "sts:TagSession"], Condition: OURS_ONLY }]);
  expect(after.attached.cluster.for_each).toContain("AmazonEKSComputePolicy");
});

test("an add-on's values keep their spelling until they are edited", () => {
  const { written } = imported();
  const values = () => synthOf(written).kube.resource.aws_eks_addon.coredns.configuration_values;
  expect(values()).toBe('${"replicaCount: 3"}');
  written.addons.coredns.configuration.replicaCount = 4;
  expect(values()).toBe('${jsonencode({"replicaCount" = 4})}');
});

test("aws-auth keeps working, and no entry is declared that EKS might make meanwhile", () => {
  const { files, said } = imported({
    cluster: { accessConfig: { authenticationMode: "CONFIG_MAP" } },
    accessEntries: {},
  });
  const { resource } = synthFiles(files).cluster;
  expect(resource.aws_eks_cluster.this.access_config.authentication_mode).toBe("API_AND_CONFIG_MAP");
  expect(resource.aws_eks_access_entry).toEqual({ principal: expect.objectContaining({ for_each: "${{}}" }) });
  expect(said).toContain("aws eks update-cluster-config --name shop");
});

test("with Auto Mode on, the built-in pools keep their role, and EKS keeps that role's entry", () => {
  const nodeRoleArn = role("auto/nodes");
  const { files, lost } = imported({
    cluster: { computeConfig: { enabled: true, nodePools: ["system"], nodeRoleArn } },
    roles: {
      control: foundRole("eks.amazonaws.com", "AmazonEKSClusterPolicy", "/service-role/"),
      nodes: foundRole("ec2.amazonaws.com", "AmazonEKSWorkerNodeMinimalPolicy", "/auto/"),
    },
    accessEntries: { [nodeRoleArn]: { type: "EC2", policies: [] } },
    nodeGroups: {},
  });
  expect(lost).toEqual([]);
  const { cluster } = synthFiles(files);
  expect(cluster.resource.aws_iam_role.builtin_nodes).toMatchObject({ name: "nodes", path: "/auto/" });
  expect(cluster.resource.aws_eks_cluster.this.compute_config.node_pools).toEqual(["system"]);
  expect(importsOf(cluster)).toMatchObject({ "aws_iam_role.builtin_nodes": "nodes" });
  expect(Object.keys(importsOf(cluster)).filter((to) => to.includes("access_entry"))).toEqual([]);
});

const JOBS = {
  status: "ACTIVE" as const,
  podExecutionRoleArn: role("pods"),
  subnets: SUBNETS.slice(0, 2),
  tags: { a: "b" },
  selectors: [{ namespace: "jobs", labels: { a: "b" } }],
};

test("a Fargate profile and a Windows group are adopted, and EKS keeps the profile's access entry", () => {
  const { files, lost } = imported({
    fargateProfiles: { jobs: JOBS },
    addons: {},
    nodeGroups: { win: group({ amiType: "WINDOWS_CORE_2022_x86_64", diskSize: 50 }) },
    accessEntries: {
      [role("pods")]: { type: "FARGATE_LINUX", policies: [] },
      [role("workers")]: { type: "EC2_WINDOWS", policies: [] },
    },
  });
  expect(lost).toEqual([]);
  const { cluster } = synthFiles(files);
  expect(Object.values(importsOf(cluster))).toEqual(expect.arrayContaining(["shop:jobs", "shop:win"]));
  expect(Object.values(importsOf(cluster))).not.toContain(`shop:${role("pods")}`);
  expect(cluster.resource.aws_eks_access_entry.role_workers.type).toBe("EC2_WINDOWS");
});

test("a group that is behind the cluster stays there", () => {
  const { files } = imported({ nodeGroups: { web: group({ version: "1.35" }) } });
  expect(synthFiles(files).cluster.resource.aws_eks_node_group.group.for_each).toContain('null : "1.35"');
});

test("what cannot be adopted is reported, and a role that it needs is never ours to delete", () => {
  const { lost, written, files } = imported({
    cluster: { newSetting: true } as object,
    nodeGroups: { web: group(), new: group({ status: "CREATING" }) },
    identityProviders: ["sso"],
    capabilities: ["ack"],
    selfManagedGroups: ["old-asg"],
  });
  const subjects = ["cluster.newSetting", "nodeGroups.new", "identityProviders", "capabilities", "selfManagedGroups"];
  expect(new Set(lost.map(({ subject }) => subject))).toEqual(new Set(subjects));
  expect(files["eks.yaml"]).toMatch(/^# +nodeGroups.new: It is CREATING/m);
  expect(written.nodeGroups).toEqual({ web: expect.objectContaining({ roleArn: role("workers") }) });
  expect(Object.keys(written.adopted.roles)).toEqual(["control"]);
});

test("roles that another cluster uses are only referred to", () => {
  const rolesOfOthers = ["workers", "control"].map((name) => ({ role: name, cluster: "staging" }));
  const { written, files } = imported({}, { rolesOfOthers });
  expect(written.nodeGroups.web.roleArn).toBe(role("workers"));
  expect(written.iam).toEqual({ clusterRoleArn: role("service-role/control") });
  expect(synthFiles(files).cluster.resource.aws_iam_role.cluster).toBeUndefined();
});

test("a role that Karpenter's nodes run as is referred to, but the profiles of EKS and the console do not count", () => {
  const groupWith = (...workers: string[]) => imported({}, { profiles: { workers } }).written.nodeGroups.web;
  expect(groupWith("workers", "eks-a9879933-2bb8-4c90-9857-e1a2fc93a795").roleName).toBe("workers");
  expect(groupWith("shop_1234567").roleArn).toBe(role("workers"));
});

test("a role is only referred to if what else uses it could not be listed", () => {
  const unseenClusters = imported({}, { rolesOfOthers: undefined });
  const unseenGroups = imported({ selfManagedGroups: undefined }, { profiles: { workers: ["workers"] } });
  for (const { written } of [unseenClusters, unseenGroups]) {
    expect(written.nodeGroups.web.roleArn).toBe(role("workers"));
  }
  expect(unseenClusters.written.adopted.roles).toBeUndefined();
  expect(Object.keys(unseenGroups.written.adopted.roles)).toEqual(["control"]);
});

test("a group whose template's newest version would replace it is left out", () => {
  const web = group({ launchTemplate: { id: "lt-0000000a", version: "1" }, instanceTypes: undefined });
  const templates = { web: template({ InstanceType: "m5.large" }, [], {}) };
  const { lost, written } = imported({ nodeGroups: { web } }, { templates });
  expect(lost[0]?.note).toContain("would replace the group");
  expect(written.nodeGroups).toBeUndefined();
});

test("another owner is named, with the steps that release it", () => {
  const tags = { "aws:cloudformation:stack-name": "eksctl-shop-cluster", team: "shop" };
  const { said, written } = imported(
    { cluster: { tags }, nodeGroups: { web: group({ tags: { ManagedBy: "Terraform" } }) } },
    { vpcTags: tags },
  );
  expect(said).toMatch(/eksctl-shop-cluster \(the cluster, and the VPC\)[^]*"DeletionPolicy": "Retain"/);
  expect(said).toMatch(/Terraform state owns group web[^]*--terraform-state/);
  expect(written.tags).toEqual({ team: "shop" });
});

describe("a cluster of terraform-aws-eks", () => {
  const SUFFIX = "20270102092548677500000014";

  test("its groups get their plain names, unless two would share one", () => {
    const names = [`default-${SUFFIX}`, `web-${SUFFIX}`, "web"];
    const { written, files } = imported({ nodeGroups: Object.fromEntries(names.map((name) => [name, group()])) });
    expect(Object.keys(written.nodeGroups)).toEqual(["default", `web-${SUFFIX}`, "web"]);
    expect(importsOf(synthFiles(files).cluster)).toMatchObject({
      'aws_eks_node_group.group["default"]': `shop:default-${SUFFIX}`,
    });
  });

  test("the module's own tag is not copied", () => {
    const { written, said } = imported({ cluster: { tags: { "terraform-aws-modules": "eks", team: "shop" } } });
    expect(written.tags).toEqual({ team: "shop" });
    expect(said).toMatch(/Terraform state owns the cluster[^]*--terraform-state/);
  });

  test("without that tag, its generated names show the owner, unless ekstack generated them", () => {
    const saidWith = (tags: Record<string, string>) =>
      imported({ nodeGroups: { [`default-${SUFFIX}`]: group({ tags }) } }).said;
    expect(saidWith({})).toContain(`another Terraform state owns group default-${SUFFIX}`);
    expect(saidWith({ "ekstack:state": "a" })).not.toContain("another Terraform state");
  });
});

test("the report begins with what needs a decision, and only counts what is mapped", () => {
  const lines = reportText({ ...imported({ selfManagedGroups: ["old-asg"] }), findings: [] }).split("\n");
  expect(lines[0]).toMatch(/^unsupported +selfManagedGroups/);
  expect(lines.filter((line) => line.includes("mapped"))).toEqual([expect.stringMatching(/^Fields: \d+ mapped/)]);
});

test("every key of the config is read from a cluster that has it, or is listed", () => {
  const base = imported().written;
  const scoped = { policyArn: ADMIN, accessScope: { type: "namespace" as const, namespaces: ["a"] } };
  const cluster = {
    tags: { a: "b" },
    upgradePolicy: { supportType: "STANDARD" as const },
    accessConfig: { authenticationMode: "API_AND_CONFIG_MAP" as const },
    computeConfig: { enabled: true, nodePools: ["system"], nodeRoleArn: role("workers") },
    kubernetesNetworkConfig: { ipFamily: "ipv6" as const },
    resourcesVpcConfig: { vpcId: "vpc-0000000a", subnetIds: SUBNETS },
    zonalShiftConfig: { enabled: true },
    controlPlaneScalingConfig: { tier: "tier-xl" as const },
  };
  const furnished = imported({
    cluster,
    fargateProfiles: { jobs: JOBS },
    accessEntries: {
      [role("c")]: { policies: [], type: "HYBRID_LINUX" },
      [role("a")]: { policies: [scoped], kubernetesGroups: ["a"] },
      [role("b")]: { policies: [scoped, scoped] },
    },
    addons: {
      a: { status: "ACTIVE", addonArn: "a", namespaceConfig: { namespace: "a" }, serviceAccountRoleArn: role("a") },
      "aws-ebs-csi-driver": { status: "ACTIVE" },
    },
    podIdentities: {
      a: {
        namespace: "a",
        serviceAccount: "a",
        roleArn: role("a"),
        targetRoleArn: role("t"),
        disableSessionTags: true,
      },
      b: { serviceAccount: "b", roleArn: role("b"), ownerArn: "a" },
    },
    logGroup: { retentionInDays: 7 },
    oidcProvider: "a",
  }).written;
  const nodeGroups = {
    a: group({
      version: "1.35",
      capacityType: "SPOT",
      amiType: "BOTTLEROCKET_x86_64_FIPS",
      labels: { a: "b" },
      tags: { a: "b" },
      taints: [{ key: "a", value: "b", effect: "NO_SCHEDULE" }],
      updateConfig: { maxUnavailable: 2 },
      nodeRepairConfig: {
        enabled: true,
        maxParallelNodesRepairedCount: 1,
        maxUnhealthyNodeThresholdCount: 1,
        nodeRepairConfigOverrides: [
          {
            nodeMonitoringCondition: "a",
            nodeUnhealthyReason: "b",
            minRepairWaitTimeMins: 10,
            repairAction: "Reboot",
          },
        ],
      },
      remoteAccess: { ec2SshKey: "a", sourceSecurityGroups: ["sg-0000000a"] },
    }),
    d: group({ launchTemplate: { id: "lt-0000000d", version: "1" } }),
    c: group({ launchTemplate: { id: "lt-0000000b", version: "1" }, updateConfig: { updateStrategy: "MINIMAL" } }),
    b: group({
      launchTemplate: { id: "lt-0000000a", version: "1" },
      updateConfig: { maxUnavailablePercentage: 50 },
      nodeRepairConfig: {
        enabled: true,
        maxParallelNodesRepairedPercentage: 9,
        maxUnhealthyNodeThresholdPercentage: 9,
      },
    }),
  };
  const templates = {
    b: template({ ImageId: "ami-0000000a" }),
    c: template(CONVERTED_TEMPLATE, CONVERTED_USER_DATA),
    d: template({ BlockDeviceMappings: [{ DeviceName: "/dev/xvda", Ebs: { VolumeType: "gp2" } }] }),
  };
  const withGroups = imported(
    { nodeGroups, cluster: { kubernetesNetworkConfig: { serviceIpv4Cidr: "172.20.0.0/16" } } },
    { templates, rolesOfOthers: ["workers", "control"].map((name) => ({ role: name, cluster: "other" })) },
  ).written;

  const ofGroups = (keys: string) => keys.split(" ").map((key) => `nodeGroups.*.${key}`);
  const notOfTheCluster = [
    // How ekstack works.
    ..."existingCluster protect allowLoss retain formerClusters assumeRole variables state drain waivers.object".split(
      " ",
    ),
    ..."extends manifests.path manifests.namespace access.permissionSet".split(" "),
    "nodeGroups.*.renamedFrom",
    // What runs in the cluster stays with whoever put it there.
    ..."charts secrets serviceAccounts.*.labels serviceAccounts.*.annotations".split(" "),
    // These are left as they are.
    ..."capabilities identityProviders hybridNodes addons.*.tags".split(" "),
    // What ekstack would make, where the import only refers to what is there.
    ..."network.cidr network.zones network.nat network.endpoints endpoint.privateCidrs".split(" "),
    ..."podCidr podSubnets flowLogs ipv6 hostnameType".split(" ").map((key) => `network.${key}`),
    ..."iam.path iam.permissionsBoundary iam.nodeRoleName addons.*.role".split(" "),
    ..."identity policies statements roleName".split(" ").map((key) => `serviceAccounts.*.${key}`),
    ...ofGroups("type zones policies statements ssm amiRefresh update.force ssh.publicKey instancesDistribution"),
    // A launch template with one of these stays the user's.
    ...ofGroups("ami efa placementGroup capacityReservation localNvme bootstrapCommand"),
    // These come from security groups and from a Terraform state, which `hand-over.test.ts` describes.
    ..."securityGroupRules adopted.resources adopted.fromTerraformState".split(" "),
  ];
  expect(keysBeyond(keysIn(base, furnished, withGroups), notOfTheCluster)).toEqual([]);
});
