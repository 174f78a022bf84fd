import type {
  AssociateEncryptionConfigRequest,
  CreateClusterRequest,
  Update,
  UpdateClusterVersionRequest,
} from "@aws-sdk/client-eks";
import { type Request, Router } from "express";
import { queryParameter } from "../../query";
import { notFound } from "../errors";
import { checkNodeGroupVersions } from "../rules/node-groups";
import {
  type ClusterConfigRequest,
  validateClusterConfigUpdate,
  validateEncryptionUpdate,
} from "../rules/cluster-update";
import { validateClusterVersionUpdate } from "../rules/version";
import { checkKmsKeyExists, type EksService } from "../service";
import { bodyOf, clusterOf, paginate, credentialScopeOf } from "./request";

export function clusterRoutes(eks: EksService): Router {
  const router = Router();

  function updatesOf(request: Request<{ name: string }>): Update[] {
    const cluster = clusterOf(eks, request);
    const addon = queryParameter(request, "addonName");
    const group = queryParameter(request, "nodegroupName");
    if (group) return cluster.nodeGroups.get(group).updates;
    return addon ? cluster.addons.updatesOf(addon) : cluster.updates;
  }

  router.post("/clusters", async (request, response) => {
    const { region, accessKeyId } = credentialScopeOf(request);
    const cluster = await eks.create(region, accessKeyId, bodyOf<CreateClusterRequest>(request));
    response.json({ cluster: cluster.description });
  });

  router.get("/clusters", (request, response) => {
    const names = eks.clustersIn(credentialScopeOf(request).region).map(({ name }) => name);
    response.json(paginate(request, "clusters", names));
  });

  router.get("/clusters/:name", (request, response) => {
    response.json({ cluster: clusterOf(eks, request).description });
  });

  router.delete("/clusters/:name", (request, response) => {
    const cluster = clusterOf(eks, request);
    cluster.delete(() => eks.clusters.delete(cluster));
    response.json({ cluster: cluster.description });
  });

  router.post("/clusters/:name/update-config", async (request, response) => {
    const cluster = clusterOf(eks, request);
    const body = bodyOf<ClusterConfigRequest>(request);
    const [clusterRole, nodeRole, network] = await Promise.all([
      cluster.account.propagatedRole(cluster.description.roleArn, eks.clock),
      cluster.account.role(body.computeConfig?.nodeRoleArn),
      cluster.account.network(),
    ]);
    const facts = { clusterRole, nodeRole, network, zones: cluster.zones };
    response.json({
      update: cluster.update((current) => validateClusterConfigUpdate(current, body, facts), "ConfigUpdate"),
    });
  });

  router.post("/clusters/:name/updates", (request, response) => {
    const cluster = clusterOf(eks, request);
    const { version = "" } = bodyOf<UpdateClusterVersionRequest>(request);
    const lastVersionUpdate = cluster.updates.findLast(({ type }) => type?.startsWith("Version"));
    const history = {
      date: eks.clock.calendarDate(),
      msSinceUpgrade:
        lastVersionUpdate?.type === "VersionUpdate"
          ? Number(eks.clock.now()) - Number(lastVersionUpdate.createdAt)
          : undefined,
    };
    const update = cluster.update((current) => {
      const type = validateClusterVersionUpdate(current, version, history);
      checkNodeGroupVersions(current, version, cluster.nodeGroups.all());
      return { type, fields: { version } };
    }, "VersionUpdate");
    response.json({ update });
  });

  router.post("/clusters/:name/encryption-config/associate", async (request, response) => {
    const { encryptionConfig = [] } = bodyOf<AssociateEncryptionConfigRequest>(request);
    const cluster = clusterOf(eks, request);
    await checkKmsKeyExists(cluster.account, encryptionConfig);
    const update = cluster.update(
      (current) => validateEncryptionUpdate(current, encryptionConfig),
      "AssociateEncryptionConfig",
    );
    response.json({ update });
  });

  router.get("/clusters/:name/updates", (request, response) => {
    const ids = updatesOf(request).map(({ id }) => id);
    response.json(paginate(request, "updateIds", ids));
  });

  router.get("/clusters/:name/updates/:id", (request, response) => {
    const update = updatesOf(request).find(({ id }) => id === request.params.id);
    if (!update) throw notFound(`No update found for ID: ${request.params.id}.`);
    response.json({ update });
  });

  return router;
}
