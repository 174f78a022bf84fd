import { costChangeOf } from "../../src/commands/plan/cost-change";
import { planMarkdown } from "../../src/commands/plan/markdown";
import { planText } from "../../src/commands/plan/report";
import { estimateCost } from "../../src/commands/cost/cost";
import { readConfig } from "../../src/config/read";
import { PRICE_TABLE } from "../../src/eks/prices";
import { documentFromValue } from "../../src/yaml/parse";
import { claim, config, nodeClass, object } from "../support/builders";
import { folderWith } from "../support/files";
import { TODAY } from "../support/findings";
import { ARCH, deployment, groups, is, needing, OWN_POOLS, pool, TYPE, workload } from "../support/fit";
import { EKSTACK, runnerIn } from "../support/lab";
import { LINUX, product, servePriceList } from "../support/price-list";

const configOf = (settings: object) =>
  readConfig(documentFromValue(JSON.parse(JSON.stringify(config(settings))), "")).value?.config as never;
const cost = (settings: object = {}, objects: object[] = []) =>
  estimateCost(configOf(settings), objects, { prices: PRICE_TABLE, origin: "" }, TODAY);
const byName = (items: { name: string; monthly: number | null }[]) =>
  Object.fromEntries(items.map(({ name, monthly }) => [name, monthly]));
const amounts = (...args: Parameters<typeof cost>) => byName(cost(...args).items);

describe("agrees with the results that Infracost publishes for its own tests", () => {
  test("a cluster, in standard and in extended support, and a NAT gateway", () => {
    expect(amounts()).toEqual({
      "Control plane": 73,
      "NAT gateways": 32.85,
      "Public IPv4 addresses for NAT": 3.65,
      "KMS key for Secrets": 1,
    });
    const extended = amounts({ version: "1.33" });
    expect(extended["Control plane"] + extended["Extended support"]).toBe(438);
  });

  test.each([
    ["t3.medium", 1, "gp2", 20, 30.37, 2],
    ["t3.medium", 3, "gp2", 20, 91.1, 6],
    ["t3.medium", 6, "gp2", 20, 182.21, 12],
    ["t2.medium", 1, "gp2", 30, 33.87, 3],
    ["t2.medium", 6, "gp2", 10, 203.23, 6],
    ["m5.xlarge", 3, "gp2", 20, 420.48, 6],
    ["m5.large", 3, "gp3", 100, 210.24, 24],
  ])("a group of %s × %i on %s", (instanceType, size, type, sizeGiB, instances, disks) => {
    const web = { instanceTypes: [instanceType], size, disk: { type, sizeGiB } };
    expect(amounts(groups({ web }))).toMatchObject({ "Node group web": instances, "Node group web: disks": disks });
  });

  test.each([
    [{ type: "io1", iops: "300" }, 30, 23.25],
    [{ type: "io2", iopsPerGB: "10" }, 30, 23.25],
    [{ type: "gp3", iops: "4000", throughput: "130" }, 40, 8.4],
    [{ type: "st1" }, 40, 1.8],
    [{ type: "sc1" }, 50, 0.75],
    [{ type: "gp2" }, 10, 1],
    [{ type: "standard" }, 20, 1],
  ])("a volume of %j", (parameters, size, monthly) => {
    const storageClass = object("storage.k8s.io/v1", "StorageClass", "a", {
      provisioner: "ebs.csi.eks.amazonaws.com",
      parameters,
    });
    const data = claim("data", { storageClassName: "a", resources: { requests: { storage: `${size}Gi` } } });
    expect(amounts({}, [storageClass, data])['PersistentVolumeClaim "default/data"']).toBe(monthly);
  });
});

test("endpoints count in every zone, and what is not ours not at all", () => {
  expect(amounts({ network: { nat: "none", zones: 2 }, secretsEncryption: false })).toEqual({
    "Control plane": 73,
    "VPC endpoints": 116.8,
  });
  expect(amounts({ version: undefined, existingCluster: true })).toEqual({});
});

