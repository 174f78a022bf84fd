import { matchPoolTypes } from "../../src/fit/pool-types";
import { nodeClass, nodePool, object, pod } from "../support/builders";
import {
  ARCH,
  container,
  fits,
  is,
  judge,
  needing,
  OWN_POOLS,
  pending,
  pool,
  selecting,
  trait,
  TYPE,
  unknown,
  workload,
  ZONE,
} from "../support/fit";

const plain = pod("web");
const onTypes = (subject: object, types: string[], ...more: object[]) =>
  judge(subject, OWN_POOLS, [pool([is(TYPE, ...types)]), ...more]);

describe("the types of a pool", () => {
  test.each([
    [is(TYPE, "t3.small"), "no small sizes", "allow t3.medium."],
    [is(trait("cpu"), "1"), "more than 1 vCPU", "allow 2, 4"],
    [is(TYPE, "m5.lage"), "no type has", "write m5.large."],
  ])("%j matches none", (requirement, why, fix) => {
    expect(matchPoolTypes([is(ARCH, "amd64", "arm64"), requirement])).toEqual({
      matches: "none",
      index: 1,
      why: expect.stringContaining(why),
      fix: expect.stringContaining(fix),
    });
    expect(judge(plain, OWN_POOLS, [pool([requirement])])).toEqual(pending("matches no instance type"));
  });

  test("only the requirements that conflict are blamed", () => {
    expect(matchPoolTypes([is(trait("family"), "m5"), is(trait("category"), "m"), is(ARCH, "arm64")])).toMatchObject({
      why: `no type has ${trait("family")}=m5 and ${ARCH}=arm64 together`,
    });
  });

  test.each([
    is(TYPE, "m99g.large"),
    is(trait("family"), "m99g"),
    { key: trait("generation"), operator: "Gt", values: ["50"] },
  ])("%j is newer than the catalog", (requirement) => {
    expect(matchPoolTypes([requirement]).matches).toBe("unknown");
    expect(judge(plain, OWN_POOLS, [pool([requirement])])).toEqual(unknown("catalog"));
  });

  test("a newer type is in doubt only where it could be the answer", () => {
    expect(onTypes(plain, ["m5.large", "m99.8xlarge"])).toEqual(fits("own", "m5.large"));
    expect(onTypes(pod("web", needing({ cpu: 8 })), ["m5.large", "m99.8xlarge"])).toEqual(unknown("m99.8xlarge"));
    expect(judge(selecting({ [TYPE]: "m99.large" }))).toEqual(unknown("m99.large"));
    expect(judge(selecting({ [TYPE]: "g99.large" }))).toEqual(pending("g99.large"));
    expect(onTypes(plain, ["g6f.large"])).toEqual(unknown("AWS does not list g6f.large"));
  });

  test("minValues counts the types that suit the pod", () => {
    const varied = [pool([{ ...is(trait("family"), "m5", "m7g"), minValues: 2 }])];
    expect(judge(plain, OWN_POOLS, varied)).toEqual(fits("own"));
    expect(judge(selecting({ [ARCH]: "amd64" }), OWN_POOLS, varied)).toEqual(pending("lower minValues to 1"));
  });
});

