import execa from "execa";
import { config, nodeClass, nodePool, object, pod } from "../support/builders";
import { type Files, folderWith } from "../support/files";
import { needing, OWN_POOLS } from "../support/fit";
import { EKSTACK } from "../support/lab";

function fit(args: string[], files: Files = {}, input = "") {
  const cwd = folderWith({ "eks.yaml": config(), ...files });
  return execa(process.execPath, [EKSTACK, "fit", ...args], { cwd, input, reject: false });
}

test("it gives each workload's verdict, with the fix for the nearest pool, and fails if one is pending", async () => {
  const pods = [pod("small"), pod("gpu", needing({ "nvidia.com/gpu": 1 })), pod("pinned", { nodeName: "i-1" })];
  const { stdout, exitCode } = await fit(["apps"], { "apps/pods.yaml": pods });
  expect(stdout).toBe(`apps/pods.yaml:1  fits  Pod "small"
  On NodePool "general-purpose"; cheapest type c6a.large.

apps/pods.yaml:10  pending  Pod "gpu"
  NodePools "general-purpose" and "system": the pod needs 1 nvidia.com/gpu, and its nodes have none.
  NodePool "system": the pod does not tolerate its taint CriticalAddonsOnly:NoSchedule.
  Fix, for NodePool "general-purpose": add a NodePool that allows g5.xlarge.

apps/pods.yaml:22  unknown  Pod "pinned"
  Its nodeName pins it to node "i-1", bypassing the scheduler.

3 workloads: 1 fits, 1 pending, 1 unknown.`);
  expect(exitCode).toBe(1);
});

test("it reads a List from stdin, prints JSON, and passes what is only unknown", async () => {
  const items = [pod("web"), pod("gated", { schedulerName: "other" })];
  const { stdout, exitCode } = await fit(
    ["-", "--json"],
    {},
    JSON.stringify({ apiVersion: "v1", kind: "List", items }),
  );
  expect(JSON.parse(stdout)).toMatchObject({
    workloads: [
      { kind: "Pod", name: "web", verdict: "fits", on: "general-purpose", instanceType: "c6a.large", reasons: [] },
      { name: "gated", verdict: "unknown", on: null, instanceType: null, reasons: [expect.stringContaining("other")] },
    ],
  });
  expect(exitCode).toBe(0);
});

test("a pool in the paths counts, and is pointed out", async () => {
  const app = [nodeClass(), nodePool("own"), pod("web", { nodeSelector: { workload: "own" } })];
  const { stdout, stderr } = await fit(["app.yaml"], { "app.yaml": app });
  expect(stdout).toContain('On NodePool "own"');
  expect(stderr).toContain('not in the project: NodeClass "general" and NodePool "own"');
});

test("a pool that check refuses is no capacity, and does not spoil its neighbour", async () => {
  const refused = nodePool("bad", "general", { expireAfter: "720h" });
  const pods = ["bad", "good"].map((name) => pod(name, { nodeSelector: { workload: name } }));
  const files = { "eks.yaml": config(OWN_POOLS), "manifests/all.yaml": [nodeClass(), refused, nodePool("good")] };
  const { stdout } = await fit(["pods.yaml"], { ...files, "pods.yaml": pods });
  expect(stdout).toMatch(/pending {2}Pod "bad"[^]*NodePool "bad": it has the error \S+ at manifests\/all.yaml:\d+/);
  expect(stdout).toContain('fits  Pod "good"');
});

const rollout = object("argoproj.io/v1alpha1", "Rollout", "web", { spec: { template: pod("web") } });

test.each<[string, Files, string]>([
  ["a missing file", {}, "does not exist"],
  ["no workload", { "app.yaml": rollout }, 'only their controllers know their pods: Rollout "web"'],
  ["a template", { "app.yaml": "kind: Pod\nmetadata:\n  name: {{ .Values.name }}\n" }, "render this first"],
  ["a broken config", { "app.yaml": pod("web"), "eks.yaml": "name: demo\n" }, "region"],
])("it cannot run with %s", async (_, files, message) => {
  const { stderr, exitCode } = await fit(["app.yaml"], files);
  expect(stderr).toContain(message);
  expect(exitCode).toBe(2);
});
