// The nodes that `cost` foresees against those that the lab launches.
import { sum } from "es-toolkit/math/sum";
import { HOURS_PER_MONTH, PRICE_TABLE, SPOT_PRICE_RATIO } from "../../src/eks/prices";
import { config, nodeClass } from "../support/builders";
import { Checkout, ok } from "../support/checkout";
import { startLab, until } from "../support/lab";
import { WORKLOAD_SETS } from "../support/workload-sets";

let checkout: Checkout;
beforeAll(async () => {
  checkout = new Checkout(await startLab());
  checkout.write({ "eks.yaml": config({ autoMode: { builtInPools: [] } }), "manifests/class.yaml": nodeClass() });
  await checkout.deploy("cluster", "kube");
});
afterAll(() => checkout?.lab.stop());

test.each(WORKLOAD_SETS)("$title", async ({ pool, workloads }) => {
  checkout.write({ "set.yaml": [pool, ...workloads] });
  const { items } = JSON.parse(ok(await checkout.ekstack(["cost", "set.yaml", "--json"])).stdout);
  const foreseen = sum(
    items.filter(({ name }) => /^NodePool own: \w+\.\w+( spot)?$/.test(name)).map(({ monthly }) => monthly),
  );

  // The pool comes once all pods wait, so that they are packed together, as consolidation would leave them.
  const count = sum(workloads.map(({ spec }) => spec.replicas ?? 0));
  const pods = async () => (await checkout.get("pods")).items.filter(({ metadata }) => metadata.labels.app !== "agent");
  await checkout.apply(...workloads);
  await until(
    "the pods",
    async () => (await pods()).filter(({ status }) => status.conditions?.length).length === count,
  );
  await checkout.apply(pool);
  await until("the pods to run", async () => (await pods()).every(({ status }) => status.phase === "Running"));
  const launched = (await checkout.get("nodes")).items.map(({ metadata: { labels } }) => {
    const share = labels["karpenter.sh/capacity-type"] === "spot" ? SPOT_PRICE_RATIO : 1;
    return Number(PRICE_TABLE.instances[labels["node.kubernetes.io/instance-type"]]) * share * HOURS_PER_MONTH;
  });

  ok(await checkout.kubectl(["delete", "deployments,daemonsets,nodepools", "--all"]));
  await until("an empty cluster", async () => (await checkout.get("nodes,pods")).items.length === 0);
  expect(Math.abs(foreseen / sum(launched) - 1)).toBeLessThanOrEqual(0.1);
});