describe("workloads", () => {
  const onM5 = (spec: object = {}) => [
    nodeClass(),
    pool([is(TYPE, "m5.large", "m5.xlarge"), is("karpenter.sh/capacity-type", "on-demand")], spec),
  ];
  const nodes = (objects: object[], settings: object = OWN_POOLS) =>
    cost(settings, objects)
      .items.filter(({ name }) => /^NodePool \S+: \w+\.\w+$/.test(name))
      .map(({ basis }) => basis.replace(/ at .*/, ""));

  test("are packed together, and pay Auto Mode's fee and their nodes' disks", () => {
    const two = [
      workload("Deployment", needing({ cpu: 1 }), {}, "a"),
      workload("Deployment", needing({ cpu: 2 }), {}, "b"),
    ];
    expect(amounts(OWN_POOLS, [...onM5(), ...two])).toMatchObject({
      "NodePool own: m5.xlarge": 140.16,
      "NodePool own: m5.xlarge: Auto Mode's fee": 16.82,
      "NodePool own: disks": 6.72,
    });
  });

  test("fill the groups first, stay within limits, and are as many as their autoscaler's least", () => {
    const four = deployment(4, needing({ cpu: 1 }));
    expect(nodes([...onM5(), four], { ...OWN_POOLS, nodeGroups: { web: { size: 3 } } })).toEqual(["1 m5.large"]);
    expect(cost(OWN_POOLS, [...onM5({ limits: { cpu: 4 } }), four]).items.at(-1)).toMatchObject({
      monthly: null,
      basis: expect.stringContaining("no node"),
    });
    const autoscaler = object("autoscaling/v2", "HorizontalPodAutoscaler", "a", {
      spec: { minReplicas: 6, scaleTargetRef: { kind: "Deployment", name: "web" } },
    });
    expect(nodes([...onM5(), four, autoscaler])).toEqual(["2 m5.xlarge"]);
    expect(nodes(onM5({ replicas: 2 }))).toEqual(["2 m5.large"]);
  });

  test("bring load balancers, and Jobs are named as left out", () => {
    const annotations = { "service.beta.kubernetes.io/aws-load-balancer-scheme": "internet-facing" };
    const service = object("v1", "Service", "web", { spec: { type: "LoadBalancer" } }, { annotations });
    const { items, leftOut } = cost({}, [service, { ...workload("Job"), apiVersion: "batch/v1" }]);
    expect(byName(items)).toMatchObject({
      'Service "default/web"': 16.43,
      'Service "default/web": public IPv4 addresses': 10.95,
    });
    expect(leftOut).toContain('nodes for Job "default/web"');
  });

  test("what would be cheaper is said only where the files allow it", () => {
    const settings = { version: "1.33", network: { nat: "perZone" } };
    expect(byName(cost(settings, [deployment(1, needing({ cpu: 1 }))]).savings)).toEqual({
      "Leave extended support": 365,
      "One NAT gateway": 73,
      "NodePool general-purpose on spot": expect.any(Number),
      "NodePool general-purpose on arm64": expect.any(Number),
    });
    const pinned = deployment(1, { nodeSelector: { [ARCH]: "amd64", "karpenter.sh/capacity-type": "on-demand" } });
    expect(cost({}, [pinned]).savings).toEqual([]);
  });
});

test("a price that is not known is never zero, and spot is called an estimate", () => {
  const { items } = cost(groups({ a: { instanceTypes: ["m99.large"] }, b: { capacityType: "spot" } }));
  expect(items.find(({ name }) => name === "Node group a")).toMatchObject({ monthly: null });
  expect(items.find(({ name }) => name === "Node group b")?.basis).toContain("estimated");
});

