import { dirname, join, resolve } from "node:path";
import { clusterKey, type StackName } from "../config/names";
import type { CloudState } from "../config/state";
import type { Project } from "./project";

/** The folder for what ekstack and Terraform keep on this machine. The lab points it into its own folder. */
export function stateFolder({ file }: Pick<Project, "file">): string {
  return resolve(process.env.EKSTACK_STATE_DIR || join(dirname(file), ".ekstack", "state"));
}

/** Absolute, because Terraform resolves a relative path from the stack's real folder, which a symlink can move. */
export function localStatePath(project: Project, stack: StackName, key = clusterKey(project.config)): string {
  return join(stateFolder(project), key, `${stack}.tfstate`);
}

/** The host of the workspaces, unless it is Terraform's default. The lab's variable outranks the config. */
export function cloudHostname(state: CloudState): string | undefined {
  return process.env.EKSTACK_CLOUD_HOSTNAME || state.hostname || process.env.TF_CLOUD_HOSTNAME || undefined;
}

/** What runs the stacks. cdktf reads the same variable. */
export function terraformProgram(): string {
  return process.env.TERRAFORM_BINARY_NAME || "terraform";
}

/** The end of every message with which `kube` refuses to plan ahead of `cluster`. */
export const DEPLOY_CLUSTER_FIRST = "Deploy the cluster stack first: cdktf deploy cluster kube";
