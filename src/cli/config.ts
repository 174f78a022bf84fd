import type { Command } from "commander";
import { type ProjectOptions, loadConfigSource, withProjectOptions } from "./project";

export function addConfig(program: Command): void {
  withProjectOptions(program.command("config"))
    .description("print the config, merged with all that it extends")
    .option("--json", "print one JSON object")
    .addHelpText("after", "\nExample:\n  ekstack config --config envs/prod.yaml")
    .action(async (options: ProjectOptions) => {
      const { mergedConfig, formatMergedConfig } = await import("../project/merged-config");
      const source = await loadConfigSource(options);
      console.log(options.json ? JSON.stringify(mergedConfig(source), null, 2) : formatMergedConfig(source).trimEnd());
    });
}
