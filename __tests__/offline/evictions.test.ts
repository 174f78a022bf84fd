import type { Pod } from "../../src/clients/kubernetes/objects";
import { EvictionPacer, isPinnedToGroups } from "../../src/commands/drain/evictions";

const OLD = new Set(["old"]);

function pod(name: string, nodeName: string | undefined, { kind = "ReplicaSet", ready = true, ...more } = {}) {
  const ownerReferences = kind ? [{ kind, uid: `${kind}-${name.replace(/\d/g, "")}`, controller: true }] : [];
  const { spec, metadata } = more as { spec?: object; metadata?: object };
  return {
    metadata: { name, namespace: "shop", uid: name, ownerReferences, ...metadata },
    spec: { nodeName, ...spec },
    status: { phase: "Running", conditions: [{ type: "Ready", status: ready ? "True" : "False" }] },
  } as unknown as Pod;
}

const replicas = (count: number) => Array.from({ length: count }, (_, index) => pod(`web${index}`, "old"));
const evicted = (pods: Pod[], evictions = new EvictionPacer(pods)) =>
  evictions.next(pods, OLD, ["web-1"]).evict.map(({ metadata }) => metadata.name);

test("a workload gives up a quarter of its pods at a time, and at least one", () => {
  expect(evicted(replicas(3))).toEqual(["web0"]);
  expect(evicted(replicas(8))).toEqual(["web0", "web1"]);
});

test("the next pod goes only when the successor of the last is Ready, and the drain ends only then", () => {
  const [first, second] = replicas(2);
  const evictions = new EvictionPacer([first, second]);
  evictions.evicted(first);
  expect(evicted([second], evictions)).toEqual([]);
  expect(evicted([second, pod("web2", "new", { ready: false })], evictions)).toEqual([]);
  expect(evicted([second, pod("web2", "new")], evictions)).toEqual(["web1"]);

  expect(evictions.next([pod("web2", "new"), pod("web3", undefined, { ready: false })], OLD, [])).toMatchObject({
    remaining: 1,
    blockers: [{ reason: expect.stringContaining("shop/web3, of a workload that is being moved, has no node") }],
  });
  expect(evictions.next([pod("web2", "new"), pod("web3", "new")], OLD, []).remaining).toBe(0);
});

test("a replica that was failing elsewhere holds nothing up, but one without a node does", () => {
  expect(evicted([...replicas(1), pod("web1", "new", { ready: false })])).toEqual(["web0"]);
  expect(evicted([...replicas(1), pod("web1", undefined, { ready: false })])).toEqual([]);
});

test("pods that serve no one go at once, and those that belong to the node stay", () => {
  const pods = [
    ...[0, 1].map((index) => pod(`broken${index}`, "old", { ready: false })),
    ...[0, 1].map((index) => pod(`job${index}`, "old", { kind: "Job" })),
    pod("bare", "old", { kind: "" }),
    pod("agent", "old", { kind: "DaemonSet" }),
    pod("static", "old", { kind: "Node" }),
    pod("elsewhere", "new"),
  ];
  expect(evicted(pods)).toEqual(["broken0", "broken1", "job0", "job1", "bare"]);
});

test("a pod that comes back to an old node is a hold, so that the drain can give up on it", () => {
  const evictions = new EvictionPacer(replicas(1));
  expect(evictions.next(replicas(1), OLD, []).blockers).toEqual([]);
  expect(evictions.next([pod("web1", "old")], OLD, [])).toMatchObject({
    evict: [{ metadata: { name: "web1" } }],
    blockers: [{ fix: expect.stringContaining("toleration") }],
  });
});

test("one that keeps coming back is not restarted for ever", () => {
  const evictions = new EvictionPacer(replicas(1));
  const counts = [1, 2, 3, 4, 5].map((index) => {
    const { evict, blockers } = evictions.next([pod(`web${index}`, "old")], OLD, []);
    for (const each of evict) evictions.evicted(each);
    evictions.next([], OLD, []);
    expect(blockers).toHaveLength(1);
    return evict.length;
  });
  expect(counts).toEqual([1, 1, 1, 0, 0]);
});

describe("a pod that selects a managed group by its name", () => {
  const key = "eks.amazonaws.com/nodegroup";
  const selecting = (spec: object) => pod("web0", "old", { spec } as object);
  const anyOf = (...terms: string[][]) => {
    const nodeSelectorTerms = terms.map((values) => ({ matchExpressions: [{ key, operator: "In", values }] }));
    return selecting({
      affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } },
    });
  };

  test("is held, with the label to use", () => {
    const pods = [selecting({ nodeSelector: { [key]: "web-1" } })];
    expect(new EvictionPacer(pods).next(pods, OLD, ["web-1"])).toMatchObject({
      evict: [],
      blockers: [{ fix: expect.stringContaining("ekstack/node-group") }],
    });
  });

  test("unless another group will do", () => {
    const pods = [anyOf(["web-1"]), anyOf(["web-1", "other"]), anyOf(["web-1"], ["other"])];
    expect(pods.map((each) => isPinnedToGroups(each, ["web-1"]))).toEqual([true, false, false]);
  });
});
