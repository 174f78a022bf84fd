// The callers of the lab's Terraform Cloud, and what their API tokens allow.
import type { Response } from "express";
import { CloudError } from "./json-api";
import type { Workspace } from "./workspace";

/** The access that a team has to every workspace. Each level includes the ones before it. */
export const ACCESS_LEVELS = ["plan", "write", "admin"] as const;
export type AccessLevel = (typeof ACCESS_LEVELS)[number];

/** A member of a team, or a run of a workspace. */
export type CloudCaller = { access: AccessLevel; runOf?: undefined } | { runOf: Workspace };

export const callerOf = (response: Response): CloudCaller => response.locals.caller as CloudCaller;

/** A run may write to its own workspace, and do nothing to any other. */
export function hasAccess(caller: CloudCaller, access: AccessLevel, workspace?: Workspace): boolean {
  if (caller.runOf) return access !== "admin" && caller.runOf === workspace;
  return ACCESS_LEVELS.indexOf(caller.access) >= ACCESS_LEVELS.indexOf(access);
}

/** Throws unless the caller has this access. Like Terraform Cloud, it responds with 404 and not with 403. */
export function requireAccess(response: Response, access: AccessLevel, workspace?: Workspace): void {
  if (!hasAccess(callerOf(response), access, workspace)) throw new CloudError(404, "not found");
}

/** A run may read the state of another workspace only if that workspace shares its state with the run's workspace. */
export function checkRemoteStateSharing({ runOf: reader }: CloudCaller, source: Workspace): void {
  const { name, "global-remote-state": isGlobal, "project-remote-state": isSharedWithProject } = source.attributes;
  if (!reader || reader === source || isGlobal || source.consumers.has(reader)) return;
  if (isSharedWithProject && source.project === reader.project) return;
  throw new CloudError(
    403,
    "forbidden",
    `This Terraform run is not authorized to read the state of the workspace '${name}'.\n` +
      `To allow this access, '${name}' must configure this workspace ('${reader.attributes.name}') as an authorized ` +
      "remote state consumer. `ekstack cloud setup` does that.",
  );
}
