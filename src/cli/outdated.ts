import type { Command } from "commander";
import { type ProjectOptions, withProjectOptions } from "./project";

export function addOutdated(program: Command): void {
  withProjectOptions(program.command("outdated"))
    .description("list what has a newer version: Kubernetes, add-ons, images of node groups, and charts")
    .option("--write", "edit the config to the wanted versions, which are the next safe step")
    .option("--json", "print one JSON object")
    .addHelpText("after", "\nExits with 1 if anything is outdated, also with --write. It changes nothing in AWS.")
    .addHelpText("after", "\nExample:\n  ekstack outdated --write")
    .action(async (options: ProjectOptions & { write?: boolean }) => {
      const { loadProject } = await import("../project/project");
      const { findOutdated } = await import("../commands/outdated/outdated");
      const { outdatedText } = await import("../commands/outdated/report");
      const { writeWantedVersions } = await import("../commands/outdated/write");
      const { step } = await import("./progress");

      const project = loadProject({ config: options.config, variables: options.var });
      const items = await step("Looking up versions", () => findOutdated(project));
      const json = { items: items.map(({ key, ...item }) => item) };
      console.log(options.json ? JSON.stringify(json, null, 2) : outdatedText(items));
      if (items.length === 0) return;
      process.exitCode = 1;
      if (!options.write) return;
      const edit = writeWantedVersions(project, items);
      console.error(edit.isEmpty ? "\nThe config needs no edit." : `\n${edit.diff}\n\nNext, run \`ekstack deploy\`.`);
    });
}
