import { rmSync } from "node:fs";
import { join } from "node:path";
import execa from "execa";
import { terraformProgram } from "../project/state";
import { Failure } from "../source/failure";
import type { SynthesizedStack } from "./app";
import { outlasting } from "./interrupt";

export interface Diagnostic {
  severity: "error" | "warning";
  summary: string;
  detail: string;
  address?: string;
}

export interface Change {
  actions: string[];
  before: unknown;
  after: unknown;
  replace_paths?: (string | number)[][];
}

export interface ResourceChange {
  address: string;
  mode: "managed" | "data" | "ephemeral";
  type: string;
  name: string;
  index?: string | number;
  /** Set on an object that an earlier deploy replaced, and has not yet deleted. */
  deposed?: string;
  change: Change;
  action_reason?: string;
}

/** The parts of `terraform show -json` that are read. */
export interface PlanJson {
  resource_changes?: ResourceChange[];
  output_changes?: Record<string, Change>;
}

type Result = execa.ExecaReturnValue & { all?: string };

/** Terraform, or whatever `TERRAFORM_BINARY_NAME` names, in the folder of one stack. */
export class Terraform {
  private readonly binary = terraformProgram();

  constructor(readonly stack: SynthesizedStack) {}

  /** Returns what the command printed, and throws if it failed. */
  async run(...args: string[]): Promise<string> {
    return this.checked(await this.attempt(args), args).stdout;
  }

  async init(): Promise<void> {
    await this.run("init", "-input=false", "-no-color");
  }

  /** The plan is absent when Terraform refused to make one; the diagnostics then say why. */
  async plan(...flags: string[]): Promise<{ plan?: PlanJson; diagnostics: Diagnostic[] }> {
    const file = join(this.stack.folder, "ekstack.tfplan");
    const args = ["plan", "-json", "-input=false", `-out=${file}`, ...flags];
    try {
      const result = await this.attempt(args);
      const diagnostics = result.stdout
        .split("\n")
        .filter((line) => line.startsWith("{"))
        .flatMap((line) => (JSON.parse(line) as { diagnostic?: Diagnostic }).diagnostic ?? []);
      if (diagnostics.some(({ severity }) => severity === "error")) return { diagnostics };
      this.checked(result, args);
      return { plan: JSON.parse(await this.run("show", "-json", file)) as PlanJson, diagnostics };
    } finally {
      rmSync(file, { force: true });
    }
  }

  /** Runs a command that changes things, with its output on stderr. */
  async change(command: "apply" | "destroy", ...flags: string[]): Promise<void> {
    const color = process.stderr.isTTY ? [] : ["-no-color"];
    const args = [command, "-input=false", "-compact-warnings", ...color, ...flags];
    this.checked(await this.attempt(args, { stdio: ["ignore", process.stderr, process.stderr] }), args);
  }

  private async attempt(args: string[], options: execa.Options = {}): Promise<Result> {
    const env = { TF_IN_AUTOMATION: "1" };
    const cwd = this.stack.folder;
    const settings = { cwd, env, reject: false, all: true, maxBuffer: 2 ** 30, ...options };
    const result = await outlasting(() => execa(this.binary, args, settings));
    if ("code" in result && result.code === "ENOENT") {
      const fix =
        "install Terraform 1.10 or later. To plan in the lab, put `npx ekstack lab exec --` before the command.";
      throw new Failure(`${this.binary} is not on PATH.`, fix);
    }
    return result;
  }

  private checked(result: Result, [command]: string[]): Result {
    if (!result.failed) return result;
    throw new Failure(`${this.binary} ${command} failed in stack ${this.stack.name}.\n${result.all ?? ""}`.trimEnd());
  }
}
