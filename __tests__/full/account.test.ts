// One cluster meets another account's credentials, erased outputs, a neighbour in its region, and renamed groups.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { config, role } from "../support/builders";
import { Checkout, ok, unwrapped } from "../support/checkout";
import { startLab } from "../support/lab";
import { planOf } from "../support/plans";

const OTHER_ACCOUNT = "was deployed to AWS account 123456789012, but these credentials are of account 111122223333.";
const admin = (name: string) => ({ principal: role(name), policy: "cluster-admin" });
const settings = (more: object = {}) =>
  config({
    network: { zones: 2 },
    manifests: false,
    nodeGroups: { web: { size: { min: 0, desired: 2, max: 3 } } },
    ...more,
  });

let checkout: Checkout;
let otherAccount: NodeJS.ProcessEnv;
const edit = (more: object = {}) => checkout.write({ "eks.yaml": settings(more) });
const stateFile = (stack: string, name = "demo") =>
  join(String(checkout.lab.env.EKSTACK_STATE_DIR), `${name}-ap-northeast-1/${stack}.tfstate`);
const stateText = (stack: string) => readFileSync(stateFile(stack), "utf8");

beforeAll(async () => {
  checkout = new Checkout(await startLab());
  edit();
  await checkout.deploy("cluster", "kube");
  const assume = ["--role-arn", "arn:aws:iam::111122223333:role/other", "--role-session-name", "other"];
  const { Credentials } = await checkout.aws("sts", "assume-role", ...assume);
  otherAccount = {
    AWS_ACCESS_KEY_ID: Credentials.AccessKeyId,
    AWS_SECRET_ACCESS_KEY: Credentials.SecretAccessKey,
    AWS_SESSION_TOKEN: Credentials.SessionToken,
  };
  // The provider waits two minutes for the caller's role to appear.
  checkout.env = otherAccount;
  await checkout.aws(
    "iam",
    "create-role",
    "--role-name",
    "other",
    "--assume-role-policy-document",
    '{"Statement": []}',
  );
  checkout.env = {};
});
afterEach(() => {
  checkout.env = {};
});
afterAll(() => checkout?.lab.stop());

/** Runs `work` on a state that has no record of its account and has these outputs, and then restores the state. */
async function withUnrecordedAccount(stack: string, outputs: Record<string, string>, work: () => Promise<void>) {
  const saved = stateText(stack);
  const state = JSON.parse(saved);
  state.resources = state.resources.filter(({ name }: { name: string }) => name !== "account");
  for (const [name, value] of Object.entries(outputs)) state.outputs[name].value = value;
  writeFileSync(stateFile(stack), JSON.stringify(state));
  await work().finally(() => writeFileSync(stateFile(stack), saved));
}

describe("another account's credentials", () => {
  test.each([
    ["cluster", ["apply"]],
    ["kube", ["apply"]],
    ["cluster", ["apply", "-refresh-only"]],
    ["kube", ["destroy"]],
  ])("are refused by stack %s in terraform %j, and the state stays as it is", async (stack, command) => {
    const before = stateText(stack);
    const result = await checkout.terraform(stack, [...command, "-auto-approve"], otherAccount);
    expect(unwrapped(result)).toContain(OTHER_ACCOUNT);
    expect(result.exitCode).toBe(1);
    expect(stateText(stack)).toBe(before);
  });

  test("are refused by recover", async () => {
    const result = await checkout.ekstack(["recover", "--yes"], { env: otherAccount });
    expect([result.exitCode, unwrapped(result)]).toEqual([1, expect.stringContaining(OTHER_ACCOUNT)]);
  });

  test.each(["cluster", "kube"])("are refused by a state of %s from before the record", (stack) =>
    withUnrecordedAccount(stack, {}, async () => {
      expect(unwrapped(await checkout.tryPlan(stack, otherAccount))).toContain(OTHER_ACCOUNT);
    }),
  );

  test("where no output names the account, a namesake of the deployed cluster is refused", async () => {
    await withUnrecordedAccount("cluster", { node_role_arn: "", cluster_endpoint: "https://elsewhere" }, async () => {
      expect(await checkout.refusal("cluster")).toContain("does not run in AWS account 123456789012");
    });
    await withUnrecordedAccount("cluster", { node_role_arn: "" }, async () => {
      expect(await checkout.plan("cluster")).toEqual(["terraform_data.account will be created"]);
    });
  });
});

test("after a refused destroy, an edit of the admins is refused, and the unedited config deploys", async () => {
  const pipeline = await checkout.lab.credentialsOf("pipeline");
  edit({ protect: false });
  await checkout.synth();
  expect(unwrapped(await checkout.terraform("cluster", ["destroy", "-auto-approve"]))).toContain("is protected");
  expect(JSON.parse(stateText("cluster")).outputs).toEqual({});

  edit({ creatorAdmin: false, access: [admin("platfrom")] });
  expect(await checkout.refusal("cluster")).toContain("cannot be checked for removing an admin");

  edit();
  checkout.env = pipeline;
  await checkout.deploy("cluster");
  expect(JSON.parse(stateText("cluster")).outputs.cluster_admins.value).toEqual(["arn:aws:iam::123456789012:user/dev"]);
});

describe("a group that takes the place of another", () => {
  async function planned(gpu: object) {
    edit({ nodeGroups: { gpu: { size: { min: 0, max: 10 }, ...gpu } } });
    const { changes, fields } = await planOf(checkout);
    const size = fields.find(({ path }: { path: string }) => path === "nodeGroups.gpu.size.desired");
    const old = changes.find(({ address }: { address: string }) => address === 'aws_eks_node_group.group["web"]');
    return { size: size?.after, effect: old.effect, why: old.why };
  }

  test("starts at its own size, and the plan points that out", async () => {
    expect(await planned({})).toEqual({
      size: 0,
      effect: "destroys",
      why: expect.stringContaining("renamedFrom: web"),
    });
  });

  test("starts at the live size with renamedFrom", async () => {
    const expected = { size: 2, effect: "rolls-nodes", why: expect.stringContaining('renamed to "gpu"') };
    expect(await planned({ renamedFrom: "web" })).toEqual(expected);
  });
});

test("the lab filters NAT gateways by tag", async () => {
  const named = async (name: string) =>
    (await checkout.aws("ec2", "describe-nat-gateways", "--filter", `Name=tag:Name,Values=${name}`)).NatGateways;
  expect(await named("demo-*")).toHaveLength(1);
  expect(await named("second-*")).toEqual([]);
});

test("recover restores the records of a lost state", async () => {
  edit();
  rmSync(String(checkout.lab.env.EKSTACK_STATE_DIR), { recursive: true });
  ok(await checkout.ekstack(["recover", "--yes"]));
  expect([await checkout.plan("cluster"), await checkout.plan("kube")]).toEqual([[], []]);
});

test("a second cluster in the region is not taken for the first, by deploy or by recover", async () => {
  checkout.write({ "eks.yaml": settings({ name: "second", formerClusters: ["ap-northeast-1/demo"], nodeGroups: {} }) });
  expect(ok(await checkout.ekstack(["recover", "--yes"])).all).toContain("Nothing to recover");
  ok(await checkout.ekstack(["deploy", "--yes"]));
  const [firstAddress] = /eipalloc-\w+/.exec(stateText("cluster")) ?? [];
  expect(readFileSync(stateFile("cluster", "second"), "utf8")).not.toContain(firstAddress);
});
