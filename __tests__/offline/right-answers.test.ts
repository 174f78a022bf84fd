// Faults that others have reported against EKS, each beside more of its kind.
import { claim, nodeClass, nodePool, object, pod } from "../support/builders";
import { clusterConfig, imported } from "../support/eksctl";
import { findings, verdicts } from "../support/findings";
import {
  ARCH,
  deployment,
  fits,
  groups,
  HOSTNAME,
  is,
  judge,
  OWN_POOLS,
  pending,
  pool,
  selecting,
  unknown,
  workload,
} from "../support/fit";
import { synth } from "../support/synth";

const web = (settings: object, more: object = {}) => groups({ web: settings }, more);
const TAINTED = { taints: [{ key: "dedicated", value: "web", effect: "NoSchedule" }] };
const tolerations = [{ key: "dedicated", operator: "Exists" }];
const coredns = (configuration: object) => ({ addons: { coredns: { configuration } } });
const cni = (env: object) => ({ addons: { "vpc-cni": { configuration: { env } } } });
const rights = (statement: object) => ({
  serviceAccounts: { "default/a": { statements: [{ Action: "s3:*", Resource: "*", ...statement }] } },
});
const ebs = (configuration: object) => ({
  addons: { coredns: { configuration: { tolerations } }, "aws-ebs-csi-driver": { configuration } },
});

test.each<[string, object, ...string[]]>([
  ["CoreDNS that tolerates the only group", web(TAINTED, coredns({ tolerations }))],
  ["a driver whose controller tolerates it", web(TAINTED, ebs({ controller: { tolerations } }))],
  [
    "a driver of which only the DaemonSet does",
    web(TAINTED, ebs({ node: { tolerations } })),
    "error addon-without-nodes",
  ],
  ["CoreDNS that selects no node", web({}, coredns({ nodeSelector: { role: "dns" } })), "error addon-without-nodes"],
  [
    "add-ons that have no room",
    web({ instanceTypes: ["t3.micro"], size: 1 }, coredns({ replicaCount: 3 })),
    "error addon-without-nodes",
  ],
  [
    "a group with the EBS driver's startup taint",
    web(
      { taints: [{ key: "ebs.csi.aws.com/agent-not-ready", effect: "NoExecute" }] },
      { addons: { "aws-ebs-csi-driver": {} } },
    ),
  ],
  ["no DNS", web({}, { addons: { coredns: false } }), "error dns-missing"],
  [
    "no DNS on the groups beside Auto Mode",
    web({}, { autoMode: true, addons: { coredns: false } }),
    "warning dns-missing",
  ],
  ["more pods than addresses", web({ maxPods: 110 }), "warning max-pods-without-addresses"],
  ["the same through the kubelet", web({ kubelet: { maxPods: 18 } }), "warning max-pods-without-addresses"],
  ["as many as it has addresses for", web({ maxPods: 17 })],
  [
    "the same on custom networking",
    web({ maxPods: 17 }, cni({ AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG: "true" })),
    "warning max-pods-without-addresses",
  ],
  ["110 pods with prefixes", web({ maxPods: 110 }, cni({ ENABLE_PREFIX_DELEGATION: true }))],
  [
    "prefixes on Xen",
    web({ maxPods: 110, instanceTypes: ["m4.large"] }, cni({ ENABLE_PREFIX_DELEGATION: true })),
    "warning max-pods-without-addresses",
  ],
  [
    "an x86 image on Graviton",
    web({ instanceTypes: ["t4g.medium"], amiType: "AL2023_x86_64_STANDARD" }),
    "error ami-type-invalid",
  ],
  ["an Arm image on x86", web({ amiType: "BOTTLEROCKET_ARM_64" }), "error ami-type-invalid"],
  ["Amazon Linux 2 on a new version", web({ amiType: "AL2_x86_64" }), "error ami-type-invalid"],
  ["a misspelt AMI type", web({ amiType: "AL2023_X86_64_STANDARD" }), "error ami-type-invalid"],
  ["an os against its AMI type", web({ amiType: "BOTTLEROCKET_x86_64", os: "al2023" }), "error ami-type-invalid"],
  ["a1 on AL2023", web({ instanceTypes: ["a1.large"] }), "error instance-type-unfit"],
  ["a1 on Bottlerocket", web({ instanceTypes: ["a1.large"], os: "bottlerocket" })],
  ["Xen on IPv6", web({ instanceTypes: ["t2.medium"] }, { ipFamily: "ipv6" }), "error instance-type-unfit"],
  ["a disk below the image", web({ disk: { sizeGiB: 10 } }), "error disk-invalid"],
  ["more throughput than the IOPS allow", web({ disk: { throughput: 751 } }), "error disk-invalid"],
  ["as much as they allow", web({ disk: { throughput: 1000, iops: 4000 } })],
  ["more IOPS than the size allows", web({ disk: { sizeGiB: 20, type: "io1", iops: 1001 } }), "error disk-invalid"],
  ["a gp2 disk that is too large", web({ disk: { sizeGiB: 20_000, type: "gp2" } }), "error disk-invalid"],
  ["# in a tag", { tags: { Purpose: "Trial #2" } }, "error tag-invalid"],
  ["a comma in a group's tag", web({ tags: { a: "b, c" } }), "error tag-invalid"],
  ["a tag in another script", { tags: { チーム: "基盤 1" } }],
  ["two tags that differ in case", { tags: { Team: "a", team: "a" } }, "error tag-invalid"],
  [
    "two roles for the driver's account",
    {
      addons: { "aws-ebs-csi-driver": {} },
      serviceAccounts: { "kube-system/ebs-csi-controller-sa": { create: false } },
    },
    "error pod-identity-duplicate",
  ],
  [
    "the same in the add-on's own namespace",
    {
      addons: { "amazon-cloudwatch-observability": {} },
      serviceAccounts: { "amazon-cloudwatch/cloudwatch-agent": { create: false } },
    },
    "error pod-identity-duplicate",
  ],
  [
    "one role, once the add-on has none",
    {
      addons: { "aws-ebs-csi-driver": { role: false } },
      serviceAccounts: { "kube-system/ebs-csi-controller-sa": { create: false } },
    },
  ],
  [
    "more unavailable nodes than there are",
    web({ size: 2, update: { maxUnavailable: 3 } }),
    "error group-setting-conflict",
  ],
  ["an action without its service", rights({ Action: "GetObject" }), "error policy-invalid"],
  ["a bucket's name for its ARN", rights({ Resource: "my-bucket" }), "error policy-invalid"],
  ["a Sid with a space", rights({ Sid: "Read all" }), "error policy-invalid"],
  ["a misspelt operator", rights({ Condition: { StringEqual: { a: "b" } } }), "error policy-invalid"],
  ["a shell's variable for the region", rights({ Resource: "arn:aws:sqs:${AWS_REGION}:*:a" }), "error policy-invalid"],
  ["a blank for the account", rights({ Resource: "arn:aws:sqs:*:<account-id>:a" }), "error policy-invalid"],
  ["a shell's variable for a bucket", rights({ Resource: "arn:aws:s3:::$BUCKET/*" }), "warning policy-placeholder"],
  ["IAM's own variable", rights({ Resource: "arn:aws:s3:::a/${aws:PrincipalTag/Team}/*" })],
])("check: %s", (_name, settings, ...expected) => expect(verdicts(settings)).toEqual(expected));

