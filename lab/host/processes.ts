import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { closeSync, existsSync, mkdirSync, openSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { Failure } from "../../src/diagnostics/failure";
import type { LabFolder } from "./folder";
import { waitFor } from "./wait";

/**
 * Returns the start time of a process, which distinguishes it from any other process with the same id, even across
 * reboots. Returns undefined once the process has ended.
 */
function startTimeOf(pid: number): string | undefined {
  try {
    if (process.platform !== "linux") {
      return execFileSync("ps", ["-o", "lstart=", "-p", String(pid)], { encoding: "utf8", env: { TZ: "UTC" } });
    }
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    const state = fields[0];
    const startTime = fields[19];
    return state === "Z" ? undefined : `${readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim()} ${startTime}`;
  } catch {
    return undefined;
  }
}

/** Whether `pid` is still the process that this lab started under that id. */
export function isRunning(folder: LabFolder, pid: number): boolean {
  const file = folder.path("processes", String(pid));
  return existsSync(file) && !folder.isCopy() && readFileSync(file, "utf8") === startTimeOf(pid);
}

export function runningProcesses(folder: LabFolder): number[] {
  const files = existsSync(folder.path("processes")) ? readdirSync(folder.path("processes")) : [];
  return files.map(Number).filter((pid) => isRunning(folder, pid));
}

function sendSignal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ESRCH") throw error;
  }
}

/** Ends every process of the lab, with or without its daemon. */
export async function stopProcesses(folder: LabFolder): Promise<void> {
  // Stop the daemon first so that it reaps its children, which PID 1 in a container may never do.
  const daemonPid = folder.readConnectionInfo()?.pid;
  if (daemonPid && isRunning(folder, daemonPid)) {
    sendSignal(daemonPid, "SIGTERM");
    await waitFor("the daemon to end", () => !isRunning(folder, daemonPid), 5).catch(() =>
      sendSignal(daemonPid, "SIGKILL"),
    );
  }
  await waitFor("the lab's processes to end", () => {
    const remainingPids = runningProcesses(folder);
    for (const pid of remainingPids) sendSignal(pid, "SIGKILL");
    return remainingPids.length === 0;
  });
}

/**
 * A child process of the lab. Its id is saved in the lab's folder, so it can be stopped after its parent has exited.
 */
export class LabProcess {
  private static readonly live = new Set<LabProcess>();
  /** Settles when the program has ended, or could not be started. */
  readonly ended: Promise<void>;
  private readonly child: ChildProcess;
  private outcome: string | undefined;

  constructor(
    private readonly folder: LabFolder,
    private readonly name: string,
    [program, ...args]: [string, ...string[]],
    {
      env = {},
      detached = false,
      cwd = folder.root,
    }: { env?: NodeJS.ProcessEnv; detached?: boolean; cwd?: string } = {},
  ) {
    for (const part of ["logs", "processes"]) mkdirSync(folder.path(part), { recursive: true });
    const log = openSync(folder.logPath(name), "a");
    this.child = spawn(program, args, { cwd, env, detached, stdio: ["ignore", log, log] });
    closeSync(log);
    const { pid } = this.child;
    if (pid) writeFileSync(folder.path("processes", String(pid)), startTimeOf(pid) ?? "");
    if (detached) this.child.unref();
    LabProcess.live.add(this);
    this.ended = new Promise<string>((resolve) => {
      this.child.on("error", (error) => resolve(error.message));
      this.child.on("exit", (code, signalName) => resolve(signalName ?? `exit code ${code}`));
    }).then((outcome) => {
      this.outcome = outcome;
      LabProcess.live.delete(this);
    });
  }

  static async stopAll(): Promise<void> {
    await Promise.all([...LabProcess.live].map((running) => running.stop()));
  }

  /** Waits for `probe`, and fails with the end of the log as soon as the program ends. */
  waitUntil<T>(probe: () => T | false | undefined | Promise<T | false | undefined>): Promise<T> {
    return waitFor<T>(`${this.name} to start (its log is ${this.folder.logPath(this.name)})`, () => {
      if (!this.outcome) return probe();
      throw new Failure(`The lab's ${this.name} ended (${this.outcome}):\n${this.folder.readLogTail(this.name)}`);
    });
  }

  /** The exit code is undefined while the program runs, and if a signal ended it. */
  get exitCode(): number | undefined {
    return this.child.exitCode ?? undefined;
  }

  interrupt(): void {
    this.child.kill("SIGINT");
  }

  /** Kills the process. The lab keeps none of its servers' data, so they need no graceful shutdown. */
  async stop(): Promise<void> {
    this.child.ref();
    this.child.kill("SIGKILL");
    await this.ended;
  }
}
