import { join } from "node:path";
import type { Command } from "commander";
import { Failure } from "../diagnostics/failure";
import { type ImportOptions, printReport, withImportOptions, writeConvertedFiles } from "./import-output";

export function addImportCluster(parent: Command): void {
  withImportOptions(parent.command("cluster"), ".")
    .description("write an eks.yaml whose first deploy adopts a running cluster, and report on every field")
    .argument("<name>", "the cluster's name in EKS")
    .option("--region <region>", "its region (default: $AWS_REGION, then your profile's)")
    .option("--terraform-state <file>", "the output of `terraform show -json` in the root that holds the cluster")
    .addHelpText(
      "after",
      "\nIt only reads from AWS.\n\nExample:\n  ekstack import cluster shop --region eu-west-1 --out envs/prod",
    )
    .action(importRunningCluster);
}

interface ImportClusterOptions extends ImportOptions {
  region?: string;
  terraformState?: string;
}

async function importRunningCluster(name: string, options: ImportClusterOptions): Promise<void> {
  const { configSchema } = await import("../config/schema");
  const { importCluster } = await import("../commands/convert/cluster/import");
  const { takeImportSnapshot } = await import("../commands/convert/cluster/snapshot");
  const { readOldRoot } = await import("../commands/convert/cluster/old-root/state");
  const { importWithOldRoot } = await import("../commands/convert/cluster/old-root/hand-over");
  const { Aws } = await import("../clients/aws/aws");
  const { readProject } = await import("../project/project");
  const { step } = await import("./progress");

  const target = { name, region: options.region ?? (await defaultRegion()) };
  for (const key of ["name", "region"] as const) {
    const [issue] = configSchema.shape[key].safeParse(target[key]).error?.issues ?? [];
    if (issue) throw new Failure(`"${target[key]}" is not a cluster's ${key}.`, `write ${issue.message}.`);
  }
  const stateFiles = options.terraformState === undefined ? [] : [options.terraformState];
  const [oldRoot] = stateFiles.map(readOldRoot);
  const snapshot = await step(`Reading ${name}`, async () => takeImportSnapshot(await Aws.connect(target), oldRoot));
  const importResult = oldRoot ? importWithOldRoot(snapshot, oldRoot, options.out) : importCluster(snapshot);
  const files = await writeConvertedFiles(importResult.files, stateFiles, options);
  const configFile = join(options.out, "eks.yaml");
  await printReport({ ...importResult, findings: readProject({ config: configFile }).findings }, files, options);
  const configHint = configFile === "eks.yaml" ? "" : `, with EKSTACK_CONFIG=${configFile}`;
  console.error(
    `Nothing in AWS has changed. Next${configHint}: set \`state\`, read \`ekstack plan\`, then run \`ekstack deploy\`.`,
  );
}

/** The region that the AWS CLI would use. */
async function defaultRegion(): Promise<string> {
  const { AWS_REGION, AWS_DEFAULT_REGION } = process.env;
  const { STS } = await import("@aws-sdk/client-sts");
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";
  const region = AWS_REGION || AWS_DEFAULT_REGION || (await new STS({}).config.region().catch(() => undefined));
  if (!region) throw new Failure("No region is set.", "give --region, or set AWS_REGION.");
  return region;
}
