import execa from "execa";
import { invalidAttribute, newId } from "../json-api";
import type { ConfigurationVersion, Workspace } from "../workspace";

/**
 * Returns the configuration for a run that specifies none. In the lab, the identifier of a VCS repository is the path
 * of a local Git repository.
 */
export async function newestConfiguration(workspace: Workspace): Promise<ConfigurationVersion | undefined> {
  const repository = workspace.attributes["vcs-repo"];
  if (!repository) return workspace.configuration;
  const { identifier, branch } = repository;
  const args = ["-C", identifier, "archive", "--format=tar.gz", "--end-of-options", branch || "HEAD"];
  const { stdout, stderr, failed } = await execa("git", args, {
    encoding: null,
    stripFinalNewline: false,
    reject: false,
  });
  if (failed) throw invalidAttribute(`Repository ${identifier} cannot be read: ${String(stderr)}`);
  const id = newId("cv");
  return { id, workspace, speculative: false, provisional: false, uploadKey: id, archive: stdout };
}