describe("labels and taints", () => {
  test("the system pool takes only what tolerates it", () => {
    const arm = { nodeSelector: { [ARCH]: "arm64" } };
    expect(judge(plain)).toEqual(fits("general-purpose", "c6a.large"));
    expect(judge(pod("web", arm))).toEqual(pending("does not tolerate its taint CriticalAddonsOnly"));
    expect(judge(pod("web", { ...arm, tolerations: [{ operator: "Exists" }] }))).toEqual(fits("system", "c6g.large"));
  });

  test("the heaviest pool wins, unless it prefers to be left alone", () => {
    const taints = [{ key: "costly", effect: "PreferNoSchedule" }];
    expect(judge(plain, {}, [pool([], { weight: 10 })]).on).toBe("own");
    expect(judge(plain, {}, [pool([], { weight: 10 }, { taints })]).on).toBe("general-purpose");
  });

  test.each([
    [{ workload: "onw" }, "ask for workload=own"],
    [{ team: "shop" }, 'add the label team=shop to NodePool "own"'],
    [{ "karpenter.k8s.aws/instance-family": "m5" }, `write ${trait("family")} in place of`],
    [{ "node.kubernetes.io/arch": "amd64" }, `write ${ARCH} in place of`],
    [{ "eks.amazonaws.com/capacityType": "SPOT" }, "karpenter.sh/capacity-type=spot"],
    [{ [ARCH]: "arm64" }, `allow ${ARCH}=arm64 in NodePool "own"`],
    [{ "kubernetes.io/os": "windows" }, "only Linux"],
    [{ constructor: "x" }, "do not have that label"],
  ])("the selector %j gets its fix", (selector, fix) => {
    expect(judge(selecting(selector), OWN_POOLS, [nodePool("own")])).toEqual(pending(fix));
  });

  test("a zone is certain only when the config names it", () => {
    const inZone = (letter: string) => selecting({ [ZONE]: `ap-northeast-1${letter}` });
    const named = { network: { zones: ["ap-northeast-1a", "ap-northeast-1c"] } };
    expect(judge(inZone("a"), named)).toEqual(fits("general-purpose"));
    expect(judge(inZone("d"), named)).toEqual(pending("its nodes have ap-northeast-1a or ap-northeast-1c"));
    expect(judge(inZone("a"))).toEqual(unknown("network.zones"));
    expect(judge(selecting({ [ZONE]: "us-east-1a" }))).toEqual(pending("us-east-1a"));
    expect(judge(plain, OWN_POOLS, [pool([is(ZONE, "ap-northeast-1a", "ap-northeast-1c")])])).toEqual(fits("own"));
    expect(judge(plain, OWN_POOLS, [pool([is(ZONE, "us-east-1a")])])).toEqual(pending("none of its nodes can have"));
  });

  test("a startup taint needs a DaemonSet to lift it", () => {
    const starting = pool([], {}, { startupTaints: [{ key: "agent-not-ready", effect: "NoSchedule" }] });
    const agent = workload("DaemonSet", { tolerations: [{ operator: "Exists" }] }, {}, "agent");
    expect(judge(plain, OWN_POOLS, [starting])).toEqual(unknown("startup taint"));
    expect(judge(plain, OWN_POOLS, [starting, agent])).toEqual(fits("own"));
  });
});

