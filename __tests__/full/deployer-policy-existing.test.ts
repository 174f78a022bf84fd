// The examples for an existing VPC or cluster are deployed, changed and destroyed
// by a role that has the printed policy and nothing else.
import { role } from "../support/builders";
import { consoleCluster } from "../support/console-cluster";
import { expectPolicySuffices, withDeployer } from "../support/deployer";
import { ownersNetwork, withRealIds } from "../support/owners-network";

test("existing-vpc", () =>
  withDeployer("examples/existing-vpc", "eks.yaml", async (deployer) => {
    const { checkout, text } = deployer;
    checkout.write({ "eks.yaml": withRealIds(text, await ownersNetwork(checkout.lab)) });
    await deployer.takePolicy();
    await expectPolicySuffices(deployer);
  }));

test("existing-cluster", () =>
  withDeployer("examples/existing-cluster", "eks.yaml", async (deployer) => {
    const { checkout } = deployer;
    const { active } = await consoleCluster(checkout, "from-the-console");
    const mode = "--access-config=authenticationMode=API_AND_CONFIG_MAP";
    await checkout.aws("eks", "update-cluster-config", "--name=from-the-console", mode);
    await active();
    await deployer.takePolicy();

    // Its owner lets the deployer in.
    const entry = ["--cluster-name=from-the-console", `--principal-arn=${role("deployer")}`];
    const policy = "--policy-arn=arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy";
    await checkout.aws("eks", "create-access-entry", ...entry);
    await checkout.aws("eks", "associate-access-policy", ...entry, policy, "--access-scope=type=cluster");
    await expectPolicySuffices(deployer);
  }));
