import * as z from "zod";
import { ACCESS_POLICIES, NODE_ENTRY_TYPES } from "../eks/access";
import { patternSchema } from "./fields";

const POLICY_SHORT_NAMES = Object.keys(ACCESS_POLICIES);

const policy = patternSchema(
  new RegExp(`^(${POLICY_SHORT_NAMES.join("|")}|arn:[a-z-]+:eks::aws:cluster-access-policy/\\w+)$`),
  `${POLICY_SHORT_NAMES.join(", ")} or the ARN of an EKS access policy`,
).describe(
  `The access policy to grant: ${POLICY_SHORT_NAMES.map((name) => `\`${name}\``).join(", ")}, or the ARN of an EKS access policy.`,
);

const namespaces = z
  .array(patternSchema(/^[a-z\d*][a-z\d*-]{0,62}$/, "a namespace name, or a pattern such as dev-*"))
  .min(1, "at least one namespace, or leave the key out for the whole cluster")
  .optional()
  .describe("Limits the policy to these namespaces. Without it, the policy applies to the whole cluster.");

const grantsAnyAccess = (entry: {
  policy?: string;
  policies: unknown[];
  groups: unknown[];
  username?: string;
}): unknown => entry.policy ?? (entry.policies.length || entry.groups.length || entry.username);

export const scopedPolicy = z.strictObject({ policy, namespaces });

export const accessEntry = z
  .strictObject({
    principal: z
      .string("the ARN of an IAM role or user")
      .optional()
      .describe("The ARN of the IAM role or user that gets access, including its path."),
    permissionSet: patternSchema(/^[\w+=,.@-]{1,32}$/, "the name of a permission set, such as AdministratorAccess")
      .optional()
      .describe(
        "The name of an IAM Identity Center permission set, as an alternative to `principal`. Its role in the account is looked up.",
      ),
    policy: policy.optional(),
    namespaces,
    policies: z.array(scopedPolicy).default([]).describe("Further access policies, each with its own namespaces."),
    groups: z
      .array(z.string().min(1))
      .default([])
      .describe("The Kubernetes groups that the principal belongs to, for use in your own RoleBindings."),
    username: z.string().min(1).optional().describe("The principal's username in Kubernetes and in its audit log."),
    type: z
      .enum(NODE_ENTRY_TYPES)
      .optional()
      .describe(
        "The type of the access entry, for the IAM role of nodes that are created outside this config. EKS then sets its permissions.",
      ),
  })
  .refine((entry) => !entry.principal !== !entry.permissionSet, "either principal or permissionSet")
  .refine((entry) => entry.type ?? grantsAnyAccess(entry), "an entry with a policy or groups: this one grants nothing")
  .refine(
    (entry) => !entry.type || (!grantsAnyAccess(entry) && !entry.permissionSet && !entry.principal?.includes(":user/")),
    "type with only a role as its principal: EKS gives nodes their policy, groups and username",
  )
  .refine((entry) => entry.policy ?? !entry.namespaces, "a policy together with namespaces, which only limit a policy");

export type AccessEntry = z.output<typeof accessEntry> & { principal: string };
