// The examples of a separate pod network and of hybrid nodes.
import { type Checkout, ok } from "../support/checkout";
import { localChart, transitGateway } from "../support/examples";
import { testFeatureExamples } from "../support/feature-examples";

const addressOf = async (checkout: Checkout, pod: string) => (await checkout.get("pod", pod)).status.podIP;

testFeatureExamples({
  "pod-network": {
    pods: { "on-pool": { "karpenter.sh/nodepool": "general" }, "on-group": { role: "web" } },
    async more(checkout) {
      for (const pod of ["on-pool", "on-group"]) expect(await addressOf(checkout, pod)).toMatch(/^100\.64\./);
      expect((await checkout.aws("ec2", "describe-flow-logs")).FlowLogs).toMatchObject([{ TrafficType: "REJECT" }]);
      const { cluster } = await checkout.aws("eks", "describe-cluster", "--name", "pod-network");
      expect(cluster.zonalShiftConfig).toEqual({ enabled: true });
    },
  },
  "hybrid-nodes": {
    prepare: async (checkout) => ({
      hybridNodes: { gatewayId: await transitGateway(checkout) },
      charts: { cilium: await localChart(checkout, "cilium") },
    }),
    async beforePods(checkout) {
      const stranger = await checkout.ekstack(["lab", "join", "10.81.0.11"]);
      expect(stranger.stderr).toContain("10.81.0.11 is in none of its remote node networks");
      ok(await checkout.ekstack(["lab", "join", "10.80.0.11"]));
    },
    pods: { "on-premises": { "eks.amazonaws.com/compute-type": "hybrid" } },
    async more(checkout) {
      expect(await addressOf(checkout, "on-premises")).toMatch(/^10\.85\./);
    },
  },
});
