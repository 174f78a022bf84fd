import { effectLabelOf } from "../../src/commands/plan/effects";
import type { SynthSources } from "../../src/project/synth-sources";
import { nodeClass, nodePool } from "../support/builders";

const label = (type: string, actions: string[], before: object | null, after: object | null, more = {}) =>
  effectLabelOf({
    address: `${type}.x`,
    mode: "managed",
    type,
    name: "x",
    change: { actions, before, after, ...more },
  });
const edit = (before: object, after: object) =>
  label("kubectl_manifest", ["update"], { yaml_body: JSON.stringify(before) }, { yaml_body: JSON.stringify(after) });
const cluster = (before: object, after: object) => label("aws_eks_cluster", ["update"], before, after);
const auto = (...node_pools: string[]) => ({ compute_config: [{ enabled: true, node_pools }], version: "1.35" });
const admitting = (authentication_mode: string) => ({ access_config: [{ authentication_mode }] });
const requiring = (operator: string, ...values: string[]) =>
  nodePool("p", "c", { requirements: [{ key: "k", operator, values }] });

test.each([
  ["a new resource", "harmless", label("aws_vpc", ["create"], null, {})],
  ["a tag", "harmless", cluster({ tags: {} }, { tags: { a: "b" } })],
  ["a built-in pool added", "harmless", cluster(auto(), auto("system"))],
  ["a built-in pool dropped", "destroys", cluster(auto("system"), auto())],
  ["aws-auth turned off", "destroys", cluster(admitting("API_AND_CONFIG_MAP"), admitting("API"))],
  ["an upgrade", "rolls-nodes", cluster(auto(), { ...auto(), version: "1.36" })],
  [
    "shorter retention",
    "destroys",
    label("aws_cloudwatch_log_group", ["update"], { retention_in_days: 0 }, { retention_in_days: 7 }),
  ],
  [
    "longer retention",
    "harmless",
    label("aws_cloudwatch_log_group", ["update"], { retention_in_days: 7 }, { retention_in_days: 0 }),
  ],
  ["a class's disk", "rolls-nodes", edit(nodeClass(), nodeClass("general", { ephemeralStorage: { size: "100Gi" } }))],
  [
    "a class's own label",
    "harmless",
    edit(nodeClass(), { ...nodeClass(), metadata: { name: "general", labels: { a: "b" } } }),
  ],
  ["a pool's limits", "harmless", edit(nodePool(), nodePool("general", "general", {}, { limits: { cpu: 8 } }))],
  ["a pool's taints", "rolls-nodes", edit(nodePool(), nodePool("general", "general", { taints: [{ key: "a" }] }))],
  ["a wider In", "harmless", edit(requiring("In", "a"), requiring("In", "a", "b"))],
  ["a narrower In", "rolls-nodes", edit(requiring("In", "a", "b"), requiring("In", "a"))],
  ["a longer NotIn", "rolls-nodes", edit(requiring("NotIn", "a"), requiring("NotIn", "a", "b"))],
  ["a pool removed", "destroys", label("kubernetes_manifest", ["delete"], { manifest: nodePool() }, null)],
])("%s is %s", (_name, effect, found) => {
  expect(found).toEqual([effect, expect.stringMatching(/\w/)]);
});

test("a replacement names the field", () => {
  expect(label("aws_iam_role", ["delete", "create"], {}, {}, { replace_paths: [["name"]] })).toEqual([
    "replaces",
    expect.stringMatching(/^name cannot change in place/),
  ]);
});

describe("a node group", () => {
  const group = (type: string, actions: string[], before: object | null, after: object | null, more = {}) => ({
    address: `${type}.group["web"]`,
    mode: "managed" as const,
    type,
    name: "group",
    index: "web",
    change: { actions, before, after, ...more },
  });
  const managed = (before: object, after: object) =>
    effectLabelOf(group("aws_eks_node_group", ["update"], before, after));
  const sized = (desired_size: number) => ({ scaling_config: [{ desired_size }] });
  const replaced = group("aws_eks_node_group", ["create", "delete"], {}, {}, { replace_paths: [["capacity_type"]] });
  const removed = group("aws_eks_node_group", ["delete"], {}, null);
  const successor = group("aws_autoscaling_group", ["create"], null, {});

  test.each([
    ["harmless", /in place/, managed({ labels: {} }, { labels: { a: "b" } })],
    ["harmless", /in place/, managed(sized(2), sized(3))],
    ["destroys", /shrinks by 2/, managed(sized(5), sized(3))],
    ["destroys", /NoExecute/, managed({ taint: [] }, { taint: [{ key: "a", effect: "NO_EXECUTE" }] })],
    [
      "rolls-nodes",
      /launch template changed/,
      managed({ launch_template: [{ version: "1" }] }, { launch_template: [{}] }),
    ],
    ["rolls-nodes", /capacityType changed.*drained/, effectLabelOf(replaced)],
    ["rolls-nodes", /type changed/, effectLabelOf(removed, { changes: [removed, successor], drainMode: "stack" })],
    ["destroys", /drained within/, effectLabelOf(removed)],
    ["rolls-nodes", /`ekstack deploy` drains/, effectLabelOf(replaced, { changes: [replaced], drainMode: "command" })],
    ["replaces", /undrained.*another name.*ekstack drain web/, effectLabelOf(replaced, { changes: [replaced] })],
    ["destroys", /undrained.*ekstack drain web/, effectLabelOf(removed, { changes: [removed] })],
  ])("%s: %s", (effect, why, found) => {
    expect(found).toEqual([effect, expect.stringMatching(why)]);
  });

  describe("of 20 nodes that goes while another comes", () => {
    function labelBeside(size: number, renamedFrom?: string) {
      const old = group("aws_eks_node_group", ["delete"], sized(20), null);
      const added = { ...group("aws_eks_node_group", ["create"], null, sized(size)), index: "gpu" };
      const sources = { config: { nodeGroups: { gpu: { renamedFrom } } } } as unknown as SynthSources;
      return effectLabelOf(old, { changes: [old, added], drainMode: "stack", sources });
    }

    test.each([undefined, "wbe"])("is pointed out if that is smaller, and renamedFrom is %s", (renamedFrom) => {
      const note = /It runs 20 nodes, and new group "gpu" starts with 0\. .*`renamedFrom: web`/;
      expect(labelBeside(0, renamedFrom)).toEqual(["destroys", expect.stringMatching(note)]);
    });

    test("needs no note if that is as large", () => {
      expect(labelBeside(20)).toEqual(["destroys", expect.stringMatching(/then terminated$/)]);
    });

    test("is replaced if that names it in renamedFrom", () => {
      expect(labelBeside(20, "web")).toEqual(["rolls-nodes", expect.stringMatching(/^renamed to "gpu"/)]);
    });
  });
});
