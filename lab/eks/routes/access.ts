import type { AssociateAccessPolicyRequest, UpdateAccessEntryRequest } from "@aws-sdk/client-eks";
import { type Request, Router } from "express";
import { partitionOf } from "../../../src/eks/regions";
import { queryParameter } from "../../query";
import type { AccessEntries } from "../access-entries";
import {
  ACCESS_POLICIES,
  checkAccessEntriesEnabled,
  type AccessEntryRequest,
  validateAccessEntry,
  validateKubernetesIdentity,
  accessPolicyArnOf,
} from "../rules/access";
import type { EksService } from "../service";
import { bodyOf, clusterOf, paginate, credentialScopeOf } from "./request";

const ENTRIES_PATH = "/clusters/:name/access-entries";
const ENTRY_PATH = `${ENTRIES_PATH}/:principalArn` as const;
const POLICIES_PATH = `${ENTRY_PATH}/access-policies` as const;

export function accessRoutes(eks: EksService): Router {
  const router = Router();

  function entriesOf(request: Request<{ name: string }>): AccessEntries {
    const cluster = clusterOf(eks, request);
    checkAccessEntriesEnabled(cluster.description);
    return cluster.entries;
  }

  router.get("/access-policies", (request, response) => {
    const partition = partitionOf(credentialScopeOf(request).region);
    const policies = ACCESS_POLICIES.map((name) => ({ name, arn: accessPolicyArnOf(partition, name) }));
    response.json(paginate(request, "accessPolicies", policies));
  });

  router.post(ENTRIES_PATH, async (request, response) => {
    const entries = entriesOf(request);
    const body = bodyOf<AccessEntryRequest>(request);
    const identity = await clusterOf(eks, request).account.identity(body.principalArn);
    response.json({ accessEntry: entries.add(validateAccessEntry(body, identity !== undefined), identity?.id).entry });
  });

  router.get(ENTRIES_PATH, (request, response) => {
    const policyArn = queryParameter(request, "associatedPolicyArn");
    const arns = entriesOf(request)
      .all()
      .filter(({ policies }) => policyArn === undefined || policies.has(policyArn))
      .map(({ entry }) => entry.principalArn);
    response.json(paginate(request, "accessEntries", arns));
  });

  router.get(ENTRY_PATH, (request, response) => {
    response.json({ accessEntry: entriesOf(request).get(request.params.principalArn).entry });
  });

  router.post(ENTRY_PATH, (request, response) => {
    const { entry } = entriesOf(request).get(request.params.principalArn);
    const { username, kubernetesGroups } = bodyOf<UpdateAccessEntryRequest>(request);
    const currentIdentity = entry.type === "STANDARD" ? entry : {};
    const identity = validateKubernetesIdentity(entry, {
      username: username ?? currentIdentity.username,
      kubernetesGroups: kubernetesGroups ?? currentIdentity.kubernetesGroups,
    });
    response.json({ accessEntry: Object.assign(entry, identity, { modifiedAt: eks.clock.now() }) });
  });

  router.delete(ENTRY_PATH, (request, response) => {
    entriesOf(request).remove(request.params.principalArn);
    response.json({});
  });

  router.post(POLICIES_PATH, (request, response) => {
    const { name: clusterName, principalArn } = request.params;
    const { policyArn, accessScope } = bodyOf<AssociateAccessPolicyRequest>(request);
    const associatedAccessPolicy = entriesOf(request).associate(principalArn, policyArn, accessScope);
    response.json({ clusterName, principalArn, associatedAccessPolicy });
  });

  router.get(POLICIES_PATH, (request, response) => {
    const { name: clusterName, principalArn } = request.params;
    const policies = [...entriesOf(request).get(principalArn).policies.values()];
    response.json({ clusterName, principalArn, ...paginate(request, "associatedAccessPolicies", policies) });
  });

  router.delete(`${POLICIES_PATH}/:policyArn`, (request, response) => {
    entriesOf(request).disassociate(request.params.principalArn, request.params.policyArn);
    response.json({});
  });

  return router;
}
