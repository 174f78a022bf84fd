import type { Command } from "commander";
import { type ProjectOptions, withProjectOptions } from "./project";

export function addDemo(program: Command): void {
  withProjectOptions(program.command("demo"))
    .description("deploy both stacks in the lab and run a pod; leaves the lab up")
    .addHelpText("after", "\nExample:\n  ekstack demo")
    .action(async (options: ProjectOptions) => {
      const { runDemo } = await import("./run-demo");
      await runDemo(options);
    });
}
