import { createServer } from "node:http";
import express, { type ErrorRequestHandler, type Express } from "express";
import type { Account } from "./aws/account";
import { createAwsGateway } from "./aws/gateway";
import { IamAuthorizer } from "./aws/iam/authorizer";
import { Clock } from "./clock";
import type { LabConditions } from "./conditions";
import { webhookRoutes } from "./control-plane/webhooks";
import { controlRoutes } from "./control-routes";
import { EksError } from "./eks/errors";
import { accessRoutes } from "./eks/routes/access";
import { addonRoutes } from "./eks/routes/addons";
import { capabilityRoutes } from "./eks/routes/capabilities";
import { certificateAuthorityRoutes } from "./eks/routes/certificate-authorities";
import { clusterRoutes } from "./eks/routes/clusters";
import { fargateProfileRoutes } from "./eks/routes/fargate-profiles";
import { identityProviderRoutes } from "./eks/routes/identity-providers";
import { insightRoutes } from "./eks/routes/insights";
import { nodeGroupRoutes } from "./eks/routes/node-groups";
import { permissionRoutes } from "./eks/routes/permissions";
import { podIdentityRoutes } from "./eks/routes/pod-identity";
import { tagRoutes } from "./eks/routes/tags";
import { EksService } from "./eks/service";
import { DEFAULT_REGION } from "./host/environment";
import type { LabFolder } from "./host/folder";
import { listenOnLoopback } from "./host/ports";
import { Throttle } from "./throttle";

/** A JSON replacer for dates. AWS's REST-JSON protocol encodes times as seconds since the epoch. */
function replaceDatesWithEpochSeconds(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const original = this[key];
  return original instanceof Date ? original.getTime() / 1000 : value;
}

// Never respond with a 5xx: Terraform would retry it for minutes, which looks like a hang.
const sendErrorResponse: ErrorRequestHandler = (error: unknown, _request, response, _next) => {
  if (!(error instanceof EksError)) console.error(error);
  const { type, status, message, details } =
    error instanceof EksError
      ? error
      : new EksError("ClientException", 400, `The lab could not answer: ${String(error)}`);
  response
    .status(status)
    .set("x-amzn-errortype", type)
    .json({ message, ...details });
};

/** The EKS API, with the lab's own endpoints under `/_lab`. */
function eksApi(eks: EksService, authorizer: IamAuthorizer, conditions: LabConditions): Express {
  return express()
    .set("json replacer", replaceDatesWithEpochSeconds)
    .set("etag", false)
    .set("conditions", conditions)
    .use(express.json({ type: () => true }))
    .use("/_lab", controlRoutes(eks, conditions), webhookRoutes(eks))
    .use(permissionRoutes(authorizer, new Throttle(conditions)))
    .use(clusterRoutes(eks), accessRoutes(eks), addonRoutes(eks), podIdentityRoutes(eks), tagRoutes(eks))
    .use(nodeGroupRoutes(eks), insightRoutes(eks), fargateProfileRoutes(eks), capabilityRoutes(eks))
    .use(identityProviderRoutes(eks), certificateAuthorityRoutes(eks))
    .use(({ method, path }) => {
      throw new EksError("UnknownOperationException", 400, `The lab's EKS API does not serve ${method} ${path}.`);
    })
    .use(sendErrorResponse);
}

/**
 * Starts the two servers that clients use as AWS: the gateway to moto, and the EKS API. The returned `account` calls
 * moto directly, with no IAM checks.
 */
export async function serveAws(
  folder: LabFolder,
  motoEndpoint: string,
  conditions: LabConditions,
): Promise<{ account: Account; awsEndpoint: string; eksEndpoint: string }> {
  // An idle connection stays open, so that no client sends a request just as it is being closed.
  const awsServer = createServer({ keepAliveTimeout: 0 });
  const eksServer = createServer({ keepAliveTimeout: 0 });
  const awsEndpoint = `http://127.0.0.1:${await listenOnLoopback(awsServer)}`;
  const eksEndpoint = `http://127.0.0.1:${await listenOnLoopback(eksServer)}`;
  const eks = new EksService(folder, new Clock(conditions), { aws: motoEndpoint, eks: eksEndpoint });
  const account = eks.account(DEFAULT_REGION);
  const authorizer = new IamAuthorizer(account, eks.clock, folder.logPath("iam"));
  awsServer.on("request", createAwsGateway(motoEndpoint, account, authorizer, conditions));
  eksServer.on("request", eksApi(eks, authorizer, conditions));
  return { account, awsEndpoint, eksEndpoint };
}
