import { type Command, Option } from "commander";
import { type ProjectOptions, withAppOptions } from "./project";

export function addExplain(program: Command): void {
  withAppOptions(program.command("explain"))
    .description("show the roles, security groups and network that the config creates, and why")
    .option("--json", "print one JSON object")
    .addOption(new Option("--mermaid", "print a Mermaid diagram").conflicts("json"))
    .addOption(
      new Option("--deployer-policy", "print the IAM policy that deploys, changes and destroys this config").conflicts(
        "mermaid",
      ),
    )
    .addHelpText("after", "\nIt runs main.ts and reads the Terraform that comes out. It needs no credentials.")
    .addHelpText("after", "\nExample:\n  ekstack explain --config envs/prod.yaml --mermaid > prod.mmd")
    .action(async (options: ProjectOptions & { mermaid?: boolean; deployerPolicy?: boolean }) => {
      const { synthesize } = await import("../clients/terraform/synthesize");
      const stacks = await synthesize(options);
      if (options.deployerPolicy) {
        const { policy, warnings } = await (await import("../commands/explain/deployer-policy")).deployerPolicy(stacks);
        for (const warning of warnings) console.error(`Warning: ${warning}`);
        return console.log(JSON.stringify(policy, null, 2));
      }
      const { explain } = await import("../commands/explain/explain");
      const { explanationDiagram } = await import("../commands/explain/mermaid");
      const { explanationText } = await import("../commands/explain/text");

      const explanation = await explain({ cluster: stacks.cluster.json, kube: stacks.kube.json });
      const formatExplanation = options.mermaid ? explanationDiagram : explanationText;
      console.log(options.json ? JSON.stringify(explanation, null, 2) : formatExplanation(explanation));
    });
}