describe("the Price List API", () => {
  const tokyo = (usagetype: string, more: object = {}) => ({
    regionCode: "ap-northeast-1",
    usagetype: `APN1-${usagetype}`,
    ...more,
  });
  const PRODUCTS = [
    product("AmazonEKS", "Compute", tokyo("EKS-Auto:m5.large-management-hours"), 0.01),
    product("AmazonEKS", "Compute", tokyo("AmazonEKS-Hours:extendedSupport"), 0.5),
    product("AmazonEKS", "Compute", tokyo("AmazonEKS-Hours:perCluster"), 0.2, 0.1),
    product("AmazonEKS", "Compute", { regionCode: "us-east-1", usagetype: "USE1-AmazonEKS-Hours:perCluster" }, 9),
    product("AmazonEC2", "NAT Gateway", tokyo("NatGateway-Hours"), 0.062),
    product("AmazonEC2", "NAT Gateway", tokyo("NatGateway-Bytes"), 9),
    product("AmazonEC2", "Compute Instance", tokyo("BoxUsage:m5.large", LINUX), 0.124),
    product("AmazonEC2", "Compute Instance", tokyo("BoxUsage:m5.large", { ...LINUX, operatingSystem: "Windows" }), 9),
    product("AmazonEC2", "Compute Instance", tokyo("BoxUsage:c5.large", LINUX), 0),
  ];
  let api: Awaited<ReturnType<typeof servePriceList>>;
  afterEach(() => api.stop());
  async function costWith(products: typeof PRODUCTS) {
    api = await servePriceList(products, 1);
    const dir = folderWith({ "eks.yaml": config(), "web.yaml": deployment(1) });
    return async (env: object = api.env, ...flags: string[]) =>
      JSON.parse(
        (
          await runnerIn(dir, { HOME: dir, ...env })(process.execPath, [
            EKSTACK,
            "cost",
            "web.yaml",
            "--json",
            ...flags,
          ])
        ).stdout,
      );
  }

  test("gives the region's prices, through pages and throttling, once", async () => {
    const run = await costWith(PRODUCTS);
    api.refuse = (call) => ([0, 3].includes(call) ? "ThrottlingException" : undefined);
    const result = await run();
    expect(result).toMatchObject({
      currency: "USD",
      region: "ap-northeast-1",
      pricesRegion: "ap-northeast-1",
      monthly: 289.08,
    });
    expect(byName(result.items)).toMatchObject({
      "Control plane": 146,
      "NAT gateways": 45.26,
      "KMS key for Secrets": null,
      "NodePool general-purpose: m5.large": 90.52,
      "NodePool general-purpose: m5.large: Auto Mode's fee": 7.3,
    });
    const { calls } = api;
    expect([await run(), api.calls]).toEqual([result, calls]);
  });

  test.each([
    ["has nothing", undefined, /has nothing for ap-northeast-1/],
    ["refuses", "AccessDeniedException", /pricing:GetProducts/],
  ])("leaves the table, and says so, if it %s", async (_name, refusal, says) => {
    const run = await costWith([]);
    api.refuse = () => refusal;
    expect(await run()).toMatchObject({
      pricesOf: PRICE_TABLE.date,
      pricesRegion: "us-east-1",
      origin: expect.stringMatching(says),
    });
  });

  test("is not asked without credentials, or offline", async () => {
    const run = await costWith(PRODUCTS);
    expect(
      (await run({ AWS_ENDPOINT_URL: api.env.AWS_ENDPOINT_URL, AWS_EC2_METADATA_DISABLED: "true" })).origin,
    ).toContain("no AWS credentials");
    expect([(await run(api.env, "--offline")).pricesRegion, api.calls]).toEqual(["us-east-1", 0]);
  });
});

test("a plan shows the change, in a pull request too", async () => {
  process.env.EKSTACK_OFFLINE_PRICES = "1";
  const resource = (type: string, name: string, before: object | null, after: object | null) => ({
    address: `${type}.${name}`,
    type,
    name,
    mode: "managed",
    index: "web",
    change: { actions: ["update"], before, after },
  });
  const group = (desired_size: number) => ({
    instance_types: ["m5.large"],
    disk_size: 20,
    scaling_config: [{ desired_size }],
  });
  const resources = [
    resource("aws_eks_node_group", "group", group(1), group(3)),
    resource("aws_nat_gateway", "this", {}, null),
  ];
  const change = await costChangeOf(resources as never, configOf({}), TODAY);
  const plan = { changes: [], warnings: [], stranded: [], inUse: [], cost: change };
  expect(planText(plan)).toMatch(
    /^Monthly cost: \+\$111\.31 \(using us-east-1 prices\)\.\n {2}\+\$140\.16 Node group web: 3 m5.large.*\n {2}-\$32\.85 NAT gateways/,
  );
  expect(planMarkdown(plan)).toContain("**Monthly cost: +&#36;111.31 (using us-east-1 prices).**");
  expect(
    await costChangeOf([resource("aws_eks_node_group", "group", group(1), group(1))] as never, configOf({}), TODAY),
  ).toBeUndefined();
});

test("Fargate's pods are priced at the size that holds them, a mix in two parts, and Windows with its licence", () => {
  const sum = (pattern: RegExp, ...args: Parameters<typeof cost>) =>
    cost(...args).items.reduce((total, { name, monthly }) => total + (pattern.test(name) ? Number(monthly) : 0), 0);
  const fargateProfiles = { apps: { selectors: [{ namespace: "default" }] } };
  // With Fargate's own 256 MB, 2Gi takes 3 GB.
  const pods = [deployment(2, needing({ cpu: 1, memory: "2Gi" }))];
  expect(sum(/apps|web/, { fargateProfiles }, pods)).toBeCloseTo(2 * (0.04048 + 3 * 0.004445) * 730, 1);

  const instancesDistribution = { onDemandBaseCapacity: 1, onDemandPercentageAboveBaseCapacity: 0 };
  const mixed = groups({ a: { type: "selfManaged", size: 3, instancesDistribution } });
  expect([sum(/group a$/, mixed), sum(/a: spot$/, mixed)]).toEqual([30.37, 24.29]);
  expect(sum(/licence/, groups({ a: { os: "windows", size: 1, instanceTypes: ["m5.large"] } }))).toBe(67.16);
});
