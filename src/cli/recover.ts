import type { Command } from "commander";
import { type ProjectOptions, withAppOptions } from "./project";

export function addRecover(program: Command): void {
  withAppOptions(program.command("recover"))
    .description("bring what this config created back into its state; changes nothing in AWS or the cluster")
    .option("--from <file>", "move the state from the backend that this earlier config names")
    .option("--yes", "do not ask")
    .addHelpText("after", "\nFor state that is lost, a deploy that was killed, and a new `state` in the config.")
    .addHelpText("after", "\nExample:\n  ekstack recover && ekstack deploy")
    .action(async (options: ProjectOptions & { from?: string }) => {
      const { recover } = await import("../commands/recover/recover");
      const { terminalInteraction, configFlagOf } = await import("./dialogue");
      const { headline, isComplete } = await recover(options, terminalInteraction(options));
      const deployCommand = `\`npx ekstack deploy${configFlagOf(options)}\``;
      console.log(
        `${headline}\nNext: ${isComplete ? `nothing is left for ${deployCommand} to do.` : `${deployCommand} does the rest.`}`,
      );
    });
}
