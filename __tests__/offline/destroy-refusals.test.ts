import { assertTargetMatchesState } from "../../src/commands/destroy/preflight";
import { StackState } from "../../src/commands/destroy/stack-state";
import { role } from "../support/builders";

const OURS = "123456789012";
const OTHER = "111122223333";
const CLUSTER = { aws_eks_cluster: `arn:aws:eks:ap-northeast-1:${OURS}:cluster/demo` };

/** A state with one resource of each type, which has this ARN. */
function stateOf(arns: Record<string, string>) {
  const resources = Object.entries(arns).map(([type, arn]) => ({
    mode: "managed",
    type,
    name: "this",
    instances: [{ attributes: { arn } }],
  }));
  return StackState.pull({ run: async () => JSON.stringify({ resources }) });
}

async function destroying(arns: Record<string, string>, account: string, target: object = {}) {
  const caller = { account, arn: `arn:aws:iam::${account}:user/dev` };
  const states = { cluster: await stateOf(arns), kube: await stateOf({}) };
  assertTargetMatchesState({ caller, target: { name: "demo", region: "ap-northeast-1", ...target } }, states);
}

test.each([
  ["a cluster", CLUSTER],
  ["what was added to someone else's cluster", { aws_iam_role: role("nodes") }],
])("%s is destroyed only from the account that it is in", async (_, arns) => {
  await expect(destroying(arns, OURS)).resolves.toBeUndefined();
  await expect(destroying(arns, OTHER)).rejects.toThrow(`deployed to account ${OURS}`);
});

test("a resource of the user's own in the caller's account does not stand for the cluster", async () => {
  const arns = { ...CLUSTER, aws_iam_role: `arn:aws:iam::${OTHER}:role/reader` };
  await expect(destroying(arns, OTHER)).rejects.toThrow(`deployed to account ${OURS}`);
});

test.each([{ name: "dev" }, { region: "eu-west-1" }])("a config with %j does not reach this state", async (target) => {
  await expect(destroying(CLUSTER, OURS, target)).rejects.toThrow(`its state holds ${CLUSTER.aws_eks_cluster}`);
});

test("an empty state belongs to no account", async () => {
  await expect(destroying({}, OTHER)).resolves.toBeUndefined();
});

test("a state that has no ARN belongs to the account that it records", async () => {
  const instances = [{ attributes: { input: { value: { id: OURS } } } }];
  const resources = [{ mode: "managed", type: "terraform_data", name: "account", instances }];
  expect((await StackState.pull({ run: async () => JSON.stringify({ resources }) })).accounts).toEqual([OURS]);
});
