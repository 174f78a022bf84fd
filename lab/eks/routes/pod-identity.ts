import type { CreatePodIdentityAssociationRequest, UpdatePodIdentityAssociationRequest } from "@aws-sdk/client-eks";
import { Router } from "express";
import { queryParameter } from "../../query";
import { checkPodIdentityRole } from "../rules/pod-identity";
import type { EksService } from "../service";
import { bodyOf, clusterOf, paginate } from "./request";

const ASSOCIATIONS_PATH = "/clusters/:name/pod-identity-associations";
const ASSOCIATION_PATH = `${ASSOCIATIONS_PATH}/:id` as const;

export function podIdentityRoutes(eks: EksService): Router {
  const router = Router();

  router.post(ASSOCIATIONS_PATH, async (request, response) => {
    const { account, podIdentities } = clusterOf(eks, request);
    const body = bodyOf<CreatePodIdentityAssociationRequest>(request);
    checkPodIdentityRole(body.roleArn, await account.role(body.roleArn));
    response.json({ association: podIdentities.add({ ...body, ownerArn: undefined }) });
  });

  router.get(ASSOCIATIONS_PATH, (request, response) => {
    const summaries = clusterOf(eks, request)
      .podIdentities.all()
      .filter((each) =>
        (["namespace", "serviceAccount"] as const).every(
          (key) => (queryParameter(request, key) ?? each[key]) === each[key],
        ),
      )
      .map(({ clusterName, namespace, serviceAccount, associationArn, associationId, ownerArn }) => ({
        clusterName,
        namespace,
        serviceAccount,
        associationArn,
        associationId,
        ownerArn,
      }));
    response.json(paginate(request, "associations", summaries));
  });

  router.get(ASSOCIATION_PATH, (request, response) => {
    response.json({ association: clusterOf(eks, request).podIdentities.get(request.params.id) });
  });

  router.post(ASSOCIATION_PATH, async (request, response) => {
    const { account, podIdentities } = clusterOf(eks, request);
    const association = podIdentities.getUnowned(request.params.id);
    const {
      roleArn = association.roleArn,
      targetRoleArn = association.targetRoleArn,
      disableSessionTags = association.disableSessionTags,
    } = bodyOf<UpdatePodIdentityAssociationRequest>(request);
    checkPodIdentityRole(roleArn, await account.role(roleArn));
    const fields = { roleArn, targetRoleArn: targetRoleArn || undefined, disableSessionTags };
    response.json({ association: Object.assign(association, fields, { modifiedAt: eks.clock.now() }) });
  });

  router.delete(ASSOCIATION_PATH, (request, response) => {
    const { podIdentities } = clusterOf(eks, request);
    const association = podIdentities.getUnowned(request.params.id);
    podIdentities.remove(association);
    response.json({ association });
  });

  return router;
}
