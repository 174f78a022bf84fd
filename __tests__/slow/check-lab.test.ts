// Whatever the lab refuses, `check` refused first. And what only `check` refuses has a source. CASES and SEED choose the run.
import fc from "fast-check";
import { parseAddonConfiguration } from "../../lab/eks/rules/addons";
import { validateNodeGroupCreate } from "../../lab/eks/rules/node-groups";
import { checkTags } from "../../lab/eks/rules/tags";
import { nodePoolValidationFailure } from "../../lab/kube/auto-mode/node-pools";
import { buildCrd, AUTO_MODE_KINDS } from "../../lab/kube/crds/definitions";
import { planLaunches } from "../../lab/kube/launch/plan";
import { addonsOf } from "../../src/config/addons";
import { nodeGroupsOf } from "../../src/config/node-groups";
import { amiTypeOf, TAINT_EFFECTS } from "../../src/eks/node-groups";
import { readProject } from "../../src/project/project";
import { type ApiServer, startApiServer } from "../support/api-server";
import { config, nodeClass, nodePool } from "../support/builders";
import { TODAY } from "../support/findings";
import { ARCH, is, trait, TYPE, ZONE } from "../support/fit";
import { runRules } from "../../src/check/check";
import { parseManifests } from "../../src/manifests/read";

const RUN = { numRuns: Number(process.env.CASES ?? 300), seed: Number(process.env.SEED ?? 1) };

/** What AWS refuses or cannot run, and the lab lets pass: the words of the finding, and where that is written. */
const SOURCES: [RegExp, string][] = [
  [/is Xen/, "EKS user guide, IPv6: Nitro only"],
  [/not sold as spot/, "EC2 DescribeInstanceTypes: SupportedUsageClasses"],
  [/differ only|one tag, given twice/, "IAM API reference, TagRole: keys are not case sensitive"],
  [/needs the \w+ \w+ image/, "EKS user guide: a GPU's driver is only in its own image"],
  [/is not (al2023|bottlerocket)/, "Bottlerocket keeps its data on a second disk, and reads TOML"],
  [/cannot be given the label/, "Kubernetes, NodeRestriction: labels that a kubelet may set"],
  [/schedule that Karpenter cannot read/, "robfig/cron, as Karpenter's Budget.IsActive calls it"],
  [/would launch no node: gp3/, "EC2 API reference, CreateVolume"],
  [/minValues asks/, "Karpenter's scheduler: SatisfiesMinValues"],
];

const { constant, constantFrom, oneof } = fc;
/** Mostly the good ones, so that a case has few faults and none hides another. */
const mostly = (good: unknown[], bad: unknown[]) =>
  oneof({ weight: 7, arbitrary: constantFrom(...good) }, { weight: 1, arbitrary: constantFrom(...bad) });
const some = (model: Record<string, fc.Arbitrary<unknown>>) =>
  fc.record(model, { requiredKeys: [], noNullPrototype: true });
const few = (item: fc.Arbitrary<unknown>) => fc.array(item, { maxLength: 2 });

const tags = mostly(
  [{ a: "b" }, { "cost center": "é 1/2" }, { a: "" }],
  [{ a: "R&D" }, { "a,b": "c" }, { "aws:a": "b" }, { a: "x".repeat(257) }, { a: "b", A: "b" }],
);
const labels = mostly(
  [{ a: "b" }, { "example.com/a": "1" }],
  [
    { a: "b c" },
    { "a b": "c" },
    { "kubernetes.io/role": "a" },
    { "eks.amazonaws.com/a": "b" },
    { [`example.com/${"a".repeat(60)}`]: "b" },
    { a: "" },
  ],
);
const taint = fc.record({
  key: mostly(["a", "b", "example.com/c"], ["a b", `example.com/${"a".repeat(60)}`]),
  value: mostly(["a"], ["a b", "a".repeat(64)]),
  effect: mostly(["NoSchedule", "NoExecute"], ["NO_SCHEDULE"]),
});

