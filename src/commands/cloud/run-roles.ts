// Generates the Terraform for the IAM roles that Terraform Cloud runs assume through OIDC.
import { workspaceName } from "../../config/names";
import { quoteTerraformString } from "../../data/terraform-escaping";
import { accountWideName, STACK_NAMES } from "../../eks/names";
import { secretSourcesOf } from "../../config/secrets";
import { secretReadPermissions } from "../../eks/secrets";
import { ACCOUNT_ID_PLACEHOLDER } from "../../eks/placeholders";
import { READ_ACTIONS, WRITE_ACTIONS } from "./run-policies";
import type { CloudConfig } from "./workspaces";

const AUDIENCE = "aws.workload.identity";

interface RunRole {
  /** Its address in the printed Terraform. */
  label: "plan" | "apply";
  /** The phase of a run that may assume it. */
  phase: "plan" | "apply" | "*";
  arn?: string;
}

function runRolesOf({ state: { planRole, applyRole } }: CloudConfig): RunRole[] {
  if (applyRole && (planRole ?? applyRole) === applyRole) return [{ label: "apply", phase: "*", arn: applyRole }];
  return [
    { label: "plan", phase: "plan", arn: planRole },
    { label: "apply", phase: "apply", arn: applyRole },
  ];
}

const hclList = (items: string[], indent: number): string =>
  `[\n${items.map((item) => `${" ".repeat(indent + 2)}${quoteTerraformString(item)},\n`).join("")}${" ".repeat(indent)}]`;

/** Lines of `name = value`, aligned as `terraform fmt` would. Those with no value are left out. */
function alignedAttributes(attributes: Record<string, string | undefined>, indent: number): string {
  const definedAttributes = Object.entries(attributes).filter(([, value]) => value !== undefined);
  const width = Math.max(...definedAttributes.map(([name]) => name.length));
  return definedAttributes.map(([name, value]) => `${" ".repeat(indent)}${name.padEnd(width)} = ${value}`).join("\n");
}

const policyStatementBlock = (actions: string[], resource: string): string => `  statement {
    resources = [${quoteTerraformString(resource)}]
    actions = ${hclList(actions, 4)}
  }`;

function roleBlocks(config: CloudConfig, issuer: string, { label, phase, arn }: RunRole): string {
  const { organization, project = "*" } = config.state;
  const [, path = config.iam.path, name = accountWideName(config, `tfc-${label}`)] =
    /:role(\/(?:.*\/)?)([^/]+)$/.exec(arn ?? "") ?? [];
  const subjects = STACK_NAMES.map(
    (stack) =>
      `organization:${organization}:project:${project}:workspace:${workspaceName(config, stack)}:run_phase:${phase}`,
  );
  const statements = config.assumeRole
    ? [policyStatementBlock(["sts:AssumeRole"], config.assumeRole.arn)]
    : [
        policyStatementBlock(label === "plan" ? READ_ACTIONS : [...READ_ACTIONS, ...WRITE_ACTIONS].sort(), "*"),
        policyStatementBlock(
          ["ssm:GetParameter", "ssm:GetParameters"],
          `arn:${config.partition}:ssm:*::parameter/aws/service/*`,
        ),
        ...secretReadPermissions(secretSourcesOf(config), { ...config, account: config.accountId ?? "*" }).flatMap(
          ([action, arns]) =>
            arns.map((each) => policyStatementBlock([action], each.replaceAll(ACCOUNT_ID_PLACEHOLDER, "*"))),
        ),
      ];
  const boundary = config.iam.permissionsBoundary;
  const attributes = {
    name: quoteTerraformString(name),
    path: quoteTerraformString(path),
    assume_role_policy: `data.aws_iam_policy_document.${label}_trust.json`,
    permissions_boundary: boundary && quoteTerraformString(boundary),
  };

  return `data "aws_iam_policy_document" "${label}_trust" {
  statement {
    actions = ["sts:AssumeRoleWithWebIdentity"]
    principals {
      type        = "Federated"
      identifiers = [local.oidc_provider_arn]
    }
    condition {
      test     = "StringEquals"
      variable = ${quoteTerraformString(`${issuer}:aud`)}
      values   = ["${AUDIENCE}"]
    }
    condition {
      test     = "StringLike"
      variable = ${quoteTerraformString(`${issuer}:sub`)}
      values = ${hclList(subjects, 6)}
    }
  }
}

data "aws_iam_policy_document" "${label}" {
${statements.join("\n")}
}

resource "aws_iam_role" "${label}" {
${alignedAttributes(attributes, 2)}
}

resource "aws_iam_role_policy" "${label}" {
  name   = "${label}"
  role   = aws_iam_role.${label}.id
  policy = data.aws_iam_policy_document.${label}.json
}

output "${label}Role" {
  value = aws_iam_role.${label}.arn
}
`;
}

function providerBlock({ region, accountId, assumeRole, state, tags }: CloudConfig): string {
  // With `assumeRole`, `accountId` is that role's account, and the run roles may live in another.
  const account = (state.applyRole ?? state.planRole)?.split(":")[4] ?? (assumeRole ? undefined : accountId);
  const quotedTags = Object.fromEntries(
    Object.entries(tags).map(([key, value]) => [quoteTerraformString(key), quoteTerraformString(value)]),
  );
  const defaultTags = `\n  default_tags {\n    tags = {\n${alignedAttributes(quotedTags, 6)}\n    }\n  }`;
  const attributes = alignedAttributes(
    { region: quoteTerraformString(region), allowed_account_ids: account && `[${quoteTerraformString(account)}]` },
    2,
  );
  return `provider "aws" {\n${attributes}${Object.keys(tags).length ? defaultTags : ""}\n}`;
}

/** A Terraform root that lets runs of the two workspaces, and no others, sign in to AWS. */
export function runRolesTerraform(config: CloudConfig, hostname: string): string {
  // IAM takes no port in a provider's URL.
  const issuer = hostname.replace(/:\d+$/, "");
  const roles = runRolesOf(config).map((role) => roleBlocks(config, issuer, role));
  return `# Lets Terraform Cloud's runs for cluster ${config.name} sign in to AWS.
# Apply it once, from a folder of its own, before the first deploy.

terraform {
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "~> 6.0"
    }
  }
}

${providerBlock(config)}

variable "create_oidc_provider" {
  description = "An account has one provider for a host. Set this to false if it is there already."
  type        = bool
  default     = true
}

resource "aws_iam_openid_connect_provider" "this" {
  count          = var.create_oidc_provider ? 1 : 0
  url            = ${quoteTerraformString(`https://${issuer}`)}
  client_id_list = ["${AUDIENCE}"]
}

data "aws_iam_openid_connect_provider" "existing" {
  count = var.create_oidc_provider ? 0 : 1
  url   = ${quoteTerraformString(`https://${issuer}`)}
}

locals {
  oidc_provider_arn = one(concat(aws_iam_openid_connect_provider.this[*].arn, data.aws_iam_openid_connect_provider.existing[*].arn))
}

${roles.join("\n")}`;
}
