import { randomUUID } from "node:crypto";
import type {
  AssociateIdentityProviderConfigRequest,
  DescribeIdentityProviderConfigRequest,
  OidcIdentityProviderConfig,
} from "@aws-sdk/client-eks";
import { type Request, Router } from "express";
import { invalidParameter, invalidRequest, notFound } from "../errors";
import { checkTags } from "../rules/tags";
import type { EksService } from "../service";
import { bodyOf, clusterOf, paginate } from "./request";

const PROVIDER_CONFIGS_PATH = "/clusters/:name/identity-provider-configs";

/**
 * The routes for a cluster's OIDC identity provider. Associating one is an update of the cluster. The lab's API server
 * does not use the provider.
 */
export function identityProviderRoutes(eks: EksService): Router {
  const router = Router();
  const providerConfigOfRequest = (request: Request<{ name: string }>): OidcIdentityProviderConfig => {
    const { name } = bodyOf<DescribeIdentityProviderConfigRequest>(request).identityProviderConfig ?? {};
    const { identityProvider } = clusterOf(eks, request);
    if (identityProvider && identityProvider.identityProviderConfigName === name) return identityProvider;
    throw notFound(`No identity provider config found for name: ${name}.`);
  };

  router.post(`${PROVIDER_CONFIGS_PATH}/associate`, (request, response) => {
    const cluster = clusterOf(eks, request);
    const { oidc, tags = {} } = bodyOf<AssociateIdentityProviderConfigRequest>(request);
    checkTags(tags);
    if (!oidc?.clientId || !oidc.issuerUrl?.startsWith("https://"))
      throw invalidParameter("An OIDC provider needs a clientId, and an issuerUrl that starts with https://.");
    if ([oidc.usernamePrefix, oidc.groupsPrefix].some((prefix) => prefix?.startsWith("system:")))
      throw invalidParameter("A prefix cannot start with system:");
    if (cluster.identityProvider)
      throw invalidRequest("Only one OIDC identity provider can be associated with a cluster.");
    const config: OidcIdentityProviderConfig = {
      ...oidc,
      tags,
      clusterName: cluster.name,
      status: "CREATING",
      identityProviderConfigArn: `${cluster.arn.replace(":cluster/", ":identityproviderconfig/")}/oidc/${oidc.identityProviderConfigName}/${randomUUID()}`,
    };
    const type = "AssociateIdentityProviderConfig";
    const update = cluster.update(() => ({ type, fields: {}, done: () => (config.status = "ACTIVE") }), type);
    cluster.identityProvider = config;
    response.json({ update, tags });
  });

  router.post(`${PROVIDER_CONFIGS_PATH}/describe`, (request, response) => {
    response.json({ identityProviderConfig: { oidc: providerConfigOfRequest(request) } });
  });

  router.post(`${PROVIDER_CONFIGS_PATH}/disassociate`, (request, response) => {
    const cluster = clusterOf(eks, request);
    const config = providerConfigOfRequest(request);
    const type = "DisassociateIdentityProviderConfig";
    const update = cluster.update(
      () => ({ type, fields: {}, done: () => (cluster.identityProvider = undefined) }),
      type,
    );
    config.status = "DELETING";
    response.json({ update });
  });

  router.get(PROVIDER_CONFIGS_PATH, (request, response) => {
    const name = clusterOf(eks, request).identityProvider?.identityProviderConfigName;
    response.json(paginate(request, "identityProviderConfigs", name ? [{ type: "oidc", name }] : []));
  });

  return router;
}
