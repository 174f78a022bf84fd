import { type Response, Router } from "express";
import { z } from "zod";
import { callerOf, demand } from "../callers";
import { CloudError, dataOf, found, invalid, page } from "../json-api";
import type { RunQueue } from "../runs/queue";
import { isCancelable, isConfirmable, type Run } from "../runs/run";
import { newestConfiguration } from "../runs/vcs";
import type { Store } from "../store";
import { phaseResource } from "./phases";
import { workspaceResource } from "./workspaces";

const related = z.object({ data: z.object({ id: z.string() }).nullable() });
const newRun = z.object({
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
  relationships: z.object({ workspace: related, "configuration-version": related.optional() }),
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

export function runRoutes(store: Store, queue: RunQueue): Router {
  const router = Router();

  function answer(response: Response, run: Run): void {
    const included = [workspaceResource(run.workspace, callerOf(response)), phaseResource(response.req, run, "plan")];
    response.json({ data: runResource(run), included });
  }

  router.post("/runs", async (request, response) => {
    const { attributes, relationships } = dataOf(request, newRun);
    const workspace = store.workspace(relationships.workspace.data?.id ?? "");
    demand(response, attributes["auto-apply"] ? "write" : "plan", workspace);
    if (workspace.attributes["execution-mode"] === "local") throw invalid("The workspace's execution mode is local");
    const named = relationships["configuration-version"]?.data?.id;
    const configuration = named ? found(store.configurations.get(named)) : await newestConfiguration(workspace);
    if (!configuration?.archive) throw invalid("Configuration version is missing");
    answer(response.status(201), queue.add(configuration, attributes));
  });

  router.get("/runs/:id", ({ params }, response) => answer(response, found(store.runs.get(params.id))));

  router.get("/workspaces/:id/runs", (request, response) => {
    response.json(page(request, store.runsOf(store.workspace(request.params.id)).reverse().map(runResource)));
  });

  // Both lists are always empty: no policy changes during a run, and the organization always has a free runner.
  router.get(["/runs/:id/run-events", "/organizations/:organization/runs/queue"], (request, response) => {
    response.json(page(request, []));
  });

  const actions = {
    apply: [isConfirmable, (run: Run) => queue.confirm(run)],
    discard: [isDiscardable, (run: Run) => queue.discard(run)],
    cancel: [isCancelable, (run: Run) => queue.cancel(run)],
  } as const;
  for (const [action, [isPossible, act]] of Object.entries(actions)) {
    router.post(`/runs/:id/actions/${action}`, ({ params }, response) => {
      const run = found(store.runs.get(params.id));
      demand(response, "write", run.workspace);
      if (!isPossible(run)) throw new CloudError(409, "transition not allowed", `The run is ${run.status}.`);
      act(run);
      response.status(202).end();
    });
  }

  return router;
}
