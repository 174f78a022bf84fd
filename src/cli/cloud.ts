import type { Command } from "commander";
import { loadConfigFromFlags, type ProjectOptions, withProjectOptions } from "./project";

export function addCloud(program: Command): void {
  const example = "\nExample:\n  ekstack cloud setup > run-roles.tf";
  const cloud = program.command("cloud").description("work with Terraform Cloud").addHelpText("after", example);

  withProjectOptions(cloud.command("setup"))
    .description("create and link the two workspaces, and print the Terraform for the roles of their runs")
    .option("--yes", "do not ask")
    .option("--dry-run", "show what would be done, and change nothing")
    .option("--json", "print one JSON object")
    .addHelpText("after", "\nIt uses the token of `terraform login`, and is safe to repeat.")
    .addHelpText("after", example)
    .action(async (options: ProjectOptions & { dryRun?: boolean }) => {
      const { applySetup, planSetup } = await import("../commands/cloud/setup");
      const { confirm } = await import("./ask");

      const setup = await planSetup(await loadConfigFromFlags(options));
      const { hostname, organization, terraform } = setup;
      const changes = setup.changes.map(({ description }) => description);
      const organizationText = `organization ${organization} on ${hostname}`;
      if (changes.length === 0) console.error(`Nothing to change in ${organizationText}.`);
      else
        console.error(
          [`In ${organizationText}, this ${options.dryRun ? "would" : "will"}:`, ...changes].join("\n  - "),
        );

      const applied = changes.length > 0 && !options.dryRun;
      if (applied) {
        await confirm("Go ahead?", options.yes);
        await applySetup(setup);
        console.error("Both workspaces are set up.");
      }
      const notes = setup.notes();
      const result = { hostname, organization, changes, applied, notes, terraform };
      console.log(options.json ? JSON.stringify(result, null, 2) : terraform.trimEnd());
      if (!options.json) for (const note of notes) console.error(`Note: ${note}`);
    });
}
