import { type Command, InvalidArgumentError, Option } from "commander";
import { DRAIN_STEP_ENV, type DrainStepInput } from "../eks/drain-step";
import { loadConfigFromFlags, type ProjectOptions, withProjectOptions } from "./project";

type DrainOptions = ProjectOptions & { timeout?: number; undo?: boolean; size?: number };

export function addDrain(program: Command): void {
  withProjectOptions(program.command("drain"))
    .description("move the pods off a node group, within their disruption budgets")
    .argument("[group]", "a name in the config or in AWS (default: the groups that the next deploy deletes)")
    .option(
      "--timeout <seconds>",
      "give up when nothing has moved for this long (default: as in the config)",
      parseSeconds,
    )
    .addOption(
      new Option("--size <nodes>", "drain and terminate only the nodes beyond this many")
        .argParser(parseNodeCount)
        .conflicts("undo"),
    )
    .option("--undo", "uncordon the nodes that a drain has cordoned")
    .option("--yes", "do not ask first")
    .addHelpText(
      "after",
      "\n`ekstack deploy` drains by itself. So does plain cdktf, except on Terraform Cloud or with `drain: false`.",
    )
    .addHelpText("after", "\nExample:\n  ekstack drain web --yes")
    .action(async (group: string | undefined, options: DrainOptions) => {
      const log = (line: string): void => console.error(line);
      const drainStepJson = process.env[DRAIN_STEP_ENV];
      if (drainStepJson) {
        const { drainForDeploy } = await import("../commands/drain/deploy-step");
        return drainForDeploy(JSON.parse(drainStepJson) as DrainStepInput, log);
      }
      const config = await loadConfigFromFlags(options);
      const { drainSeconds } = await import("../config/node-groups");
      const { runDrainCommand } = await import("../commands/drain/command");
      const { confirm } = await import("./ask");
      const { DEFAULTS } = await import("../eks/defaults");
      const timeoutSeconds = options.timeout ?? drainSeconds(config) ?? DEFAULTS.drainSeconds;
      const request = { group, undo: options.undo, size: options.size, timeoutSeconds, log };
      console.log(await runDrainCommand(config, { ...request, confirm: (question) => confirm(question, options.yes) }));
    });
}

export function parseSeconds(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Write a whole number of seconds.");
  return Number(text);
}

function parseNodeCount(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError("Write a whole number of nodes.");
  return Number(text);
}
