import type { Command } from "commander";
import { type ProjectOptions, withAllowLossOption, withAppOptions } from "./project";

export function addDeploy(program: Command): void {
  withAllowLossOption(withAppOptions(program.command("deploy")))
    .description("plan both stacks, ask, and apply what was shown")
    .option("--yes", "do not ask")
    .addHelpText("after", "\nExits with 1 if the plan is refused, or you decline it.")
    .addHelpText("after", "\nExample:\n  ekstack deploy --config envs/prod.yaml")
    .action(async (options: ProjectOptions) => {
      const { deploy } = await import("../commands/deploy/deploy");
      const { terminalInteraction, configFlagOf } = await import("./dialogue");
      const { headline, isNew, isChanged } = await deploy(options, terminalInteraction(options));
      const nextStep = isNew
        ? `\`npx ekstack kubeconfig${configFlagOf(options)}\` points kubectl at it.`
        : isChanged
          ? `\`npx ekstack doctor${configFlagOf(options)}\` checks that every pod has a node.`
          : "edit the config or a manifest, and deploy again.";
      console.log(`${headline}\nNext: ${nextStep}`);
    });
}
