import express, { type ErrorRequestHandler, type Express, type RequestHandler } from "express";
import * as z from "zod";
import { Throttle } from "../throttle";
import { ACCESS_LEVELS, requireAccess } from "./callers";
import { CloudError, parseRequestData, UPLOAD_SIZE_LIMIT } from "./json-api";
import { configurationRoutes, configurationUploadRoutes } from "./routes/configurations";
import { workspaceLinkRoutes } from "./routes/workspace-links";
import { organizationRoutes } from "./routes/organizations";
import { phaseDownloadRoutes, phaseRoutes } from "./routes/phases";
import { runRoutes } from "./routes/runs";
import { stateRoutes, stateUploadRoutes } from "./routes/state";
import { variableRoutes } from "./routes/variables";
import { workspaceRoutes } from "./routes/workspaces";
import { RunQueue } from "./runs/queue";
import type { Runner } from "./runs/run";
import { CloudStore } from "./store";

const SERVICE_DISCOVERY = Object.fromEntries(
  ["tfe.v2", "tfe.v2.1", "tfe.v2.2", "state.v2"].map((id) => [id, "/api/v2/"]),
);

// Never respond with a 5xx: Terraform would retry it for minutes, which looks like a hang.
const sendErrorResponse: ErrorRequestHandler = (error: unknown, _request, response, _next) => {
  const { status, title, detail } =
    error instanceof CloudError
      ? error
      : new CloudError(400, "bad request", `The lab could not answer: ${String(error)}`);
  response.status(status).json({ errors: [{ status: String(status), title, detail }] });
};

/** Serves the part of the Terraform Cloud API that Terraform and ekstack use. `token` gets admin access. */
export function cloudApi(token: string, runner: Runner, conditions = { throttle: false }): Express {
  const store = new CloudStore();
  const queue = new RunQueue(store, runner);
  store.addToken({ access: "admin" }, token);
  const authenticate: RequestHandler = (request, response, next) => {
    response.type("application/vnd.api+json");
    response.locals.caller = store.tokens.get(request.get("authorization")?.replace("Bearer ", "") ?? "");
    if (!response.locals.caller) throw new CloudError(401, "unauthorized");
    next();
  };
  const throttle = new Throttle(conditions);
  const limitRate: RequestHandler = (request, response, next) => {
    if (!throttle.shouldThrottle(request)) return next();
    response.set({ "X-RateLimit-Limit": "30", "X-RateLimit-Reset": "0.1" });
    throw new CloudError(429, "Too many requests", "You have exceeded the API's rate limit.");
  };
  const addToken: RequestHandler = (request, response) => {
    requireAccess(response, "admin");
    const caller = parseRequestData(request, z.object({ access: z.enum(ACCESS_LEVELS) }));
    response.status(201).json({ data: { token: store.addToken(caller) } });
  };
  // Runs, locks, state and configuration versions check access in their own routes. Any other write changes settings,
  // which requires admin access.
  const guardSettings: RequestHandler = ({ method, path }, response, next) => {
    const hasOwnRule = /^\/runs|\/actions\/|\/(state|configuration)-versions$/.test(path);
    if (method !== "GET" && !hasOwnRule) requireAccess(response, "admin");
    next();
  };
  const routes = [
    organizationRoutes,
    workspaceRoutes,
    workspaceLinkRoutes,
    variableRoutes,
    stateRoutes,
    configurationRoutes,
    runRoutes,
    phaseRoutes,
  ];

  return express()
    .set("etag", false)
    .set("conditions", conditions)
    .get("/.well-known/terraform.json", (_, response) => void response.json(SERVICE_DISCOVERY))
    .get("/api/v2/ping", (_, response) => {
      response.set({ "TFP-API-Version": "2.6", "TFP-AppName": "HCP Terraform" }).status(204).end();
    })
    .use(stateUploadRoutes(store), configurationUploadRoutes(store), phaseDownloadRoutes(store))
    .use(authenticate, limitRate, express.json({ type: "application/vnd.api+json", limit: UPLOAD_SIZE_LIMIT }))
    .post("/api/v2/_lab/tokens", addToken)
    .use("/api/v2", guardSettings, ...routes.map((routesOn) => routesOn(store, queue)))
    .use(({ method, path }) => {
      throw new CloudError(404, "not found", `The lab's Terraform Cloud does not serve ${method} ${path}.`);
    })
    .use(sendErrorResponse);
}
