import type { CloudClient, CloudResource } from "../../clients/terraform-cloud/client";
import { workspaceName } from "../../config/names";
import type { Config } from "../../config/resolve";
import type { CloudBackendSettings } from "../../config/state";
import { Failure } from "../../diagnostics/failure";
import { type StackName, STACK_NAMES } from "../../eks/names";

export type CloudConfig = Config & { state: CloudBackendSettings };

/** One change that `cloud setup` will make. Changes are applied in order. */
export interface SetupChange {
  description: string;
  apply: () => Promise<unknown>;
}

export interface WorkspaceAttributes {
  name: string;
  "terraform-version": string;
  "execution-mode": string;
  "global-remote-state": boolean;
  "project-remote-state"?: boolean;
}

/** The workspace of one stack. */
export class Workspace {
  constructor(
    readonly name: string,
    /** Absent until the change that creates it has been applied. */
    public resource: CloudResource<WorkspaceAttributes> | undefined,
  ) {}

  get reference(): { type: "workspaces"; id: string } {
    if (!this.resource) throw new Error(`Workspace ${this.name} was used before it was created.`);
    return { type: "workspaces", id: this.resource.id };
  }

  get path(): string {
    return `/workspaces/${this.reference.id}`;
  }
}

export type Workspaces = Record<StackName, Workspace>;

export async function findWorkspaces(client: CloudClient, config: CloudConfig): Promise<Workspaces> {
  const { organization } = config.state;
  if (!(await client.find(`/organizations/${organization}`))) {
    throw new Failure(
      `${client.hostname} has no organization ${organization} that this token may see (404).`,
      "check state.organization and state.hostname, and that the token belongs to a member.",
    );
  }
  const findWorkspace = async (stack: StackName): Promise<Workspace> => {
    const name = workspaceName(config, stack);
    return new Workspace(name, await client.find(`/organizations/${organization}/workspaces/${name}`));
  };
  return { cluster: await findWorkspace("cluster"), kube: await findWorkspace("kube") };
}

/** Returns the changes that create both workspaces, put them in their project and set their Terraform version. */
export async function workspaceChanges(
  client: CloudClient,
  { organization, project: projectName, terraformVersion }: CloudBackendSettings,
  workspaces: Workspaces,
): Promise<SetupChange[]> {
  const changes: SetupChange[] = [];
  const projectsPath = `/organizations/${organization}/projects`;
  let project: CloudResource<{ name: string }> | undefined;
  if (projectName) {
    const matchingProjects = await client.list<{ name: string }>(projectsPath, { "filter[names]": projectName });
    project = matchingProjects.find(({ attributes }) => attributes.name.toLowerCase() === projectName.toLowerCase());
    // Terraform and the roles' trust policies both compare the name exactly.
    if (project && project.attributes.name !== projectName) {
      const fix = `write \`project: ${project.attributes.name}\` under state.`;
      throw new Failure(`Project ${projectName} is spelt ${project.attributes.name} on ${client.hostname}.`, fix);
    }
    if (!project) {
      const data = { type: "projects", attributes: { name: projectName } };
      changes.push({
        description: `create project ${projectName}`,
        apply: async () => (project = await client.send("POST", projectsPath, data)),
      });
    }
  }
  const projectRelationship = (): object | undefined =>
    project && { project: { data: { type: "projects", id: project.id } } };
  const versionAttribute = { "terraform-version": terraformVersion };

  for (const workspace of STACK_NAMES.map((stack) => workspaces[stack])) {
    const { name, resource } = workspace;
    if (!resource) {
      changes.push({
        description: `create workspace ${name} on Terraform ${terraformVersion}${projectName ? ` in project ${projectName}` : ""}`,
        apply: async () =>
          (workspace.resource = await client.send("POST", `/organizations/${organization}/workspaces`, {
            type: "workspaces",
            // Terraform Enterprise can be set to share a new workspace's state with the whole organization.
            attributes: { name, ...versionAttribute, "global-remote-state": false },
            relationships: projectRelationship(),
          })),
      });
      continue;
    }
    const version = resource.attributes["terraform-version"];
    if (version !== terraformVersion) {
      changes.push({
        description: `change the Terraform version of ${name} from ${version} to ${terraformVersion}`,
        apply: () => client.send("PATCH", workspace.path, { type: "workspaces", attributes: versionAttribute }),
      });
    }
    if (projectName && (!project || resource.relationships?.project?.data?.id !== project.id)) {
      changes.push({
        description: `move ${name} to project ${projectName}`,
        apply: () => client.send("PATCH", workspace.path, { type: "workspaces", relationships: projectRelationship() }),
      });
    }
  }
  return changes;
}
