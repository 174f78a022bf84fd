import { canonicalSpecPatch } from "../../lab/kube/auto-mode/canonical-spec";
import { BUILT_IN_POOLS } from "../../src/manifests/kinds/built-in-pools";
import { nodeClassSpec } from "../../src/manifests/kinds/node-class";
import { nodePoolSpec } from "../../src/manifests/kinds/node-pool";

const selectors = { subnetSelectorTerms: [{ id: "subnet-1" }], securityGroupSelectorTerms: [{ name: "nodes" }] };
const template = {
  spec: { nodeClassRef: { group: "eks.amazonaws.com", kind: "NodeClass", name: "a" }, requirements: [] },
};

test.each(Object.entries(BUILT_IN_POOLS))("built-in pool %s is valid, fully defaulted and canonical", (_name, spec) => {
  expect(nodePoolSpec.parse(spec)).toEqual(spec);
  expect(canonicalSpecPatch(spec)).toBeUndefined();
});

test("a pool gets the defaults that the API server would write", () => {
  expect(nodePoolSpec.parse({ template })).toMatchObject({
    template: { spec: { expireAfter: "336h" } },
    disruption: {
      consolidateAfter: "0s",
      consolidationPolicy: "WhenEmptyOrUnderutilized",
      budgets: [{ nodes: "10%" }],
    },
  });
});

test.each([
  ["59000Gi", true],
  ["59001Gi", false],
  ["19Ti", true],
  ["65T", false],
  ["1.5Ti", false],
  ["0Gi", false],
])("that a disk of %s is allowed is %s", (size, allowed) => {
  expect(nodeClassSpec.safeParse({ role: "r", ...selectors, ephemeralStorage: { size } }).success).toBe(allowed);
});

test("the lab's controller respells only the values that are not canonical", () => {
  const spec = nodePoolSpec.parse({
    template: { spec: { ...template.spec, expireAfter: "48h", terminationGracePeriod: "24h" } },
    limits: { cpu: 1000, memory: "1024Gi", nodes: 100 },
    disruption: { consolidateAfter: "1m", budgets: [{ nodes: "0", schedule: "@daily", duration: "90m" }] },
  });
  expect(canonicalSpecPatch(spec)).toEqual({
    limits: { cpu: "1k", memory: "1Ti" },
    template: { spec: { terminationGracePeriod: "24h0m0s" } },
    disruption: { budgets: [{ nodes: "0", schedule: "@daily", duration: "1h30m0s" }] },
  });
});
