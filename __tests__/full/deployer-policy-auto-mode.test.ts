// The examples with Auto Mode are deployed, changed and destroyed by a role that has the printed policy and nothing else.
import { expectPolicySuffices, withDeployer } from "../support/deployer";

test.each([
  ["custom-pools", "eks.yaml"],
  ["dev-and-prod", "dev.yaml"],
  ["dev-and-prod", "prod.yaml"],
])("%s/%s", (example, file) =>
  withDeployer(`examples/${example}`, file, async (deployer) => {
    await deployer.takePolicy();
    await expectPolicySuffices(deployer);
  }),
);
