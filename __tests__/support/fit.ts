import { readConfig } from "../../src/config/read";
import { configuredCapacity } from "../../src/fit/configured-capacity";
import { type Capacity, createFitChecker, type Workload, workloadOf } from "../../src/fit/fit";
import { reasonText } from "../../src/fit/report";
import { documentFromValue } from "../../src/yaml/parse";
import { config, nodeClass, nodePool, object, pod } from "./builders";

export const ZONE = "topology.kubernetes.io/zone";
export const ARCH = "kubernetes.io/arch";
export const TYPE = "node.kubernetes.io/instance-type";
export const HOSTNAME = "kubernetes.io/hostname";
export const trait = (name: string) => `eks.amazonaws.com/instance-${name}`;
export const is = (key: string, ...values: string[]) => ({ key, operator: "In", values });

export const container = (requests: object = {}, more: object = {}) => ({
  name: "app",
  image: "app",
  resources: { limits: requests },
  ...more,
});
export const needing = (requests: object) => ({ containers: [container(requests)] });

export const selecting = (nodeSelector: object) => pod("web", { nodeSelector });

export const workload = (kind: string, spec: object = {}, more: object = {}, name = "web") =>
  object("apps/v1", kind, name, {
    spec: { template: { metadata: { labels: { app: name } }, spec: { containers: [container()], ...spec } }, ...more },
  });
export const deployment = (replicas: number, spec: object = {}) => workload("Deployment", spec, { replicas });

/** A pool of the class "general" with these requirements. */
export const pool = (requirements: object[], spec: object = {}, template: object = {}, name = "own") =>
  nodePool(name, "general", { requirements, ...template }, spec);

export const OWN_POOLS = { autoMode: { builtInPools: [] } };
export const groups = (nodeGroups: object, more: object = {}) => ({ autoMode: false, nodeGroups, ...more });

/** The verdict on `subject` under this config, with these objects, and its reasons as one text. */
export function judge(subject: object, settings: object = {}, objects: object[] = [], more: Partial<Capacity> = {}) {
  const { value, findings } = readConfig(documentFromValue(JSON.parse(JSON.stringify(config(settings))), "eks.yaml"));
  if (!value || findings.length) throw new Error(JSON.stringify(findings));
  const capacity = { ...configuredCapacity(value.config, [nodeClass(), ...objects, subject]), ...more };
  const { verdict, on, instanceType, reasons } = createFitChecker(capacity)(workloadOf(subject) as Workload);
  return { verdict, on: on.map(({ name }) => name).join(), instanceType, why: reasons.map(reasonText).join("\n") };
}

export const fits = (on: string, instanceType: unknown = expect.any(String)) => ({
  verdict: "fits",
  on,
  instanceType,
  why: "",
});
const not = (verdict: string) => (why: string | RegExp) => ({
  verdict,
  on: "",
  instanceType: undefined,
  why: typeof why === "string" ? expect.stringContaining(why) : expect.stringMatching(why),
});
export const pending = not("pending");
export const unknown = not("unknown");
