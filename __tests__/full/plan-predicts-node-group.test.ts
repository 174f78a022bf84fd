// What the plan says of an edit has to be what happens to the nodes of a node group.
import { testPlanPredictions } from "../support/plan-predictions";

const TAINT = [{ key: "only", effect: "NoSchedule" }];

testPlanPredictions("group", [
  ["a tag", { group: { tags: { team: "a" } } }],
  ["a label added", { group: { labels: { role: "web", tier: "a" } } }],
  ["the selected label renamed", { group: { labels: { role: "other" } } }],
  ["a taint", { group: { taints: TAINT } }],
  ["a policy", { group: { policies: ["arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"] } }],
  ["a third node", { group: { size: { min: 1, desired: 3, max: 5 } } }],
  ["back to two", { group: { size: { min: 1, desired: 2, max: 5 } } }],
  ["one node, which is too few", { group: { size: { min: 1, desired: 1, max: 5 } } }],
  ["a larger type", { group: { instanceTypes: ["m5.large"] } }],
  ["another architecture than the pods select", { group: { instanceTypes: ["t4g.medium"] } }],
  ["spot", { group: { capacityType: "spot" } }],
  ["a wider update", { group: { update: { maxUnavailable: 2 } } }],
  ["another IP family", { settings: { ipFamily: "ipv6" } }],
  ["self-managed", { group: { type: "selfManaged", update: undefined } }],
]);