const own = (template: object, spec: object = {}, ofClass: object = {}) => [
  nodeClass("general", ofClass),
  nodePool("own", "general", template, spec),
];
const budget = (schedule: string) =>
  own({}, { disruption: { consolidateAfter: "1m", budgets: [{ nodes: "0", schedule, duration: "8h" }] } });
const storageClass = (parameters: object) =>
  object("storage.k8s.io/v1", "StorageClass", "fast", {
    provisioner: "ebs.csi.eks.amazonaws.com",
    volumeBindingMode: "WaitForFirstConsumer",
    parameters,
  });
const ingress = (annotations: object, ingressClassName?: string) =>
  object("networking.k8s.io/v1", "Ingress", "web", { spec: { ingressClassName } }, { annotations });
const albClass = (spec: object) => [
  object("networking.k8s.io/v1", "IngressClass", "alb", {
    spec: {
      controller: "eks.amazonaws.com/alb",
      parameters: { apiGroup: "eks.amazonaws.com", kind: "IngressClassParams", name: "alb" },
    },
  }),
  object("eks.amazonaws.com/v1", "IngressClassParams", "alb", { spec }),
];
const SCHEME = "alb.ingress.kubernetes.io/scheme";
const RESERVED = { requirements: [is("karpenter.sh/capacity-type", "reserved")] };
const taint = { key: "a", effect: "NoSchedule" };

