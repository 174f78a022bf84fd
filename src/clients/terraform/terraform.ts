import { cpSync, existsSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import execa from "execa";
import { createPrivateTempFolder } from "../../data/folders";
import { valueAt } from "../../data/values";
import { Failure } from "../../diagnostics/failure";
import { terraformBinary } from "../../project/state";
import type { CloudBlock, RemoteWorkspace } from "../terraform-cloud/remote-workspace";
import type { SynthesizedStack } from "./app";
import { resendSecretValuesFlags, stubUnavailableCharts } from "./chart-retry";
import { Interrupted, runDeferringInterrupts } from "./interrupt";
import { type Diagnostic, parseDiagnostics, isErrorDiagnostic, type PlanJson, type SavedPlan } from "./plan-json";

type CommandResult = execa.ExecaReturnValue & { all?: string };

interface PlanSettings {
  isSpeculative?: boolean;
  needsJson?: boolean;
}

/**
 * A flag for commands that write state. Without it, Terraform refuses unless its minor version matches that of the
 * Terraform Cloud workspace, although every version that the stacks allow can read the state of the others.
 */
export const IGNORE_REMOTE_VERSION = "-ignore-remote-version";

/** Runs of `terraform init` are queued, because two that share a plugin cache can collide. */
let lastInit: Promise<unknown> = Promise.resolve();

let planFiles: { folder: string; count: number } | undefined;

const pendingDiscards: (() => Promise<void>)[] = [];

/**
 * Runs `work`, and then discards the saved plans that it did not apply. On Terraform Cloud a saved plan is a run, which
 * anyone could apply later.
 */
export async function withSavedPlanCleanup<T>(work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } finally {
    await Promise.allSettled(pendingDiscards.splice(0).map((discard) => discard()));
  }
}

/** Runs Terraform, or the program in `TERRAFORM_BINARY_NAME`, in one stack's folder. It runs `init` when needed. */
export class Terraform {
  private readonly binary = terraformBinary();
  /** The path of a copy of the stack's folder, if Terraform cannot run in the original. */
  private copy?: string;
  private readonly stubbedAddresses = new Set<string | undefined>();
  private workspace?: Promise<RemoteWorkspace | undefined>;

  constructor(readonly stack: Omit<SynthesizedStack, "json" | "warnings" | "sources"> & { json?: object }) {
    if (stack.variant) this.runInCopy("");
  }

  /** Returns what the command printed, and throws if it failed. */
  async run(...args: string[]): Promise<string> {
    return this.throwIfFailed(await this.tryRun(args), args).stdout;
  }

  /** The stack's workspace, if Terraform Cloud runs its plans and applies. */
  remoteWorkspace(): Promise<RemoteWorkspace | undefined> {
    return (this.workspace ??= this.findWorkspace());
  }

  /**
   * Makes a plan, and saves it to be applied unless it is speculative. Its JSON takes seconds to read, so a plan
   * without changes has none unless `needsJson` is set.
   */
  async plan(flags: string[] = [], options: PlanSettings = {}): Promise<SavedPlan> {
    const plan = await this.planOnce(flags, options);
    const errors = plan.diagnostics.filter(isErrorDiagnostic);
    const moreFlags = resendSecretValuesFlags(errors).filter((flag) => !flags.includes(flag));
    const warnings = this.stubCharts(errors);
    if (moreFlags.length + warnings.length === 0) return plan;
    const retriedPlan = await this.plan([...flags, ...moreFlags], options);
    return { ...retriedPlan, diagnostics: [...warnings, ...retriedPlan.diagnostics] };
  }

  /** Writes a stub for each chart that could not be downloaded, for the next plan. Returns a warning for each. */
  private stubCharts(errors: readonly Diagnostic[]): Diagnostic[] {
    const newErrors = errors.filter(({ address }) => !this.stubbedAddresses.has(address));
    for (const { address } of newErrors) this.stubbedAddresses.add(address);
    return stubUnavailableCharts(newErrors, this.stack.json, this.copy ?? this.stack.folder);
  }

  private async planOnce(flags: string[], { isSpeculative, needsJson = false }: PlanSettings): Promise<SavedPlan> {
    planFiles ??= { folder: createPrivateTempFolder(), count: 0 };
    const file = join(planFiles.folder, `${this.stack.name}-${++planFiles.count}.tfplan`);
    const workspace = await this.remoteWorkspace();
    if (workspace) return this.planRemotely(workspace, flags, needsJson, isSpeculative ? undefined : file);
    const args = ["plan", "-json", "-input=false", "-detailed-exitcode", `-out=${file}`, ...flags];
    const result = await this.tryRun(args);
    const diagnostics = parseDiagnostics(result.stdout);
    const hasChanges = result.exitCode === 2;
    if ((!result.failed && !needsJson) || diagnostics.some(isErrorDiagnostic))
      return { hasChanges: false, json: {}, diagnostics };
    if (!hasChanges) this.throwIfFailed(result, args);
    return { hasChanges, file, json: JSON.parse(await this.run("show", "-json", file)) as PlanJson, diagnostics };
  }

