import { spawnSync } from "node:child_process";
import { dirname } from "node:path";
import { terraformProgram } from "./state";
import { localResources } from "./state-file";

// An interrupt ends Terraform's wait, not AWS's work: these exist, and their fixed names rule out a second copy.
const FIXED_NAMES = /^aws_(eks_cluster|iam_.*)$/;

/**
 * Lets an interrupted first deploy carry on. Terraform taints what it was waiting for and would replace it, which
 * `protect` forbids for the cluster. Returns the addresses that were untainted.
 */
export function resumeFirstDeploy(statePath: string): string[] {
  const resources = localResources(statePath);
  // The guard is made last. Once it is there, a taint is somebody's decision.
  if (resources.some(({ type, name }) => type === "terraform_data" && name === "guard")) return [];
  const tainted = resources
    .filter(({ type }) => FIXED_NAMES.test(type))
    .flatMap(({ type, name, instances }) =>
      instances
        .filter(({ status }) => status === "tainted")
        .map(({ index_key: key }) => `${type}.${name}${key === undefined ? "" : `[${JSON.stringify(key)}]`}`),
    );
  const terraform = terraformProgram();
  return tainted.filter(
    (address) =>
      spawnSync(terraform, ["untaint", `-state=${statePath}`, address], { cwd: dirname(statePath) }).status === 0,
  );
}
