import { newId } from "../json-api";
import type { CloudStore } from "../store";
import type { ConfigurationVersion, Workspace } from "../workspace";
import type { RunPhase, Run, Runner, RunOptions, RunStatus } from "./run";
import { newestConfiguration } from "./vcs";

const DEFAULT_RUN_OPTIONS: Omit<RunOptions, "auto-apply" | "plan-only"> = {
  "save-plan": false,
  "is-destroy": false,
  refresh: true,
  "refresh-only": false,
  "target-addrs": [],
  "replace-addrs": [],
  variables: [],
};

const newPhase = (prefix: string): RunPhase => ({ id: newId(prefix), status: "pending", logKey: newId("log") });

/**
 * Moves each run through its states. A workspace executes one run at a time, and is locked from the start of that run's
 * plan until the run ends. Speculative plans and saved plans start at once, and a saved plan joins the queue when it is
 * confirmed.
 */
export class RunQueue {
  constructor(
    private readonly store: CloudStore,
    private readonly runner: Runner,
  ) {}

  add(configuration: ConfigurationVersion, requestedOptions: Partial<RunOptions>): Run {
    const { workspace, speculative, provisional } = configuration;
    const options = { ...DEFAULT_RUN_OPTIONS, "auto-apply": workspace.attributes["auto-apply"], ...requestedOptions };
    const run: Run = {
      id: newId("run"),
      workspace,
      configuration,
      status: "pending",
      cancellation: new AbortController(),
      plan: newPhase("plan"),
      apply: newPhase("apply"),
      options: { ...options, "plan-only": speculative || Boolean(requestedOptions["plan-only"]) },
    };
    this.store.runs.set(run.id, run);
    if (!speculative && !provisional) workspace.configuration = configuration;
    if (run.options["plan-only"] || options["save-plan"]) void this.plan(run);
    else this.startNextRun(workspace);
    return run;
  }

  confirm(run: Run): void {
    run.status = "confirmed";
    if (run.workspace.currentRun === run) void this.apply(run);
    else this.startNextRun(run.workspace);
  }

  discard(run: Run): void {
    this.end(run, "discarded");
  }

  /** Interrupts Terraform. The run ends once Terraform has saved its state. */
  cancel(run: Run): void {
    run.cancellation.abort();
    if (run.status === "pending") this.end(run, "canceled");
  }

  /** Starts the next run, unless the workspace is locked. A saved plan is discarded if the state has changed. */
  startNextRun(workspace: Workspace): void {
    const runs = this.store.runsOf(workspace);
    for (const run of runs.filter(({ status }) => status === "planned_and_saved" || status === "confirmed")) {
      if (run.state !== workspace.currentState) run.status = "discarded";
    }
    const nextRun = runs.find(({ status }) => status === "pending" || status === "confirmed");
    if (!nextRun || workspace.attributes.locked) return;
    workspace.currentRun = nextRun;
    workspace.attributes.locked = true;
    void (nextRun.status === "pending" ? this.plan(nextRun) : this.apply(nextRun));
  }

  private async plan(run: Run): Promise<void> {
    run.status = "planning";
    run.state = run.workspace.currentState;
    run.planned = await this.runPhase(run, "plan");
    const { planned, options } = run;
    if (!planned) this.fail(run);
    else if (options["plan-only"] || !planned.hasChanges) this.end(run, "planned_and_finished");
    else if (options["save-plan"]) run.status = "planned_and_saved";
    else if (options["auto-apply"]) await this.apply(run);
    else run.status = "planned";
  }

  private async apply(run: Run): Promise<void> {
    const { workspace } = run;
    run.status = "applying";
    workspace.configuration = run.configuration;
    if (!(await this.runPhase(run, "apply"))) return this.fail(run);
    for (const target of this.store.workspaces.values()) {
      const isTriggered = [...target.triggers.values()].includes(workspace);
      const configuration = isTriggered && (await newestConfiguration(target).catch(() => undefined));
      if (configuration) this.add(configuration, { "auto-apply": target.attributes["auto-apply-run-trigger"] });
    }
    this.end(run, "applied");
  }

  /** Runs the plan or the apply, with an API token that is revoked when that phase ends. */
  private async runPhase<P extends "plan" | "apply">(run: Run, phase: P): Promise<Awaited<ReturnType<Runner[P]>>> {
    const token = this.store.addToken({ runOf: run.workspace });
    run[phase].status = "running";
    const result = await this.runner[phase](run, token);
    this.store.tokens.delete(token);
    run[phase].status = result ? "finished" : run.cancellation.signal.aborted ? "canceled" : "errored";
    return result as Awaited<ReturnType<Runner[P]>>;
  }

  private fail(run: Run): void {
    this.end(run, run.cancellation.signal.aborted ? "canceled" : "errored");
  }

  private end(run: Run, status: RunStatus): void {
    const { workspace } = run;
    run.status = status;
    for (const phase of [run.plan, run.apply]) if (phase.status === "pending") phase.status = "unreachable";
    if (workspace.currentRun === run) {
      workspace.currentRun = undefined;
      workspace.attributes.locked = false;
    }
    this.startNextRun(workspace);
  }
}