test.each<[string, object[], ...string[]]>([
  ...["0 0 * * sat-sun", "30 9 * * 1-7", "0 24 * * *", "0 0 L * *", "0 0 0 * * *", "*/0 * * * *"].map(
    (schedule): [string, object[], string] => [
      `the schedule ${schedule}`,
      budget(schedule),
      "error budget-schedule-invalid",
    ],
  ),
  ...["0 9 * * MON-fri", "*/15 0-6/2 ? jan,dec sat,sun", "@daily"].map((schedule): [string, object[]] => [
    `the schedule ${schedule}`,
    budget(schedule),
  ]),
  ["a taint that is a startup taint too", own({ taints: [taint], startupTaints: [taint] }), "error nodepool-not-ready"],
  ["a list in one value", own({ requirements: [is("team", "a, b")] }), "error nodepool-not-ready"],
  [
    "a class's throughput past its IOPS",
    own({}, {}, { ephemeralStorage: { throughput: 1000 } }),
    "error ephemeral-storage-invalid",
  ],
  [
    "a class's IOPS past its size",
    own({}, {}, { ephemeralStorage: { size: "20Gi", iops: 16_000 } }),
    "error ephemeral-storage-invalid",
  ],
  ["a StorageClass's throughput past its IOPS", [storageClass({ throughput: "1000" })], "error volume-invalid"],
  ["io2 without IOPS", [storageClass({ type: "io2" })], "error volume-invalid"],
  [
    "a SecurityGroupPolicy",
    [object("vpcresources.k8s.aws/v1beta1", "SecurityGroupPolicy", "db")],
    "warning cni-object-ignored",
  ],
  ["an ENIConfig", [object("crd.k8s.amazonaws.com/v1alpha1", "ENIConfig", "a")], "warning cni-object-ignored"],
  ["an Ingress whose class is missing", [ingress({}, "alb")], "warning ingressclass-missing"],
  ["an Ingress with no class and no default", [ingress({}), ...albClass({})], "warning ingressclass-missing"],
  [
    "a public Ingress of an internal class",
    [ingress({ [SCHEME]: "internet-facing" }, "alb"), ...albClass({ scheme: "internal" })],
    "warning annotation-overridden",
  ],
  [
    "an Ingress that agrees with its class",
    [ingress({ [SCHEME]: "internal" }, "alb"), ...albClass({ scheme: "internal" })],
  ],
  ["a reserved pool without reservations", own(RESERVED), "warning reservation-missing"],
  ["a reserved pool with them", own(RESERVED, {}, { capacityReservationSelectorTerms: [{ id: "cr-1" }] })],
  ...[
    "policy/v1beta1 PodDisruptionBudget",
    "autoscaling/v2beta2 HorizontalPodAutoscaler",
    "extensions/v1beta1 Ingress",
  ].map((api): [string, object[], string] => [
    api,
    [object(api.split(" ")[0], api.split(" ")[1], "a")],
    "error api-removed",
  ]),
  ["sourceDestCheck", own({}, {}, { advancedNetworking: { sourceDestCheck: "DisabledPrimaryENI" } })],
  [
    "reserved capacity and IPAM for a load balancer",
    albClass({
      minimumLoadBalancerCapacity: { capacityUnits: 100 },
      ipamConfiguration: { ipv4IPAMPoolId: "ipam-pool-1" },
    }),
  ],
])("check: %s", (_name, manifests, ...expected) => expect(verdicts({}, manifests)).toEqual(expected));

test("the warning on maxPods gives the number of addresses", () => {
  expect(findings(web({ maxPods: 110 }))[0].message).toContain("t3.medium has 15 addresses");
});

test("os follows amiType, so the user data is TOML", () => {
  const { user_data_web } = synth(web({ amiType: "BOTTLEROCKET_x86_64", maxPods: 17 })).cluster.locals;
  expect(user_data_web).toMatch(/settings\.kubernetes[^]*max-pods = 17/);
});

test("the CNI gets strings where it wants them, and flags where it wants those", () => {
  const configuration = { enableNetworkPolicy: true, env: { WARM_PREFIX_TARGET: 1 }, nodeAgent: { enabled: true } };
  const { aws_eks_addon } = synth(web({}, { addons: { "vpc-cni": { configuration } } })).cluster.resource;
  const values = Object.values<{ configuration_values: string }>(aws_eks_addon)
    .map((each) => each.configuration_values)
    .join();
  expect(values).toMatch(/"enableNetworkPolicy" = "true".*"WARM_PREFIX_TARGET" = "1".*"enabled" = true/);
});

