import { toList, valueToString } from "./value";

const PLACEHOLDER_ACCOUNT = "ACCOUNT";
export const PLACEHOLDER_ZONES = [..."abcdefg"].map((letter) => `zone-${letter}`);

/** Reads an attribute as it is written in the resource's block. */
type AttributeReader = (attribute: string) => Promise<unknown>;
type PlaceholderFactory = (readAttribute: AttributeReader, partition: string) => unknown;

const placeholderRoleArn: PlaceholderFactory = async (readAttribute, partition) =>
  `arn:${partition}:iam::${PLACEHOLDER_ACCOUNT}:role${valueToString(await readAttribute("path")) ?? "/"}${valueToString(await readAttribute("name")) ?? ""}`;

const isClusterOidcIssuer = (url: unknown): boolean => /aws_eks_cluster\..*issuer/.test(String(url));

/**
 * Placeholders for what AWS would return before the first deploy, by type and attribute. They are used where an unknown
 * value would hide the number of instances, or which resource belongs to which.
 */
export const ATTRIBUTE_PLACEHOLDERS: Record<string, Record<string, PlaceholderFactory | undefined> | undefined> = {
  "data.aws_availability_zones": { names: () => PLACEHOLDER_ZONES },
  "data.aws_caller_identity": { account_id: () => PLACEHOLDER_ACCOUNT },
  "data.aws_eks_clusters": { names: () => [] },
  "data.aws_eks_cluster": { compute_config: () => [{ enabled: true }] },
  "data.aws_vpcs": { ids: () => [] },
  "data.aws_iam_roles": { names: () => [] },
  "data.aws_iam_policy_document": { json: renderPolicyDocument },
  aws_iam_role: { arn: placeholderRoleArn, id: (readAttribute) => readAttribute("name") },
  aws_iam_openid_connect_provider: {
    arn: async (readAttribute) =>
      isClusterOidcIssuer(await readAttribute("url")) ? "the cluster's OIDC provider" : undefined,
    url: async (readAttribute) => (isClusterOidcIssuer(await readAttribute("url")) ? "https://OIDC" : undefined),
  },
};

async function renderPolicyDocument(readAttribute: AttributeReader): Promise<string> {
  const toBlocks = (value: unknown): Record<string, unknown>[] => toList(value) as Record<string, unknown>[];
  const Statement = toBlocks(await readAttribute("statement")).map((statement) => {
    const principals = toBlocks(statement.principals);
    const conditions = toBlocks(statement.condition);
    const operators = conditions.map(({ test }) => test);
    const conditionKeysOf = (operator: unknown): object =>
      Object.fromEntries(
        conditions.filter(({ test }) => test === operator).map((each) => [String(each.variable), each.values]),
      );
    return {
      Effect: statement.effect ?? "Allow",
      Action: statement.actions,
      NotAction: statement.not_actions,
      Resource: statement.resources,
      NotResource: statement.not_resources,
      Principal: principals.length
        ? Object.fromEntries(principals.map((each) => [String(each.type), each.identifiers]))
        : undefined,
      Condition: operators.length
        ? Object.fromEntries(operators.map((test) => [String(test), conditionKeysOf(test)]))
        : undefined,
    };
  });
  return JSON.stringify({ Statement });
}
