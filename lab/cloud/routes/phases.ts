import { readFileSync } from "node:fs";
import { type Request, Router } from "express";
import { queryParameter } from "../../query";
import { requireAccess } from "../callers";
import { orNotFound, originOf } from "../json-api";
import type { Run } from "../runs/run";
import type { CloudStore } from "../store";

const PHASE_RESOURCE_TYPES = { plan: "plans", apply: "applies" } as const;
const PHASES = ["plan", "apply"] as const;

export function phaseResource(request: Request, run: Run, phase: "plan" | "apply"): object {
  const { id, status, logKey } = run[phase];
  const attributes = { status, "log-read-url": `${originOf(request)}/logs/${logKey}` };
  return {
    id,
    type: PHASE_RESOURCE_TYPES[phase],
    attributes: { ...attributes, "has-changes": run.planned?.hasChanges ?? false },
  };
}

/** The routes for the plan and the apply of a run. */
export function phaseRoutes(store: CloudStore): Router {
  const router = Router();
  const findRunByPhaseId = (phase: "plan" | "apply", id: string): Run =>
    orNotFound([...store.runs.values()].find((run) => run[phase].id === id));

  for (const phase of PHASES) {
    router.get(`/${PHASE_RESOURCE_TYPES[phase]}/:id`, (request, response) => {
      response.json({ data: phaseResource(request, findRunByPhaseId(phase, request.params.id), phase) });
    });
  }

  router.get("/plans/:id/json-output", ({ params }, response) => {
    requireAccess(response, "admin");
    response.json(orNotFound(findRunByPhaseId("plan", params.id).planned).json);
  });

  router.get("/plans/:id/json-output-redacted", (request, response) => {
    response.redirect(
      307,
      `${originOf(request)}/redacted-plans/${findRunByPhaseId("plan", request.params.id).plan.logKey}`,
    );
  });

  return router;
}

/** The logs and redacted plans, which Terraform Cloud serves from another host. The secret URL is the credential. */
export function phaseDownloadRoutes(store: CloudStore): Router {
  const router = Router();

  router.get("/redacted-plans/:key", ({ params }, response) => {
    response.json(
      orNotFound([...store.runs.values()].find(({ plan }) => plan.logKey === params.key)?.planned).redacted,
    );
  });

  // A log begins with the byte STX, and ends with ETX once it is complete.
  router.get("/logs/:key", (request, response) => {
    const phases = [...store.runs.values()].flatMap((run) => PHASES.map((phase) => run[phase]));
    const { status, logFile } = orNotFound(phases.find(({ logKey }) => logKey === request.params.key));
    const endMarker = status === "pending" || status === "running" ? [] : [3];
    const log = Buffer.concat([Buffer.of(2), logFile ? readFileSync(logFile) : Buffer.of(), Buffer.from(endMarker)]);
    const offset = Number(queryParameter(request, "offset") ?? 0);
    response.type("text").send(log.subarray(offset, offset + Number(queryParameter(request, "limit") ?? log.length)));
  });

  return router;
}
