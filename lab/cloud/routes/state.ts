import { hash } from "node:crypto";
import express, { type Request, type Response, Router } from "express";
import * as z from "zod";
import { callerOf, checkRemoteStateSharing, requireAccess } from "../callers";
import {
  CloudError,
  parseRequestData,
  orNotFound,
  invalidAttribute,
  newId,
  originOf,
  paginate,
  UPLOAD_SIZE_LIMIT,
} from "../json-api";
import type { CloudStore } from "../store";
import type { StateVersion } from "../workspace";

const createVersionSchema = z.object({
  type: z.literal("state-versions"),
  attributes: z.object({
    serial: z.number().int(),
    md5: z.string(),
    lineage: z.string().optional(),
    state: z.base64().optional(),
    force: z.boolean().optional(),
  }),
});

function versionResource(request: Request, { id, serial, content, uploadKey }: StateVersion): object {
  const origin = originOf(request);
  const urls = content
    ? { "hosted-state-download-url": `${origin}/api/v2/state-versions/${id}/download` }
    : {
        "hosted-state-upload-url": `${origin}/uploads/${uploadKey}/state`,
        "hosted-json-state-upload-url": `${origin}/uploads/${uploadKey}/json`,
      };
  const attributes = { serial, status: content ? "finalized" : "pending", "resources-processed": true, ...urls };
  return { id, type: "state-versions", attributes };
}

function finalizeStateVersion(version: StateVersion, content: Buffer): void {
  if (hash("md5", content) !== version.md5) throw invalidAttribute("The state does not match its MD5");
  version.content = content;
  version.workspace.currentState = version;
}

interface StateOutput {
  value: unknown;
  type: string | [string, ...unknown[]];
  sensitive?: boolean;
}

function outputResourcesOf(
  { id, content }: StateVersion,
  revealSensitive: boolean,
): { id: string; type: string; attributes: object }[] {
  const { outputs = {} } = JSON.parse(content?.toString() ?? "{}") as { outputs?: Record<string, StateOutput> };
  return Object.entries(outputs).map(([name, { value, type, sensitive = false }], index) => ({
    id: `wsout-${index}-${id}`,
    type: "state-version-outputs",
    attributes: {
      name,
      sensitive,
      type: typeof type === "string" ? type : Array.isArray(value) ? "array" : "object",
      "detailed-type": type,
      value: sensitive && !revealSensitive ? null : value,
    },
  }));
}

/** State versions and their outputs. */
export function stateRoutes(store: CloudStore): Router {
  const router = Router();

  function getReadableStateVersion(response: Response, id: string): StateVersion {
    const version = orNotFound(store.stateVersions.get(id));
    checkRemoteStateSharing(callerOf(response), version.workspace);
    return version;
  }

  router.post("/workspaces/:id/state-versions", (request, response) => {
    const workspace = store.workspace(request.params.id);
    requireAccess(response, "write", workspace);
    const { state, force, ...versionAttributes } = parseRequestData(request, createVersionSchema).attributes;
    const conflict = (detail: string): CloudError => new CloudError(409, "conflict", detail);
    if (!workspace.attributes.locked) throw conflict("The workspace must be locked to take a state version.");
    const currentState = workspace.currentState;
    if (currentState && !force) {
      if (versionAttributes.lineage && versionAttributes.lineage !== currentState.lineage)
        throw conflict("The state has another lineage.");
      if (
        versionAttributes.serial < currentState.serial ||
        (versionAttributes.serial === currentState.serial && versionAttributes.md5 !== currentState.md5)
      ) {
        throw conflict("The serial provided in the state file is not greater than the serial currently known.");
      }
    }
    const version = { id: newId("sv"), workspace, uploadKey: newId("upload"), ...versionAttributes };
    if (state) finalizeStateVersion(version, Buffer.from(state, "base64"));
    store.stateVersions.set(version.id, version);
    response.status(201).json({ data: versionResource(request, version) });
  });

  router.get("/workspaces/:id/current-state-version", (request, response) => {
    const workspace = store.workspace(request.params.id);
    checkRemoteStateSharing(callerOf(response), workspace);
    response.json({ data: versionResource(request, orNotFound(workspace.currentState)) });
  });

  router.get("/state-versions/:id", (request, response) => {
    response.json({ data: versionResource(request, getReadableStateVersion(response, request.params.id)) });
  });

  router.get("/state-versions/:id/download", (request, response) => {
    response.type("json").send(orNotFound(getReadableStateVersion(response, request.params.id).content));
  });

  // Remote state sharing does not apply to outputs. Terraform reads only the first page of this list, so that page
  // holds every output.
  router.get("/workspaces/:id/current-state-version-outputs", ({ params }, response) => {
    response.json({ data: outputResourcesOf(orNotFound(store.workspace(params.id).currentState), false) });
  });

  router.get("/state-versions/:id/outputs", (request, response) => {
    response.json(paginate(request, outputResourcesOf(orNotFound(store.stateVersions.get(request.params.id)), false)));
  });

  router.get("/state-version-outputs/:id", ({ params }, response) => {
    const version = orNotFound(store.stateVersions.get(params.id.replace(/^wsout-\d+-/, "")));
    response.json({ data: orNotFound(outputResourcesOf(version, true).find(({ id }) => id === params.id)) });
  });

  return router;
}

/** The endpoint to which Terraform uploads a state. It takes no token: the secret URL is the credential. */
export function stateUploadRoutes(store: CloudStore): Router {
  const body = express.raw({ type: () => true, limit: UPLOAD_SIZE_LIMIT });
  return Router().put("/uploads/:key/:form", body, (request, response) => {
    const version = orNotFound(
      [...store.stateVersions.values()].find(({ uploadKey }) => uploadKey === request.params.key),
    );
    // The JSON form of the state is discarded, because only Terraform Cloud's own UI and policies use it.
    if (request.params.form === "state" && !version.content) finalizeStateVersion(version, request.body as Buffer);
    response.status(200).end();
  });
}
