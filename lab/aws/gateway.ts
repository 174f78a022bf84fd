// A reverse proxy in front of moto. Like AWS's own front ends, it throttles calls and checks them against IAM.
import { Agent, type IncomingMessage, request as send, type RequestListener, type ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { escape } from "es-toolkit/string/escape";
import type { LabConditions } from "../conditions";
import { Throttle } from "../throttle";
import type { Account } from "./account";
import { type AwsCall, parseAwsCall } from "./call";
import type { IamAuthorizer } from "./iam/authorizer";
import { requiredPermissions } from "./iam/required-permissions";

/** The status and code of each refusal, by protocol. */
const ERRORS_BY_PROTOCOL = {
  ec2: { throttled: [503, "RequestLimitExceeded"], denied: [403, "UnauthorizedOperation"] },
  query: { throttled: [400, "Throttling"], denied: [403, "AccessDenied"] },
  json: { throttled: [400, "ThrottlingException"], denied: [400, "AccessDeniedException"] },
  s3: { throttled: [503, "SlowDown"], denied: [403, "AccessDenied"] },
} as const;

const POLICY_CHANGE_OPERATION = /^(Attach|Detach|Put|Delete|Create|SetDefault)\w*(Policy|PolicyVersion|Boundary)$/;

function sendAwsError(
  response: ServerResponse,
  { protocol }: AwsCall,
  errorKind: "throttled" | "denied",
  message: string,
): void {
  const [status, code] = ERRORS_BY_PROTOCOL[protocol][errorKind];
  const error = `<Error><Code>${code}</Code><Message>${escape(message)}</Message></Error>`;
  const bodies = {
    ec2: `<Response><Errors>${error}</Errors></Response>`,
    query: `<ErrorResponse>${error}</ErrorResponse>`,
    json: JSON.stringify({ __type: code, message }),
    s3: error,
  };
  const type = protocol === "json" ? "application/x-amz-json-1.1" : "text/xml";
  response.writeHead(status, { "content-type": type }).end(bodies[protocol]);
}

/**
 * The AWS provider reads a bucket's tags from S3 Control, at a host name that starts with the account id. No such name
 * resolves to 127.0.0.1, so the lab's Terraform uses this server as its HTTP proxy.
 */
const S3_CONTROL_ORIGIN = /^http:\/\/\d{12}\.127\.0\.0\.1:\d+/;

export function createAwsGateway(
  motoEndpoint: string,
  account: Account,
  authorizer: IamAuthorizer,
  conditions: LabConditions,
): RequestListener {
  const throttle = new Throttle(conditions);
  const agent = new Agent();

  async function handleRequest(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = await buffer(request);
    request.url = request.url?.replace(S3_CONTROL_ORIGIN, "");
    if (!request.url?.startsWith("/")) return void response.writeHead(403).end("The lab is a proxy for no other host.");
    const call = parseAwsCall(request, body);
    if (call && throttle.shouldThrottle(request)) return sendAwsError(response, call, "throttled", "Rate exceeded");
    const deniedMessage =
      call && (await authorizer.accessDeniedMessage(call, () => requiredPermissions(call, account)));
    if (deniedMessage) return sendAwsError(response, call, "denied", deniedMessage);

    const { expect, "transfer-encoding": _, ...requestHeaders } = request.headers;
    const headers = { ...requestHeaders, "content-length": body.length, ...(conditions.page && { "x-lab-page": "1" }) };
    const reply = await new Promise<IncomingMessage>((resolve, reject) => {
      send(motoEndpoint, { method: request.method, path: request.url, headers, agent }, resolve)
        .on("error", reject)
        .end(body);
    });
    if (call?.service === "iam" && POLICY_CHANGE_OPERATION.test(call.operation)) {
      authorizer.recordPolicyChange(call.parameters.RoleName ?? call.parameters.UserName);
    }
    const { connection, ...responseHeaders } = reply.headers;
    reply.pipe(response.writeHead(reply.statusCode ?? 502, responseHeaders));
  }

  // Never respond with a 5xx: Terraform would retry it for minutes, which looks like a hang.
  return (request, response) =>
    void handleRequest(request, response).catch((error) =>
      response.writeHead(400).end(`The lab failed: ${String(error)}`),
    );
}
