import type { IncomingMessage } from "node:http";
import { parseCredential, type CredentialScope } from "./arn";

/** A signed request to one of moto's services. */
export interface AwsCall extends CredentialScope {
  /** The name of the operation, as it appears in IAM actions. */
  operation: string;
  /** The request's parameters. Only string values are used: of any other parameter, only the key matters. */
  parameters: Record<string, string | undefined>;
  /** The wire protocol, which decides the format of an error response. */
  protocol: "ec2" | "query" | "json" | "s3";
}

const S3_VERBS: Record<string, string> = { GET: "Get", HEAD: "Get", PUT: "Put", POST: "Put", DELETE: "Delete" };
const S3_BUCKET_OPERATIONS: Record<string, string> = { Get: "ListBucket", Put: "CreateBucket", Delete: "DeleteBucket" };
/** The tagging operations of S3 Control, by HTTP method. */
const S3_TAGGING_OPERATIONS: Record<string, string> = {
  GET: "ListTagsForResource",
  POST: "TagResource",
  DELETE: "UntagResource",
};

/** These REST APIs do not name their operations. A read gets only the verb, which a pattern such as `Get*` matches. */
const REST_READ_VERBS: Record<string, string> = { elasticfilesystem: "Describe", route53: "Get" };

/** Parses an HTTP request to an AWS service. Returns undefined if the request is not signed. */
export function parseAwsCall({ headers, method = "", url = "" }: IncomingMessage, body: Buffer): AwsCall | undefined {
  const credentialScope = parseCredential(/Credential=([^,\s]+)/.exec(headers.authorization ?? "")?.[1]);
  if (!credentialScope) return undefined;
  const { pathname, searchParams } = new URL(url, "http://127.0.0.1");
  const [, encodedResourceArn] = /^\/v20180820\/tags\/(.*)/.exec(pathname) ?? [];
  if (encodedResourceArn) {
    const parameters = { resourceArn: decodeURIComponent(encodedResourceArn) };
    return { ...credentialScope, operation: S3_TAGGING_OPERATIONS[method] ?? "", parameters, protocol: "query" };
  }
  if (credentialScope.service === "s3") {
    const [, Bucket, ...path] = pathname.split("/").map(decodeURIComponent);
    const Key = path.join("/");
    const verb = S3_VERBS[method] ?? "";
    const [setting = ""] = [...searchParams].find(([name, value]) => value === "" && name !== "prefix") ?? [];
    const bucketOperation = setting
      ? `${verb}Bucket${setting.replace(/./, (first) => first.toUpperCase())}`
      : S3_BUCKET_OPERATIONS[verb];
    const operation = Key ? `${verb}Object` : Bucket ? (bucketOperation ?? "") : "ListAllMyBuckets";
    return { ...credentialScope, operation, parameters: { Bucket, Key }, protocol: "s3" };
  }
  const target = headers["x-amz-target"];
  if (typeof target === "string") {
    const parameters = JSON.parse(body.toString() || "{}") as AwsCall["parameters"];
    return { ...credentialScope, operation: target.replace(/.*\./, ""), parameters, protocol: "json" };
  }
  const parameters = Object.fromEntries([...searchParams, ...new URLSearchParams(body.toString())]);
  const protocol = credentialScope.service === "ec2" ? "ec2" : "query";
  const restVerb = method === "GET" ? REST_READ_VERBS[credentialScope.service] : undefined;
  const operation = parameters.Action ?? /\/operation\/(\w+)$/.exec(pathname)?.[1] ?? restVerb ?? "";
  return { ...credentialScope, operation, parameters, protocol };
}
