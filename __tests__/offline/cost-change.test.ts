import type { ResourceChange } from "../../src/clients/terraform/plan-json";
import { estimateCost } from "../../src/commands/cost/cost";
import { costText } from "../../src/commands/cost/report";
import { evaluateResources } from "../../src/commands/explain/resources";
import { UnknownValue } from "../../src/commands/explain/value";
import { mergePlans, planAsJson } from "../../src/commands/plan/combined-plan";
import { costChangeOf } from "../../src/commands/plan/cost-change";
import { planMarkdown } from "../../src/commands/plan/markdown";
import { planText } from "../../src/commands/plan/report";
import { isRecord } from "../../src/data/values";
import { NODE_GROUP_TAGS } from "../../src/eks/node-groups";
import { PRICE_TABLE } from "../../src/eks/prices";
import { readConfig } from "../../src/config/read";
import { documentFromValue } from "../../src/yaml/parse";
import { config } from "../support/builders";
import { TODAY } from "../support/findings";
import { synth } from "../support/synth";

process.env.EKSTACK_OFFLINE_PRICES = "1";

const configOf = (settings: object = {}) => readConfig(documentFromValue(config(settings), "")).value?.config as never;
const estimateOf = (settings: object) =>
  estimateCost(configOf(settings), [], { prices: PRICE_TABLE, origin: "" }, TODAY);

/** Writes attributes as a plan does: each block is a list, and an unknown value is absent. */
function asPlanned(value: unknown, isListItem = true): unknown {
  if (value instanceof UnknownValue) return undefined;
  if (Array.isArray(value)) return value.map((item) => asPlanned(item));
  if (!isRecord(value)) return value;
  const block = Object.fromEntries(Object.entries(value).map(([key, item]) => [key, asPlanned(item, false)]));
  return isListItem ? block : [block];
}

/** Approximates the plan of a first deploy by evaluating the synthesized stacks, as `ekstack explain` does. */
async function firstDeployOf(settings: object): Promise<ResourceChange[]> {
  const { cluster, kube } = synth(settings);
  const resources = await evaluateResources({ cluster, kube });
  return resources
    .filter(({ type }) => type.startsWith("aws_"))
    .map(({ type, address, key, values }) => ({
      address,
      mode: "managed",
      type,
      name: address.split(/[.[]/)[1],
      index: key,
      change: { actions: ["create"], before: null, after: asPlanned(values) },
    }));
}

test.each([
  ["the defaults", {}],
  ["a NAT gateway in each zone, without a key", { network: { nat: "perZone" }, secretsEncryption: false }],
  ["endpoints instead of NAT", { network: { nat: "none", zones: 2, endpoints: ["sqs", "dynamodb"] } }],
  ["extended support", { version: "1.33" }],
  [
    "managed groups",
    {
      nodeGroups: {
        web: { size: 3, instanceTypes: ["m5.large"], disk: { sizeGiB: 50, iops: 4000, throughput: 250 } },
        spot: { capacityType: "spot", instanceTypes: ["c5.large", "m5.large"] },
        bare: { launchTemplate: false },
        rocket: { os: "bottlerocket" },
        windows: { os: "windows", instanceTypes: ["m5.large"] },
      },
    },
  ],
  [
    "self-managed groups",
    {
      nodeGroups: {
        open: { type: "selfManaged", subnets: "public" },
        mixed: {
          type: "selfManaged",
          size: 5,
          instancesDistribution: { onDemandBaseCapacity: 1, onDemandPercentageAboveBaseCapacity: 25 },
        },
      },
    },
  ],
])("a first deploy adds what the config costs: %s", async (_name, settings) => {
  const { items, monthly } = estimateOf(settings);
  const change = await costChangeOf(await firstDeployOf(settings), configOf(settings), TODAY);
  expect(change?.items).toEqual(expect.arrayContaining(items));
  expect(change?.items).toHaveLength(items.length);
  expect(change?.monthly).toBe(monthly);
});

describe("an edit of a group", () => {
  const deployed = { instance_types: ["m5.large"], disk_size: 20, scaling_config: [{ desired_size: 3 }] };
  async function costOfEdit(web: object, before: object, after: object) {
    const type = "aws_eks_node_group";
    const change = { actions: ["update"], before: { ...deployed, ...before }, after: { ...deployed, ...after } };
    const group = {
      address: `${type}.group["web"]`,
      mode: "managed" as const,
      type,
      name: "group",
      index: "web",
      change,
    };
    return (await costChangeOf([group], configOf({ nodeGroups: { web } }), TODAY))?.monthly;
  }

  test("to Windows adds the licence", async () => {
    const before = { ami_type: "AL2023_x86_64_STANDARD" };
    const after = { ami_type: "WINDOWS_CORE_2022_x86_64" };
    expect(await costOfEdit({ os: "windows" }, before, after)).toBe(201.48);
  });

  test("to fewer nodes saves their cost, although the drain step removes them", async () => {
    expect(await costOfEdit({ size: 1 }, {}, { tags: { [NODE_GROUP_TAGS.shrunk]: "3 to 1" } })).toBe(-144.16);
  });
});

describe("the table's prices", () => {
  const NOTE = "(using us-east-1 prices)";
  async function planIn(region: string) {
    const change = { actions: ["create"], before: null, after: {} };
    const gateway = {
      address: "aws_nat_gateway.a",
      mode: "managed" as const,
      type: "aws_nat_gateway",
      name: "a",
      change,
    };
    const cost = await costChangeOf([gateway], configOf({ region }), TODAY);
    return { changes: [], warnings: [], stranded: [], inUse: [], cost };
  }

  test.each([
    ["ap-northeast-1", true],
    ["us-east-1", false],
  ])("for a cluster in %s are marked as another region's: %s", async (region, isMarked) => {
    const plan = await planIn(region);
    const texts = [
      planText(plan),
      planText(plan, { isBrief: true }),
      planMarkdown(plan),
      costText(estimateOf({ region })),
    ];
    expect(texts.map((text) => text.includes(NOTE))).toEqual(texts.map(() => isMarked));
    expect(planAsJson(plan)).toMatchObject({ cost: { substituteRegion: isMarked ? "us-east-1" : undefined } });
  });

  test("are marked when only a later cluster is in another region", async () => {
    const text = planText(mergePlans([await planIn("us-east-1"), await planIn("ap-northeast-1")]));
    expect(text).toContain(NOTE);
    expect(text).toContain("Prices in ap-northeast-1 differ.");
  });
});
