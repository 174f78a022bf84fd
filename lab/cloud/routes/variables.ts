import { Router } from "express";
import * as z from "zod";
import { parseRequestData, orNotFound, invalidAttribute, newId } from "../json-api";
import type { CloudStore } from "../store";
import type { WorkspaceVariable, Workspace } from "../workspace";

const variableFieldsSchema = z
  .object({
    key: z.string().min(1),
    value: z.string(),
    category: z.enum(["env", "terraform"]),
    description: z.string().nullable(),
    hcl: z.boolean(),
    sensitive: z.boolean(),
  })
  .partial();
const updateVariableSchema = z.object({ type: z.literal("vars"), attributes: variableFieldsSchema });
const createVariableSchema = updateVariableSchema.extend({
  attributes: variableFieldsSchema.required({ key: true, category: true }),
});

function variableResource(id: string, variable: WorkspaceVariable): object {
  return { id, type: "vars", attributes: { ...variable, value: variable.sensitive ? null : variable.value } };
}

function saveVariable({ variables }: Workspace, id: string, variable: WorkspaceVariable): object {
  const isDuplicate = ([otherId, { key, category }]: [string, WorkspaceVariable]): boolean =>
    otherId !== id && key === variable.key && category === variable.category;
  if ([...variables].some(isDuplicate)) throw invalidAttribute("Key has already been taken");
  if (variables.get(id)?.sensitive && !variable.sensitive)
    throw invalidAttribute("Sensitive cannot be changed to false");
  variables.set(id, variable);
  return { data: variableResource(id, variable) };
}

/** Workspace variables. */
export function variableRoutes(store: CloudStore): Router {
  const router = Router();

  router
    .route("/workspaces/:id/vars")
    .get(({ params }, response) => {
      response.json({ data: [...store.workspace(params.id).variables].map((entry) => variableResource(...entry)) });
    })
    .post((request, response) => {
      const variable = {
        value: "",
        hcl: false,
        sensitive: false,
        ...parseRequestData(request, createVariableSchema).attributes,
      };
      response.status(201).json(saveVariable(store.workspace(request.params.id), newId("var"), variable));
    });

  router
    .route("/workspaces/:id/vars/:variable")
    .patch((request, response) => {
      const workspace = store.workspace(request.params.id);
      const id = request.params.variable;
      const variable = {
        ...orNotFound(workspace.variables.get(id)),
        ...parseRequestData(request, updateVariableSchema).attributes,
      };
      response.json(saveVariable(workspace, id, variable));
    })
    .delete(({ params }, response) => {
      const { variables } = store.workspace(params.id);
      orNotFound(variables.get(params.variable));
      variables.delete(params.variable);
      response.status(204).end();
    });

  return router;
}
