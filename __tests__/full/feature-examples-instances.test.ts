// The examples of GPU instances and of a custom role and image.
import { localChart, reservation, roleFor } from "../support/examples";
import { testFeatureExamples } from "../support/feature-examples";

testFeatureExamples({
  gpu: {
    async prepare(checkout) {
      await reservation(checkout, "g6.2xlarge", 1, "inference");
      return { charts: { efa: await localChart(checkout, "aws-efa-k8s-device-plugin") } };
    },
    pods: { train: { role: "training" }, serve: { "karpenter.sh/capacity-type": "reserved" } },
    async more(checkout) {
      const { items } = await checkout.get("nodes", "-l", "role=training");
      expect(new Set(items.map(({ metadata }) => metadata.labels["topology.kubernetes.io/zone"])).size).toBe(1);
      expect(await checkout.aws("ec2", "describe-placement-groups")).toMatchObject({
        PlacementGroups: [{ Strategy: "cluster" }],
      });
    },
  },
  "own-role-and-image": {
    async prepare(checkout) {
      await roleFor(checkout, "eks-cluster", "eks.amazonaws.com", "AmazonEKSClusterPolicy");
      const name = "/aws/service/canonical/ubuntu/eks/24.04/1.35/stable/current/amd64/hvm/ebs-gp3/ami-id";
      const { Parameter } = await checkout.aws("ssm", "get-parameter", "--name", name);
      return { nodeGroups: { ubuntu: { ami: Parameter.Value } } };
    },
    pods: { report: { image: "ubuntu" } },
    async more(checkout) {
      expect((await checkout.get("serviceaccount/reports")).metadata).toMatchObject({
        labels: { team: "finance" },
        annotations: { "example.com/owner": "finance@example.com" },
      });
      const [group] = (await checkout.aws("autoscaling", "describe-auto-scaling-groups")).AutoScalingGroups;
      expect(group.MixedInstancesPolicy.InstancesDistribution).toMatchObject({
        OnDemandBaseCapacity: 1,
        OnDemandPercentageAboveBaseCapacity: 0,
      });
    },
  },
});
