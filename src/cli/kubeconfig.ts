import type { Command } from "commander";
import { loadConfigFromFlags, type ProjectOptions, withProjectOptions } from "./project";

export function addKubeconfig(program: Command): void {
  withProjectOptions(program.command("kubeconfig"))
    .description("add the deployed cluster to $KUBECONFIG or ~/.kube/config, and select it")
    .addHelpText("after", "\nExample:\n  ekstack kubeconfig --config envs/prod.yaml && kubectl get nodes")
    .action(async (options: ProjectOptions) => {
      const config = await loadConfigFromFlags(options);
      const { updateKubeconfig } = await import("../commands/kubeconfig/kubeconfig");
      const { file, context } = await updateKubeconfig(config);
      console.log(`Selected context ${context} in ${file}`);
    });
}
