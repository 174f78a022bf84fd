import { Router } from "express";
import type { NodeGroupConfigRequest } from "../rules/node-group-settings";
import type { NodeGroupCreateRequest, NodeGroupVersionRequest } from "../rules/node-groups";
import type { EksService } from "../service";
import { bodyOf, clusterOf, paginate } from "./request";

const NODE_GROUPS_PATH = "/clusters/:name/node-groups";
const NODE_GROUP_PATH = `${NODE_GROUPS_PATH}/:group` as const;

export function nodeGroupRoutes(eks: EksService): Router {
  const router = Router();

  router.post(NODE_GROUPS_PATH, async (request, response) => {
    response.json({
      nodegroup: await clusterOf(eks, request).nodeGroups.create(bodyOf<NodeGroupCreateRequest>(request)),
    });
  });

  router.get(NODE_GROUPS_PATH, (request, response) => {
    const { nodeGroups } = clusterOf(eks, request);
    const names = nodeGroups.all().map(({ nodegroupName }) => nodegroupName);
    response.json(paginate(request, "nodegroups", names.sort()));
  });

  router.get(NODE_GROUP_PATH, async (request, response) => {
    response.json({ nodegroup: await clusterOf(eks, request).nodeGroups.get(request.params.group).describe() });
  });

  router.post(`${NODE_GROUP_PATH}/update-config`, async (request, response) => {
    const group = clusterOf(eks, request).nodeGroups.get(request.params.group);
    response.json({ update: await group.updateConfig(bodyOf<NodeGroupConfigRequest>(request)) });
  });

  router.post(`${NODE_GROUP_PATH}/update-version`, async (request, response) => {
    const { nodeGroups } = clusterOf(eks, request);
    response.json({
      update: await nodeGroups.updateVersion(request.params.group, bodyOf<NodeGroupVersionRequest>(request)),
    });
  });

  router.delete(NODE_GROUP_PATH, (request, response) => {
    response.json({ nodegroup: clusterOf(eks, request).nodeGroups.delete(request.params.group) });
  });

  return router;
}
