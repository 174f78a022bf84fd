import * as z from "zod";
import { ADOPTED_RESOURCE_PREFIX, ADOPTED_RESOURCE_TYPES } from "../eks/adopted-resources";
import { iamPath, patternSchema, policyArn, roleName } from "./fields";

const adoptedRole = z.strictObject({
  path: iamPath.default("/").describe("The role's IAM path."),
  trust: z.array(z.record(z.string(), z.json())).min(1).describe("The statements of the role's trust policy."),
  policies: z
    .array(policyArn)
    .default([])
    .describe(
      "The role's managed policies, which replace the ones that ekstack would attach. Removing one here detaches it.",
    ),
});

const adoptedLaunchTemplate = z.strictObject({
  id: z.string().describe("The template's id."),
  version: z.int().min(1).describe("The version that the group runs."),
  settings: z.record(z.string(), z.json()).describe("The group's settings as they were read from the template."),
});

const adoptedResourceAddress = patternSchema(
  new RegExp(String.raw`^(${ADOPTED_RESOURCE_TYPES.join("|")})\.${ADOPTED_RESOURCE_PREFIX}[\w-]+$`),
  `a Terraform address such as aws_security_group.${ADOPTED_RESOURCE_PREFIX}nodes`,
);

const recordByName = <T extends z.ZodType>(value: T): z.ZodDefault<z.ZodRecord<z.ZodString, T>> =>
  z.record(z.string(), value).default({});

/**
 * The resources that `import cluster` found. The stacks generate Terraform import blocks for the ones that are still in
 * the config.
 */
export const adopted = z.strictObject({
  endpoint: z
    .string()
    .describe(
      "The cluster's API endpoint. It distinguishes the adopted cluster from a later cluster with the same name.",
    ),
  roles: z.record(roleName, adoptedRole).default({}).describe("The IAM roles that were adopted, by name."),
  accessEntries: recordByName(z.array(z.string())).describe(
    "The names of the access policies that each principal had, by the principal's ARN.",
  ),
  nodeGroups: recordByName(z.string()).describe("The name that each adopted node group has in EKS."),
  launchTemplates: recordByName(adoptedLaunchTemplate).describe(
    "The launch template of each adopted node group. The group keeps it until you edit one of these settings.",
  ),
  addons: recordByName(z.string()).describe("The configuration values that each add-on had in EKS."),
  podIdentities: recordByName(z.string()).describe("The id of each service account's Pod Identity association."),
  fargateProfiles: z.array(z.string()).default([]).describe("The names of the Fargate profiles that were adopted."),
  logGroup: z.boolean().default(false).describe("Whether the cluster's CloudWatch log group already existed."),
  oidcProvider: z.string().optional().describe("The ARN of the cluster's IAM OIDC provider, if it already existed."),
  fromTerraformState: z
    .boolean()
    .default(false)
    .describe(
      "Whether the roles came from the cluster's Terraform state. If so, `migrate` deletes those of its groups.",
    ),
  resources: z
    .record(adoptedResourceAddress, z.string().min(1))
    .default({})
    .describe(
      "The ids of further resources that the `cluster` stack holds unchanged and deletes with the cluster, by their Terraform address.",
    ),
});

export type Adopted = z.output<typeof adopted>;

type AdoptedSection = "roles" | "accessEntries" | "nodeGroups" | "launchTemplates" | "addons" | "podIdentities";

/** Returns what `import cluster` recorded under this name in a section of `adopted`, if anything. */
export function adoptedEntryOf<S extends AdoptedSection>(
  config: { adopted?: Adopted },
  section: S,
  name: string,
): Adopted[S][string] | undefined {
  const entries = config.adopted?.[section] ?? {};
  return Object.hasOwn(entries, name) ? (entries as Record<string, Adopted[S][string]>)[name] : undefined;
}