describe("room", () => {
  const agent = (spec: object) => workload("DaemonSet", spec, {}, "agent");

  test("the kubelet's share and the DaemonSets' come off first", () => {
    expect(onTypes(pod("web", needing({ cpu: "1930m" })), ["m5.large"])).toEqual(fits("own"));
    expect(onTypes(pod("web", needing({ cpu: 2 })), ["m5.large"])).toEqual(pending("request at most 1.93 cpu"));
    expect(onTypes(pod("web", needing({ cpu: 1.9 })), ["m5.large"], agent(needing({ cpu: 0.1 })))).toEqual(
      pending("1.83 free after 0.1 for DaemonSets"),
    );
  });

  test("a DaemonSet is counted once, and must fit wherever it would run", () => {
    expect(onTypes(agent(needing({ cpu: 1.5 })), ["m5.large"])).toEqual(fits("own"));
    expect(judge(agent(needing({ cpu: 3 })), {}, [pool([is(TYPE, "m5.large")])])).toEqual(pending('NodePool "own"'));
    expect(judge(agent({ tolerations: [{ operator: "Exists" }] }))).toEqual(fits("general-purpose,system"));
    expect(judge(agent({ nodeSelector: { a: "b" } }))).toEqual(pending("would run on no node"));
  });

  test("a host port that a DaemonSet holds is taken", () => {
    const listening = { containers: [container({}, { ports: [{ containerPort: 80 }] })], hostNetwork: true };
    expect(judge(pod("web", listening), {}, [agent(listening)])).toEqual(pending("host port 80/TCP"));
  });

  test("requests of the whole pod, and a RuntimeClass's overhead, count", () => {
    const kata = object("node.k8s.io/v1", "RuntimeClass", "kata", { overhead: { podFixed: { cpu: 2 } } });
    expect(judge(pod("web", { resources: { requests: { cpu: 3 } } })).instanceType).toBe("c6a.xlarge");
    expect(judge(pod("web", { runtimeClassName: "kata" }), {}, [kata]).instanceType).toBe("c6a.xlarge");
  });

  test("devices", () => {
    const gpu = pod("web", needing({ "nvidia.com/gpu": 2 }));
    expect(judge(gpu)).toEqual(pending("add a NodePool that allows g7e.12xlarge"));
    expect(judge(gpu, {}, [pool([is(trait("family"), "g6")])])).toEqual(fits("own", "g6.12xlarge"));
    expect(judge(pod("web", needing({ "aws.amazon.com/neuroncore": 2 })), {}, [pool([])])).toEqual(
      fits("own", "inf1.xlarge"),
    );
    expect(judge(pod("web", needing({ "example.com/dongle": 1 })))).toEqual(unknown("example.com/dongle"));
    expect(judge(pod("web", needing({ "amd.com/gpu": 1 })), {}, [pool([])])).toEqual(unknown("device plugin"));
    expect(judge(pod("web", needing({ "vpc.amazonaws.com/efa": 1 })))).toEqual(fits("general-purpose", "c5n.9xlarge"));
  });

  test("the class decides the disk and huge pages", () => {
    const scratch = pod("web", needing({ "ephemeral-storage": "100Gi" }));
    const paged = pod("web", needing({ "hugepages-2Mi": "1Gi" }));
    const hugepages = { pages: [{ size: "2Mi", count: 512 }] };
    const large = nodeClass("general", { ephemeralStorage: { size: "200Gi" }, advancedCompute: { hugepages } });
    expect(onTypes(scratch, ["m5.large"])).toEqual(pending("ephemeralStorage.size"));
    expect(onTypes(scratch, ["m5d.xlarge"])).toEqual(unknown("local"));
    expect(onTypes(paged, ["m5.large"])).toEqual(pending("advancedCompute.hugepages"));
    for (const each of [scratch, paged]) expect(onTypes(each, ["m5.large"], large)).toEqual(fits("own"));
  });

  test("limits count whole nodes, less what a live pool has launched", () => {
    const limited = pool([], { limits: { cpu: 6 } });
    const large = pod("web", needing({ cpu: 3 }));
    expect(judge(large, OWN_POOLS, [limited])).toEqual(fits("own"));
    expect(judge(large, OWN_POOLS, [{ ...limited, status: { resources: { cpu: "4" } } }])).toEqual(
      pending('raise limits.cpu of NodePool "own" by 2'),
    );
  });
});

describe("pools that launch nothing", () => {
  test("its class does not exist", () => {
    expect(judge(plain, OWN_POOLS, [nodePool("own", "default")])).toEqual(
      pending('NodeClass "default" does not exist'),
    );
  });

  test("its class is an EC2NodeClass", () => {
    const nodeClassRef = { group: "karpenter.k8s.aws", kind: "EC2NodeClass", name: "general" };
    expect(judge(plain, OWN_POOLS, [pool([], {}, { nodeClassRef })])).toEqual(pending("import karpenter"));
  });

  test("Auto Mode is off", () => {
    expect(judge(plain, { autoMode: false }, [pool([])])).toEqual(pending("Auto Mode is off"));
    expect(judge(plain, OWN_POOLS)).toEqual(pending("no NodePool and no node group"));
  });
});

test.each([
  [{ containers: [{ name: "app" }] }, "incomplete, as a patch is"],
  [needing({ memory: "1GB" }), "not a quantity"],
  [needing({ cpu: "${CPUS}" }), "placeholder"],
  [{ nodeSelector: { spot: true } }, "in quotes"],
  [{ containers: [container({}, { resources: { requests: { cpu: 2 }, limits: { cpu: 1 } } })] }, "than its limit"],
  [{ containers: [container({}, { resources: { requests: { "nvidia.com/gpu": 1 } } })] }, "must set a limit"],
  [{ nodeName: "i-123" }, "nodeName"],
  [{ schedulerName: "volcano" }, "volcano"],
  [{ schedulingGates: [{ name: "quota" }] }, "quota"],
  [{ resourceClaims: [{ name: "gpu" }] }, "DRA"],
  [{ runtimeClassName: "kata" }, "kata"],
])("%j is unknown", (spec, why) => {
  expect(judge(pod("web", spec))).toEqual(unknown(why));
});

test("keys that a chart left empty are absent", () => {
  expect(judge(pod("web", { nodeSelector: null, affinity: { nodeAffinity: null } }))).toEqual(fits("general-purpose"));
});
