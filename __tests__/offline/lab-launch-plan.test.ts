import type { DaemonSet, Pod } from "../../lab/kube/control/objects";
import type { PoolWithNodeClass } from "../../lab/kube/launch/offerings";
import { type LaunchPlanInput, type ExistingNode, planLaunches } from "../../lab/kube/launch/plan";
import { podRequests } from "../../lab/kube/launch/resources";
import { nodeClassSpec } from "../../src/manifests/kinds/node-class";
import { nodePoolSpec } from "../../src/manifests/kinds/node-pool";

const TYPE = "node.kubernetes.io/instance-type";
const ZONE = "topology.kubernetes.io/zone";
const CAPACITY = "karpenter.sh/capacity-type";
const POOL = "karpenter.sh/nodepool";

const metadata = (name: string) => ({ name, uid: name, creationTimestamp: "" });
const oneOf = (key: string, ...values: string[]) => ({ key, operator: "In", values });
const family = (...names: string[]) => oneOf("eks.amazonaws.com/instance-family", ...names);
const container = (cpu: string, more = {}) => ({ name: "app", resources: { requests: { cpu, ...more } } });

function pool(name = "general", node: object = {}, spec: object = {}): PoolWithNodeClass {
  const nodeClassRef = { group: "eks.amazonaws.com", kind: "NodeClass", name: "nodes" };
  const template = { spec: { nodeClassRef, requirements: [family("m5")], ...node } };
  const terms = { subnetSelectorTerms: [{ id: "subnet-a" }], securityGroupSelectorTerms: [{ id: "sg-a" }] };
  return {
    pool: { metadata: metadata(name), spec: nodePoolSpec.parse({ template, ...spec }) },
    nodeClass: {
      metadata: metadata("nodes"),
      spec: nodeClassSpec.parse({ role: "node", ...terms }),
      status: { subnets: ["a", "c"].map((zone) => ({ id: `subnet-${zone}`, zone })) },
    },
  };
}

function pod(cpu = "500m", spec: Partial<Pod["spec"]> = {}): Pod {
  return { metadata: { ...metadata("web"), labels: { app: "web" } }, spec: { containers: [container(cpu)], ...spec } };
}

function plan(pods: Pod[], more: Partial<LaunchPlanInput> = {}) {
  return planLaunches({ region: "r", pods, nodes: [], nodePools: [pool()], daemonSets: [], ...more });
}

/** This label of each node that would be launched. */
const launched = (key: string, ...args: Parameters<typeof plan>) =>
  plan(...args).launches.map(({ offering }) => offering.labels[key]);

test("the smallest type is chosen by what it leaves for pods, not by its vCPUs", () => {
  expect(launched(TYPE, [pod("1930m")])).toEqual(["m5.large"]);
  expect(launched(TYPE, [pod("2")])).toEqual(["m5.xlarge"]);
});

test("pods share a node", () => {
  expect(launched(TYPE, [pod("1"), pod("1"), pod("1")])).toEqual(["m5.xlarge"]);
});

test("nothing is launched for a pod that a node already has room for", () => {
  const room = { cpu: 1.5, pods: 10 };
  const node: ExistingNode = { name: "new", labels: {}, taints: [], pods: [], capacity: room, allocatable: room };
  const { launches, nominated } = plan([pod("1"), pod("1")], { nodes: [node] });
  expect([...nominated.values()]).toEqual(["new"]);
  expect(launches.map(({ pods }) => pods.length)).toEqual([1]);
});

test("DaemonSets take their share, on the nodes that they select", () => {
  const daemon = (spec = {}): DaemonSet => ({
    metadata: metadata("agent"),
    spec: { selector: {}, template: { spec: pod("500m", spec).spec } },
  });
  expect(launched(TYPE, [pod("1500m")], { daemonSets: [daemon()] })).toEqual(["m5.xlarge"]);
  expect(launched(TYPE, [pod("1500m")], { daemonSets: [daemon({ nodeSelector: { a: "b" } })] })).toEqual(["m5.large"]);
});

test("an init container counts with the sidecars before it, and sidecars with the app", () => {
  const sidecar = { ...container("1"), restartPolicy: "Always" };
  expect(podRequests(pod("1", { initContainers: [container("3"), sidecar] }).spec).cpu).toBe(3);
  expect(podRequests(pod("1", { initContainers: [sidecar, container("3")] }).spec).cpu).toBe(4);
  expect(podRequests(pod("1", { initContainers: [sidecar] }).spec).cpu).toBe(2);
});

