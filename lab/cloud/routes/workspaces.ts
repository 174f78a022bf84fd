import { type Request, type Response, Router } from "express";
import * as z from "zod";
import { queryParameter } from "../../query";
import { type CloudCaller, callerOf, requireAccess, hasAccess } from "../callers";
import { CloudError, parseRequestData, orNotFound, invalidAttribute, newId, paginate } from "../json-api";
import type { RunQueue } from "../runs/queue";
import type { CloudStore } from "../store";
import type { Workspace } from "../workspace";

const workspaceSettingsSchema = z.object({
  type: z.literal("workspaces"),
  attributes: z
    .looseObject({
      name: z.string().regex(/^[\w-]{1,90}$/),
      "terraform-version": z.string().min(1),
      "global-remote-state": z.boolean(),
      "project-remote-state": z.boolean(),
      "execution-mode": z.enum(["remote", "local"], "the lab has no agents, so it must be remote or local"),
      "auto-apply": z.boolean(),
      "auto-apply-run-trigger": z.boolean(),
      "structured-run-output-enabled": z.boolean(),
      "working-directory": z.string().refine((path) => !path.split("/").includes(".."), "must lie in the repository"),
      "vcs-repo": z.object({ identifier: z.string(), branch: z.string().optional() }).nullable(),
    })
    .partial()
    .default({}),
  relationships: z.object({ project: z.object({ data: z.object({ id: z.string() }) }).optional() }).default({}),
});

export function workspaceResource(workspace: Workspace, caller: CloudCaller): object {
  const { id, attributes, project, currentRun } = workspace;
  const permissions = {
    "can-queue-run": hasAccess(caller, "plan", workspace),
    "can-queue-apply": hasAccess(caller, "write", workspace),
    "can-queue-destroy": hasAccess(caller, "write", workspace),
    "can-update": hasAccess(caller, "admin", workspace),
  };
  return {
    id,
    type: "workspaces",
    attributes: { ...attributes, operations: attributes["execution-mode"] === "remote", permissions },
    relationships: {
      "current-run": { data: currentRun ? { id: currentRun.id, type: "runs" } : null },
      organization: { data: { id: project.organization, type: "organizations" } },
      project: { data: { id: project.id, type: "projects" } },
    },
  };
}

/** Workspaces and their locks. */
export function workspaceRoutes(store: CloudStore, queue: RunQueue): Router {
  const router = Router();

  function sendWorkspace(response: Response, workspace: Workspace): void {
    response.json({ data: workspaceResource(workspace, callerOf(response)) });
  }

  function applySettings(workspace: Workspace, request: Request): Workspace {
    const { attributes, relationships } = parseRequestData(request, workspaceSettingsSchema);
    const { organization } = workspace.project;
    const name = attributes.name ?? workspace.attributes.name;
    if (!name) throw invalidAttribute("Name can't be blank");
    if ((store.workspaceNamed(organization, name) ?? workspace) !== workspace) {
      throw invalidAttribute("Name has already been taken");
    }
    const projectId = relationships.project?.data.id ?? workspace.project.id;
    workspace.project = orNotFound(store.projectsOf(organization).find(({ id }) => id === projectId));
    Object.assign(workspace.attributes, attributes, { locked: workspace.attributes.locked });
    return workspace;
  }

  router.get("/organizations/:organization/workspaces", (request, response) => {
    const search = queryParameter(request, "search[name]")?.toLowerCase() ?? "";
    const matchingWorkspaces = store
      .workspacesOf(request.params.organization)
      .filter(({ attributes }) => attributes.name.toLowerCase().includes(search));
    response.json(
      paginate(
        request,
        matchingWorkspaces.map((workspace) => workspaceResource(workspace, callerOf(response))),
      ),
    );
  });

  router.post("/organizations/:organization/workspaces", (request, response) => {
    const newWorkspace: Workspace = {
      id: newId("ws"),
      project: store.projectsOf(request.params.organization)[0],
      attributes: {
        name: "",
        "terraform-version": "latest",
        "global-remote-state": false,
        "project-remote-state": false,
        "execution-mode": "remote",
        "auto-apply": false,
        "auto-apply-run-trigger": false,
        "structured-run-output-enabled": true,
        "working-directory": "",
        "vcs-repo": null,
        locked: false,
      },
      consumers: new Set(),
      triggers: new Map(),
      variables: new Map(),
    };
    store.workspaces.set(newWorkspace.id, applySettings(newWorkspace, request));
    sendWorkspace(response.status(201), newWorkspace);
  });

  const workspaceOfRequest = ({ params }: Request): Workspace =>
    params.id
      ? store.workspace(String(params.id))
      : orNotFound(store.workspaceNamed(String(params.organization), String(params.name)));

  router
    .route(["/workspaces/:id", "/organizations/:organization/workspaces/:name"])
    .get((request, response) => sendWorkspace(response, workspaceOfRequest(request)))
    .patch((request, response) => sendWorkspace(response, applySettings(workspaceOfRequest(request), request)));

  for (const [action, locked] of Object.entries({ lock: true, unlock: false, "force-unlock": false })) {
    router.post(`/workspaces/:id/actions/${action}`, (request, response) => {
      const workspace = workspaceOfRequest(request);
      requireAccess(response, action === "force-unlock" ? "admin" : "write", workspace);
      if (workspace.currentRun && action === "unlock") {
        throw new CloudError(409, "conflict", `The workspace is locked by Run ${workspace.currentRun.id}.`);
      }
      if (workspace.attributes.locked === locked) {
        throw new CloudError(409, "conflict", `The workspace is already ${locked ? "locked" : "unlocked"}.`);
      }
      workspace.attributes.locked = locked;
      sendWorkspace(response, workspace);
      queue.startNextRun(workspace);
    });
  }

  return router;
}