  /** A remote run prints text even with `-json`, so its plan and its diagnostics are read from the API. */
  private async planRemotely(
    workspace: RemoteWorkspace,
    flags: string[],
    needsJson: boolean,
    file?: string,
  ): Promise<SavedPlan> {
    if (file) workspace.assertCanApply();
    const args = ["plan", "-input=false", "-no-color", ...(file ? [`-out=${file}`] : []), ...flags];
    const result = await this.tryRun(args);
    const runId = /\/runs\/(run-\w+)/.exec(result.stdout)?.[1];
    if (!runId) throw this.toFailure(result, args);
    if (file) pendingDiscards.push(() => workspace.discard(runId));
    const { hasChanges, json, log, isFailed } = await workspace.readPlan(runId, needsJson);
    const diagnostics = parseDiagnostics(log);
    // A policy, or a runner that could not sign in, fails a run with no diagnostic.
    if ((isFailed || result.failed) && !diagnostics.some(isErrorDiagnostic)) throw this.toFailure(result, args);
    return { hasChanges, file: hasChanges ? file : undefined, json, diagnostics };
  }

  private async findWorkspace(): Promise<RemoteWorkspace | undefined> {
    const cloud = valueAt(this.stack.json, ["terraform", "cloud"]) as CloudBlock | undefined;
    if (!cloud || process.env.TF_FORCE_LOCAL_BACKEND) return undefined;
    // This triggers the first `init`, which creates the workspace if it does not exist.
    await this.tryRun(["version"]);
    const workspace = await (await import("../terraform-cloud/remote-workspace")).RemoteWorkspace.find(cloud);
    // Terraform assumes that it runs in the workspace's working directory, and uploads the folder that this path is
    // relative to. So it has to run in a copy at that path.
    if (workspace?.workingDirectory) this.runInCopy(workspace.workingDirectory);
    return workspace;
  }

  private runInCopy(subfolder: string): void {
    const { folder, variant } = this.stack;
    this.copy = join(createPrivateTempFolder(), join("/", subfolder));
    cpSync(folder, this.copy, { recursive: true, filter: (path) => basename(path) !== ".terraform" });
    if (variant) writeFileSync(join(this.copy, "cdk.tf.json"), JSON.stringify(variant, null, 2));
  }

  /** Runs a command whatever its exit code. `init` takes seconds, so it runs only if Terraform asks for it. */
  async tryRun(args: string[]): Promise<CommandResult> {
    const needsFirstInit = !existsSync(join(this.stack.folder, ".terraform", "terraform.tfstate"));
    const firstResult = needsFirstInit ? undefined : await this.runOnce(args);
    if (firstResult && !(firstResult.exitCode === 1 && /(terraform|tofu) init/.test(firstResult.all ?? "")))
      return firstResult;
    const initArgs = ["init", "-input=false", "-no-color"];
    const initRun = lastInit.then(async () => this.throwIfFailed(await this.runOnce(initArgs), initArgs));
    lastInit = initRun.catch((error: unknown) => (error instanceof Interrupted ? Promise.reject(error) : undefined));
    lastInit.catch(() => undefined);
    await initRun;
    return this.runOnce(args);
  }

  spawn(args: string[], options: execa.Options = {}): execa.ExecaChildProcess {
    // Terraform and its providers spend a quarter of their time collecting garbage, unless they may use more memory.
    const env = { TF_IN_AUTOMATION: "1", GOGC: process.env.GOGC ?? "400" };
    const dataDirEnv = this.copy && { TF_DATA_DIR: join(this.stack.folder, ".terraform") };
    const settings = {
      cwd: this.copy ?? this.stack.folder,
      env: { ...env, ...dataDirEnv },
      reject: false,
      maxBuffer: 2 ** 30,
    };
    const start = (): execa.ExecaChildProcess => execa(this.binary, args, { ...settings, ...options });
    if (args[0] !== "state") return start();
    // `terraform state` commands write backups of a local state to new files, which only the user may read.
    const umask = process.umask(0o077);
    try {
      return start();
    } finally {
      process.umask(umask);
    }
  }

  private async runOnce(args: string[]): Promise<CommandResult> {
    const result = await runDeferringInterrupts(() => this.spawn(args, { all: true }));
    if ("code" in result && result.code === "ENOENT") {
      const fix = "install Terraform 1.10 or later. For the lab, put `npx ekstack lab exec --` before the command.";
      throw new Failure(`${this.binary} is not on PATH.`, fix);
    }
    return result;
  }

  private throwIfFailed(result: CommandResult, args: string[]): CommandResult {
    if (result.failed) throw this.toFailure(result, args);
    return result;
  }

  private toFailure({ all = "" }: CommandResult, [command]: string[]): Failure {
    return new Failure(`${this.binary} ${command} failed in stack ${this.stack.id}.\n${all}`.trimEnd());
  }
}
