import { randomUUID } from "node:crypto";
import type { Capability, CreateCapabilityRequest, UpdateCapabilityRequest } from "@aws-sdk/client-eks";
import { type Request, Router } from "express";
import type { LabCluster } from "../cluster";
import { describeArgoCd, updateArgoCd } from "../argo-cd";
import { inUse, invalidParameter, notFound } from "../errors";
import { checkAccessEntriesEnabled } from "../rules/access";
import { checkClusterActive } from "../rules/node-groups";
import { trustsService } from "../rules/roles";
import { checkOneOf } from "../rules/cluster-settings";
import { checkTags } from "../rules/tags";
import type { EksService } from "../service";
import { newUpdate } from "../updates";
import { bodyOf, clusterOf, paginate } from "./request";

const CAPABILITIES_PATH = "/clusters/:name/capabilities";
const CAPABILITY_PATH = `${CAPABILITIES_PATH}/:item` as const;

/** Refuses a role that a capability could not assume. Otherwise, creates an access entry for the role. */
async function grantCapabilityAccess({ account, entries }: LabCluster, roleArn: string | undefined): Promise<void> {
  const role = await account.role(roleArn);
  const actions = ["sts:AssumeRole", "sts:TagSession"];
  if (!role || !actions.every((action) => trustsService(role, "capabilities.eks.amazonaws.com", action)))
    throw invalidParameter(
      `The trust policy of ${roleArn} must allow ${actions.join(" and ")} to capabilities.eks.amazonaws.com.`,
    );
  entries.ensure(role, "STANDARD");
}

/** The routes for EKS Capabilities. Their controllers do not run in the lab. */
export function capabilityRoutes(eks: EksService): Router {
  const router = Router();
  const capabilityOfRequest = (request: Request<{ name: string; item: string }>): Capability => {
    const capability = clusterOf(eks, request).capabilities.get(request.params.item);
    if (!capability) throw notFound(`No capability found with name: ${request.params.item}.`);
    return capability;
  };

  router.post(CAPABILITIES_PATH, async (request, response) => {
    const cluster = clusterOf(eks, request);
    const { capabilities, description } = cluster;
    const {
      capabilityName: name = "",
      type,
      roleArn,
      deletePropagationPolicy,
      configuration,
      tags = {},
    } = bodyOf<CreateCapabilityRequest>(request);
    checkClusterActive(description);
    checkAccessEntriesEnabled(description);
    checkOneOf("type", type, ["ACK", "KRO", "ARGOCD"]);
    checkOneOf("deletePropagationPolicy", deletePropagationPolicy, ["RETAIN"]);
    checkTags(tags);
    await grantCapabilityAccess(cluster, roleArn);
    if (capabilities.has(name) || [...capabilities.values()].some((other) => other.type === type))
      throw inUse(`The cluster has a capability named ${name}, or of type ${type}.`);
    const capability: Capability = {
      capabilityName: name,
      clusterName: cluster.name,
      type,
      roleArn,
      deletePropagationPolicy,
      tags,
      configuration: configuration?.argoCd && { argoCd: describeArgoCd(cluster, type, configuration.argoCd) },
      arn: `${cluster.arn.replace(":cluster/", ":capability/")}/${type?.toLowerCase()}/${name}/${randomUUID()}`,
      status: "ACTIVE",
      version: "1.0.0",
      createdAt: eks.clock.now(),
      health: { issues: [] },
    };
    capabilities.set(name, capability);
    response.json({ capability });
  });

  router.get(CAPABILITIES_PATH, (request, response) => {
    response.json(paginate(request, "capabilities", [...clusterOf(eks, request).capabilities.values()]));
  });

  router.get(CAPABILITY_PATH, (request, response) => void response.json({ capability: capabilityOfRequest(request) }));

  router.post(CAPABILITY_PATH, async (request, response) => {
    const cluster = clusterOf(eks, request);
    const capability = capabilityOfRequest(request);
    const { roleArn = capability.roleArn, configuration } = bodyOf<UpdateCapabilityRequest>(request);
    await grantCapabilityAccess(cluster, roleArn);
    capability.roleArn = roleArn;
    const argoCd = capability.configuration?.argoCd;
    if (argoCd && configuration?.argoCd) updateArgoCd(argoCd, configuration.argoCd);
    const update = { ...newUpdate(undefined, [], eks.clock), status: "Successful" as const };
    cluster.updates.push(update);
    response.json({ update });
  });

  router.delete(CAPABILITY_PATH, (request, response) => {
    const capability = capabilityOfRequest(request);
    clusterOf(eks, request).capabilities.delete(request.params.item);
    response.json({ capability: { ...capability, status: "DELETING" } });
  });

  return router;
}
