// The provider makes some calls that no resource of the stacks suggests. The printed policy has to allow them too.
import { ok } from "../support/checkout";
import { withDeployer } from "../support/deployer";
import { vpcsOf } from "../support/shop";

const BOUNDARY = "arn:aws:iam::aws:policy/AdministratorAccess";

test("an add-on's role is read, a boundary is removed, and a role leaves Auto Mode's instance profile", () =>
  withDeployer(".", "eks.yaml", async (deployer) => {
    deployer.edit({
      protect: false,
      secretsEncryption: false,
      network: { zones: 2 },
      autoMode: { builtInPools: ["system"] },
      addons: { "aws-efs-csi-driver": {} },
      iam: { permissionsBoundary: BOUNDARY },
    });
    await deployer.takePolicy();
    await deployer.failsWithout("deploy", "eks:DescribePodIdentityAssociation");
    ok(await deployer.run("deploy"));

    deployer.edit({ iam: {} });
    await deployer.failsWithout("deploy", "iam:DeleteRolePermissionsBoundary");
    ok(await deployer.run("deploy"));

    await deployer.failsWithout("destroy", "iam:RemoveRoleFromInstanceProfile");
    ok(await deployer.run("destroy"));
    expect(await vpcsOf(deployer.checkout)).toEqual([]);
  }));
