// What the plan says of an edit has to be what happens to the nodes of a NodePool.
import { role } from "../support/builders";
import { testPlanPredictions } from "../support/plan-predictions";

const requiring = (key: string, ...values: string[]) => ({ requirements: [{ key, operator: "In", values }] });
const CATEGORY = "eks.amazonaws.com/instance-category";
const TAINT = [{ key: "only", effect: "NoSchedule" }];

testPlanPredictions("pool", [
  ["a tag", { settings: { tags: { team: "a" } } }],
  ["an access entry", { settings: { access: [{ principal: role("dev"), policy: "view" }] } }],
  ["a higher limit", { pool: { limits: { cpu: 2000 } } }],
  ["a limit below the workload", { pool: { limits: { cpu: 1 } } }],
  ["a weight", { pool: { weight: 5 } }],
  ["a label added", { labels: { tier: "a" } }],
  ["the selected label renamed", { labels: { role: "other" } }],
  ["a taint", { template: { taints: TAINT } }],
  ["a taint that only discourages", { template: { taints: [{ key: "only", effect: "PreferNoSchedule" }] } }],
  ["narrower requirements that the nodes meet", { template: requiring(CATEGORY, "c", "m", "r", "t") }],
  ["requirements that the nodes do not meet", { template: requiring(CATEGORY, "r") }],
  ["wider requirements", { template: requiring(CATEGORY, "r", "m") }],
  ["another architecture than the pods select", { template: requiring("kubernetes.io/arch", "arm64") }],
  ["a larger disk", { nodeClass: { ephemeralStorage: { size: "100Gi" } } }],
  ["a tag on the class", { nodeClass: { tags: { team: "a" } } }],
  ["another range for the VPC", { settings: { network: { cidr: "10.9.0.0/16" } } }],
  ["a skipped minor", { settings: { version: "1.37" } }],
  ["the next minor", { settings: { version: "1.36" } }],
]);
