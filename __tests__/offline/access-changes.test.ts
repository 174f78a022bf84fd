import type { ResourceChange } from "../../src/clients/terraform/plan-json";
import { labelChanges } from "../../src/commands/plan/changes";
import { planAsJson } from "../../src/commands/plan/combined-plan";
import { planMarkdown } from "../../src/commands/plan/markdown";
import { planText } from "../../src/commands/plan/report";
import { role } from "../support/builders";

type Action = "create" | "delete";
const DEV = role("dev");

function resource(action: Action, type: string, name: string, index: string | number, values: object): ResourceChange {
  const sides = action === "create" ? { before: null, after: values } : { before: values, after: null };
  const address = `${type}.${name}[${JSON.stringify(index)}]`;
  return { address, mode: "managed", type, name, index, change: { actions: [action], ...sides } };
}
const entry = (action: Action, key = DEV, principal_arn = key) =>
  resource(action, "aws_eks_access_entry", "principal", key, { principal_arn });
const policy = (action: Action, name: string, key = DEV, principal_arn = key) =>
  resource(action, "aws_eks_access_policy_association", "principal", `${key} AmazonEKS${name}Policy`, {
    principal_arn,
    policy_arn: `arn:aws:eks::aws:cluster-access-policy/AmazonEKS${name}Policy`,
  });
const planOf = (...changes: ResourceChange[]) => ({
  changes: labelChanges("cluster", { changes }),
  warnings: [],
  stranded: [],
  inUse: [],
});

test("a new entry and its policy are one change, except in JSON", () => {
  const plan = planOf(entry("create"), policy("create", "ClusterAdmin"));
  expect(planText(plan, { isBrief: true }).split("\n")).toEqual([
    `access       Access of ${DEV}  (new)`,
    `    access.principal: ${DEV}`,
    "    access.policy: cluster-admin",
    "",
    "1 change: 1 access.",
  ]);
  expect(planMarkdown(plan).match(/Access of/g)).toHaveLength(1);
  expect(planMarkdown(plan)).toContain("\n| **access** |  | `access.policy` | `(none)` | `cluster-admin` |");
  expect(planAsJson(plan)).toHaveProperty("changes.length", 2);
});

test("the entry of Auto Mode's nodes and its policy are one change", () => {
  const principal_arn = role("nodes");
  const plan = planOf(
    resource("create", "aws_eks_access_entry", "nodes", 0, { principal_arn, type: "EC2" }),
    resource("create", "aws_eks_access_policy_association", "nodes", 0, { principal_arn, policy_arn: "a/b" }),
  );
  expect(planText(plan)).toMatch(/^harmless +The access entry of [^]*\n1 change: 1 harmless\.$/);
});

test("a deleted entry takes its policies with it", () => {
  const text = planText(planOf(policy("delete", "View"), policy("delete", "Edit"), entry("delete")));
  expect(text).toMatch(
    /view → \(none\)\n.*edit → \(none\)\n +its principal can no longer call the cluster\n\n1 change/,
  );
});

test("a policy that is deleted is not hidden behind one that is added", () => {
  expect(planText(planOf(policy("delete", "Edit"), policy("create", "View")))).toContain("2 changes: 1 destroys");
});

test("principals stay apart, even while their ARNs are unknown", () => {
  const unknown = "(known after deploy)";
  const changes = ["a", "b"].flatMap((key) => [entry("create", key, unknown), policy("create", "View", key, unknown)]);
  expect(planText(planOf(...changes))).toContain("2 changes: 2 access.");
});
