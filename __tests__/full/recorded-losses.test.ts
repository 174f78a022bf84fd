// The records that refuse where the outputs are gone, and those of what the stack adopted.
import { config } from "../support/builders";
import { Checkout, ok } from "../support/checkout";
import { startLab } from "../support/lab";
import { offered } from "../support/stateful-cluster";

const profile = (namespace: string) => ({ jobs: { selectors: [{ namespace }] } });

let checkout: Checkout;
let adopted: object;
const use = (more: object = {}) =>
  checkout.write({ "eks.yaml": config({ network: { zones: 2 }, fargateProfiles: profile("jobs"), ...more }) });

beforeAll(async () => {
  checkout = new Checkout(await startLab());
  use({ nodeGroups: { web: { size: 1, roleName: "shared" } } });
  await checkout.deploy("cluster");
  const { Role } = await checkout.aws("iam", "get-role", "--role-name", "shared");
  const { AttachedPolicies } = await checkout.aws("iam", "list-attached-role-policies", "--role-name", "shared");
  const policies = AttachedPolicies.map(({ PolicyArn }: { PolicyArn: string }) => PolicyArn);
  const shared = { trust: Role.AssumeRolePolicyDocument.Statement, policies };
  adopted = { endpoint: "https://before.example.com", roles: { shared } };
});
afterAll(() => checkout?.lab.stop());

test("an adopted role is not deleted with its last group, and retain keeps it with its policies", async () => {
  use({ adopted, nodeGroups: { web: { size: 1, roleName: "shared" } } });
  await checkout.deploy("cluster");
  use({ adopted });
  expect(offered("retain", await checkout.refusal("cluster"))).toEqual(["aws_iam_role.role_shared"]);
  expect(await checkout.planUnguarded("cluster")).toContain("aws_iam_role.role_shared will be destroyed");
  use({ adopted, retain: ["aws_iam_role.role_shared"] });
  const destroyed = (await checkout.plan("cluster")).filter((line) => line.endsWith("destroyed"));
  expect(destroyed).toContainEqual(expect.stringContaining("aws_eks_node_group"));
  expect(destroyed).not.toContainEqual(expect.stringMatching(/^aws_iam_role/));
});

test("a Fargate profile is neither dropped nor replaced, also after a refused destroy has erased the outputs", async () => {
  const groups = { adopted, nodeGroups: { web: { size: 1, roleName: "shared" } } };
  use({ ...groups, fargateProfiles: profile("other") });
  expect(offered("allowLoss", await checkout.refusal("cluster"))).toEqual(["FargateProfile/jobs"]);

  use({ ...groups, protect: false });
  await checkout.synth();
  expect((await checkout.terraform("cluster", ["destroy", "-auto-approve"])).all).toContain("is protected");
  expect(ok(await checkout.terraform("cluster", ["output", "-json"])).stdout).not.toContain("ekstack_protected");
  use({ ...groups, fargateProfiles: {} });
  expect(await checkout.refusal("cluster")).toContain('listed_under_allowLoss["FargateProfile/jobs"]');
  expect(await checkout.planUnguarded("cluster")).toContain(
    'aws_eks_fargate_profile.profile["jobs"] will be destroyed',
  );
});
