import { randomBytes } from "node:crypto";
import type { CloudCaller } from "./callers";
import { orNotFound, newId } from "./json-api";
import type { Run } from "./runs/run";
import type { ConfigurationVersion, CloudProject, StateVersion, Workspace } from "./workspace";

export const newToken = (): string => `lab.atlasv1.${randomBytes(24).toString("hex")}`;

export const isSameName = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();

/** The in-memory data of the lab's Terraform Cloud. Every organization exists, so any config can be rehearsed. */
export class CloudStore {
  readonly workspaces = new Map<string, Workspace>();
  readonly projects = new Map<string, CloudProject>();
  readonly stateVersions = new Map<string, StateVersion>();
  readonly configurations = new Map<string, ConfigurationVersion>();
  readonly runs = new Map<string, Run>();
  readonly tokens = new Map<string, CloudCaller>();

  addToken(caller: CloudCaller, token = newToken()): string {
    this.tokens.set(token, caller);
    return token;
  }

  /** Returns the workspace's runs, oldest first. */
  runsOf(workspace: Workspace): Run[] {
    return [...this.runs.values()].filter((run) => run.workspace === workspace);
  }

  workspace(id: string): Workspace {
    return orNotFound(this.workspaces.get(id));
  }

  workspacesOf(organization: string): Workspace[] {
    return [...this.workspaces.values()].filter(({ project }) => isSameName(project.organization, organization));
  }

  workspaceNamed(organization: string, name: string): Workspace | undefined {
    return this.workspacesOf(organization).find(({ attributes }) => isSameName(attributes.name, name));
  }

  /** Returns the organization's projects, with the default project first. */
  projectsOf(organization: string): [CloudProject, ...CloudProject[]] {
    const [first, ...others] = [...this.projects.values()].filter((p) => isSameName(p.organization, organization));
    return [first ?? this.addProject(organization, "Default Project"), ...others];
  }

  addProject(organization: string, name: string): CloudProject {
    const project = { id: newId("prj"), organization, name };
    this.projects.set(project.id, project);
    return project;
  }
}
