import { existsSync, mkdirSync, rmSync } from "node:fs";
import { constants, homedir } from "node:os";
import { dirname, join } from "node:path";
import { packagePath } from "../../src/data/package-path";
import { Failure } from "../../src/diagnostics/failure";
import type { PlainStep } from "../../src/diagnostics/progress";
import type { LabConditions } from "../conditions";
import { applyEnvChanges, type EnvChanges, envChangesFor, writeToolFiles } from "./environment";
import { LabFolder, type LabConnectionInfo } from "./folder";
import { installToolsets } from "./install";
import { withLock } from "./lock";
import { isRunning, LabProcess, runningProcesses, stopProcesses } from "./processes";

export interface ClusterSummary {
  name: string;
  region: string;
  status: string;
  endpoint?: string;
}

export interface LabStatus {
  /** A stale lab has left files, and perhaps processes, but its daemon is not serving. */
  state: "up" | "down" | "stale";
  folder: string;
  pid?: number;
  awsEndpoint?: string;
  eksEndpoint?: string;
  cloudHostname?: string;
  processes: number[];
  conditions?: LabConditions;
  clusters: ClusterSummary[];
}

function liveConnectionInfo(folder: LabFolder): LabConnectionInfo | undefined {
  const connectionInfo = folder.readConnectionInfo();
  return connectionInfo && isRunning(folder, connectionInfo.pid) ? connectionInfo : undefined;
}

async function removeLab(folder: LabFolder): Promise<void> {
  await stopProcesses(folder);
  rmSync(folder.root, { recursive: true, force: true, maxRetries: 3 });
}

async function startDaemon(folder: LabFolder): Promise<void> {
  await removeLab(folder);
  folder.create();
  writeToolFiles(folder);
  const daemon = new LabProcess(
    folder,
    "daemon",
    [process.execPath, packagePath("bin/lab-daemon.js"), join(folder.root, "../..")],
    {
      detached: true,
      // Just enough to find the toolsets: none of the user's credentials or proxies.
      env: {
        HOME: homedir(),
        XDG_CACHE_HOME: process.env.XDG_CACHE_HOME,
        AWS_CONFIG_FILE: folder.path("aws-config"),
        AWS_SHARED_CREDENTIALS_FILE: folder.path("aws-credentials"),
        AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true",
      },
    },
  );
  await waitUntilServing(folder, daemon);
}

/**
 * Waits until the daemon is serving. The daemon is detached, so Ctrl-C does not reach it: if the start is interrupted,
 * this function stops it.
 */
async function waitUntilServing(folder: LabFolder, daemon: LabProcess): Promise<void> {
  let interruption: NodeJS.Signals | undefined;
  const recordInterruption = (signal: NodeJS.Signals): void => void (interruption = signal);
  process.on("SIGINT", recordInterruption).on("SIGTERM", recordInterruption);
  try {
    await daemon.waitUntil(() => interruption ?? folder.readConnectionInfo());
    if (!interruption) return;
    await removeLab(folder);
    process.exit(128 + constants.signals[interruption]);
  } catch (error) {
    await stopProcesses(folder);
    throw error;
  } finally {
    process.off("SIGINT", recordInterruption).off("SIGTERM", recordInterruption);
  }
}

/** Starts the lab of `dir` unless it is up. It first installs any missing tools, and removes a stale lab. */
export async function labUp(dir: string, step: PlainStep): Promise<void> {
  const folder = new LabFolder(dir);
  await installToolsets(step);
  if (liveConnectionInfo(folder)) return;
  mkdirSync(dirname(folder.root), { recursive: true });
  await step("Starting the lab", () =>
    withLock(folder.root, async () => {
      if (!liveConnectionInfo(folder)) await startDaemon(folder);
    }),
  );
}

/** Ends the lab of `dir` and removes everything in it, its Terraform state included. */
export async function labDown(dir: string): Promise<void> {
  const folder = new LabFolder(dir);
  if (existsSync(folder.root)) await withLock(folder.root, () => removeLab(folder));
}

export async function labStatus(dir: string): Promise<LabStatus> {
  const folder = new LabFolder(dir);
  const baseStatus = { folder: folder.root, processes: runningProcesses(folder), clusters: [] };
  const connectionInfo = liveConnectionInfo(folder);
  if (!connectionInfo) return { state: existsSync(folder.root) ? "stale" : "down", ...baseStatus };
  const { pid, awsEndpoint, eksEndpoint, cloudHostname } = connectionInfo;
  return {
    state: "up",
    ...baseStatus,
    pid,
    awsEndpoint,
    eksEndpoint,
    cloudHostname,
    conditions: await setConditions(dir, {}),
    clusters: await callDaemon<ClusterSummary[]>(connectionInfo, "clusters"),
  };
}

/** Sets the given conditions, and returns the current value of every condition. */
export function setConditions(dir: string, conditions: Partial<LabConditions>): Promise<LabConditions> {
  return callDaemon(requireConnectionInfo(new LabFolder(dir)), "conditions", {
    method: "POST",
    body: JSON.stringify(conditions),
  });
}

/**
 * Joins a machine at `address` as a hybrid node, and returns the Node's name. `cluster` may be omitted if the lab has
 * only one cluster.
 */
export async function joinHybridMachine(dir: string, machine: { address: string; cluster?: string }): Promise<string> {
  const request = { method: "POST", body: JSON.stringify(machine) };
  return (await callDaemon<{ node: string }>(requireConnectionInfo(new LabFolder(dir)), "hybrid-nodes", request)).node;
}

async function callDaemon<T>(
  { pid, eksEndpoint }: LabConnectionInfo,
  path: string,
  request: RequestInit = {},
): Promise<T> {
  const signal = AbortSignal.timeout(30_000);
  const response = await fetch(`${eksEndpoint}/_lab/${path}`, { ...request, signal }).catch(() => {
    throw new Failure(`The lab's daemon (process ${pid}) does not answer.`, "run `ekstack lab down`, then `up`.");
  });
  const responseBody: unknown = await response.json();
  if (!response.ok) throw new Failure((responseBody as Error).message, "fix that, deploy, and try again.");
  return responseBody as T;
}

function requireConnectionInfo(folder: LabFolder): LabConnectionInfo {
  const connectionInfo = liveConnectionInfo(folder);
  if (!connectionInfo)
    throw new Failure(`No lab is running in ${folder.workingDirectory}.`, "run `ekstack lab up` there.");
  return connectionInfo;
}

/** What to set and unset in this process's environment to reach the lab of `dir`. */
export function labEnvChanges(dir: string): EnvChanges {
  const folder = new LabFolder(dir);
  return envChangesFor(folder, requireConnectionInfo(folder), process.env);
}

/**
 * Returns the whole environment for a child process. Do not merge it over `process.env`, which would bring back the
 * variables that it removes.
 */
export function labEnv(dir: string): NodeJS.ProcessEnv {
  return applyEnvChanges(labEnvChanges(dir), process.env);
}
