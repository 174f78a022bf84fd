// A checkout whose two stacks run on the lab's Terraform Cloud, as the run roles.
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { config, nodeClass, nodePool, role } from "./builders";
import { Checkout, ok } from "./checkout";
import { cloudAccessOf, cloudCaller } from "./cloud";
import { folderWith } from "./files";
import { type Lab, until } from "./lab";

export const STACKS = ["cluster", "kube"] as const;

const STATE = {
  backend: "cloud",
  organization: "acme",
  // Nothing listens here: in the lab, a config's own host is never called.
  hostname: "127.0.0.1:1",
  project: "Platform",
  planRole: role("tfc-plan"),
  applyRole: role("tfc-apply"),
};

export class HostedCheckout extends Checkout {
  readonly call;

  constructor(lab: Lab) {
    super(lab);
    const access = cloudAccessOf(lab);
    this.call = cloudCaller(access);
    // Outside the lab this file would outrank the CLI config. Were it read here, every call would get a 401.
    const credentials = JSON.stringify({ credentials: { [access.hostname]: { token: "the-users-own" } } });
    this.env = { HOME: folderWith({ ".terraform.d/credentials.tfrc.json": credentials }) };
    this.write({ "manifests/pool.yaml": [nodeClass(), nodePool()] });
    this.configure();
  }

  configure(more: object = {}, state: object = {}) {
    const access = [{ principal: "arn:aws:iam::123456789012:user/dev", policy: "cluster-admin" }];
    const settings = { autoMode: { builtInPools: [] }, secretsEncryption: false, network: { zones: 2 }, access };
    this.write({
      "eks.yaml": config({ ...settings, tags: { team: "platform" }, state: { ...STATE, ...state }, ...more }),
    });
  }

  /** Runs `cloud setup`, and applies what it prints. Returns that root's outputs. */
  async setUp() {
    const { stdout } = ok(await this.ekstack(["cloud", "setup", "--yes"]));
    const cwd = folderWith({ "main.tf": `${stdout}\n` });
    for (const args of [["fmt", "-check", "-diff"], ["init"], ["apply", "-auto-approve"]]) {
      ok(await this.run("terraform", args, { cwd }));
    }
    await this.lab.propagate();
    return JSON.parse(ok(await this.run("terraform", ["output", "-json"], { cwd })).stdout);
  }

  /** The API's path of a stack's workspace. */
  async workspace(stack: string) {
    return `/workspaces/${(await this.call("GET", `/organizations/acme/workspaces/demo-ap-northeast-1-${stack}`)).data.id}`;
  }

  async changeWorkspace(stack: string, attributes: object) {
    const { status } = await this.call("PATCH", await this.workspace(stack), { type: "workspaces", attributes });
    expect(status).toBe(200);
  }

  /** Connects both workspaces to a new repository. `commit` commits the stacks as they were last synthesized. */
  async connectRepository() {
    const repository = folderWith();
    const connect = async (isOn: boolean) => {
      for (const stack of STACKS) {
        await this.changeWorkspace(stack, {
          "vcs-repo": isOn ? { identifier: repository } : null,
          "working-directory": isOn ? `terraform/stacks/${stack}` : "",
        });
      }
    };
    const commit = async () => {
      for (const file of STACKS.map((stack) => `stacks/${stack}/cdk.tf.json`)) {
        cpSync(join(this.outdir, file), join(repository, "terraform", file));
      }
      const script =
        "git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm Stacks";
      ok(await this.run("sh", ["-c", script], { cwd: repository }));
    };
    await connect(true);
    return { commit, disconnect: () => connect(false) };
  }

  /** Queues a run of the repository's newest commit, as a push would. Resolves to its id. */
  async queueRun(stack: string): Promise<string> {
    const id = (await this.workspace(stack)).replace("/workspaces/", "");
    return (await this.call("POST", "/runs", { relationships: { workspace: { data: { id } } } })).data.id;
  }

  /** Confirms the run if it gets that far, and resolves to the status that it ends with. */
  finishRun(id: string) {
    const ended = async () => {
      const { status, actions } = (await this.call("GET", `/runs/${id}`)).data.attributes;
      if (actions["is-confirmable"]) await this.call("POST", `/runs/${id}/actions/apply`);
      return /^(applied|errored|planned_and_finished)$/.test(status) && status;
    };
    return until(`run ${id} to end`, ended, 600);
  }

  /** Those that someone could apply now. */
  async confirmableRuns(...stacks: string[]) {
    const lists = await Promise.all(
      stacks.map(async (stack) => this.call("GET", `${await this.workspace(stack)}/runs`)),
    );
    return lists.flatMap(({ data }) => data).filter(({ attributes }) => attributes.actions["is-confirmable"]);
  }

  /** The variables of someone who has this access to the workspaces. */
  async signedIn(access: "plan" | "write") {
    const { token } = (await this.call("POST", "/_lab/tokens", { access })).data;
    const file = join(folderWith(), "terraformrc");
    const settings = readFileSync(String(this.lab.env.TF_CLI_CONFIG_FILE), "utf8");
    writeFileSync(file, settings.replace(cloudAccessOf(this.lab).token, token));
    return { TF_CLI_CONFIG_FILE: file };
  }
}
