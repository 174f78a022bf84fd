import type { IAM } from "@aws-sdk/client-iam";
import { undefinedIfAbsent } from "../not-found";
import { parsePolicyDocument } from "../account";
import type { Principal } from "../arn";
import type { PrincipalPolicies, PolicyStatement } from "./evaluate";

/** A cache of AWS managed policies, which never change in the lab. moto has their real documents. */
const awsManagedPolicyCache = new Map<string, string>();

async function readPolicyDocument(iam: IAM, PolicyArn = ""): Promise<string> {
  const cachedDocument = awsManagedPolicyCache.get(PolicyArn);
  if (cachedDocument) return cachedDocument;
  const VersionId = (await iam.getPolicy({ PolicyArn }).catch(undefinedIfAbsent))?.Policy?.DefaultVersionId;
  const version = VersionId ? await iam.getPolicyVersion({ PolicyArn, VersionId }) : undefined;
  const document = version?.PolicyVersion?.Document ?? "{}";
  if (PolicyArn.includes("::aws:policy/")) awsManagedPolicyCache.set(PolicyArn, document);
  return document;
}

interface PolicySources {
  attached: { PolicyArn?: string }[];
  inline: { PolicyDocument?: string }[];
  boundary?: string;
}

async function readRolePolicies(iam: IAM, RoleName: string): Promise<PolicySources> {
  const { PolicyNames = [] } = await iam.listRolePolicies({ RoleName });
  return {
    attached: (await iam.listAttachedRolePolicies({ RoleName })).AttachedPolicies ?? [],
    inline: await Promise.all(PolicyNames.map((PolicyName) => iam.getRolePolicy({ RoleName, PolicyName }))),
    boundary: (await iam.getRole({ RoleName })).Role?.PermissionsBoundary?.PermissionsBoundaryArn,
  };
}

async function readUserPolicies(iam: IAM, UserName: string): Promise<PolicySources> {
  const { PolicyNames = [] } = await iam.listUserPolicies({ UserName });
  return {
    attached: (await iam.listAttachedUserPolicies({ UserName })).AttachedPolicies ?? [],
    inline: await Promise.all(PolicyNames.map((PolicyName) => iam.getUserPolicy({ UserName, PolicyName }))),
  };
}

/**
 * Returns the statements of a principal's attached and inline policies, and of its permissions boundary. A principal
 * that does not exist has none.
 */
export async function readPrincipalPolicies(
  iam: IAM,
  { kind, name }: Pick<Principal, "kind" | "name">,
): Promise<PrincipalPolicies> {
  const policySources = await (kind === "role" ? readRolePolicies : readUserPolicies)(iam, name).catch(
    undefinedIfAbsent,
  );
  const { attached = [], inline = [], boundary } = policySources ?? {};
  const statementsIn = (text = "{}"): PolicyStatement[] =>
    [parsePolicyDocument<PolicyStatement>(text).Statement ?? []].flat();
  const documents = await Promise.all(attached.map(({ PolicyArn }) => readPolicyDocument(iam, PolicyArn)));
  return {
    statements: [...documents, ...inline.map(({ PolicyDocument }) => PolicyDocument)].flatMap((text) =>
      statementsIn(text),
    ),
    boundary: boundary ? statementsIn(await readPolicyDocument(iam, boundary)) : undefined,
  };
}
