import { parseCredential } from "../aws/arn";

const TOKEN_PREFIX = "k8s-aws-v1.";
export const TOKEN_LIFETIME_MS = 15 * 60_000;

export interface EksToken {
  accessKeyId: string;
  region: string;
  signedAt: number;
}

/**
 * Parses an EKS token, which is a presigned GetCallerIdentity URL. The URL is never fetched: its access key identifies
 * the caller. `X-Amz-Expires` is ignored, as on EKS, where every token is valid for 15 minutes after it is signed.
 */
export function parseEksToken(token: string): EksToken | undefined {
  if (!token.startsWith(TOKEN_PREFIX)) return undefined;
  const url = Buffer.from(token.slice(TOKEN_PREFIX.length), "base64url").toString();
  if (!URL.canParse(url)) return undefined;
  const query = new URL(url).searchParams;
  const credentialScope = parseCredential(query.get("X-Amz-Credential") ?? undefined);
  const date = /^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z$/.exec(query.get("X-Amz-Date") ?? "");
  if (!credentialScope || !date || query.get("Action") !== "GetCallerIdentity") return undefined;
  const [, year, month, day, hour, minute, second] = date;
  const signedAt = Date.parse(`${year}-${month}-${day}T${hour}:${minute}:${second}Z`);
  return Number.isNaN(signedAt)
    ? undefined
    : { accessKeyId: credentialScope.accessKeyId, region: credentialScope.region, signedAt };
}
