// Edits are planned and then applied under running workloads. What the plan foretold has to be what happens.
import { config, nodeClass, nodePool, object, workloadSpec } from "./builders";
import { Checkout, ok } from "./checkout";
import { startLab, until } from "./lab";

interface Files {
  settings: Record<string, unknown>;
  group: Record<string, unknown>;
  labels: Record<string, string>;
  template: Record<string, unknown>;
  pool: Record<string, unknown>;
  nodeClass: Record<string, unknown>;
}

/** Each edit is made on top of those before it. One that strands a workload or is refused is taken back. */
export function testPlanPredictions(kind: "pool" | "group", edits: [title: string, edit: Partial<Files>][]) {
  let checkout: Checkout;
  let deployed: Files = {
    settings: {},
    group: { instanceTypes: ["t3.medium"], size: { min: 1, desired: 2, max: 5 }, labels: { role: "web" } },
    labels: { role: "web" },
    template: {},
    pool: { limits: { cpu: 1000 }, disruption: { budgets: [{ nodes: "100%" }], consolidateAfter: "Never" } },
    nodeClass: {},
  };

  function write(files: Files) {
    const capacity =
      kind === "pool" ? { autoMode: { builtInPools: [] } } : { autoMode: false, nodeGroups: { web: files.group } };
    const { spec } = nodePool("general", "general", files.template).spec.template;
    const pool = nodePool(
      "general",
      "general",
      {},
      { ...files.pool, template: { metadata: { labels: files.labels }, spec } },
    );
    checkout.write({
      "eks.yaml": config({ version: "1.35", drain: { timeoutSeconds: 40 }, ...capacity, ...files.settings }),
      "manifests/all.yaml": kind === "pool" ? [nodeClass("general", files.nodeClass), pool] : [],
    });
  }

  const nodes = async () => (await checkout.get("nodes")).items.map(({ metadata }) => metadata.name) as string[];
  const pods = async () => (await checkout.get("pods")).items.filter(({ metadata }) => !metadata.deletionTimestamp);
  const serving = () =>
    until("three pods to run, and no node to be on its way out", async () => {
      const all = await pods();
      const isLeaving = ({ metadata, spec }) =>
        metadata.deletionTimestamp || spec.taints?.some(({ key }) => /disrupted/.test(key));
      const isSettled = !(await checkout.get("nodes")).items.some(isLeaving);
      return isSettled && all.length === 3 && all.every(({ status }) => status.phase === "Running");
    });

  beforeAll(async () => {
    checkout = new Checkout(await startLab());
    await checkout.lab.credentialsOf("dev");
    write(deployed);
    ok(await checkout.ekstack(["deploy", "--yes"]));
    const containers = [{ name: "web", image: "nginx", resources: { requests: { cpu: "700m" } } }];
    const spec = workloadSpec(
      "web",
      { containers, nodeSelector: { role: "web", "kubernetes.io/arch": "amd64" } },
      { replicas: 3 },
    );
    await checkout.apply(object("apps/v1", "Deployment", "web", { spec }));
    await serving();
  });
  afterAll(() => checkout?.lab.stop());

  test.each(edits)("%s", async (_title, edit) => {
    const entries = Object.entries(deployed).map(([part, was]) => [part, { ...was, ...edit[part] }]);
    const edited = Object.fromEntries(entries) as Files;
    const old = await nodes();
    write(edited);
    const { stdout, exitCode } = await checkout.ekstack(["plan", "--json"]);
    if (!stdout) {
      const { all, failed } = await checkout.cdktf(["deploy", "cluster", "kube", "--auto-approve"]);
      return expect([exitCode, failed, /: (Creating|Modifying|Destroying)\.\.\./.test(all)]).toEqual([1, true, false]);
    }
    const { changes, stranded } = JSON.parse(stdout);

    if (stranded.some(({ name }) => name === "web")) {
      // Plain Terraform does not stop for it. Either its drain refuses, or pods stay Pending once their nodes are renewed.
      const result = await checkout.tryDeploy("cluster", "kube");
      if (result.failed) expect(result.all).toMatch(/nowhere\s+to\s+run|has\s+no\s+node|PodEvictionFailure/);
      else {
        ok(await checkout.kubectl(kind === "pool" ? ["delete", "nodeclaims", "--all"] : ["delete", "pods", "--all"]));
        const doctor = await until("doctor to find a pod that fits nowhere", async () => {
          const { stdout } = await checkout.ekstack(["doctor"]);
          return /pod-fits-nowhere|pod-no-room|nodepool-/.test(stdout) && stdout;
        });
        expect([doctor, (await pods()).map(({ status }) => status.phase)]).toEqual([
          doctor,
          expect.arrayContaining(["Pending"]),
        ]);
      }
      write(deployed);
      await checkout.deploy("cluster", "kube");
      return void (await serving());
    }

    await checkout.deploy("cluster", "kube");
    const replaced = Math.max(0, ...changes.map(({ roll }) => roll?.nodes ?? 0));
    const gone = async () => {
      const now = await nodes();
      return old.filter((name) => !now.includes(name)).length;
    };
    await until(`${replaced} nodes to go`, async () => (await gone()) >= replaced);
    await serving();
    expect(await gone()).toBe(replaced);
    deployed = edited;
  });
}