const group = some({
  instanceTypes: mostly(
    [["m5.large"], ["t4g.medium"], ["m5.large", "c6i.xlarge"], ["g5.xlarge"], ["m4.large"]],
    [["a1.large"], ["m5.large", "m7g.large"], ["m5.huge"], ["m5.large", "g5.xlarge"], ["u-6tb1.112xlarge"]],
  ),
  capacityType: constantFrom("spot", "onDemand"),
  size: mostly([1, 3, { min: 0, max: 5 }], [451, { min: 3, max: 2 }, { min: 0, desired: 0, max: 0 }]),
  os: mostly([undefined], ["al2023", "bottlerocket"]),
  amiType: mostly(
    [undefined],
    ["AL2023_x86_64_STANDARD", "AL2023_ARM_64_STANDARD", "BOTTLEROCKET_x86_64", "AL2_x86_64", "CUSTOM", "AL2023"],
  ),
  disk: some({
    sizeGiB: mostly([20, 100], [19, 16_385, 65_537]),
    type: mostly(["gp3"], ["gp2", "io1", "io2"]),
    iops: mostly([undefined, 3000, 4000], [100, 2999, 10_001, 64_001, 80_001]),
    throughput: mostly([undefined, 125, 750], [751, 1000, 1001]),
  }),
  update: mostly(
    [{ maxUnavailable: 1 }, { maxUnavailablePercentage: 50 }],
    [{ maxUnavailable: 4 }, { maxUnavailable: 101 }, { maxUnavailable: 1, maxUnavailablePercentage: 1 }],
  ),
  tags,
  labels,
  taints: few(taint),
});
const cniValues = some({
  env: constantFrom({ WARM_IP_TARGET: 1 }, { ENABLE_PREFIX_DELEGATION: true }),
  enableNetworkPolicy: constantFrom(true, "true"),
});
const configs = fc
  .tuple(group, some({ tags, ipFamily: mostly(["ipv4"], ["ipv6"]) }), cniValues)
  .map(([web, more, configuration]) =>
    JSON.parse(
      JSON.stringify(
        config({ ...more, manifests: false, nodeGroups: { web }, addons: { "vpc-cni": { configuration } } }),
      ),
    ),
  );

const ROLE = {
  arn: "arn:aws:iam::123456789012:role/nodes",
  id: "AROA1",
  policyArns: [],
  statements: [{ Effect: "Allow", Action: "*" }],
  trust: { Statement: { Effect: "Allow", Action: "sts:AssumeRole", Principal: { Service: "ec2.amazonaws.com" } } },
};

/** The calls that a deploy would make for these settings, whatever `check` says of them. */
function callLab(written): void {
  const settings = { ...written, partition: "aws", network: {}, serviceAccounts: {}, fargateProfiles: {} };
  checkTags(settings.tags);
  for (const { name, configuration } of addonsOf(settings))
    parseAddonConfiguration(name, JSON.stringify(configuration));
  const [{ size, disk, image, os, amiType = amiTypeOf(image), ...web }] = nodeGroupsOf(settings);
  const Ebs = { VolumeSize: disk.sizeGiB, VolumeType: disk.type, Iops: disk.iops, Throughput: disk.throughput };
  const request = {
    nodegroupName: "web",
    nodeRole: ROLE.arn,
    subnets: ["subnet-1"],
    amiType,
    instanceTypes: web.instanceTypes,
    labels: web.labels,
    tags: web.tags,
    updateConfig: web.update,
    taints: web.taints.map((each) => ({ ...each, effect: TAINT_EFFECTS[each.effect] })),
    scalingConfig: { minSize: size.min, desiredSize: size.initial, maxSize: size.max },
  };
  validateNodeGroupCreate(request as never, {
    cluster: { name: "demo", version: settings.version, status: "ACTIVE", resourcesVpcConfig: { vpcId: "vpc-1" } },
    role: ROLE,
    paths: { subnets: [{ SubnetId: "subnet-1", VpcId: "vpc-1" }] },
    template: {
      LaunchTemplateData: { BlockDeviceMappings: [{ DeviceName: os === "al2023" ? "/dev/xvda" : "/dev/xvdb", Ebs }] },
    },
  });
}

interface Outcome {
  input: unknown;
  lab?: string;
  errors: string[];
}

function expectAgreement(outcomes: Outcome[]) {
  const passedByCheck = outcomes.filter(({ lab, errors }) => lab && !errors.length);
  const unsourced = outcomes.filter(
    ({ lab, errors }) => !lab && errors.some((error) => !SOURCES.some(([words]) => words.test(error))),
  );
  const refused = outcomes.filter(({ lab }) => lab).length;
  console.log(
    `${outcomes.length} cases: the lab refused ${refused}, and check ${outcomes.filter(({ errors }) => errors.length).length}.`,
  );
  expect([...passedByCheck, ...unsourced].slice(0, 5).map((each) => JSON.stringify(each))).toEqual([]);
  // A run in which nearly all pass, or nearly all fail, shows little.
  expect(Math.abs(refused / outcomes.length - 0.5)).toBeLessThan(0.35);
}

test("configs", () => {
  expectAgreement(
    fc.sample(configs, RUN).map((input) => {
      const errors = readProject({ config: input, today: TODAY })
        .findings.filter(({ severity }) => severity === "error")
        .map(({ message }) => message);
      try {
        callLab(input);
        return { input, errors };
      } catch (error) {
        if (error instanceof TypeError) throw error;
        return { input, errors, lab: String(error) };
      }
    }),
  );
});

