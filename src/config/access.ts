import { z } from "zod";
import { ACCESS_POLICIES } from "../eks/access";
import { pattern } from "./fields";

const SHORT_NAMES = Object.keys(ACCESS_POLICIES);

const policy = pattern(
  new RegExp(`^(${SHORT_NAMES.join("|")}|arn:[a-z-]+:eks::aws:cluster-access-policy/\\w+)$`),
  `${SHORT_NAMES.join(", ")} or the ARN of an EKS access policy`,
).describe(`${SHORT_NAMES.map((name) => `\`${name}\``).join(", ")}, or the ARN of an EKS access policy.`);

const namespaces = z
  .array(pattern(/^[a-z\d*][a-z\d*-]{0,62}$/, "a namespace name, or a pattern such as dev-*"))
  .min(1, "at least one namespace, or leave the key out for the whole cluster")
  .optional()
  .describe("Limits the policy to these namespaces.");

export const accessEntry = z
  .strictObject({
    principal: z
      .string("the ARN of an IAM role or user")
      .optional()
      .describe("The ARN of an IAM role or user, path included."),
    permissionSet: pattern(/^[\w+=,.@-]{1,32}$/, "the name of a permission set, such as AdministratorAccess")
      .optional()
      .describe(
        "In place of `principal`: a permission set of IAM Identity Center, whose role in the account is looked up.",
      ),
    policy: policy.optional(),
    namespaces,
    policies: z
      .array(z.strictObject({ policy, namespaces }))
      .default([])
      .describe("Several policies, each with its scope."),
    groups: z.array(z.string().min(1)).default([]).describe("Kubernetes groups, for your own RoleBindings."),
    username: z.string().min(1).optional().describe("The name that Kubernetes and its audit log see."),
  })
  .refine((entry) => !entry.principal !== !entry.permissionSet, "either principal or permissionSet")
  .refine(
    (entry) => entry.policy ?? (entry.policies.length || entry.groups.length || entry.username),
    "an entry with a policy or groups: this one grants nothing",
  )
  .refine((entry) => entry.policy ?? !entry.namespaces, "a policy beside namespaces, which only limit a policy");

export type AccessEntry = z.output<typeof accessEntry> & { principal: string };
