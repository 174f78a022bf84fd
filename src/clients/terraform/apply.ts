import { join } from "node:path";
import { Failure } from "../../diagnostics/failure";
import { maskSecrets } from "../../diagnostics/mask";
import type { Progress, ProgressStep } from "../../diagnostics/progress";
import { displayPath } from "../../yaml/text-file";
import { ApplyLog, durationText } from "./apply-log";
import { Interrupted, runDeferringInterrupts } from "./interrupt";
import { LogFile } from "./log-file";
import type { Terraform } from "./terraform";

const POLL_MS = 200;
const MAX_ERROR_LINES = 40;
const ALREADY_EXISTS_ERROR =
  /AlreadyExists|ResourceInUse.*already|already exists|Conflict|Duplicate|another operation .* is in progress/;

const logName = `${new Date().toISOString().replace(/:|\..*/g, "")}-${process.pid}.log`;

/** Returns the path of the log, beside the synthesized stacks. All applies of one process share that file. */
export function logFileOf({ stack }: Terraform): string {
  return join(stack.folder, "../../logs", logName);
}

/** A Terraform error that the calling command can recover from. */
export interface ExpectedError {
  error: string | RegExp;
  /** The message that the progress step ends with when this error occurs. */
  outcome: string;
}

/** The first of the expected errors that occurred. Undefined if any other error occurred too. */
function matchExpectedError(errors: string, expected: readonly ExpectedError[]): ExpectedError | undefined {
  const matches = errors
    .split(/^(?=Error: )/m)
    .map((text) => text.replace(/\s+/g, " "))
    .map((text) => expected.find(({ error }) => (typeof error === "string" ? text.includes(error) : error.test(text))));
  return matches.includes(undefined) ? undefined : matches[0];
}

/**
 * Applies a saved plan, or destroys the stack, and shows a few lines of progress. Resolves to false if Terraform failed
 * with only `expected` errors, and throws for any other error.
 */
export function applyOrDestroy(
  terraform: Terraform,
  step: ProgressStep,
  [command, ...flags]: ["apply" | "destroy", ...string[]],
  expected: readonly ExpectedError[] = [],
): Promise<boolean> {
  const { id: name } = terraform.stack;
  const [progressVerb, completedVerb] = command === "apply" ? ["Deploying", "Deployed"] : ["Destroying", "Destroyed"];
  return step(`${progressVerb} ${name}`, async (progress) => {
    const startedAt = Date.now();
    const log = new ApplyLog();
    // The user has already confirmed. With `-auto-approve`, an interrupt also cancels a remote run without asking.
    const args = [command, "-auto-approve", "-input=false", "-no-color", "-compact-warnings", ...flags];
    const logFileHint = `Terraform's full log is in ${displayPath(logFileOf(terraform))}`;
    const hasSucceeded = await runWithProgress(terraform, args, log, progress).catch(async (error: unknown) => {
      if (!(error instanceof Interrupted)) throw error;
      await (await terraform.remoteWorkspace())?.waitUntilIdle();
      const resumeHint = log.hasUnfinishedCreation
        ? "run `npx ekstack recover`, which keeps what was being created, and then the same command."
        : error.fix;
      throw new Interrupted(`Terraform has saved its state. To go on, ${resumeHint}`);
    });
    const outcome = hasSucceeded
      ? `${completedVerb} ${name} in ${durationText(Date.now() - startedAt)}: ${log.summary}.`
      : matchExpectedError(log.errors, expected)?.outcome;
    if (outcome) {
      progress.outcome(outcome);
      return hasSucceeded;
    }

    const errors = maskSecrets(log.errors).split("\n").slice(0, MAX_ERROR_LINES).join("\n");
    const fix = ALREADY_EXISTS_ERROR.test(errors)
      ? "if an earlier deploy of this config created it, `npx ekstack recover` brings it back into the state."
      : "fix the error, and run the same command: it continues where it stopped.";
    throw new Failure(`${progressVerb} ${name} failed, with ${log.summary}.\n\n${errors}\n\n${logFileHint}`, fix);
  });
}

/**
 * Runs Terraform, streams its output to the log and the progress display, and resolves to whether it succeeded.
 * Terraform gets its own process group, so that it receives one interrupt however often Ctrl-C is pressed: on a second
 * one, it quits without saving its state.
 */
async function runWithProgress(
  terraform: Terraform,
  args: string[],
  log: ApplyLog,
  progress: Progress,
): Promise<boolean> {
  const file = new LogFile(logFileOf(terraform), `$ terraform ${args.join(" ")}    # in ${terraform.stack.folder}`);
  const readNewOutput = (): void => {
    for (const drainMessage of file.readLines().map((line) => log.read(line)))
      if (drainMessage) progress.log(drainMessage);
    progress.status([log.summary, ...log.waitingFor]);
  };

  let child: ReturnType<Terraform["spawn"]>;
  const timer = setInterval(readNewOutput, POLL_MS);
  try {
    const start = (): typeof child =>
      (child = terraform.spawn(args, { stdio: ["ignore", file.output, file.output], detached: true }));
    const { failed } = await runDeferringInterrupts(start, (isFirst) => {
      if (isFirst) child.kill("SIGINT");
      progress.log(isFirst ? "Stopping, once Terraform has saved its state." : "Terraform is still saving its state.");
    });
    return !failed;
  } finally {
    clearInterval(timer);
    readNewOutput();
    file.close();
  }
}
