import { appendFileSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import execa from "execa";
import { quoteTerraformString } from "../../../src/data/terraform-escaping";
import type { Account } from "../../aws/account";
import { credentialsBlock } from "../../host/cloud-access";
import { providerMirrorBlock, envChangesFor } from "../../host/environment";
import type { LabFolder, LabConnectionInfo } from "../../host/folder";
import { programPathOf } from "../../host/install";
import { LabProcess } from "../../host/processes";
import { dynamicCredentials } from "./dynamic-credentials";
import { type PlanJson, redactPlan, type ProviderSchemas } from "./redact";
import type { PlanResult, Run, Runner } from "./run";

/** The only programs on a run's PATH, apart from Terraform. */
const PROGRAMS_ON_PATH = ["/bin/sh", "/bin/sleep"];
/** The environment variables that keep a run inside the lab. Workspace variables cannot override them. */
const PROTECTED_ENV_VARS = /^(AWS_ENDPOINT_URL|AWS_EC2_METADATA_DISABLED$|CHECKPOINT_DISABLE$|SSL_CERT_FILE$)/;

interface PhaseContext {
  cwd: string;
  env: Record<string, string>;
  /** Runs Terraform with its output in the phase's log, and resolves to its exit code. */
  runAndLog(...args: string[]): Promise<number | undefined>;
}

/** Runs the real Terraform in a separate folder for each run, with neither Node nor the AWS CLI on its PATH. */
export class TerraformRunner implements Runner {
  private readonly terraform = programPathOf("tools", "terraform");
  /** A cache of provider schemas, keyed by the content of the dependency lock file. */
  private readonly schemas = new Map<string, Promise<ProviderSchemas>>();

  constructor(
    private readonly folder: LabFolder,
    private readonly account: Account,
  ) {}

  plan(run: Run, token: string): Promise<PlanResult | undefined> {
    return this.runPhase(run, "plan", token, async (context) => {
      const lockFileContent = await this.initConfiguration(run, context);
      const flags = ["-json", "-input=false", "-lock=false", "-detailed-exitcode", "-out=terraform.tfplan"];
      const exitCode = await context.runAndLog("plan", ...flags, ...planFlags(run));
      if (exitCode !== 0 && exitCode !== 2) return undefined;
      const json = JSON.parse(await this.captureOutput(context, "show", "-json", "terraform.tfplan")) as PlanJson;
      const schemas =
        this.schemas.get(lockFileContent) ??
        this.captureOutput(context, "providers", "schema", "-json").then(JSON.parse);
      this.schemas.set(lockFileContent, schemas as Promise<ProviderSchemas>);
      return { hasChanges: exitCode === 2, json, redacted: redactPlan(json, (await schemas) as ProviderSchemas) };
    });
  }

  async apply(run: Run, token: string): Promise<boolean> {
    const args = ["apply", "-json", "-input=false", "-lock=false", "terraform.tfplan"];
    return (await this.runPhase(run, "apply", token, (context) => context.runAndLog(...args))) === 0;
  }

  /** Unpacks and initializes the configuration. Returns its lock file. */
  private async initConfiguration(
    { id, configuration, workspace, options }: Run,
    context: PhaseContext,
  ): Promise<string> {
    const root = this.folder.path("runs", id, "config");
    await execa("tar", ["-xzf", "-", "-C", root], { input: configuration.archive });
    const variables = [...workspace.variables.values()]
      .filter(({ category }) => category === "terraform")
      .map(({ key, value, hcl }) => ({ key, value: hcl ? value : quoteTerraformString(value) }));
    const lines = new Map([...variables, ...options.variables].map(({ key, value }) => [key, `${key} = ${value}\n`]));
    writeFileSync(join(context.cwd, "terraform.tfvars"), [...lines.values()].join(""));
    // The lab has only one Terraform version, whichever version the workspace specifies.
    await this.captureOutput(context, "init", "-input=false", "-no-color", "-ignore-remote-version");
    // With a checksum in the lock file, each command would hash the 1.2 GB of the AWS provider again.
    const file = join(context.cwd, ".terraform.lock.hcl");
    const lockFileContent = readFileSync(file, { encoding: "utf8", flag: "a+" }).replace(/hashes = \[[^\]]*\]/g, "");
    writeFileSync(file, lockFileContent);
    return lockFileContent;
  }

  private async runPhase<T>(
    run: Run,
    phase: "plan" | "apply",
    token: string,
    work: (context: PhaseContext) => Promise<T>,
  ): Promise<T | undefined> {
    const { folder } = this;
    const name = `${run.id}-${phase}`;
    const log = (run[phase].logFile = folder.logPath(name));
    // The CLI treats the first three lines of an apply log as a header, and does not print them.
    writeFileSync(log, `Terraform\non the lab's runner\nInitializing plugins and modules...\n`);
    try {
      const env = await this.environment(run, phase, token);
      const cwd = join(folder.path("runs", run.id, "config"), run.workspace.attributes["working-directory"]);
      const runAndLog: PhaseContext["runAndLog"] = async (...args) => {
        const { signal } = run.cancellation;
        signal.throwIfAborted();
        const terraform = new LabProcess(folder, name, [this.terraform, ...args], { env, cwd });
        signal.addEventListener("abort", () => terraform.interrupt());
        await terraform.ended;
        return terraform.exitCode;
      };
      return await work({ cwd, env, runAndLog });
    } catch (error) {
      appendFileSync(log, `Setup failed: ${error instanceof Error ? error.message : String(error)}\n`);
      return undefined;
    }
  }

  private async environment(run: Run, phase: "plan" | "apply", token: string): Promise<Record<string, string>> {
    const { folder } = this;
    const connectionInfo = folder.readConnectionInfo() as LabConnectionInfo;
    const home = folder.path("runs", run.id);
    if (phase === "plan") {
      for (const part of ["bin", "config"]) mkdirSync(join(home, part), { recursive: true });
      for (const program of [this.terraform, ...PROGRAMS_ON_PATH])
        symlinkSync(program, join(home, "bin", basename(program)));
    }
    writeFileSync(
      join(home, "terraformrc"),
      providerMirrorBlock(folder) + credentialsBlock(connectionInfo.cloudHostname, token),
    );
    const envVariables = [...run.workspace.variables.values()].filter(({ category }) => category === "env");
    const variables = Object.fromEntries(envVariables.map(({ key, value }) => [key, value]));
    const protectedEnvVars = Object.entries(envChangesFor(folder, connectionInfo, {}).env).filter(([name]) =>
      PROTECTED_ENV_VARS.test(name),
    );
    return {
      GOGC: "400",
      ...variables,
      ...(await dynamicCredentials(this.account, run, phase, variables)),
      ...Object.fromEntries(protectedEnvVars),
      HTTP_PROXY: connectionInfo.awsEndpoint,
      HOME: home,
      PATH: join(home, "bin"),
      TF_CLI_CONFIG_FILE: join(home, "terraformrc"),
      TF_CLOUD_HOSTNAME: connectionInfo.cloudHostname,
      // With this set, the `cloud` block only stores the state, and does not start another remote run.
      TF_FORCE_LOCAL_BACKEND: "1",
      TFC_RUN_ID: run.id,
      TFC_AGENT_VERSION: "1.25.0",
      TFC_WORKSPACE_NAME: run.workspace.attributes.name,
    };
  }

  private async captureOutput({ cwd, env }: PhaseContext, ...args: string[]): Promise<string> {
    return (await execa(this.terraform, args, { cwd, env, extendEnv: false })).stdout;
  }
}

function planFlags({ options }: Run): string[] {
  return [
    ...(options["is-destroy"] ? ["-destroy"] : []),
    ...(options["refresh-only"] ? ["-refresh-only"] : []),
    `-refresh=${options.refresh}`,
    ...options["target-addrs"].map((address) => `-target=${address}`),
    ...options["replace-addrs"].map((address) => `-replace=${address}`),
  ];
}
