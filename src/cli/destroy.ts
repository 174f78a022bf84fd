import type { Command } from "commander";
import { loadConfigFromFlags, type ProjectOptions, withProjectOptions } from "./project";

export function addDestroy(program: Command): void {
  withProjectOptions(program.command("destroy"))
    .description("delete the cluster, load balancers and nodes first, and list what still costs money")
    .option("--yes", "do not ask")
    .option("--json", "print one JSON object")
    .addHelpText("after", "\nIt needs `protect: false` to be deployed. With existingCluster, the cluster itself stays.")
    .addHelpText("after", "\nExample:\n  ekstack destroy --config envs/dev.yaml")
    .action(async (options: ProjectOptions) => {
      const config = await loadConfigFromFlags(options);
      const { synthesize } = await import("../clients/terraform/synthesize");
      const { destroy } = await import("../commands/destroy/destroy");
      const { formatLeftovers, findBillableLeftovers } = await import("../commands/destroy/billable-leftovers");
      const { isNothingDeployed, inspectDeployment, describeDestroy } =
        await import("../commands/destroy/inspect-deployment");
      const { displayPath } = await import("../yaml/text-file");
      const { logFileOf } = await import("../clients/terraform/apply");
      const { confirm } = await import("./ask");
      const { step } = await import("./progress");

      const stacks = await step("Synthesizing", () => synthesize(options));
      const deployment = await step("Looking at what is deployed", () => inspectDeployment(config, stacks));
      const destroyed = !isNothingDeployed(deployment);
      if (destroyed) {
        console.error(`\n${describeDestroy(deployment)}\n`);
        await confirm("Destroy?", options.yes);
        await destroy(deployment, { step, log: (line) => console.error(line) });
        console.error(`Terraform's full log is in ${displayPath(logFileOf(deployment.terraform.cluster))}`);
      }

      // An existing cluster keeps running, so its volumes are still in use and are not leftovers.
      const leftoverReport = config.existingCluster
        ? undefined
        : await findBillableLeftovers(deployment.aws, deployment.vpc?.id);
      const targetText = `${config.existingCluster ? "what this config added to " : ""}"${config.name}" in ${config.region}`;
      const headline = destroyed
        ? `Destroyed ${targetText}.`
        : `Nothing to destroy: the state of ${targetText} is empty.`;
      console.log(
        options.json
          ? JSON.stringify({ destroyed, leftovers: [], warnings: [], ...leftoverReport }, null, 2)
          : [headline, ...(leftoverReport ? [formatLeftovers(leftoverReport)] : [])].join("\n"),
      );
    });
}