describe("fit", () => {
  const one = (type: string, settings: object = {}, more: object = {}) =>
    web({ instanceTypes: [type], size: 1, ...settings }, more);
  const PREFIXES = cni({ ENABLE_PREFIX_DELEGATION: "true" });

  test.each<[string, object, number]>([
    ["a t3.medium", one("t3.medium"), 13],
    ["a t3.medium that is told to take 110", one("t3.medium", { maxPods: 110 }), 13],
    ["an m5.large with prefixes", one("m5.large", {}, PREFIXES), 106],
    ["an m5.large on IPv6", one("m5.large", {}, { ipFamily: "ipv6" }), 106],
    ["a self-managed one, which is not told of them", one("m5.large", { type: "selfManaged" }, PREFIXES), 25],
    ["an m5.large on custom networking", one("m5.large", {}, cni({ AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG: "true" })), 16],
    ["two t3.micro", one("t3.micro", { size: 2 }), 2],
    ["a t3.small with metrics-server", one("t3.small", {}, { addons: { "metrics-server": {} } }), 5],
  ])("%s holds just so many pods beside the add-ons", (_name, settings, most) => {
    expect(judge(deployment(most), settings)).toEqual(fits("web"));
    expect(judge(deployment(most + 1), settings)).toEqual(pending(`room for only ${most} of`));
  });

  test("our own add-ons fill a t3.micro", () => {
    expect(judge(deployment(2), one("t3.micro"))).toEqual(pending(/room for none[^]*less what coredns takes/));
  });

  const affinity = (term: object) => ({
    affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [term] } } },
  });
  const avoiding = affinity({ matchExpressions: [{ key: HOSTNAME, operator: "NotIn", values: ["i-1"] }] });
  test.each([
    { nodeSelector: { [HOSTNAME]: "i-1" } },
    affinity({ matchFields: [is("metadata.name", "i-1")] }),
    avoiding,
  ])("no node is launched for %j", (spec) =>
    expect(judge(pod("web", spec))).toEqual(pending("launches no node for such a pod")),
  );

  test("a group may have the node that is named, and a DaemonSet needs no launch", () => {
    expect(judge(selecting({ [HOSTNAME]: "i-1" }), web({}))).toEqual(unknown("names of nodes"));
    expect(judge(workload("DaemonSet", avoiding))).toEqual(fits("general-purpose"));
  });

  test("EKS's own gp2 serves a group with the driver, and never Auto Mode", () => {
    const writer = pod("web", { volumes: [{ name: "a", persistentVolumeClaim: { claimName: "data" } }] });
    const claims = [claim("data", { storageClassName: "gp2" })];
    expect(judge(writer, {}, claims)).toEqual(pending("never attach to Auto Mode nodes"));
    expect(judge(writer, web({}, { addons: { "aws-ebs-csi-driver": {} } }), claims)).toEqual(fits("web"));
  });

  test.each([
    ["aws-efs-csi-driver", "efs", fits("own")],
    ["aws-mountpoint-s3-csi-driver", "s3", fits("own")],
    ["aws-efs-csi-driver", "fsx", unknown("startup taint")],
    ["aws-ebs-csi-driver", "ebs", unknown("startup taint")],
  ])("with %s, a pool with the startup taint of %s", (addon, driver, verdict) => {
    const startupTaints = [{ key: `${driver}.csi.aws.com/agent-not-ready`, effect: "NoExecute" }];
    expect(judge(pod("web"), { ...OWN_POOLS, addons: { [addon]: {} } }, [pool([], {}, { startupTaints })])).toEqual(
      verdict,
    );
  });

  test("an arm64 pod is advised a pool, and never the add-ons' toleration", () => {
    const { why } = judge(selecting({ [ARCH]: "arm64" }));
    expect(why.split("\n")[0]).toContain("Fix: add a NodePool that allows c6g.large");
    expect(why).not.toContain("add the toleration");
  });
});

describe("import eksctl", () => {
  const managedNodeGroups = [{ name: "core", ...TAINTED }];

  test.each([[[{ name: "coredns", configurationValues: JSON.stringify({ tolerations }) }]], [[]]])(
    "keeps CoreDNS on a tainted group, given %j",
    (addons) => {
      const { written } = imported(clusterConfig({ managedNodeGroups, addons }));
      expect(written.addons.coredns.configuration.tolerations).toEqual(expect.arrayContaining(tolerations));
    },
  );

  test.each(["arn:aws:sqs:${AWS_REGION}:*:a", "arn:aws:s3:::$BUCKET/*", "arn:aws:s3:::<bucket name>"])(
    "reports %s",
    (Resource) => {
      const attachPolicy = { Statement: [{ Effect: "Allow", Action: "s3:*", Resource }] };
      const { fields } = imported(
        clusterConfig({
          iam: { withOIDC: true, serviceAccounts: [{ metadata: { name: "a" }, attachPolicy }] },
        }),
      );
      expect(fields).toContainEqual(
        expect.objectContaining({ status: "unsupported", note: expect.stringContaining("Fill it in") }),
      );
    },
  );
});
