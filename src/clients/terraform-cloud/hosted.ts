import { Failure } from "../../diagnostics/failure";
import { DEFAULT_CLOUD_HOSTNAME } from "../../eks/state-location";
import { within } from "../wait";
import { CloudClient, type Resource } from "./client";
import { findCredential } from "./token";

/** A `cloud` block, as the stacks write it. */
export interface CloudBlock {
  hostname?: string;
  organization: string;
  workspaces: { name: string };
}

interface Attributes {
  name: string;
  "execution-mode": string;
  "vcs-repo": { identifier: string } | null;
  "working-directory": string | null;
  locked: boolean;
  permissions: { "can-queue-apply"?: boolean; "can-update"?: boolean };
}

interface Run {
  status: string;
  "has-changes": boolean;
  actions: { "is-discardable": boolean };
}

/** How a run's plan ended. */
export interface RunPlan {
  hasChanges: boolean;
  /** Lines of JSON, unless the workspace has structured run output turned off. */
  log: string;
  /** As `terraform show -json` has it, without sensitive values. Empty if it failed, or has no changes. */
  json: object;
  isFailed: boolean;
}

/** How long a run that was canceled may take to save its state. */
const STOP_SECONDS = 10 * 60;
const WORKING = /^(fetching|queuing|confirmed|planning|applying|.*_(queued|running))$/;

/** A workspace whose plans and applies run on Terraform Cloud's machines, or on its agents. */
export class HostedWorkspace {
  private constructor(
    private readonly client: CloudClient,
    private readonly workspace: Resource<Attributes>,
  ) {}

  /** Undefined if its execution is local. */
  static async find({ hostname, organization, workspaces }: CloudBlock): Promise<HostedWorkspace | undefined> {
    const host = (hostname ?? (process.env.TF_CLOUD_HOSTNAME || DEFAULT_CLOUD_HOSTNAME)).toLowerCase();
    const client = new CloudClient(host, await findCredential(host));
    const found = await client.find<Attributes>(`/organizations/${organization}/workspaces/${workspaces.name}`);
    return found && found.attributes["execution-mode"] !== "local" ? new HostedWorkspace(client, found) : undefined;
  }

  get name(): string {
    return this.workspace.attributes.name;
  }

  /** Where in an upload its runs look for the configuration. */
  get workingDirectory(): string {
    return this.workspace.attributes["working-directory"] ?? "";
  }

  /** Terraform itself says these only at the apply. */
  refuseUnlessMayApply(): void {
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

  /** The full JSON is for admins of the workspace. The one that Terraform draws its plan from is for all who may plan. */
  async planOf(runId: string, needsJson = false): Promise<RunPlan> {
    const { attributes, relationships } = await this.run(runId);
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
          ? (JSON.parse(await this.client.file(`${path}/json-output-redacted`)) as object)
          : {},
    };
  }

  /** Does nothing to a run that has ended. */
  async discard(runId: string): Promise<void> {
    if (!(await this.run(runId)).attributes.actions["is-discardable"]) return;
    await this.client.send("POST", `/runs/${runId}/actions/discard`);
  }

  /** The run that holds the workspace's lock, if one does. */
  async lockingRun(): Promise<{ id: string; status: string } | undefined> {
    const now = await this.client.find<Attributes>(`/workspaces/${this.workspace.id}`);
    const id = now?.attributes.locked && now.relationships?.["current-run"]?.data?.id;
    const status = id && (await this.run(id)).attributes.status;
    const hasEnded = /^(applied|errored|discarded|planned_and_finished|(force_)?canceled|pending)$/;
    return id && status && !hasEnded.test(status) ? { id, status } : undefined;
  }

  /** Waits until no Terraform runs in it. */
  async stopped(): Promise<void> {
    await within(STOP_SECONDS, async () => !WORKING.test((await this.lockingRun())?.status ?? ""));
  }

  /** An environment variable of its runs. Undefined if it is sensitive, or comes from a variable set. */
  async variable(name: string): Promise<string | undefined> {
    const path = `/workspaces/${this.workspace.id}/vars`;
    const all = await this.client.list<{ key: string; category: string; value: string | null }>(path);
    return (
      all.find(({ attributes }) => attributes.key === name && attributes.category === "env")?.attributes.value ??
      undefined
    );
  }

  private async run(id: string): Promise<Resource<Run>> {
    const run = await this.client.find<Run>(`/runs/${id}`);
    if (run) return run;
    throw new Failure(`Your token may not read run ${id}.`, `use one with plan access to workspace ${this.name}.`);
  }
}
