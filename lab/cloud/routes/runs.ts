import { type Response, Router } from "express";
import * as z from "zod";
import { callerOf, requireAccess } from "../callers";
import { CloudError, parseRequestData, orNotFound, invalidAttribute, paginate } from "../json-api";
import type { RunQueue } from "../runs/queue";
import { isCancelable, isConfirmable, type Run } from "../runs/run";
import { newestConfiguration } from "../runs/vcs";
import type { CloudStore } from "../store";
import { phaseResource } from "./phases";
import { workspaceResource } from "./workspaces";

const relationshipSchema = z.object({ data: z.object({ id: z.string() }).nullable() });
const createRunSchema = z.object({
  attributes: z
    .object({
      "auto-apply": z.boolean(),
      "plan-only": z.boolean(),
      "save-plan": z.boolean(),
      "is-destroy": z.boolean(),
      refresh: z.boolean(),
      "refresh-only": z.boolean(),
      "target-addrs": z.array(z.string()),
      "replace-addrs": z.array(z.string()),
      variables: z.array(z.object({ key: z.string(), value: z.string() })),
    })
    .partial()
    .default({}),
  relationships: z.object({ workspace: relationshipSchema, "configuration-version": relationshipSchema.optional() }),
});

const isDiscardable = (run: Run): boolean => isConfirmable(run) || run.status === "pending";

function runResource(run: Run): object {
  const { variables, ...options } = run.options;
  const actions = {
    "is-cancelable": isCancelable(run),
    "is-confirmable": isConfirmable(run),
    "is-discardable": isDiscardable(run),
  };
  return {
    id: run.id,
    type: "runs",
    attributes: { ...options, status: run.status, "has-changes": run.planned?.hasChanges ?? false, actions },
    relationships: {
      workspace: { data: { id: run.workspace.id, type: "workspaces" } },
      plan: { data: { id: run.plan.id, type: "plans" } },
      apply: { data: { id: run.apply.id, type: "applies" } },
    },
  };
}

export function runRoutes(store: CloudStore, queue: RunQueue): Router {
  const router = Router();

  function sendRun(response: Response, run: Run): void {
    const included = [workspaceResource(run.workspace, callerOf(response)), phaseResource(response.req, run, "plan")];
    response.json({ data: runResource(run), included });
  }

  router.post("/runs", async (request, response) => {
    const { attributes, relationships } = parseRequestData(request, createRunSchema);
    const workspace = store.workspace(relationships.workspace.data?.id ?? "");
    requireAccess(response, attributes["auto-apply"] ? "write" : "plan", workspace);
    if (workspace.attributes["execution-mode"] === "local")
      throw invalidAttribute("The workspace's execution mode is local");
    const configurationId = relationships["configuration-version"]?.data?.id;
    const configuration = configurationId
      ? orNotFound(store.configurations.get(configurationId))
      : await newestConfiguration(workspace);
    if (!configuration?.archive) throw invalidAttribute("Configuration version is missing");
    sendRun(response.status(201), queue.add(configuration, attributes));
  });

  router.get("/runs/:id", ({ params }, response) => sendRun(response, orNotFound(store.runs.get(params.id))));

  router.get("/workspaces/:id/runs", (request, response) => {
    response.json(paginate(request, store.runsOf(store.workspace(request.params.id)).reverse().map(runResource)));
  });

  // Both lists are always empty: no policy changes during a run, and the organization always has a free runner.
  router.get(["/runs/:id/run-events", "/organizations/:organization/runs/queue"], (request, response) => {
    response.json(paginate(request, []));
  });

  const actions = {
    apply: [isConfirmable, (run: Run) => queue.confirm(run)],
    discard: [isDiscardable, (run: Run) => queue.discard(run)],
    cancel: [isCancelable, (run: Run) => queue.cancel(run)],
  } as const;
  for (const [action, [isAllowed, performAction]] of Object.entries(actions)) {
    router.post(`/runs/:id/actions/${action}`, ({ params }, response) => {
      const run = orNotFound(store.runs.get(params.id));
      requireAccess(response, "write", run.workspace);
      if (!isAllowed(run)) throw new CloudError(409, "transition not allowed", `The run is ${run.status}.`);
      performAction(run);
      response.status(202).end();
    });
  }

  return router;
}
