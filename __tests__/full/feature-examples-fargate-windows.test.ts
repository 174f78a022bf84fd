// The examples of Fargate and of Windows nodes.
import { type Checkout, ok } from "../support/checkout";
import { testFeatureExamples } from "../support/feature-examples";

const dnsRuns = (checkout: Checkout) => checkout.kubectl(["-n", "kube-system", "rollout", "status", "deploy/coredns"]);

testFeatureExamples({
  fargate: {
    pods: { web: { "eks.amazonaws.com/compute-type": "fargate" } },
    async more(checkout) {
      ok(await dnsRuns(checkout));
      expect((await checkout.get("pod", "web")).metadata.annotations.CapacityProvisioned).toMatch(/^0.5 ?vCPU.* 2 ?GB/);
    },
  },
  windows: {
    pods: { iis: { "kubernetes.io/os": "windows" } },
    async more(checkout) {
      ok(await dnsRuns(checkout));
    },
  },
});
