import type { SynthesizedStack } from "../../src/clients/terraform/app";
import type { ResourceChange } from "../../src/clients/terraform/plan-json";
import { labelChanges } from "../../src/commands/plan/changes";
import { findRevertedDrift } from "../../src/commands/plan/drift";
import { predictCreations } from "../../src/commands/plan/new-outputs";
import { planText } from "../../src/commands/plan/report";
import { displayLabelsOf } from "../../src/commands/plan/wording";

function resource(address: string, before: object, after: object | null, more: object = {}): ResourceChange {
  const [type, name] = address.split(".");
  const change = { actions: [after ? "update" : "delete"], before, after, ...more };
  return { address, mode: "managed", type, name, change };
}
const changesOf = (...changes: ResourceChange[]) => labelChanges("cluster", { changes });
const textOf = (...changes: ResourceChange[]) =>
  planText({ changes: changesOf(...changes), warnings: [], stranded: [], inUse: [] });

describe("a role whose policies were attached after it was made", () => {
  const deployed = { name: "api", managed_policy_arns: [] };
  const found = { name: "api", managed_policy_arns: ["arn:aws:iam::aws:policy/ReadOnlyAccess"] };
  function driftOf(after: object | null, more?: object) {
    const planned = resource("aws_iam_role.pod_default_api", found, after, more);
    return findRevertedDrift(changesOf(planned), [resource(planned.address, deployed, found)], { changes: [planned] });
  }

  test("is no drift when an edit removes it", () => expect(driftOf(null)).toEqual([]));

  test("is no drift when an edit replaces it", () => {
    const replacement = { actions: ["delete", "create"], after_unknown: { managed_policy_arns: true } };
    expect(driftOf({ name: "other" }, replacement)).toEqual([]);
  });

  test("is drift when the plan takes them off", () => expect(driftOf(deployed)).toHaveLength(1));
});

describe("the control plane", () => {
  const labels = (before: object, after: object) =>
    changesOf(resource("aws_eks_cluster.this", before, after))
      .flatMap(displayLabelsOf)
      .join();
  const open = (...ranges: string[]) => ({
    vpc_config: [{ endpoint_public_access: ranges.length > 0, public_access_cidrs: ranges }],
  });
  const inside = (isOn: boolean) => ({ vpc_config: [{ endpoint_private_access: isOn }] });

  test.each([
    ["an upgrade", "upgrade", { version: "1.35" }, { version: "1.36" }],
    ["a first list", "lockout", open("0.0.0.0/0"), open("203.0.113.0/24")],
    ["another list", "exposure,lockout", open("198.51.100.0/24"), open("203.0.113.0/24")],
    ["a wider list", "exposure", open("203.0.113.0/25"), open("203.0.113.0/24")],
    ["no public endpoint", "lockout", open("0.0.0.0/0"), open()],
    ["no private endpoint", "lockout", inside(true), inside(false)],
    ["our own timeouts", "harmless", { timeouts: null }, { timeouts: { delete: "60m" } }],
  ])("%s is %s", (_name, expected, before, after) => expect(labels(before, after)).toBe(expected));
});

describe("an adoption", () => {
  test.each(["tags", "labels"])("shows a group's unknown %s as one value", (key) => {
    const group = { scaling_config: [{}], [key]: { team: "a" } };
    const change = resource("aws_eks_node_group.group", group, group, { after_unknown: { [key]: true } });
    expect(changesOf({ ...change, index: "web" })[0].fields).toMatchObject([
      { path: ["nodeGroups", "web", key], after: "(known after deploy)" },
    ]);
  });

  function addonText(config: object, endpoint: string, more: object = {}) {
    const json = { resource: { aws_eks_addon: { coredns: { addon_name: "coredns", ...more } } } };
    const stack = { json, sources: { config, blocks: {} } } as unknown as SynthesizedStack;
    return textOf(...predictCreations(stack, new Map([["cluster_endpoint", endpoint]])));
  }
  const adopted = { endpoint: "https://adopted", addons: { coredns: "" } };

  test("does not call a running add-on new", () => {
    expect(addonText({ adopted }, adopted.endpoint)).toMatch(/Add-on coredns\n.*\(as it is now\).*\n +it is running/);
    expect(addonText({ existingCluster: true }, "https://theirs", { count: "${1}" })).not.toContain("(new)");
  });

  test("calls it new on a later cluster of the same name", () => {
    expect(addonText({ adopted }, "(known after deploy)")).toContain("Add-on coredns  (new)");
  });
});
