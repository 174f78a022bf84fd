// The lab cluster of the random walk: it deploys a snapshot of the files, and says what that did.
import { rmSync } from "node:fs";
import { join } from "node:path";
import execa from "execa";
import { type ApiFaults, startApiFaults } from "./api-faults";
import { Checkout, linkCode } from "./checkout";
import { startLab } from "./lab";
import { countByKind, type Inventory, lostBetween, takeInventory, waitForControllers } from "./walk-judge";
import { type Snapshot, startWorkloads } from "./walk-project";

/** `unchanged` is a deploy that succeeded with nothing to do, and `crashed` is an internal error of ekstack. */
export type Outcome = "deployed" | "unchanged" | "refused" | "failed" | "timed-out" | "crashed";

export interface DeployResult {
  outcome: Outcome;
  output: string;
  stderr: string;
  lost: string[];
}

const STEP_TIMEOUT_SECONDS = 180;
/** After each 401 a deploy plans and applies again, with a new token. */
const FAULTY_STEP_TIMEOUT_SECONDS = 600;
const FIRST_DEPLOY_TIMEOUT_SECONDS = 600;

/** A stack trace that only passes through the user's main.ts is not ekstack's. */
const INTERNAL_ERROR = /This is a bug in ekstack|^\s+at .*\/(src|stacks)\/\S+\.ts:\d+/m;

/** What the judge has to see at the start. If it missed a kind, the walk would pass without testing it. */
const STARTING_COUNTS = {
  FileSystem: 1,
  Ingress: 1,
  LoadBalancer: 2,
  LogGroup: 2,
  PersistentVolume: 6,
  PersistentVolumeClaim: 6,
  Service: 1,
  Volume: 6,
};

function outcomeOf({ exitCode, killed, all = "" }: execa.ExecaReturnValue): Outcome {
  if (INTERNAL_ERROR.test(all)) return "crashed";
  if (killed) return "timed-out";
  if (exitCode === 0) return /^Deployed /m.test(all) ? "deployed" : "unchanged";
  if (exitCode === 1) return "refused";
  return exitCode === 2 ? "failed" : "crashed";
}

export const isApplied = ({ outcome }: DeployResult) => outcome === "deployed" || outcome === "unchanged";

export class WalkCluster {
  private written: Snapshot = {};
  private inventory: Inventory = [];

  private constructor(
    readonly checkout: Checkout,
    readonly faults?: ApiFaults,
  ) {}

  /** Starts a lab, and deploys `files` to it with the product in the folder `code`. */
  static async start(code: string, files: Snapshot, { withFaults = false } = {}) {
    const lab = await startLab();
    const cluster = new WalkCluster(new Checkout(lab), withFaults ? await startApiFaults(lab) : undefined);
    try {
      await cluster.build(code, files);
    } catch (error) {
      await cluster.stop();
      throw error;
    }
    return cluster;
  }

  /** Each inventory is compared with the one before, so a deletion that comes late is seen by the next call. */
  async deploy(files: Snapshot): Promise<DeployResult> {
    const result = await this.runDeploy(files, this.faults ? FAULTY_STEP_TIMEOUT_SECONDS : STEP_TIMEOUT_SECONDS);
    const outcome = outcomeOf(result);
    if (outcome !== "refused" && outcome !== "unchanged") await waitForControllers(this.checkout);
    const before = this.inventory;
    this.inventory = await takeInventory(this.checkout);
    return { outcome, output: result.all ?? "", stderr: result.stderr, lost: lostBetween(before, this.inventory) };
  }

  recover(files: Snapshot) {
    this.write(files);
    return this.checkout.run(process.execPath, ["bin/ekstack.js", "recover", "--yes"]);
  }

  /** Replaces the checkout's files with these. */
  write(files: Snapshot) {
    for (const [top] of Object.keys(this.written).map((path) => path.split("/")))
      rmSync(join(this.checkout.lab.dir, top), { recursive: true, force: true });
    this.checkout.write(files);
    this.written = files;
  }

  stop() {
    this.faults?.stop();
    return this.checkout.lab.stop();
  }

  private async build(code: string, files: Snapshot) {
    linkCode(this.checkout.lab.dir, code);
    // This is a link into the product, which a write would follow.
    this.checkout.remove("main.ts");
    const result = await this.runDeploy(files, FIRST_DEPLOY_TIMEOUT_SECONDS);
    if (result.failed) throw new Error(`The walk's first deploy failed:\n${result.all}`);
    await startWorkloads(this.checkout);
    this.inventory = await takeInventory(this.checkout);
    expect(countByKind(this.inventory)).toEqual(STARTING_COUNTS);
  }

  private async runDeploy(files: Snapshot, timeoutSeconds: number) {
    const { dir, env } = this.checkout.lab;
    this.write(files);
    // The `ekstack` on the lab's PATH is always today's, and the linked one may be a released one.
    const deploy = execa(process.execPath, ["bin/ekstack.js", "deploy", "--yes"], {
      cwd: dir,
      env,
      extendEnv: false,
      input: "",
      reject: false,
      all: true,
    });
    // This is Ctrl-C, after which the state is saved. The timeout of execa would kill ekstack and leave Terraform running.
    const timer = setTimeout(() => deploy.kill("SIGINT"), timeoutSeconds * 1000);
    return deploy.finally(() => clearTimeout(timer));
  }
}
