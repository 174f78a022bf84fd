import ipaddr from "ipaddr.js";
import * as z from "zod";
import { hasToken } from "../data/tokens";
import { DEFAULTS } from "../eks/defaults";

// Schemas of the fields that several parts of the config share. Each error message completes the sentence "write …".

/** A string that must match a pattern. The message `expected` is also used when the key is missing. */
export function patternSchema(pattern: RegExp, expected: string): z.ZodString {
  return z.string(expected).regex(pattern, expected);
}

/** Like `patternSchema`, but also accepts a CDKTF token from an app: a value that is unknown until the deploy. */
export function patternOrTokenSchema(pattern: RegExp, expected: string): z.ZodString {
  const check = {
    error: expected,
    when: ({ value }: { value: unknown }) => typeof value === "string" && !hasToken(value),
  };
  return z.string(expected).regex(pattern, check);
}

export function isCidr(text: string): boolean {
  if (!ipaddr.IPv4.isValidCIDRFourPartDecimal(text)) return ipaddr.IPv6.isValidCIDR(text);
  return text.startsWith(`${ipaddr.IPv4.networkAddressFromCIDR(text).toString()}/`);
}

/** An IPv4 range that starts at its network address, with a prefix length within the bounds. */
export function ipv4CidrSchema(minPrefixLength: number, maxPrefixLength: number, example: string): z.ZodString {
  const isValidRange = (text: string, length = Number(text.split("/")[1])): boolean =>
    isCidr(text) && !text.includes(":") && length >= minPrefixLength && length <= maxPrefixLength;
  const expected = `an IPv4 range from /${minPrefixLength} to /${maxPrefixLength} that starts at its first address, such as ${example}`;
  return z.string().refine((text) => isValidRange(text), expected);
}

export const cidr = z
  .string()
  .refine(isCidr, "an address range such as 203.0.113.0/24, or 203.0.113.7/32 for one address");
export const region = patternSchema(/^[a-z]{2,4}(-[a-z]+)+-\d$/, "an AWS region such as ap-northeast-1");
export const subnetId = patternOrTokenSchema(/^subnet-[0-9a-f]{8,17}$/, "a subnet id such as subnet-0123456789abcdef0");
export const subnetIdOrCidr = patternOrTokenSchema(
  /^(subnet-[0-9a-f]{8,17}|(\d{1,3}\.){3}\d{1,3}\/\d\d)$/,
  "a subnet id such as subnet-0123456789abcdef0, or the subnet's range",
);
export const zoneName = patternSchema(/^[a-z-]+-\d[a-g]$/, "a zone name such as ap-northeast-1a");
const ROLE_ARN = [/^arn:[a-z-]+:iam::\d{12}:role\/[!-~]+$/, "a role ARN: arn:aws:iam::ACCOUNT:role/NAME"] as const;
export const roleArn = patternSchema(...ROLE_ARN);
export const roleArnOrToken = patternOrTokenSchema(...ROLE_ARN);
export const roleName = patternSchema(/^[\w+=,.@-]{1,64}$/, "a role name of up to 64 letters, digits and _+=,.@-");
export const iamPath = patternSchema(/^\/([\w+=,.@-]+\/)*$/, "an IAM path that starts and ends with /");
export const securityGroups = z
  .array(patternOrTokenSchema(/^sg-[0-9a-f]{8,17}$/, "a security group id such as sg-0123456789abcdef0"))
  .default([]);
export const kubernetesVersion = patternSchema(/^1\.\d{2}$/, 'a Kubernetes minor version such as "1.36"');
const KEY_ARN = [
  /^arn:[a-z-]+:kms:[a-z\d-]+:\d{12}:key\/[\w-]+$/,
  "a key ARN: arn:aws:kms:REGION:ACCOUNT:key/ID",
] as const;
export const keyArn = patternSchema(...KEY_ARN);
export const keyArnOrToken = patternOrTokenSchema(...KEY_ARN);
export const policyArn = patternOrTokenSchema(
  /^arn:[a-z-]+:iam::(aws|\d{12}):policy\/[!-~]+$/,
  "a policy ARN such as arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess",
);

export const tags = z
  .record(
    patternSchema(/^(?!aws:).{1,128}$/iu, 'a tag key of 1 to 128 characters that does not start with "aws:"'),
    z.string().max(256),
  )
  .refine((all) => Object.keys(all).length <= 45, "at most 45 tags: AWS allows 50, and ekstack adds up to 5");

// The only retention periods that CloudWatch Logs accepts.
const RETENTION_DAYS = [
  0, 1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653,
];
export const retentionDays = z
  .literal(RETENTION_DAYS)
  .default(DEFAULTS.logRetentionDays)
  .describe(
    "How many days to keep the logs. It must be a retention period that CloudWatch Logs supports. 0 keeps them forever.",
  );

const textOrList = z.union([z.string(), z.array(z.string()).min(1)]);

const statement = z
  .strictObject({
    Sid: z.string().optional(),
    Effect: z.enum(["Allow", "Deny"]).default("Allow"),
    Action: textOrList.optional(),
    NotAction: textOrList.optional(),
    Resource: textOrList.optional(),
    NotResource: textOrList.optional(),
    Condition: z.record(z.string(), z.record(z.string(), z.json())).optional(),
  })
  .refine((s) => !s.Action !== !s.NotAction, "a statement with either Action or NotAction")
  .refine((s) => !s.Resource !== !s.NotResource, "a statement with either Resource or NotResource");

export type IamStatement = z.output<typeof statement>;

/** The keys that grant permissions to an IAM role. */
export const iamPermissionFields = {
  policies: z.array(policyArn).default([]).describe("The ARNs of managed IAM policies to attach to the role."),
  statements: z.array(statement).default([]).describe("IAM statements for an inline policy of the role."),
};
