import { type Request, Router } from "express";
import * as z from "zod";
import { queryParameter } from "../../query";
import { callerOf } from "../callers";
import { CloudError, parseRequestData, orNotFound, invalidAttribute, newId, paginate } from "../json-api";
import type { CloudStore } from "../store";
import type { Workspace } from "../workspace";
import { workspaceResource } from "./workspaces";

const MAX_RUN_TRIGGERS = 20;

const workspaceRefSchema = z.object({ type: z.literal("workspaces"), id: z.string() });
const createTriggerSchema = z.object({
  relationships: z.object({ sourceable: z.object({ data: workspaceRefSchema }) }),
});

function triggerResource(id: string, source: Workspace, target: Workspace): object {
  return {
    id,
    type: "run-triggers",
    attributes: { "sourceable-name": source.attributes.name, "workspace-name": target.attributes.name },
    relationships: {
      sourceable: { data: { id: source.id, type: "workspaces" } },
      workspace: { data: { id: target.id, type: "workspaces" } },
    },
  };
}

/** The routes that link one workspace to another: remote state consumers and run triggers. */
export function workspaceLinkRoutes(store: CloudStore): Router {
  const router = Router();

  const getWorkspaceInSameOrganization = (workspace: Workspace, id: string): Workspace =>
    orNotFound(store.workspacesOf(workspace.project.organization).find((other) => other.id === id));

  const consumers = router.route("/workspaces/:id/relationships/remote-state-consumers");
  consumers.get((request, response) => {
    const workspace = store.workspace(request.params.id);
    const readers = workspace.attributes["global-remote-state"]
      ? store.workspacesOf(workspace.project.organization).filter((other) => other !== workspace)
      : [...workspace.consumers];
    response.json(
      paginate(
        request,
        readers.map((reader) => workspaceResource(reader, callerOf(response))),
      ),
    );
  });

  const edits = {
    post: (currentConsumers: Workspace[], requestedConsumers: Workspace[]) => [
      ...currentConsumers,
      ...requestedConsumers,
    ],
    patch: (_currentConsumers: Workspace[], requestedConsumers: Workspace[]) => requestedConsumers,
    delete: (currentConsumers: Workspace[], requestedConsumers: Workspace[]) =>
      currentConsumers.filter((reader) => !requestedConsumers.includes(reader)),
  };
  for (const method of ["post", "patch", "delete"] as const) {
    consumers[method]((request: Request<{ id: string }>, response) => {
      const workspace = store.workspace(request.params.id);
      if (workspace.attributes["global-remote-state"]) {
        throw invalidAttribute("Consumers cannot be changed while global-remote-state is true");
      }
      const requestedConsumers = parseRequestData(request, z.array(workspaceRefSchema)).map(({ id }) =>
        getWorkspaceInSameOrganization(workspace, id),
      );
      workspace.consumers = new Set(edits[method]([...workspace.consumers], requestedConsumers));
      response.status(204).end();
    });
  }

  router.get("/workspaces/:id/run-triggers", (request, response) => {
    const workspace = store.workspace(request.params.id);
    const direction = queryParameter(request, "filter[run-trigger][type]");
    if (direction !== "inbound" && direction !== "outbound") {
      throw new CloudError(400, "bad request", "filter[run-trigger][type] must be inbound or outbound");
    }
    const triggers = [...store.workspaces.values()].flatMap((target) =>
      [...target.triggers]
        .filter(([, source]) => (direction === "inbound" ? target : source) === workspace)
        .map(([id, source]) => triggerResource(id, source, target)),
    );
    response.json(paginate(request, triggers));
  });

  router.post("/workspaces/:id/run-triggers", (request, response) => {
    const target = store.workspace(request.params.id);
    const source = getWorkspaceInSameOrganization(
      target,
      parseRequestData(request, createTriggerSchema).relationships.sourceable.data.id,
    );
    if ([target, ...target.triggers.values()].includes(source))
      throw invalidAttribute("Sourceable has already been taken");
    if (target.triggers.size >= MAX_RUN_TRIGGERS)
      throw invalidAttribute(`A workspace can have ${MAX_RUN_TRIGGERS} run triggers`);
    const id = newId("rt");
    target.triggers.set(id, source);
    response.status(201).json({ data: triggerResource(id, source, target) });
  });

  return router;
}
