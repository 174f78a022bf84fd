// Seeded pairs of a pod and a pool, for holding `fit` against other judges.
import fc from "fast-check";
import type { DaemonSet, Pod } from "../../lab/kube/control/objects";
import type { PoolWithNodeClass } from "../../lab/kube/launch/offerings";
import { findInstanceType, type InstanceType } from "../../src/eks/instance-types";
import { estimateNodeResources } from "../../src/eks/node-resources";
import { createFitChecker, type Workload, workloadOf } from "../../src/fit/fit";
import { object } from "./builders";

export const REGION = "ap-northeast-1";
const ZONES = ["ap-northeast-1a", "ap-northeast-1c"] as const;
const ZONE = "topology.kubernetes.io/zone";
const ARCH = "kubernetes.io/arch";
const CAPACITY = "karpenter.sh/capacity-type";
const trait = (name: string) => `eks.amazonaws.com/instance-${name}`;
const rule = (key: string, operator: string, ...values: string[]) => ({ key, operator, values });

const FAMILIES = ["m5", "m7i", "c6i", "r6a", "c7g", "m8g", "t3", "g5", "g6", "inf2"];
const SIZES = ["xlarge", "2xlarge", "8xlarge", "12xlarge"];

const sometimes = <T>(percent: number, value: fc.Arbitrary<T>) =>
  fc.oneof({ weight: percent, arbitrary: value }, { weight: 100 - percent, arbitrary: fc.constant(undefined) });
const few = <T>(most: number, ...values: T[]) => fc.subarray(values, { minLength: 1, maxLength: most });

const POOL_RULES = [
  rule(ZONE, "In", ZONES[0]),
  rule(CAPACITY, "In", "on-demand"),
  rule(CAPACITY, "NotIn", "on-demand"),
  rule(ARCH, "In", "amd64"),
  rule(trait("cpu"), "Lt", "33"),
  rule(trait("generation"), "Gt", "5"),
  rule("tier", "In", "gold", "silver"),
  rule("tier", "Exists"),
];

const POD_RULES = [
  ...ZONES.map((zone) => rule(ZONE, "In", zone)),
  rule(ZONE, "NotIn", ZONES[0]),
  rule(CAPACITY, "In", "spot"),
  rule(CAPACITY, "In", "on-demand"),
  rule(ARCH, "In", "arm64"),
  rule("beta.kubernetes.io/arch", "In", "amd64"),
  rule("kubernetes.io/os", "In", "linux"),
  rule("kubernetes.io/os", "In", "windows"),
  rule(trait("category"), "In", "c", "m"),
  rule(trait("cpu"), "Gt", "4"),
  rule(trait("memory"), "Lt", "40000"),
  rule(trait("gpu-count"), "DoesNotExist"),
  rule(trait("gpu-name"), "Exists"),
  rule("karpenter.k8s.aws/instance-category", "In", "m"),
  rule("team", "In", "shop"),
  rule("team", "NotIn", "shop"),
  rule("tier", "In", "silver"),
  rule("tier", "In", "bronze"),
  rule("tier", "DoesNotExist"),
];

const TAINTS = [
  { key: "dedicated", value: "shop", effect: "NoSchedule" },
  { key: "batch", effect: "NoExecute" },
  { key: "costly", effect: "PreferNoSchedule" },
];

const TOLERATIONS = [
  { key: "dedicated", value: "shop" },
  { key: "dedicated", value: "other" },
  { key: "dedicated", operator: "Exists", effect: "NoSchedule" },
  { key: "batch", operator: "Exists" },
  { key: "batch", operator: "Exists", effect: "NoSchedule" },
];

const choices = fc.record({
  families: few(3, ...FAMILIES),
  sizes: few(3, ...SIZES),
  poolRules: sometimes(70, few(2, ...POOL_RULES)),
  team: sometimes(50, fc.constant("shop")),
  taints: sometimes(30, few(2, ...TAINTS)),
  cpuLimit: sometimes(15, fc.constantFrom(4, 8, 40)),
  diskGi: fc.constantFrom(80, 80, 200),
  tolerations: sometimes(80, few(4, ...TOLERATIONS)),
  selector: sometimes(15, fc.constantFrom(...POD_RULES.filter((each) => each.operator === "In"))),
  terms: sometimes(35, fc.array(few(2, ...POD_RULES), { minLength: 1, maxLength: 2 })),
  resource: fc.constantFrom("cpu", "cpu", "memory", "memory", "ephemeral-storage"),
  // The pod needs all that one of the pool's types has, one unit more, or much less.
  margin: fc.constantFrom("exact", "exact", "exact", "over", "over", "half", "half"),
  layout: fc.constantFrom("plain", "limits", "two", "init", "sidecar", "sidecar then init", "init then sidecar"),
  device: sometimes(10, fc.tuple(fc.constantFrom("nvidia.com/gpu", "aws.amazon.com/neuron"), fc.constantFrom(1, 4))),
  daemon: sometimes(20, fc.record({ tolerant: fc.boolean(), arch: sometimes(40, fc.constantFrom("amd64", "arm64")) })),
});
type Choices = typeof choices extends fc.Arbitrary<infer T> ? T : never;

