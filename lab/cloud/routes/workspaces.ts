import { type Request, Router } from "express";
import { z } from "zod";
import { queryOf } from "../../query";
import { CloudError, dataOf, found, invalid, newId, page } from "../json-api";
import type { Store, Workspace } from "../store";

const settings = z.object({
  type: z.literal("workspaces"),
  attributes: z
    .looseObject({
      name: z.string().regex(/^[\w-]{1,90}$/),
      "terraform-version": z.string().min(1),
      "global-remote-state": z.boolean(),
      "project-remote-state": z.boolean(),
      "execution-mode": z.literal("local", "the lab has no runners, so only local execution is offered"),
    })
    .partial()
    .default({}),
  relationships: z.object({ project: z.object({ data: z.object({ id: z.string() }) }).optional() }).default({}),
});

export function workspaceResource({ id, attributes, project }: Workspace): object {
  return {
    id,
    type: "workspaces",
    attributes: { ...attributes, "execution-mode": "local", operations: false },
    relationships: {
      organization: { data: { id: project.organization, type: "organizations" } },
      project: { data: { id: project.id, type: "projects" } },
    },
  };
}

/** Workspaces and their locks. */
export function workspaceRoutes(store: Store): Router {
  const router = Router();

  function update(workspace: Workspace, request: Request): Workspace {
    const { attributes, relationships } = dataOf(request, settings);
    const { organization } = workspace.project;
    const name = attributes.name ?? workspace.attributes.name;
    if (!name) throw invalid("Name can't be blank");
    if ((store.workspaceNamed(organization, name) ?? workspace) !== workspace) {
      throw invalid("Name has already been taken");
    }
    const projectId = relationships.project?.data.id ?? workspace.project.id;
    workspace.project = found(store.projectsOf(organization).find(({ id }) => id === projectId));
    Object.assign(workspace.attributes, attributes, { locked: workspace.attributes.locked });
    return workspace;
  }

  router.get("/organizations/:organization/workspaces", (request, response) => {
    const search = queryOf(request, "search[name]")?.toLowerCase() ?? "";
    const matching = store
      .workspacesOf(request.params.organization)
      .filter(({ attributes }) => attributes.name.toLowerCase().includes(search));
    response.json(page(request, matching.map(workspaceResource)));
  });

  router.post("/organizations/:organization/workspaces", (request, response) => {
    const blank: Workspace = {
      id: newId("ws"),
      project: store.projectsOf(request.params.organization)[0],
      attributes: {
        name: "",
        "terraform-version": "latest",
        "global-remote-state": false,
        "project-remote-state": false,
        locked: false,
      },
      consumers: new Set(),
      triggers: new Map(),
      variables: new Map(),
    };
    store.workspaces.set(blank.id, update(blank, request));
    response.status(201).json({ data: workspaceResource(blank) });
  });

  const addressed = ({ params }: Request): Workspace =>
    params.id
      ? store.workspace(String(params.id))
      : found(store.workspaceNamed(String(params.organization), String(params.name)));

  router
    .route(["/workspaces/:id", "/organizations/:organization/workspaces/:name"])
    .get((request, response) => void response.json({ data: workspaceResource(addressed(request)) }))
    .patch((request, response) => void response.json({ data: workspaceResource(update(addressed(request), request)) }));

  for (const [action, locked] of Object.entries({ lock: true, unlock: false, "force-unlock": false })) {
    router.post(`/workspaces/:id/actions/${action}`, (request, response) => {
      const workspace = addressed(request);
      if (workspace.attributes.locked === locked) {
        throw new CloudError(409, "conflict", `The workspace is already ${locked ? "locked" : "unlocked"}.`);
      }
      workspace.attributes.locked = locked;
      response.json({ data: workspaceResource(workspace) });
    });
  }

  return router;
}
