import type { CreatePodIdentityAssociationRequest, UpdatePodIdentityAssociationRequest } from "@aws-sdk/client-eks";
import { Router } from "express";
import { queryOf } from "../../query";
import { checkPodRole } from "../rules/pod-identity";
import type { EksService } from "../service";
import { bodyOf, clusterOf, page } from "./request";

const ASSOCIATIONS = "/clusters/:name/pod-identity-associations";
const ASSOCIATION = `${ASSOCIATIONS}/:id` as const;

export function podIdentityRoutes(eks: EksService): Router {
  const router = Router();

  router.post(ASSOCIATIONS, async (request, response) => {
    const { account, podIdentities } = clusterOf(eks, request);
    const body = bodyOf<CreatePodIdentityAssociationRequest>(request);
    checkPodRole(body.roleArn, await account.role(body.roleArn));
    response.json({ association: podIdentities.add({ ...body, ownerArn: undefined }) });
  });

  router.get(ASSOCIATIONS, (request, response) => {
    const summaries = clusterOf(eks, request)
      .podIdentities.all()
      .filter((each) =>
        (["namespace", "serviceAccount"] as const).every((key) => (queryOf(request, key) ?? each[key]) === each[key]),
      )
      .map(({ clusterName, namespace, serviceAccount, associationArn, associationId, ownerArn }) => ({
        clusterName,
        namespace,
        serviceAccount,
        associationArn,
        associationId,
        ownerArn,
      }));
    response.json(page(request, "associations", summaries));
  });

  router.get(ASSOCIATION, (request, response) => {
    response.json({ association: clusterOf(eks, request).podIdentities.get(request.params.id) });
  });

  router.post(ASSOCIATION, async (request, response) => {
    const { account, podIdentities } = clusterOf(eks, request);
    const association = podIdentities.unowned(request.params.id);
    const {
      roleArn = association.roleArn,
      targetRoleArn = association.targetRoleArn,
      disableSessionTags = association.disableSessionTags,
    } = bodyOf<UpdatePodIdentityAssociationRequest>(request);
    checkPodRole(roleArn, await account.role(roleArn));
    const fields = { roleArn, targetRoleArn: targetRoleArn || undefined, disableSessionTags };
    response.json({ association: Object.assign(association, fields, { modifiedAt: eks.clock.now() }) });
  });

  router.delete(ASSOCIATION, (request, response) => {
    const { podIdentities } = clusterOf(eks, request);
    const association = podIdentities.unowned(request.params.id);
    podIdentities.remove(association);
    response.json({ association });
  });

  return router;
}
