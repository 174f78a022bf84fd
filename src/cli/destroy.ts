import type { Command } from "commander";
import { configOf, type ProjectOptions, withProjectOptions } from "./project";

export function addDestroy(program: Command): void {
  withProjectOptions(program.command("destroy"))
    .description("delete the cluster, load balancers and nodes first, and list what still costs money")
    .option("--yes", "do not ask")
    .option("--json", "print one JSON object")
    .addHelpText("after", "\nIt needs `protect: false` to be deployed. With existingCluster, the cluster itself stays.")
    .addHelpText("after", "\nExample:\n  ekstack destroy --config envs/dev.yaml")
    .action(async (options: ProjectOptions) => {
      const config = await configOf(options);
      const { synthesize } = await import("../clients/terraform/synthesize");
      const { destroy } = await import("../commands/destroy/destroy");
      const { billText, findBill } = await import("../commands/destroy/bill");
      const { isEmpty, survey, surveyText } = await import("../commands/destroy/survey");
      const { shownPath } = await import("../yaml/text-file");
      const { logFileOf } = await import("../clients/terraform/apply");
      const { confirm } = await import("./ask");
      const { step } = await import("./progress");

      const stacks = await step("Synthesizing", () => synthesize(options));
      const found = await step("Looking at what is deployed", () => survey(config, stacks));
      const destroyed = !isEmpty(found);
      if (destroyed) {
        console.error(`\n${surveyText(found)}\n`);
        await confirm("Destroy?", options.yes);
        await destroy(found, { step, log: (line) => console.error(line) });
        console.error(`Terraform's full log is in ${shownPath(logFileOf(found.terraform.cluster))}`);
      }

      // An existing cluster keeps running, so its volumes are still in use and are not leftovers.
      const bill = config.existingCluster ? undefined : await findBill(found.aws, found.vpc?.id);
      const what = `${config.existingCluster ? "what this config added to " : ""}"${config.name}" in ${config.region}`;
      const headline = destroyed ? `Destroyed ${what}.` : `Nothing to destroy: the state of ${what} is empty.`;
      console.log(
        options.json
          ? JSON.stringify({ destroyed, leftovers: [], warnings: [], ...bill }, null, 2)
          : [headline, ...(bill ? [billText(bill)] : [])].join("\n"),
      );
    });
}
