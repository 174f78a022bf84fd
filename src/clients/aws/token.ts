import { Sha256 } from "@aws-crypto/sha256-js";
import { STS } from "@aws-sdk/client-sts";
import { SignatureV4 } from "@smithy/signature-v4";
import { toAwsError } from "../errors";
import type { Aws } from "./aws";

/** What `aws eks get-token` prints: a presigned GetCallerIdentity URL, which EKS calls to learn who we are. */
export async function clusterToken(aws: Aws): Promise<string> {
  const { name, region } = aws.target;
  const { config } = aws.client(STS);
  // This call bypasses the clients' middleware, so the error for an expired session has to be translated here.
  const credentials = await config.credentials().catch((error: unknown) => {
    throw toAwsError(error, "sts:GetCallerIdentity", region);
  });
  const { hostname } = config.endpointProvider({ Region: region }).url;
  const { query = {} } = await new SignatureV4({ service: "sts", region, credentials, sha256: Sha256 }).presign(
    {
      method: "GET",
      protocol: "https:",
      hostname,
      path: "/",
      query: { Action: "GetCallerIdentity", Version: "2011-06-15" },
      headers: { host: hostname, "x-k8s-aws-id": name },
    },
    { expiresIn: 60 },
  );
  const url = `https://${hostname}/?${new URLSearchParams(query as Record<string, string>).toString()}`;
  return `k8s-aws-v1.${Buffer.from(url).toString("base64url")}`;
}
