import { type Command, InvalidArgumentError, Option } from "commander";
import type { MigrationRequest } from "../commands/migrate/run";
import type { BuiltInPool } from "../manifests/kinds/built-in-pools";
import { parseSeconds } from "./drain";
import { type ProjectOptions, withProjectOptions } from "./project";

type MigrateOptions = ProjectOptions &
  Pick<MigrationRequest, "group" | "builtInPools" | "deploy" | "timeout"> & {
    dryRun?: boolean;
    step?: boolean;
    rollback?: boolean;
  };

export function addMigrate(program: Command): void {
  withProjectOptions(program.command("migrate"))
    .description("move the cluster from node groups and Fargate to Auto Mode, in place; run it again to resume")
    .option("--dry-run", "check the cluster, show the migration's progress, and change nothing")
    .option("--group <name>", "move only this group; may be repeated", (name, previousNames: string[] = []) => [
      ...previousNames,
      name,
    ])
    .option(
      "--built-in-pools <list>",
      "the built-in NodePools that phase 1 turns on, or `none` (default: general-purpose,system)",
      parseBuiltInPools,
    )
    .option("--step", "do the next phase only")
    .option("--no-deploy", "like --step, but leave the deploy of the phase's edit to you")
    .addOption(new Option("--rollback", "return the workloads to their groups").conflicts(["step", "builtInPools"]))
    .option(
      "--timeout <seconds>",
      "give up when nothing has moved for this long (default: as in the config)",
      parseSeconds,
    )
    .option("--yes", "do not ask before each phase")
    .option("--json", "print one JSON object")
    .addHelpText("after", "\nExits with 1 if the preflight finds a blocker, or a phase stops.")
    .addHelpText("after", "\nExample:\n  ekstack migrate --dry-run\n  ekstack migrate --group web")
    .action(async (options: MigrateOptions) => {
      const { createMigrationRun, migrate } = await import("../commands/migrate/migrate");
      const { hasErrors } = await import("../diagnostics/finding");
      const { confirm } = await import("./ask");
      const { step } = await import("./progress");

      const run = await createMigrationRun({
        ...options,
        confirm: (question) => confirm(question, options.yes),
        show: (text) => (options.json ? console.error : console.log)(`${text}\n`),
        log: (line) => console.error(line),
        progress: step,
      });
      if (options.rollback) {
        const { rollBack } = await import("../commands/migrate/rollback");
        const summary = await rollBack(run, options.dryRun);
        return console.log(options.json ? JSON.stringify({ summary }, null, 2) : summary);
      }
      const { findings, workloads, phases, summary } = await migrate(run, options);
      console.log(options.json ? JSON.stringify({ findings, workloads, phases, summary }, null, 2) : summary);
      if (hasErrors(findings)) process.exitCode = 1;
    });
}

function parseBuiltInPools(list: string): BuiltInPool[] {
  const names = list === "none" ? [] : list.split(",");
  if (names.every((name) => name === "general-purpose" || name === "system")) return names;
  throw new InvalidArgumentError("Write general-purpose, system, both with a comma, or none.");
}
