// The printed policy has actions that are really needed, and the lab's IAM refuses a role that lacks one.
import { ok } from "../support/checkout";
import { withDeployer } from "../support/deployer";
import { vpcsOf } from "../support/shop";

test(
  "without any one of a sample of its actions, the deploy or the destroy fails",
  () =>
    withDeployer(".", "eks.yaml", async (deployer) => {
      deployer.edit({ protect: false, network: { zones: 2 } });
      await deployer.takePolicy();
      for (const action of [
        "ec2:DescribeAvailabilityZones",
        "ec2:CreateSubnet",
        "iam:PassRole",
        "iam:CreateServiceLinkedRole",
        "kms:CreateGrant",
        "eks:AssociateAccessPolicy",
      ]) {
        await deployer.failsWithout("deploy", action);
      }
      ok(await deployer.run("deploy"));
      for (const action of [
        "elasticloadbalancing:DescribeLoadBalancers",
        "eks:DeleteCluster",
        "iam:DetachRolePolicy",
      ]) {
        await deployer.failsWithout("destroy", action);
      }
      ok(await deployer.run("destroy"));
      expect(await vpcsOf(deployer.checkout)).toEqual([]);
    }),
  30 * 60_000,
);
