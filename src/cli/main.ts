import { inspect } from "node:util";
import { Command, CommanderError } from "commander";
import { version } from "../../package.json";
import { Failure } from "../diagnostics/failure";
import { maskSecrets } from "../diagnostics/mask";
import { addCheck } from "./check";
import { addCloud } from "./cloud";
import { addConfig } from "./config";
import { addCost } from "./cost";
import { addDemo } from "./demo";
import { addDeploy } from "./deploy";
import { addDestroy } from "./destroy";
import { addDoctor } from "./doctor";
import { addDrain } from "./drain";
import { addExplain } from "./explain";
import { addExport } from "./export";
import { addFit } from "./fit";
import { addImport } from "./import";
import { addInit } from "./init";
import { addKubeconfig } from "./kubeconfig";
import { addLab } from "./lab";
import { addMigrate } from "./migrate";
import { addOutdated } from "./outdated";
import { addPlan } from "./plan";
import { addRecover } from "./recover";

const program = new Command("ekstack")
  .description("Checks, plans, deploys and rehearses the EKS cluster that eks.yaml and manifests/ describe.")
  .version(version)
  .option("--debug", "show stack traces")
  .addHelpText("after", "\nExample:\n  ekstack check && ekstack deploy")
  .showHelpAfterError("(add --help for usage)")
  .exitOverride();

// Each command loads what it needs when it runs, so that the others start quickly.
const COMMANDS = [
  addInit,
  addCheck,
  addConfig,
  addFit,
  addCost,
  addExplain,
  addPlan,
  addDeploy,
  addRecover,
  addCloud,
  addKubeconfig,
  addDoctor,
  addOutdated,
  addDrain,
  addMigrate,
  addDestroy,
  addImport,
  addExport,
  addDemo,
  addLab,
];
for (const add of COMMANDS) add(program);

function report(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  const debug = program.opts<{ debug?: boolean }>().debug;
  if (error instanceof Failure) console.error(error.text);
  else
    console.error(
      `This is a bug in ekstack: ${maskSecrets(String(error))}${debug ? "" : "\nAdd --debug for the stack trace."}`,
    );
  if (debug) console.error(maskSecrets(inspect(error)));
  return error instanceof Failure ? error.exitCode : 70;
}

program.parseAsync().catch((error: unknown) => {
  process.exitCode = report(error);
});
