import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { Checkout, ok, unwrapped } from "./checkout";
import { startLab } from "./lab";
import { vpcsOf } from "./shop";

interface Policy {
  Statement: { Action: string[] }[];
}

/** A role that has the policy which `explain` prints, and nothing else. */
export class Deployer {
  private env!: NodeJS.ProcessEnv;
  policy!: Policy;

  constructor(
    readonly checkout: Checkout,
    private readonly file = "eks.yaml",
  ) {}

  get text() {
    return readFileSync(join(this.checkout.lab.dir, this.file), "utf8");
  }

  edit(more: object) {
    this.checkout.write({ [this.file]: { ...parse(this.text), ...more } });
  }

  async takePolicy() {
    const { stdout, stderr } = ok(await this.checkout.ekstack(["explain", "--deployer-policy", "--config", this.file]));
    expect(stderr).not.toContain("The policy does not have the actions");
    await this.hold((this.policy = JSON.parse(stdout)));
  }

  async hold(policy: Policy) {
    const { checkout } = this;
    const named = ["--role-name", "deployer"];
    if (!this.env) {
      this.env = await checkout.lab.credentialsOf("deployer");
      await checkout.aws(
        "iam",
        "detach-role-policy",
        ...named,
        "--policy-arn=arn:aws:iam::aws:policy/AdministratorAccess",
      );
    }
    await checkout.aws(
      "iam",
      "put-role-policy",
      ...named,
      "--policy-name=p",
      "--policy-document",
      JSON.stringify(policy),
    );
    await checkout.lab.propagate();
  }

  run(command: string) {
    return this.checkout.ekstack([command, "--yes", "--config", this.file], { env: this.env });
  }

  async failsWithout(command: string, action: string) {
    const Statement = this.policy.Statement.map((each) => ({
      ...each,
      Action: each.Action.filter((name) => name !== action),
    }));
    await this.hold({ ...this.policy, Statement: Statement.filter(({ Action }) => Action.length) });
    const result = await this.run(command);
    expect([action, result.failed]).toEqual([action, true]);
    expect(unwrapped(result)).toContain(action);
    await this.hold(this.policy);
  }

  /** What IAM has refused so far, whether or not the caller minded. */
  get denied() {
    const log = readFileSync(join(this.checkout.lab.dir, ".ekstack/lab/logs/iam.log"), "utf8");
    return [...new Set(log.split("\n").filter((line) => line.startsWith("denied")))];
  }
}

/** Runs `use` with a deployer in a new lab, whose checkout is a copy of `source`. */
export async function withDeployer(source: string, file: string, use: (deployer: Deployer) => Promise<void>) {
  const lab = await startLab();
  try {
    await use(new Deployer(new Checkout(lab, source), file));
  } finally {
    await lab.stop();
  }
}

/** Deploys, changes and destroys the config under the policy that the deployer holds. IAM must refuse nothing. */
export async function expectPolicySuffices(deployer: Deployer) {
  const before = await vpcsOf(deployer.checkout);
  ok(await deployer.run("deploy"));

  const groups = Object.entries(parse(deployer.text).nodeGroups ?? {});
  const nodeGroups = groups.map(([key, group]) => [key, { ...(group as object), instanceTypes: ["m7g.large"] }]);
  deployer.edit({ protect: false, tags: { team: "platform" }, nodeGroups: Object.fromEntries(nodeGroups) });
  ok(await deployer.run("deploy"));
  ok(await deployer.run("destroy"));
  expect(await vpcsOf(deployer.checkout)).toEqual(before);
  expect(deployer.denied).toEqual([]);
}
