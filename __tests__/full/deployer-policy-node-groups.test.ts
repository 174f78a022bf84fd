// The examples with node groups are deployed, changed and destroyed by a role that has the printed policy and nothing else.
import { expectPolicySuffices, withDeployer } from "../support/deployer";

test.each(["change-node-group", "migrate-to-auto-mode"])("%s", (example) =>
  withDeployer(`examples/${example}`, "eks.yaml", async (deployer) => {
    await deployer.takePolicy();
    await expectPolicySuffices(deployer);
  }),
);
