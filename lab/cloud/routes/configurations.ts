import express, { type Request, Router } from "express";
import * as z from "zod";
import { requireAccess } from "../callers";
import { parseRequestData, orNotFound, newId, originOf, UPLOAD_SIZE_LIMIT } from "../json-api";
import type { CloudStore } from "../store";
import type { ConfigurationVersion } from "../workspace";

const createVersionSchema = z.object({
  type: z.literal("configuration-versions"),
  attributes: z.object({
    speculative: z.boolean().default(false),
    provisional: z.boolean().default(false),
    "auto-queue-runs": z.literal(false, "the lab queues a run only when it is asked to"),
  }),
});

function versionResource(request: Request, { id, archive, uploadKey, speculative }: ConfigurationVersion): object {
  const attributes = archive
    ? { status: "uploaded" }
    : { status: "pending", "upload-url": `${originOf(request)}/configurations/${uploadKey}` };
  return { id, type: "configuration-versions", attributes: { ...attributes, speculative } };
}

export function configurationRoutes(store: CloudStore): Router {
  const router = Router();

  router.post("/workspaces/:id/configuration-versions", (request, response) => {
    const workspace = store.workspace(request.params.id);
    const { speculative, provisional } = parseRequestData(request, createVersionSchema).attributes;
    requireAccess(response, speculative || provisional ? "plan" : "write", workspace);
    const version = { id: newId("cv"), workspace, speculative, provisional, uploadKey: newId("upload") };
    store.configurations.set(version.id, version);
    response.status(201).json({ data: versionResource(request, version) });
  });

  router.get("/configuration-versions/:id", (request, response) => {
    response.json({ data: versionResource(request, orNotFound(store.configurations.get(request.params.id))) });
  });

  return router;
}

/** The endpoint to which Terraform uploads a configuration. It takes no token: the secret URL is the credential. */
export function configurationUploadRoutes(store: CloudStore): Router {
  const body = express.raw({ type: () => true, limit: UPLOAD_SIZE_LIMIT });
  return Router().put("/configurations/:key", body, (request, response) => {
    const version = orNotFound(
      [...store.configurations.values()].find(({ uploadKey }) => uploadKey === request.params.key),
    );
    version.archive ??= request.body as Buffer;
    response.status(200).end();
  });
}
