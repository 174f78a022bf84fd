import { dirname, join, posix, resolve } from "node:path";
import { workspaceName } from "../config/names";
import type { CloudBackendSettings } from "../config/state";
import { clusterKey, type StackName } from "../eks/names";
import type { StateLocation } from "../eks/state-location";
import type { Project } from "./project";

/** The parts of a project that determine where its state is stored. */
export type ProjectLocation = Pick<Project, "file" | "config">;

/** The folder for what ekstack and Terraform keep on this machine. The lab points it into its own folder. */
export function stateFolder({ file }: Pick<Project, "file">): string {
  return resolve(process.env.EKSTACK_STATE_DIR || join(dirname(file), ".ekstack", "state"));
}

/**
 * The path is absolute, because Terraform resolves a relative one from the stack's real folder, which a symlink can
 * move.
 */
export function localStatePath(project: ProjectLocation, stack: StackName): string {
  return join(stateFolder(project), clusterKey(project.config), `${stack}.tfstate`);
}

/** Returns the Terraform Cloud host, or undefined for Terraform's default. The lab's variable overrides the config. */
export function cloudHostname(state: CloudBackendSettings): string | undefined {
  return process.env.EKSTACK_CLOUD_HOSTNAME || state.hostname || process.env.TF_CLOUD_HOSTNAME || undefined;
}

/** Returns the settings of a stack's backend, under Terraform's argument names. */
export function backendSettings(project: ProjectLocation, stack: StackName): Record<string, unknown> {
  const { config } = project;
  const { state } = config;
  switch (state.backend) {
    case "local":
      return { path: localStatePath(project, stack) };
    case "s3":
      return {
        bucket: state.bucket,
        key: posix.join(state.prefix ?? "", clusterKey(config), `${stack}.tfstate`),
        region: state.region ?? config.region,
        encrypt: true,
        use_lockfile: true,
        kms_key_id: state.kmsKeyArn,
        assume_role: state.roleArn && { role_arn: state.roleArn },
      };
    case "cloud":
      return {
        hostname: cloudHostname(state),
        organization: state.organization,
        workspaces: { name: workspaceName(config, stack), project: state.project },
      };
  }
}

export function stateLocation(project: ProjectLocation, stack: StackName): StateLocation {
  return { backend: project.config.state.backend, settings: backendSettings(project, stack) };
}

/** Returns the Terraform binary to run. cdktf reads the same environment variable. */
export function terraformBinary(): string {
  return process.env.TERRAFORM_BINARY_NAME || "terraform";
}
