import { type Request, Router } from "express";
import { z } from "zod";
import { queryOf } from "../../query";
import { callerOf } from "../callers";
import { CloudError, dataOf, found, invalid, newId, page } from "../json-api";
import type { Store } from "../store";
import type { Workspace } from "../workspace";
import { workspaceResource } from "./workspaces";

const MAX_TRIGGERS = 20;

const reference = z.object({ type: z.literal("workspaces"), id: z.string() });
const newTrigger = z.object({ relationships: z.object({ sourceable: z.object({ data: reference }) }) });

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
export function linkRoutes(store: Store): Router {
  const router = Router();

  const neighbour = (workspace: Workspace, id: string): Workspace =>
    found(store.workspacesOf(workspace.project.organization).find((other) => other.id === id));

  const consumers = router.route("/workspaces/:id/relationships/remote-state-consumers");
  consumers.get((request, response) => {
    const workspace = store.workspace(request.params.id);
    const readers = workspace.attributes["global-remote-state"]
      ? store.workspacesOf(workspace.project.organization).filter((other) => other !== workspace)
      : [...workspace.consumers];
    response.json(
      page(
        request,
        readers.map((reader) => workspaceResource(reader, callerOf(response))),
      ),
    );
  });

  const edits = {
    post: (now: Workspace[], given: Workspace[]) => [...now, ...given],
    patch: (_now: Workspace[], given: Workspace[]) => given,
    delete: (now: Workspace[], given: Workspace[]) => now.filter((reader) => !given.includes(reader)),
  };
  for (const method of ["post", "patch", "delete"] as const) {
    consumers[method]((request: Request<{ id: string }>, response) => {
      const workspace = store.workspace(request.params.id);
      if (workspace.attributes["global-remote-state"]) {
        throw invalid("Consumers cannot be changed while global-remote-state is true");
      }
      const given = dataOf(request, z.array(reference)).map(({ id }) => neighbour(workspace, id));
      workspace.consumers = new Set(edits[method]([...workspace.consumers], given));
      response.status(204).end();
    });
  }

  router.get("/workspaces/:id/run-triggers", (request, response) => {
    const workspace = store.workspace(request.params.id);
    const direction = queryOf(request, "filter[run-trigger][type]");
    if (direction !== "inbound" && direction !== "outbound") {
      throw new CloudError(400, "bad request", "filter[run-trigger][type] must be inbound or outbound");
    }
    const triggers = [...store.workspaces.values()].flatMap((target) =>
      [...target.triggers]
        .filter(([, source]) => (direction === "inbound" ? target : source) === workspace)
        .map(([id, source]) => triggerResource(id, source, target)),
    );
    response.json(page(request, triggers));
  });

  router.post("/workspaces/:id/run-triggers", (request, response) => {
    const target = store.workspace(request.params.id);
    const source = neighbour(target, dataOf(request, newTrigger).relationships.sourceable.data.id);
    if ([target, ...target.triggers.values()].includes(source)) throw invalid("Sourceable has already been taken");
    if (target.triggers.size >= MAX_TRIGGERS) throw invalid(`A workspace can have ${MAX_TRIGGERS} run triggers`);
    const id = newId("rt");
    target.triggers.set(id, source);
    response.status(201).json({ data: triggerResource(id, source, target) });
  });

  return router;
}
