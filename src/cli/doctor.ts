import type { Command } from "commander";
import { loadConfigFromFlags, type ProjectOptions, withProjectOptions } from "./project";

export function addDoctor(program: Command): void {
  withProjectOptions(program.command("doctor"))
    .description("say whether the live cluster is well, and name the cause of what is not; it only reads")
    .option("--json", "print one JSON object")
    .addHelpText("after", "\nExits with 1 if it finds an error, and with 2 if it cannot reach the cluster.")
    .addHelpText("after", "\nExample:\n  ekstack doctor --config envs/prod.yaml")
    .action(async (options: ProjectOptions) => {
      const { name } = await loadConfigFromFlags(options);
      const { readProject, Refusal } = await import("../project/project");
      const { formatFindingCounts, formatFinding, hasErrors } = await import("../diagnostics/finding");
      const { diagnoseCluster } = await import("../commands/doctor/doctor");
      const { step } = await import("./progress");

      // Errors in the manifests must not stop `doctor`, which uses them only to give each finding a source location.
      const files = readProject({ config: options.config, variables: options.var });
      const project = files.value;
      if (!project) throw new Refusal(files.findings);
      const findings = await step(`Examining cluster "${name}"`, () => diagnoseCluster(project));
      const text = [...findings.map(formatFinding), `Examined "${name}": ${formatFindingCounts(findings)}.`].join(
        "\n\n",
      );
      console.log(options.json ? JSON.stringify({ findings }, null, 2) : text);
      if (hasErrors(findings)) process.exitCode = 1;
    });
}
