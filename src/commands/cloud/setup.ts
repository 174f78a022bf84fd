import { CloudClient } from "../../clients/terraform-cloud/client";
import { findCloudCredential } from "../../clients/terraform-cloud/token";
import type { Config } from "../../config/resolve";
import { Failure } from "../../diagnostics/failure";
import { DEFAULT_CLOUD_HOSTNAME } from "../../eks/state-location";
import { cloudHostname } from "../../project/state";
import { stateSharingChanges, runTriggerChanges } from "./workspace-links";
import { runRolesTerraform } from "./run-roles";
import { variableChanges } from "./variables";
import { type SetupChange, type CloudConfig, findWorkspaces, workspaceChanges, type Workspaces } from "./workspaces";

interface Setup {
  hostname: string;
  organization: string;
  /** The changes that make Terraform Cloud match the config. Empty once the setup is done. */
  changes: SetupChange[];
  /** Returns what the user still has to do. Call it after applying the changes: some notes need the new workspaces. */
  notes: () => string[];
  /** The Terraform configuration for the OIDC provider and the run roles. */
  terraform: string;
}

/** Works out what `cloud setup` has to change. It only reads from Terraform Cloud. */
export async function planSetup(baseConfig: Config): Promise<Setup> {
  const { state } = baseConfig;
  if (state.backend !== "cloud") {
    throw new Failure(
      `This config keeps its state in the ${state.backend} backend, so it has no workspaces to set up.`,
      "write `state: {backend: cloud, organization: NAME}`. If the cluster is deployed, read docs/state.md first.",
    );
  }
  const config = { ...baseConfig, state };
  const hostname = cloudHostname(state)?.toLowerCase() ?? DEFAULT_CLOUD_HOSTNAME;
  const client = new CloudClient(hostname, await findCloudCredential(hostname));
  const workspaces = await findWorkspaces(client, config);
  const changes = [
    ...(await workspaceChanges(client, state, workspaces)),
    ...(state.outputs === "terraform_remote_state" ? await stateSharingChanges(client, workspaces) : []),
    ...(state.runTrigger ? await runTriggerChanges(client, workspaces) : []),
    ...(await variableChanges(client, state, workspaces.cluster)),
    ...(await variableChanges(client, state, workspaces.kube)),
  ];
  return {
    hostname,
    organization: state.organization,
    changes,
    notes: () => setupNotes(config, workspaces),
    terraform: runRolesTerraform(config, hostname),
  };
}

export async function applySetup({ changes }: Setup): Promise<void> {
  for (const [appliedCount, { description, apply }] of changes.entries()) {
    await apply().catch((error: unknown) => {
      if (!(error instanceof Failure)) throw error;
      const progress = `${appliedCount} of ${changes.length} changes were made. The next run does only the rest.`;
      throw new Failure(`Could not ${description}.\n${error.message}\n${progress}`, error.fix);
    });
  }
}

function setupNotes({ state, assumeRole }: CloudConfig, { cluster, kube }: Workspaces): string[] {
  const localWorkspaces = [cluster, kube].filter(({ resource }) => resource?.attributes["execution-mode"] === "local");
  const { planRole, applyRole } = state;
  return [
    localWorkspaces.length > 0 &&
      `Execution is local in ${localWorkspaces.map(({ name }) => name).join(" and ")}: Terraform runs on your machine with your AWS credentials, so whoever deploys needs \`policy: cluster-admin\` under access.`,
    !applyRole &&
      "For remote runs to sign in to AWS: apply the printed Terraform, write its outputs as state.planRole and state.applyRole, and run this again.",
    applyRole && !planRole && "With no state.planRole, plans run as the apply role.",
    assumeRole &&
      `Plans and applies both go on to assume ${assumeRole.arn}, so a plan can do all that role can. It must trust the run roles and be a cluster admin.`,
    state.outputs === "tfe_outputs" &&
      `Give ${kube.name} a sensitive environment variable TFE_TOKEN that may read the outputs of ${cluster.name}.`,
  ].filter((note) => typeof note === "string");
}
