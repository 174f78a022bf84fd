import type { TagResourceRequest } from "@aws-sdk/client-eks";
import { type Request, Router } from "express";
import { EksError } from "../errors";
import { checkTags } from "../rules/tags";
import type { EksService } from "../service";
import { bodyOf, credentialScopeOf } from "./request";

export function tagRoutes(eks: EksService): Router {
  const router = Router();

  function resourceOf(request: Request<{ arn: string }>): { tags?: Record<string, string> } {
    const { arn } = request.params;
    for (const cluster of eks.clustersIn(credentialScopeOf(request).region)) {
      if (cluster.arn === arn) return cluster.description;
      const record = cluster.entries.all().find(({ entry }) => entry.accessEntryArn === arn);
      const taggedResource =
        record?.entry ??
        cluster.addons.all().find(({ addonArn }) => addonArn === arn) ??
        cluster.nodeGroups.all().find(({ nodegroupArn }) => nodegroupArn === arn) ??
        cluster.fargateProfiles.all().find(({ fargateProfileArn }) => fargateProfileArn === arn) ??
        [...cluster.capabilities.values()].find((capability) => capability.arn === arn) ??
        [cluster.identityProvider].find((provider) => provider?.identityProviderConfigArn === arn) ??
        cluster.podIdentities.all().find(({ associationArn }) => associationArn === arn);
      if (taggedResource) return taggedResource;
    }
    throw new EksError("NotFoundException", 404, `No resource found for ARN: ${arn}.`);
  }

  router.get("/tags/:arn", (request, response) => {
    response.json({ tags: resourceOf(request).tags });
  });

  router.post("/tags/:arn", (request, response) => {
    const resource = resourceOf(request);
    const tags = { ...resource.tags, ...bodyOf<TagResourceRequest>(request).tags };
    checkTags(tags);
    resource.tags = tags;
    response.status(204).end();
  });

  router.delete("/tags/:arn", (request, response) => {
    const resource = resourceOf(request);
    const keys = [request.query.tagKeys].flat();
    resource.tags = Object.fromEntries(Object.entries(resource.tags ?? {}).filter(([key]) => !keys.includes(key)));
    response.status(204).end();
  });

  return router;
}
