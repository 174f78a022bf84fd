// The types for a Terraform Cloud workspace and the objects that belong to it.

export interface ConfigurationVersion {
  id: string;
  workspace: Workspace;
  /** A speculative configuration can be planned but not applied. */
  speculative: boolean;
  /** A provisional configuration becomes the workspace's current one only once a run has applied it. */
  provisional: boolean;
  /** The secret part of the upload URL, which requires no API token. */
  uploadKey: string;
  /** A .tar.gz, once it has been uploaded. */
  archive?: Buffer;
}

export interface CloudProject {
  id: string;
  organization: string;
  name: string;
}

export interface WorkspaceVariable {
  key: string;
  value: string;
  category: "env" | "terraform";
  description?: string | null;
  hcl: boolean;
  sensitive: boolean;
}

export interface StateVersion {
  id: string;
  workspace: Workspace;
  serial: number;
  md5: string;
  lineage?: string;
  /** The secret part of the upload URL, which requires no API token. */
  uploadKey: string;
  /** Absent until it has been uploaded. */
  content?: Buffer;
}

export interface Workspace {
  id: string;
  project: CloudProject;
  attributes: {
    name: string;
    "terraform-version": string;
    "global-remote-state": boolean;
    "project-remote-state": boolean;
    "execution-mode": "remote" | "local";
    "auto-apply": boolean;
    "auto-apply-run-trigger": boolean;
    "structured-run-output-enabled": boolean;
    "working-directory": string;
    "vcs-repo": { identifier: string; branch?: string } | null;
    locked: boolean;
  };
  /** The workspaces that may read this one's state. */
  consumers: Set<Workspace>;
  /** The source workspace of each inbound run trigger, by the trigger's id. */
  triggers: Map<string, Workspace>;
  variables: Map<string, WorkspaceVariable>;
  currentState?: StateVersion;
  /** The configuration for a run that specifies none, if the workspace has no VCS repository. */
  configuration?: ConfigurationVersion;
  /** The run that holds the lock. */
  currentRun?: { id: string };
}
