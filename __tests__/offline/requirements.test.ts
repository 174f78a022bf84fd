import {
  requirementAllows,
  satisfiesRequirements,
  selectorRequirements,
  tolerates,
  untoleratedTaints,
} from "../../src/eks/kubernetes/requirements";

test.each([
  ["In", ["a", "b"], "b", true],
  ["In", ["a"], "b", false],
  ["In", ["a"], undefined, false],
  ["NotIn", ["a"], "a", false],
  ["NotIn", ["a"], undefined, true],
  ["Exists", [], "", true],
  ["Exists", [], undefined, false],
  ["DoesNotExist", [], undefined, true],
  ["DoesNotExist", [], "", false],
  ["Gt", ["4"], "10", true],
  ["Gt", ["4"], "4", false],
  ["Gt", ["4"], "large", false],
  ["Lt", ["4"], "3", true],
  ["Lt", ["4"], "", false],
  ["Lt", ["4"], undefined, false],
  ["Lt", ["4", "5"], "3", false],
  ["Near", ["a"], "a", false],
])("%s %j, for the value %j, is %s", (operator, values, value, expected) => {
  expect(requirementAllows({ key: "k", operator, values }, value)).toBe(expected);
});

test("labels must meet every requirement", () => {
  const wanted = selectorRequirements({ team: "shop", tier: "web" });
  expect(satisfiesRequirements({ team: "shop", tier: "web", more: "x" }, wanted)).toBe(true);
  expect(satisfiesRequirements({ team: "shop" }, wanted)).toBe(false);
});

test("a key named like a property of every object is not a label", () => {
  expect(satisfiesRequirements({}, [{ key: "constructor", operator: "Exists" }])).toBe(false);
});

test.each([
  [{ key: "gpu", value: "yes" }, true],
  [{ key: "gpu", operator: "Equal", value: "no" }, false],
  [{ key: "gpu" }, false],
  [{ key: "gpu", operator: "Exists" }, true],
  [{ key: "gpu", operator: "Exists", effect: "NoExecute" }, false],
  [{ key: "other", operator: "Exists" }, false],
  [{ operator: "Exists" }, true],
])("that %j tolerates gpu=yes:NoSchedule is %s", (toleration, expected) => {
  expect(tolerates(toleration, { key: "gpu", value: "yes", effect: "NoSchedule" })).toBe(expected);
});

test("only hard taints keep a pod off", () => {
  const hard = { key: "a", effect: "NoExecute" };
  expect(untoleratedTaints([hard, { key: "b", effect: "PreferNoSchedule" }])).toEqual([hard]);
});
