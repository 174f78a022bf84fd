import { autoModeLabels, autoModeUnsupportedReason } from "../../src/eks/auto-mode-instance-types";
import {
  INSTANCE_CATALOG_INFO,
  INSTANCE_TYPES,
  findInstanceType,
  parseInstanceTypeName,
} from "../../src/eks/instance-types";
import { AUTO_MODE_LABELS } from "../../src/eks/kubernetes/labels";
import { estimateNodeResources } from "../../src/eks/node-resources";

const MiB = 2 ** 20;

function type(name: string) {
  const found = findInstanceType(name);
  if (!found) throw new Error(`${name} is not in the catalog`);
  return found;
}

test("the catalog says where and when it came from", () => {
  expect(INSTANCE_CATALOG_INFO.source).toContain("DescribeInstanceTypes");
  expect(INSTANCE_CATALOG_INFO.generated).toMatch(/^\d{4}-\d\d-\d\d$/);
});

test("a type that the catalog lacks is undefined", () => {
  expect(findInstanceType("m99.large")).toBeUndefined();
});

test.each([
  ["m7i-flex.large", "m", 7],
  ["inf2.xlarge", "inf", 2],
  ["u-6tb1.112xlarge", "u", 1],
  ["p6-b200.48xlarge", "p", 6],
])("%s is category %s, generation %d", (name, category, generation) => {
  expect(parseInstanceTypeName(name)).toMatchObject({ category, generation });
});

test.each(["t3.medium", "c4.large", "m8g.large", "g6.xlarge", "trn1.2xlarge"])("Auto Mode launches %s", (name) => {
  expect(autoModeUnsupportedReason(type(name))).toBeUndefined();
});

test.each([
  ["t3.small", "no small sizes"],
  ["m7g.medium", "more than 1 vCPU"],
  ["m3.large", "m3 family"],
  ["mac2.metal", "mac2 family"],
])("Auto Mode does not launch %s", (name, reason) => {
  expect(autoModeUnsupportedReason(type(name))).toContain(reason);
});

test("a GPU type is labelled with its GPU, and others are not", () => {
  expect(autoModeLabels(type("g6.xlarge"))).toMatchObject({
    "kubernetes.io/arch": "amd64",
    "eks.amazonaws.com/instance-category": "g",
    "eks.amazonaws.com/instance-cpu": "4",
    "eks.amazonaws.com/instance-gpu-name": "l4",
    "eks.amazonaws.com/instance-gpu-manufacturer": "nvidia",
    "eks.amazonaws.com/instance-local-nvme": "250",
  });
  expect(Object.keys(autoModeLabels(type("m5.large")))).not.toContain("eks.amazonaws.com/instance-gpu-count");
});

test("every label of a type is one that a pool may ask for, with a value that Kubernetes takes", () => {
  const labels = INSTANCE_TYPES.flatMap((each) => Object.entries(autoModeLabels(each)));
  expect(labels.filter(([key]) => key.startsWith("eks.") && !AUTO_MODE_LABELS.includes(key))).toEqual([]);
  expect(labels.filter(([, value]) => !/^([a-z0-9]([-.\w]*[a-z0-9])?)?$/.test(value))).toEqual([]);
});

test("an m5.large leaves pods 1930m, 6903Mi and 29 places", () => {
  expect(estimateNodeResources(type("m5.large")).allocatable).toMatchObject({
    cpu: 1.93,
    memory: 6903 * MiB,
    pods: 29,
  });
});

test("a large type still takes only 110 pods", () => {
  expect(estimateNodeResources(type("m5.24xlarge")).allocatable).toMatchObject({ cpu: 95.69, pods: 110 });
});

test("GPUs and Neuron devices are resources", () => {
  expect(estimateNodeResources(type("g6.12xlarge")).allocatable["nvidia.com/gpu"]).toBe(4);
  expect(estimateNodeResources(type("trn1.2xlarge")).allocatable["aws.amazon.com/neuron"]).toBe(1);
});