test("only a pod that asks for a GPU gets one", () => {
  const nodePools = [pool("mixed", { requirements: [family("g6", "m5")] })];
  const trainer = pod("1", { containers: [container("1", { "nvidia.com/gpu": "1" })] });
  expect(launched(TYPE, [trainer], { nodePools })).toEqual(["g6.xlarge"]);
  expect(launched(TYPE, [pod("3")], { nodePools })).toEqual(["m5.xlarge"]);
});

test("spot is preferred, unless the pool or the pod rules it out", () => {
  const nodePools = [pool("steady", { requirements: [oneOf(CAPACITY, "on-demand")] })];
  expect(launched(CAPACITY, [pod()])).toEqual(["spot"]);
  expect(launched(CAPACITY, [pod()], { nodePools })).toEqual(["on-demand"]);
  expect(launched(CAPACITY, [pod("1", { nodeSelector: { [CAPACITY]: "on-demand" } })])).toEqual(["on-demand"]);
});

test("a node goes only to a zone in which the class has a subnet", () => {
  expect(plan([pod("1", { nodeSelector: { [ZONE]: "c" } })]).launches[0]?.site.subnetId).toBe("subnet-c");
  expect(plan([pod("1", { nodeSelector: { [ZONE]: "d" } })]).unplaced).toHaveLength(1);
});

test("any one term of a node affinity will do", () => {
  const nodeSelectorTerms = [
    { matchExpressions: [oneOf(ZONE, "d")] },
    { matchExpressions: [oneOf(TYPE, "m5.4xlarge")] },
  ];
  const affinity = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } };
  expect(launched(TYPE, [pod("1", { affinity })])).toEqual(["m5.4xlarge"]);
});

test("a tainted pool serves only pods that tolerate it", () => {
  const nodePools = [pool("gpu", { taints: [{ key: "gpu", effect: "NoSchedule" }] })];
  const plain = pod();
  const tolerant = pod("1", { tolerations: [{ key: "gpu", operator: "Exists" }] });
  expect(plan([plain, tolerant], { nodePools }).unplaced).toEqual([plain]);
});

test("the heaviest pool is used until its limits are reached", () => {
  const nodePools = [pool("a"), pool("b", {}, { weight: 10, limits: { cpu: 2 } })];
  expect(launched(POOL, [pod("1500m"), pod("1500m")], { nodePools })).toEqual(["b", "a"]);
});

test("a requirement on the user's own key becomes the label that the pod asks for", () => {
  const nodePools = [pool("teams", { requirements: [oneOf("team", "shop", "search")] })];
  expect(launched("team", [pod("1", { nodeSelector: { team: "search" } })], { nodePools })).toEqual(["search"]);
});

test.each([
  ["a size that Auto Mode lacks", oneOf(TYPE, "t3.small")],
  ["self-managed Karpenter's label", oneOf("karpenter.k8s.aws/instance-family", "m5")],
])("a pool that requires %s launches nothing", (_what, requirement) => {
  expect(plan([pod()], { nodePools: [pool("none", { requirements: [requirement] })] }).launches).toEqual([]);
});

test("a static pool launches its replicas across zones, and no more for a pod", () => {
  const nodePools = [pool("static", {}, { replicas: 2 })];
  expect(launched(ZONE, [], { nodePools })).toEqual(["a", "c"]);
  expect(plan([pod("8")], { nodePools }).unplaced).toHaveLength(1);
});

test("pods that repel each other get a node each", () => {
  const terms = [{ topologyKey: "kubernetes.io/hostname", labelSelector: { matchLabels: { app: "web" } } }];
  const spec = { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: terms } } };
  expect(launched(TYPE, [pod("100m", spec), pod("100m", spec)])).toEqual(["m5.large", "m5.large"]);
});

test("a spread over two zones gets a node in each", () => {
  const spread = { topologyKey: ZONE, maxSkew: 1, minDomains: 2, whenUnsatisfiable: "DoNotSchedule" };
  const spec = { topologySpreadConstraints: [{ ...spread, labelSelector: { matchLabels: { app: "web" } } }] };
  expect(launched(ZONE, [pod("100m", spec), pod("100m", spec), pod("100m", spec)])).toEqual(["a", "c"]);
});
