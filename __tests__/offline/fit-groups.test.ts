import { pod } from "../support/builders";
import {
  ARCH,
  deployment,
  fits,
  groups,
  judge,
  needing,
  pending,
  selecting,
  trait,
  unknown,
  workload,
  ZONE,
} from "../support/fit";

const onGroup = (subject: object, web: object = {}, ...objects: object[]) => judge(subject, groups({ web }), objects);

test("a group's nodes are used before a pool launches one", () => {
  expect(judge(pod("web"), { nodeGroups: { web: {} } })).toEqual(fits("web", "t3.medium"));
  expect(judge(pod("web", needing({ cpu: 3 })), { nodeGroups: { web: {} } })).toEqual(fits("general-purpose"));
  expect(onGroup(pod("web"), { instanceTypes: ["t3.small"] })).toEqual(fits("web", "t3.small"));
});

test("its nodes have its labels, ours and EKS's, but not Auto Mode's", () => {
  const spot = selecting({ role: "web", "ekstack/node-group": "web", "eks.amazonaws.com/capacityType": "SPOT" });
  const group = { labels: { role: "web" }, capacityType: "spot" };
  expect(onGroup(spot, group)).toEqual(fits("web"));
  expect(onGroup(spot, { ...group, type: "selfManaged" })).toEqual(pending("capacityType"));
  expect(onGroup(selecting({ [trait("category")]: "t" }))).toEqual(pending("do not have that label"));
  expect(onGroup(selecting({ [ARCH]: "arm64" }))).toEqual(pending("a type such as"));
  expect(onGroup(selecting({ "eks.amazonaws.com/nodegroup": "web" }))).toEqual(pending("ekstack/node-group=web"));
  expect(onGroup(selecting({ "eks.amazonaws.com/nodegroup": "web-1a2b" }))).toEqual(
    unknown("once the group is deployed"),
  );
});

test("its taints count", () => {
  const taints = [{ key: "dedicated", value: "web", effect: "NoSchedule" }];
  expect(onGroup(pod("web"), { taints })).toEqual(pending("dedicated=web:NoSchedule"));
  expect(onGroup(pod("web", { tolerations: taints }), { taints })).toEqual(fits("web"));
});

test("the pod must fit whichever type it launches, beside the add-ons", () => {
  const instanceTypes = ["m5.xlarge", "m5.large"];
  expect(onGroup(pod("web", needing({ cpu: 1.78 })), { instanceTypes, size: 3 })).toEqual(fits("web", "m5.large"));
  expect(onGroup(pod("web", needing({ cpu: 1.79 })), { instanceTypes })).toEqual(unknown("it may launch m5.large"));
  expect(onGroup(pod("web", needing({ cpu: 4 })), { instanceTypes })).toEqual(pending("after 0.15 for DaemonSets"));
  expect(onGroup(pod("web"), { instanceTypes: ["m5.large", "m99.large"] })).toEqual(unknown("m99.large"));
});

test("size and max pods bound the replicas, and what needs an autoscaler is unknown", () => {
  const group = { maxPods: 5, size: { min: 2, max: 3 } };
  expect(onGroup(deployment(4), group)).toEqual(fits("web"));
  expect(onGroup(deployment(5), group)).toEqual(unknown("certain for only 4"));
  expect(onGroup(deployment(8), group)).toEqual(pending("room for only 7"));
  expect(onGroup(pod("web"), { size: { min: 0, max: 3 } })).toEqual(unknown("scales it up"));
});

test("a zone needs a node in it", () => {
  const network = { zones: ["ap-northeast-1a", "ap-northeast-1c"] };
  const inZone = (web: object) => judge(selecting({ [ZONE]: "ap-northeast-1a" }), groups({ web }, { network }));
  expect(inZone({ size: 2 })).toEqual(fits("web"));
  expect(inZone({ size: 1 })).toEqual(unknown("may have no node"));
  expect(inZone({ zones: ["ap-northeast-1c"] })).toEqual(pending("its nodes have ap-northeast-1c"));
});

test("a GPU needs the device plugin, which only Bottlerocket brings", () => {
  const gpu = pod("web", needing({ "nvidia.com/gpu": 1 }));
  const group = { instanceTypes: ["g6.xlarge"] };
  expect(onGroup(gpu, group)).toEqual(unknown("device plugin"));
  expect(onGroup(gpu, group, workload("DaemonSet", {}, {}, "nvidia-device-plugin"))).toEqual(fits("web"));
  expect(onGroup(gpu, { ...group, os: "bottlerocket" })).toEqual(fits("web"));
});

test("on an existing cluster, what fits none of our groups is unknown", () => {
  const existing = { existingCluster: true, version: undefined, nodeGroups: { web: {} } };
  expect(judge(pod("web"), existing)).toEqual(fits("web"));
  expect(judge(pod("web", needing({ cpu: 8 })), existing)).toEqual(unknown(/other nodes[^]*node group "web"/));
});
