import { Router } from "express";
import * as z from "zod";
import { queryParameter } from "../../query";
import { parseRequestData, orNotFound, invalidAttribute, paginate } from "../json-api";
import { isSameName, type CloudStore } from "../store";
import type { CloudProject } from "../workspace";

const createProjectSchema = z.object({
  type: z.literal("projects"),
  attributes: z.object({ name: z.string().regex(/^(?! )[\w -]{3,40}(?<! )$/) }),
});

const projectResource = ({ id, name }: CloudProject): object => ({ id, type: "projects", attributes: { name } });

/** Organizations and their projects. */
export function organizationRoutes(store: CloudStore): Router {
  const router = Router();

  router.get("/organizations/:organization", ({ params: { organization } }, response) => {
    const attributes = { name: organization, "default-execution-mode": "remote" };
    response.json({ data: { id: organization, type: "organizations", attributes } });
  });

  router.get("/organizations/:organization/entitlement-set", ({ params }, response) => {
    const attributes = { operations: true, "state-storage": true };
    response.json({ data: { id: `org-${params.organization}`, type: "entitlement-sets", attributes } });
  });

  router.get("/organizations/:organization/projects", (request, response) => {
    const names = queryParameter(request, "filter[names]")?.split(",");
    const projects = store
      .projectsOf(request.params.organization)
      .filter((project) => names?.some((name) => isSameName(name, project.name)) ?? true);
    response.json(paginate(request, projects.map(projectResource)));
  });

  router.post("/organizations/:organization/projects", (request, response) => {
    const { organization } = request.params;
    const { name } = parseRequestData(request, createProjectSchema).attributes;
    if (store.projectsOf(organization).some((project) => isSameName(project.name, name))) {
      throw invalidAttribute("Name has already been taken");
    }
    response.status(201).json({ data: projectResource(store.addProject(organization, name)) });
  });

  router.get("/projects/:id", ({ params }, response) => {
    response.json({ data: projectResource(orNotFound(store.projects.get(params.id))) });
  });

  return router;
}
