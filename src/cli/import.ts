import type { Command } from "commander";
import { addImportCluster } from "./import-cluster";
import { addImportEksctl } from "./import-eksctl";
import { addImportKarpenter } from "./import-karpenter";

export function addImport(program: Command): void {
  const command = program.command("import").description("convert what you have into a config or manifests");
  addImportEksctl(command);
  addImportKarpenter(command);
  addImportCluster(command);
}
