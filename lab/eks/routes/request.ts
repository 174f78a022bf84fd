import type { Request } from "express";
import { parseCredential, type CredentialScope } from "../../aws/arn";
import { conditionsOf } from "../../conditions";
import type { LabCluster } from "../cluster";
import { EksError, invalidParameter } from "../errors";
import type { EksService } from "../service";

/** Returns who signed the request. One endpoint serves every region, so the signature's scope gives the region. */
export function credentialScopeOf(request: Request): CredentialScope {
  const credentialScope = parseCredential(/Credential=([^,\s]+)/.exec(request.get("authorization") ?? "")?.[1]);
  if (!credentialScope) throw new EksError("MissingAuthenticationTokenException", 403, "Missing Authentication Token");
  return credentialScope;
}

export function clusterOf(eks: EksService, request: Request<{ name: string }>): LabCluster {
  return eks.cluster(credentialScopeOf(request).region, request.params.name);
}

export function bodyOf<T>(request: Request): T {
  return (request.body ?? {}) as T;
}

/** The page of `items` that the query asks for, under `key`. */
export function paginate<T>(request: Request, key: string, items: T[]): Record<string, T[] | string | undefined> {
  const size = Number(request.query.maxResults ?? 100);
  const start = Number(request.query.nextToken ?? 0);
  if (!Number.isInteger(size) || size < 1 || size > 100) throw invalidParameter("maxResults must be from 1 to 100.");
  if (!Number.isInteger(start) || start < 0) throw invalidParameter("The nextToken is not valid.");
  const end = start + (conditionsOf(request).page ? 1 : size);
  return { [key]: items.slice(start, end), nextToken: end < items.length ? String(end) : undefined };
}
