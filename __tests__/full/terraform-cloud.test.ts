// Hosted workspaces that are connected to a repository, lose their state, and are destroyed.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { namespace } from "../support/builders";
import { ok } from "../support/checkout";
import { ROOT } from "../support/files";
import { HostedCheckout, STACKS } from "../support/hosted";
import { startLab, until } from "../support/lab";
import { loadBalancersOf, openShop, vpcsOf } from "../support/shop";

let checkout: HostedCheckout;
beforeAll(async () => {
  checkout = new HostedCheckout(await startLab());
  for (const file of ["manifests/storageclass-gp3.yaml", "manifests/ingressclass-alb.yaml"])
    checkout.write({ [file]: readFileSync(join(ROOT, file), "utf8") });
  checkout.configure({ protect: false });
  await checkout.setUp();
  ok(await checkout.ekstack(["deploy", "--yes"]));
  await openShop(checkout);
});
afterAll(() => checkout?.lab.stop());

async function refusesToDestroy(words: string, env = {}) {
  const { exitCode, stderr } = await checkout.ekstack(["destroy", "--yes"], { env });
  expect(stderr).toContain(words);
  expect(exitCode).toBe(1);
  expect(await loadBalancersOf(checkout)).toHaveLength(2);
}

test("with a token that may only plan, destroy stops before the load balancers go", async () => {
  await refusesToDestroy("Your token may not apply", await checkout.signedIn("plan"));
});

describe("connected to a repository", () => {
  let repository: Awaited<ReturnType<HostedCheckout["connectRepository"]>>;

  beforeAll(async () => {
    checkout.configure({ protect: false, logging: { retentionDays: 365 } }, { runTrigger: true });
    checkout.write({ "manifests/team.yaml": namespace("team") });
    ok(await checkout.ekstack(["cloud", "setup", "--yes"]));
    repository = await checkout.connectRepository();
  });
  afterAll(() => repository.disconnect());

  test("plan works, and deploy and destroy say why they cannot", async () => {
    expect(ok(await checkout.ekstack(["plan"])).stdout).toMatch(/logging.retentionDays[^]*Namespace "team"/);
    expect((await checkout.ekstack(["deploy", "--yes"])).stderr).toContain("applies only what is committed");
    await refusesToDestroy("applies only what is committed");
  });

  test("a commit is applied to cluster, and to kube by the run that this triggers", async () => {
    await repository.commit();
    await checkout.queueRun("cluster");
    for (const stack of STACKS) {
      const run = await until(`a run of ${stack}`, async () => (await checkout.confirmableRuns(stack))[0]);
      expect((await checkout.ekstack(["recover", "--yes"])).stderr).toContain(`Run ${run.id} holds workspace`);
      expect(await checkout.finishRun(run.id)).toBe("applied");
    }
    expect((await checkout.get("namespace", "team")).status.phase).toBe("Active");
    expect((await checkout.aws("logs", "describe-log-groups")).logGroups).toMatchObject([{ retentionInDays: 365 }]);
  });
});

test("recover writes the state of a workspace that is on another version of Terraform", async () => {
  ok(await checkout.terraform("cluster", ["state", "rm", "aws_cloudwatch_log_group.cluster"]));
  await checkout.changeWorkspace("cluster", { "terraform-version": "1.14.0" });
  expect(ok(await checkout.ekstack(["recover", "--yes"])).stdout).toContain("1 resource of cluster");
  await checkout.changeWorkspace("cluster", { "terraform-version": "1.15.5" });
});

test("destroy leaves nothing", async () => {
  const triggers = `${await checkout.workspace("kube")}/run-triggers?filter[run-trigger][type]=inbound`;
  expect((await checkout.call("GET", triggers)).data).toHaveLength(1);
  ok(await checkout.ekstack(["destroy", "--yes"]));
  expect([await vpcsOf(checkout), await loadBalancersOf(checkout)]).toEqual([[], []]);
});
