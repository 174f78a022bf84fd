import { hostname } from "node:os";
import { basename } from "node:path";
import execa from "execa";
import { IGNORE_REMOTE_VERSION, type Terraform } from "../../clients/terraform/terraform";
import { pollUntil } from "../../clients/wait";
import { Failure } from "../../diagnostics/failure";
import type { UserInteraction } from "../../diagnostics/progress";
import { terraformBinary } from "../../project/state";

/** How long to wait for a running Terraform. A deploy that was left running may be creating a cluster. */
const WAIT_SECONDS = 30 * 60;

interface StateLock {
  id: string;
  who: string;
  created: Date;
}

/**
 * Reads the state lock. Terraform reports a lock only to a command that tries to take it, so this runs a command that
 * changes nothing.
 */
async function readStateLock(terraform: Terraform): Promise<StateLock | undefined> {
  const { all: output = "" } = await terraform.tryRun([
    "untaint",
    "-no-color",
    "-allow-missing",
    IGNORE_REMOTE_VERSION,
    "terraform_data.nonesuch",
  ]);
  if (!output.includes("state lock")) return undefined;
  const lockField = (name: string): string => new RegExp(`^ +${name}: +(.*)`, "m").exec(output)?.[1] ?? "";
  const workspaceLockId = /lock ID: "(.*?)"/.exec(output)?.[1];
  const created = new Date(lockField("Created").replace(/^(\S+) ([\d:]+).*/, "$1T$2Z"));
  return { id: workspaceLockId ?? lockField("ID"), who: lockField("Who"), created };
}

/** Whether a Terraform process on this machine is old enough to have taken the lock. */
async function mayBeHeldOnThisMachine({ who, created }: StateLock): Promise<boolean> {
  if (who && !who.endsWith(`@${hostname()}`)) return false;
  const { stdout = "" } = await execa("ps", ["-A", "-o", "etime=,state=,comm="], { reject: false });
  return stdout.split("\n").some((line) => {
    const [age = "", state = "", command = ""] = line.trim().split(/\s+/);
    const [seconds = 0, minutes = 0, hours = 0, days = 0] = age.split(/[-:]/).reverse().map(Number);
    const startTime = Date.now() - (((days * 24 + hours) * 60 + minutes) * 60 + seconds) * 1000;
    return (
      basename(command) === basename(terraformBinary()) &&
      !state.startsWith("Z") &&
      !(startTime > Number(created) + 2000)
    );
  });
}

/** A Terraform Cloud run continues after its client has exited, and releases its own lock. */
async function refuseDuringCloudRun(terraform: Terraform): Promise<void> {
  const workspace = await terraform.remoteWorkspace();
  const run = await workspace?.lockingRun();
  if (!run) return;
  const fix = "let it end, or discard it on Terraform Cloud. Then run this again.";
  throw new Failure(
    `Run ${run.id} holds workspace ${workspace?.name}: it is ${run.status}. Nothing was changed.`,
    fix,
    1,
  );
}

/**
 * Waits for a Terraform process on this machine, and releases the lock of any other once the user agrees. Resolves to
 * whether it released a lock.
 */
export async function releaseStateLock(
  terraform: Terraform,
  isLocal: boolean,
  interaction: UserInteraction,
): Promise<boolean> {
  const { name } = terraform.stack;
  await refuseDuringCloudRun(terraform);
  let lock = await readStateLock(terraform);
  // The operating system releases a local lock when its process exits, so a local lock is never stale.
  const isHeldByRunningProcess = async (): Promise<boolean> =>
    lock !== undefined && (isLocal || (await mayBeHeldOnThisMachine(lock)));
  if (await isHeldByRunningProcess()) {
    const hasProcessEnded = await interaction.step(
      `Waiting for the Terraform process that is still running in stack ${name}`,
      () =>
        pollUntil(WAIT_SECONDS, async () => {
          lock = await readStateLock(terraform);
          return !(await isHeldByRunningProcess());
        }),
    );
    if (!hasProcessEnded)
      throw new Failure(
        `A Terraform process on this machine still holds the state of ${name}.`,
        "let it end, or interrupt it.",
      );
  }
  if (!lock) return false;
  const since = Number.isNaN(Number(lock.created)) ? "" : ` since ${lock.created.toISOString()}`;
  interaction.show(
    `The state of ${name} is locked by ${lock.who || "another run"}${since}. Releasing the lock of a run that is still in progress can corrupt the state.`,
  );
  await interaction.confirm("Has that run ended?");
  await terraform.run("force-unlock", "-force", lock.id);
  return true;
}