const requirement = mostly(
  [
    is(ARCH, "arm64"),
    is(trait("category"), "c", "m"),
    is(trait("cpu"), "4"),
    is(TYPE, "m5.large"),
    is("team", "a"),
    is("karpenter.sh/capacity-type", "spot"),
    { key: trait("generation"), operator: "Gt", values: ["4"] },
    { key: ZONE, operator: "Exists" },
  ],
  [
    is(ARCH, "x86_64"),
    is(TYPE, "t3.small"),
    is(TYPE),
    is("team", "a, b"),
    is("kubernetes.io/hostname", "a"),
    is("karpenter.sh/nodepool", "a"),
    is(trait("colour"), "a"),
    is("karpenter.sh/capacity-type", "ondemand"),
    { key: trait("cpu"), operator: "Gt", values: ["a"] },
    { key: "a", operator: "Is" },
    { ...is(trait("cpu"), "4"), minValues: 2 },
  ],
);
const budget = mostly(
  [{ nodes: "1" }, { nodes: "10%", reasons: ["Drifted"] }, { nodes: "0", schedule: "0 9 * * mon-fri", duration: "8h" }],
  [
    { nodes: "101%" },
    { nodes: "1", duration: "1h" },
    { nodes: "0", schedule: "0 9 * * 7", duration: "8h" },
    { nodes: "0", schedule: "@daily", duration: "30s" },
    { nodes: "1", reasons: ["Old"] },
  ],
);
const objects = fc
  .record({
    template: some({
      requirements: few(requirement),
      taints: few(taint),
      startupTaints: mostly([[]], [[{ key: "a", effect: "NoSchedule" }]]),
      expireAfter: mostly(["24h", "480h"], ["481h", "Never", "7d"]),
      terminationGracePeriod: mostly(["1h", "24h"], ["200h", "1d"]),
    }),
    labels,
    spec: some({
      weight: mostly([1, 100], [0, 101]),
      replicas: mostly([undefined], [1, -1]),
      disruption: fc.record({ consolidateAfter: constant("1m"), budgets: few(budget) }),
    }),
    ofClass: some({
      ephemeralStorage: some({
        size: mostly(["20Gi", "1Ti"], ["80GB", "0Gi", "5Gi"]),
        iops: mostly([3000, 8000], [2999, 16_000]),
        throughput: mostly([125, 750], [1000, 1001]),
      }),
      snatPolicy: mostly(["Random"], ["random"]),
      tags: mostly([{ a: "b" }], [{ "karpenter.sh/nodepool": "a" }, { "kubernetes.io/cluster/a": "b" }]),
      instanceProfile: mostly([undefined], ["a"]),
      podSubnetSelectorTerms: mostly([undefined], [[{ id: "subnet-a" }]]),
    }),
  })
  .map(({ template, labels, spec, ofClass }) => {
    const pool = nodePool("own", "general", template, spec);
    pool.spec.template.metadata = { labels };
    const place = {
      role: "nodes",
      subnetSelectorTerms: [{ id: "subnet-a" }],
      securityGroupSelectorTerms: [{ id: "sg-a" }],
    };
    return [nodeClass("general", { ...place, ...ofClass }), pool];
  });

describe("manifests", () => {
  let server: ApiServer;
  beforeAll(async () => void (server = await startApiServer(AUTO_MODE_KINDS.map(buildCrd))));
  afterAll(() => server?.stop());

  /** Why the lab would launch no node for a pod that tolerates everything. */
  async function refusalOf(input: { apiVersion: string; kind: string }[]) {
    const stored = [];
    for (const each of input) {
      const plural = AUTO_MODE_KINDS.find(({ kind }) => kind === each.kind)?.plural;
      const { status, text } = await server.call(
        `/apis/${each.apiVersion}/${plural}?dryRun=All&fieldValidation=Strict`,
        JSON.stringify(each),
      );
      if (status !== 201) return String(JSON.parse(text).message);
      stored.push(JSON.parse(text));
    }
    const [ofClass, pool] = stored;
    const sources = [{ pool, nodeClass: { ...ofClass, status: { subnets: [{ id: "subnet-a", zone: "a" }] } } }];
    const pods = [
      { metadata: { name: "a" }, spec: { containers: [{ name: "a" }], tolerations: [{ operator: "Exists" }] } },
    ];
    const { launches } = planLaunches({ region: "r", pods, nodes: [], nodePools: sources, daemonSets: [] } as never);
    return nodePoolValidationFailure(pool)?.message ?? (launches.length ? undefined : "no launch");
  }

  test("a pool and its class", async () => {
    const outcomes: Outcome[] = [];
    for (const input of fc.sample(objects, RUN)) {
      const { value } = parseManifests(input.map((each) => JSON.stringify(each)).join("\n---\n"), "a.yaml", {}, true);
      const errors = runRules(undefined, value, TODAY)
        .filter(({ severity }) => severity === "error")
        .map(({ message }) => message);
      outcomes.push({ input, errors, lab: await refusalOf(input) });
    }
    expectAgreement(outcomes);
  });
});
