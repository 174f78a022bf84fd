/** moto's default account. */
export const ACCOUNT_ID = "123456789012";

/** The IAM user whose keys the lab hands out. Its calls are never checked against a policy. */
export const ADMIN_USER = "dev";

export interface Principal {
  partition: string;
  account: string;
  kind: "role" | "user";
  path: string;
  name: string;
}

/** Parses the ARN of an IAM role or user. Returns undefined for anything else, including an STS session. */
export function parsePrincipalArn(arn: string | undefined): Principal | undefined {
  const pattern =
    /^arn:(?<partition>aws[a-z-]*):iam::(?<account>\d{12}):(?<kind>role|user)(?<path>\/(?:.*\/)?)(?<name>[\w+=,.@-]+)$/;
  return pattern.exec(arn ?? "")?.groups as Principal | undefined;
}

/** Returns the account and role name in the ARN of an STS session. That ARN does not include the role's path. */
export function parseSessionArn(arn: string): { account: string; name: string } | undefined {
  const pattern = /^arn:aws[a-z-]*:sts::(?<account>\d{12}):assumed-role\/(?<name>[^/]+)\//;
  return pattern.exec(arn)?.groups as { account: string; name: string } | undefined;
}

export interface CredentialScope {
  accessKeyId: string;
  region: string;
  service: string;
}

/** Parses the access key, region and service from the `Credential` of a Signature Version 4 header or URL. */
export function parseCredential(credential: string | undefined): CredentialScope | undefined {
  const pattern = /^(?<accessKeyId>[^/\s]+)\/\d{8}\/(?<region>[a-z0-9-]+)\/(?<service>[\w-]*)/;
  return pattern.exec(credential ?? "")?.groups as CredentialScope | undefined;
}
