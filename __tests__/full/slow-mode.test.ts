// One cluster from first deploy to destroy, with AWS's durations, throttling, lists of one item, and a proxy.
import { object, nodeClass, nodePool, config, pod, podOn, workloadSpec } from "../support/builders";
import { Checkout, ok } from "../support/checkout";
import { startLab, until } from "../support/lab";
import { startProxy } from "../support/proxy";
import { loadBalancersOf, openShop, vpcsOf } from "../support/shop";

let checkout: Checkout;
let proxy: Awaited<ReturnType<typeof startProxy>>;
beforeAll(async () => {
  proxy = await startProxy();
  checkout = new Checkout(await startLab("--slow", "--throttle", "--page"), ".");
});
afterAll(async () => {
  proxy?.stop();
  await checkout?.lab.stop();
});

const ekstack = async (...args: string[]) => ok(await checkout.ekstack(args, { env: proxy.env }));
const configure = (more: object = {}) =>
  checkout.write({ "eks.yaml": config({ autoMode: { builtInPools: [] }, protect: false, ...more }) });

/** On the lab's clock. */
async function minutesOf(work: () => Promise<unknown>) {
  const began = await checkout.lab.moveClock(0);
  await work();
  return (Number(await checkout.lab.moveClock(0)) - Number(began)) / 60_000;
}

test("the main job", async () => {
  configure();
  expect(await minutesOf(() => ekstack("deploy", "--yes"))).toBeGreaterThan(10);
  await checkout.apply(podOn("general", "test-pod"));
  expect(await checkout.running("test-pod")).toMatchObject({ "karpenter.sh/nodepool": "general" });
  expect((await ekstack("plan")).stdout).toContain("No changes.");
  await ekstack("doctor");

  const { AWS_ENDPOINT_URL, AWS_ENDPOINT_URL_EKS } = checkout.lab.env;
  const { endpoint } = (await checkout.aws("eks", "describe-cluster", "--name", "demo")).cluster;
  const hosts = [AWS_ENDPOINT_URL, AWS_ENDPOINT_URL_EKS, endpoint].map((url) => new URL(url).host);
  expect([...proxy.reached].sort()).toEqual(hosts.sort());
});

test("a roll of 20 nodes, which takes longer than the provider would wait", async () => {
  // A new node may get the address, and so the name, of one that has gone.
  const uids = async (): Promise<string[]> =>
    (await checkout.get("nodes", "--selector=role=web")).items.map(({ metadata }) => metadata.uid);
  const web = { size: 20, labels: { role: "web" }, taints: [{ key: "web", effect: "NoSchedule" }] };
  configure({ nodeGroups: { web } });
  await ekstack("deploy", "--yes");
  await checkout.apply(
    object("apps/v1", "Deployment", "web", {
      spec: workloadSpec(
        "web",
        { nodeSelector: web.labels, tolerations: [{ key: "web", operator: "Exists" }] },
        { replicas: 3 },
      ),
    }),
  );
  const old = await uids();
  expect(old).toHaveLength(20);

  configure({ nodeGroups: { web: { ...web, metadataHopLimit: 2 } } });
  expect(await minutesOf(() => ekstack("deploy", "--yes"))).toBeGreaterThan(100);
  await until("20 new nodes", async () => {
    const now = await uids();
    return now.length === 20 && !now.some((uid) => old.includes(uid));
  });
});

test("a NodeClass whose node takes 30 minutes to go outlasts Terraform's token, and no deploy fails", async () => {
  checkout.write({ "manifests/batch.yaml": [nodeClass("batch"), nodePool("batch", "batch")] });
  await ekstack("deploy", "--yes");
  await checkout.apply(pod("job", { nodeSelector: { workload: "batch" }, terminationGracePeriodSeconds: 1800 }));
  await checkout.running("job");

  checkout.remove("manifests/batch.yaml");
  const minutes = await minutesOf(async () => {
    await checkout.deploy("kube");
    await until("the class to go", async () =>
      /NotFound/.test((await checkout.kubectl(["get", "nodeclass/batch"])).all),
    );
  });
  expect(minutes).toBeGreaterThan(30);
});

test("ekstack deploy goes on with a new token when a deletion outlasts the first", async () => {
  const job = { ...pod("job", { terminationGracePeriodSeconds: 1800 }), metadata: { name: "job", namespace: "team" } };
  checkout.write({ "manifests/team.yaml": [object("v1", "Namespace", "team"), job] });
  await ekstack("deploy", "--yes");
  await until("the pod to run", async () => (await checkout.get("pod/job", "-n", "team")).status.phase === "Running");

  checkout.remove("manifests/team.yaml");
  expect((await ekstack("deploy", "--yes")).stderr).toContain("Continuing with a new one.");
  expect((await checkout.kubectl(["get", "namespace/team"])).all).toContain("NotFound");
});

test("destroy, with load balancers and a pod that takes 30 minutes to end", async () => {
  await openShop(checkout);
  await checkout.apply(pod("job", { nodeSelector: { workload: "general" }, terminationGracePeriodSeconds: 1800 }));
  await checkout.running("job");
  expect(await minutesOf(() => ekstack("destroy", "--yes"))).toBeGreaterThan(40);
  expect([await vpcsOf(checkout), await loadBalancersOf(checkout)]).toEqual([[], []]);
});
