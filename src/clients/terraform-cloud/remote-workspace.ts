import { Failure } from "../../diagnostics/failure";
import { DEFAULT_CLOUD_HOSTNAME } from "../../eks/state-location";
import { pollUntil } from "../wait";
import { CloudClient, type CloudResource } from "./client";
import { findCloudCredential } from "./token";

/** A `cloud` block, as the stacks write it. */
export interface CloudBlock {
  hostname?: string;
  organization: string;
  workspaces: { name: string };
}

interface WorkspaceAttributes {
  name: string;
  "execution-mode": string;
  "vcs-repo": { identifier: string } | null;
  "working-directory": string | null;
  locked: boolean;
  permissions: { "can-queue-apply"?: boolean; "can-update"?: boolean };
}

interface RunAttributes {
  status: string;
  "has-changes": boolean;
  actions: { "is-discardable": boolean };
}

/** The result of a Terraform Cloud run's plan. */
export interface RunPlan {
  hasChanges: boolean;
  /** Lines of JSON, unless the workspace has structured run output turned off. */
  log: string;
  /**
   * The plan in the format of `terraform show -json`, without sensitive values. It is empty if the plan failed, or if
   * it has no changes and the JSON was not asked for.
   */
  json: object;
  isFailed: boolean;
}

/** How long a run that was canceled may take to save its state. */
const CANCEL_TIMEOUT_SECONDS = 10 * 60;
const ACTIVE_RUN_STATUS = /^(fetching|queuing|confirmed|planning|applying|.*_(queued|running))$/;

/** A workspace whose plans and applies run on Terraform Cloud's machines, or on its agents. */
export class RemoteWorkspace {
  private constructor(
    private readonly client: CloudClient,
    private readonly workspace: CloudResource<WorkspaceAttributes>,
  ) {}

  /** Returns undefined if the workspace does not exist, or its execution mode is local. */
  static async find({ hostname, organization, workspaces }: CloudBlock): Promise<RemoteWorkspace | undefined> {
    const host = (hostname ?? (process.env.TF_CLOUD_HOSTNAME || DEFAULT_CLOUD_HOSTNAME)).toLowerCase();
    const client = new CloudClient(host, await findCloudCredential(host));
    const workspace = await client.find<WorkspaceAttributes>(
      `/organizations/${organization}/workspaces/${workspaces.name}`,
    );
    return workspace && workspace.attributes["execution-mode"] !== "local"
      ? new RemoteWorkspace(client, workspace)
      : undefined;
  }

  get name(): string {
    return this.workspace.attributes.name;
  }

  /** The folder within the uploaded files in which runs look for the Terraform configuration. */
  get workingDirectory(): string {
    return this.workspace.attributes["working-directory"] ?? "";
  }

  /** Throws if the workspace is VCS-driven or the token may not apply. Terraform reports both only at the apply. */
  assertCanApply(): void {
    const { "vcs-repo": repository, permissions } = this.workspace.attributes;
    if (repository) {
      throw new Failure(
        `Workspace ${this.name} applies only what is committed to ${repository.identifier}. Nothing was changed.`,
        "to deploy, commit the synthesized stacks; `ekstack plan` shows what that will do. To destroy, disconnect both workspaces from the repository first.",
        1,
      );
    }
    if (permissions["can-queue-apply"] || permissions["can-update"]) return;
    const fix = "use a token with write access to both workspaces. `ekstack plan` works with this one.";
    throw new Failure(`Your token may not apply in workspace ${this.name}. Nothing was changed.`, fix, 1);
  }

  /**
   * Reads a run's plan. It uses the redacted JSON, from which Terraform prints its own plan, because anyone who may
   * plan can read that. The full JSON requires admin access to the workspace.
   */
  async readPlan(runId: string, needsJson = false): Promise<RunPlan> {
    const { attributes, relationships } = await this.readRun(runId);
    const path = `/plans/${relationships?.plan?.data?.id}`;
    const plan = await this.client.find<{ status: string; "log-read-url": string }>(path);
    const isFailed = plan?.attributes.status !== "finished";
    const hasChanges = !isFailed && attributes["has-changes"];
    return {
      hasChanges,
      isFailed,
      log: plan ? await this.client.download(plan.attributes["log-read-url"]) : "",
      json:
        hasChanges || (needsJson && !isFailed)
          ? (JSON.parse(await this.client.getRawBody(`${path}/json-output-redacted`)) as object)
          : {},
    };
  }

  /** Does nothing to a run that has ended. */
  async discard(runId: string): Promise<void> {
    if (!(await this.readRun(runId)).attributes.actions["is-discardable"]) return;
    await this.client.send("POST", `/runs/${runId}/actions/discard`);
  }

  /** The run that holds the workspace's lock, if one does. */
  async lockingRun(): Promise<{ id: string; status: string } | undefined> {
    const currentWorkspace = await this.client.find<WorkspaceAttributes>(`/workspaces/${this.workspace.id}`);
    const id = currentWorkspace?.attributes.locked && currentWorkspace.relationships?.["current-run"]?.data?.id;
    const status = id && (await this.readRun(id)).attributes.status;
    const endedStatusPattern = /^(applied|errored|discarded|planned_and_finished|(force_)?canceled|pending)$/;
    return id && status && !endedStatusPattern.test(status) ? { id, status } : undefined;
  }

  /** Waits until no run is executing in the workspace. */
  async waitUntilIdle(): Promise<void> {
    await pollUntil(
      CANCEL_TIMEOUT_SECONDS,
      async () => !ACTIVE_RUN_STATUS.test((await this.lockingRun())?.status ?? ""),
    );
  }

  /** Reads an environment variable of the workspace. Returns undefined if it is sensitive or in a variable set. */
  async readEnvVariable(name: string): Promise<string | undefined> {
    const path = `/workspaces/${this.workspace.id}/vars`;
    const variables = await this.client.list<{ key: string; category: string; value: string | null }>(path);
    return (
      variables.find(({ attributes }) => attributes.key === name && attributes.category === "env")?.attributes.value ??
      undefined
    );
  }

  private async readRun(id: string): Promise<CloudResource<RunAttributes>> {
    const run = await this.client.find<RunAttributes>(`/runs/${id}`);
    if (run) return run;
    throw new Failure(`Your token may not read run ${id}.`, `use one with plan access to workspace ${this.name}.`);
  }
}