/** In millicores or Mi. */
const DAEMON_TAKES = 300;

function containersOf({ families, sizes, resource, margin, layout, device, daemon, diskGi }: Choices) {
  const types = families.flatMap((family) => sizes.flatMap((size) => findInstanceType(`${family}.${size}`) ?? []));
  const room = estimateNodeResources(types.at(-1) ?? (findInstanceType("m5.large") as InstanceType), {
    diskBytes: diskGi * 2 ** 30,
  }).allocatable;
  const isCpu = resource === "cpu";
  const all = Math.round((room[resource] ?? 0) * (isCpu ? 1000 : 2 ** -20)) - (daemon ? DAEMON_TAKES : 0);
  const total = { exact: all, over: all + 1, half: all >> 1 }[margin];
  const part = total >> 2;
  const rest = total - (total >> 2);
  const takes = (name: string, amount: number, as = "requests", more = {}) => ({
    name,
    image: "app",
    resources: { [as]: { [resource]: `${amount}${isCpu ? "m" : "Mi"}` } },
    ...more,
  });
  const sidecar = takes("sidecar", part, "requests", { restartPolicy: "Always" });
  const [containers, initContainers] = {
    plain: [[takes("app", total)]],
    limits: [[takes("app", total, "limits")]],
    two: [[takes("app", rest), takes("other", part, "limits")]],
    init: [[takes("app", part)], [takes("first", total), takes("second", rest)]],
    sidecar: [[takes("app", rest)], [sidecar]],
    "sidecar then init": [[takes("app", part)], [sidecar, takes("init", rest)]],
    "init then sidecar": [[takes("app", part)], [takes("init", total), sidecar]],
  }[layout];
  const devices = device ? [{ name: "device", image: "app", resources: { limits: { [device[0]]: device[1] } } }] : [];
  return { containers: [...(containers ?? []), ...devices], initContainers, daemon: takes("agent", DAEMON_TAKES) };
}

function pairOf(chosen: Choices, name: string) {
  const { families, sizes, poolRules = [], team, taints, cpuLimit, diskGi, tolerations, selector, terms } = chosen;
  const { containers, initContainers, daemon } = containersOf(chosen);
  // This label keeps each pair's pods on its own nodes.
  const own = { pair: name };
  const requirements = [rule(trait("family"), "In", ...families), rule(trait("size"), "In", ...sizes), ...poolRules];
  const nodeClassRef = { group: "eks.amazonaws.com", kind: "NodeClass", name };
  const nodeSelectorTerms = terms?.map((matchExpressions) => ({ matchExpressions }));
  const daemonSpec = {
    containers: [daemon],
    nodeSelector: { ...own, ...(chosen.daemon?.arch && { [ARCH]: chosen.daemon.arch }) },
    tolerations: chosen.daemon?.tolerant ? [{ operator: "Exists" }] : [],
  };
  return {
    name,
    pool: object("karpenter.sh/v1", "NodePool", name, {
      spec: {
        template: {
          metadata: { labels: { ...own, ...(team && { team }) } },
          spec: { nodeClassRef, requirements, taints },
        },
        limits: cpuLimit && { cpu: cpuLimit },
      },
    }) as unknown as PoolWithNodeClass["pool"],
    nodeClass: object("eks.amazonaws.com/v1", "NodeClass", name, {
      spec: { ephemeralStorage: { size: `${diskGi}Gi` } },
      status: { subnets: ZONES.map((zone) => ({ id: `subnet-${zone}`, zone, zoneID: zone })) },
    }) as unknown as PoolWithNodeClass["nodeClass"],
    daemonSets: chosen.daemon ? [daemonSet(name, daemonSpec)] : [],
    pod: object("v1", "Pod", name, {
      spec: {
        containers,
        initContainers,
        tolerations,
        nodeSelector: { ...own, ...(selector && { [selector.key]: selector.values[0] }) },
        affinity: terms && { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } },
      },
    }) as unknown as Pod,
  };
}

export function daemonSet(name: string, spec: object) {
  const labels = { daemon: name };
  return object("apps/v1", "DaemonSet", name, {
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  }) as unknown as DaemonSet;
}

export type Pair = ReturnType<typeof pairOf>;

export function seededPairs(count: number, seed: number, prefix = "pair"): Pair[] {
  const all = fc.sample(choices, { numRuns: count, seed, unbiased: true });
  // Through JSON, as a file would give them.
  return all.map((chosen, index) => JSON.parse(JSON.stringify(pairOf(chosen, `${prefix}-${index}`))) as Pair);
}

export function fitPair({ pod, pool, nodeClass, daemonSets }: Pair) {
  const fit = createFitChecker({ region: REGION, zones: { names: ZONES }, objects: [pool, nodeClass, ...daemonSets] });
  return fit(workloadOf(pod) as Workload);
}
